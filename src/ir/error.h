// Checks of Heddle's own invariants.
#pragma once
#include "heddle/error.h"

namespace heddle {

// A fault in Heddle itself. Throws an Error, so that it cannot take the host process down.
[[noreturn]] void internal_error(const char* reason);

inline void ensure(bool holds, const char* reason) {
    if (!holds) [[unlikely]]
        internal_error(reason);
}

}  // namespace heddle
