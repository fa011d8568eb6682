// The exception for everything that Heddle refuses.
#pragma once
#include <stdexcept>

namespace heddle {

// Bad input or a passed limit. The message names the cause and, where there is one, the place.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// A fault in Heddle itself. Throws an Error, so that it cannot take the host process down.
[[noreturn]] void internal_error(const char* reason);

inline void ensure(bool holds, const char* reason) {
    if (!holds) [[unlikely]]
        internal_error(reason);
}

}  // namespace heddle
