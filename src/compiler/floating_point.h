// Kernels, and the constant folder, round to nearest and keep denormals, whatever the caller has set.
#pragma once
#include <xmmintrin.h>

namespace heddle {

// Puts back the caller's state, exception flags included.
class DefaultFloatingPoint {
public:
    DefaultFloatingPoint() : saved_(_mm_getcsr()) {
        if ((saved_ & ~flags) != default_state) _mm_setcsr(default_state);
    }
    ~DefaultFloatingPoint() { _mm_setcsr(saved_); }  // cheaper than reading it to see whether it has changed
    DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
    DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

private:
    static constexpr unsigned default_state = 0x1f80, flags = 0x3f;
    const unsigned saved_;
};

}  // namespace heddle
