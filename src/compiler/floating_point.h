// Kernels, and the constant folder, round to nearest and keep denormals, whatever the caller has set.
#pragma once
#if defined(__aarch64__)
#include <fpu_control.h>
#else
#include <xmmintrin.h>
#endif

namespace heddle {

// Puts back the caller's state, exception flags included.
class DefaultFloatingPoint {
public:
    DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
    DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

#if defined(__aarch64__)
    // Writing the control register may drain the pipeline.
    DefaultFloatingPoint() {
        _FPU_GETCW(control_);
        _FPU_GETFPSR(status_);
        if (control_ != _FPU_DEFAULT) _FPU_SETCW(_FPU_DEFAULT);
    }
    ~DefaultFloatingPoint() {
        if (control_ != _FPU_DEFAULT) _FPU_SETCW(control_);
        _FPU_SETFPSR(status_);
    }

private:
    uint64_t control_ = 0, status_ = 0;
#else
    DefaultFloatingPoint() : saved_(_mm_getcsr()) {
        if ((saved_ & ~flags) != default_state) _mm_setcsr(default_state);
    }
    ~DefaultFloatingPoint() { _mm_setcsr(saved_); }  // cheaper than reading it to see whether it has changed

private:
    static constexpr unsigned default_state = 0x1f80, flags = 0x3f;
    const unsigned saved_;
#endif
};

}  // namespace heddle
