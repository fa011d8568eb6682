// The exception for everything that Heddle refuses.
#pragma once
#include <stdexcept>

namespace heddle {

// Bad input or a passed limit. The message names the cause and, where there is one, the place.
class [[gnu::visibility("default")]] Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace heddle
