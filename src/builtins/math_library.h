// The math functions of OpenCL C that are not operations of the IR, with its special values and within its bounds.
// They serve every width. A relaxed f32 operand allows what -cl-fast-relaxed-math does.
#pragma once
#include "lang/value.h"

namespace heddle::lang {

// math_library.cpp
Float exp10(Float x);
Float expm1(Float x);
Float log10(Float x);
Float log1p(Float x);
Float cbrt(Float x);
Float hypot(Float x, Float y);
Float signed_pow(Float x, Float y);  // Op::pow, whose relaxed form takes no negative base
Float powr(Float x, Float y);
Float pown(Float x, Int n);
Float rootn(Float x, Int n);
Float exact_fma(Float x, Float y, Float z);  // rounds once in f16 too

// math_angles.cpp
Float full_range(Op op, Float x);  // Op::sin, cos or tan. For f64 it has a branch and a table, for angles past 2^50.
Float sinpi(Float x);
Float cospi(Float x);
Float tanpi(Float x);
Float asinpi(Float x);
Float acospi(Float x);
Float atanpi(Float x);
Float atan2pi(Float y, Float x);

// math_special.cpp
Float erf(Float x);
Float erfc(Float x);
Float tgamma(Float x);
Float lgamma(Float x);    // near its zeros, only the absolute error is small
Int gamma_sign(Float x);  // i32; 0 at the negative poles

// math_exact.cpp
Float fdim(Float x, Float y);
Float maxmag(Float x, Float y);
Float minmag(Float x, Float y);
Float nextafter(Float x, Float towards);
Float nan_with(UInt code, Type type);
Float fract_below_one(Float x);
Int ilogb(Float x);  // i32: the least for zero, and the greatest for infinity and NaN
Float logb(Float x);

// These have a loop, which seldom goes round more than once.
Float fmod(Float x, Float y);
struct RemainderAndQuotient {
    Float remainder;
    Int quotient;  // i32, with the sign and the lowest seven bits of the nearest whole quotient
};
RemainderAndQuotient remquo(Float x, Float y);

}  // namespace heddle::lang
