// What the relaxed and the precise math functions share. No value here carries flag::relaxed, so that every
// operation rounds as it is written.
#pragma once
#include <span>

#include "builtins/math.h"
#include "lang/value.h"

namespace heddle::math {

using lang::Bool;
using lang::Float;
using lang::Int;
using lang::UInt;

// `y` is the second operand of pow and atan2.
Float expand_relaxed(Op op, Float x, Float y, const MathTarget& target);  // f32
Float expand_precise(Op op, Float x, Float y);                            // f32 or f64

using Coefficients = std::span<const double>;  // from the lowest power up

Float polynomial(Float t, Coefficients p);
Float odd_series(Float x, Float square, Coefficients p);  // x + x^3 P(x^2)
Float one_plus_series(Float t, Coefficients p);           // 1 + t P(t)

// Clamps to -bound..bound, and keeps NaN.
Float limit(Float x, double bound);

// Adding this to a small float rounds it to an integer, which is then in the lowest bits of the sum.
double rounding_bias(Float like);

// 2^n for a whole n in the normal range; 0 for the n just below that, and infinity for the one just above.
Float power_of_two(Float n);

// asin of a magnitude is `angle`, or where it is `steep`, pi/2 - 2 * angle.
struct ReducedAsin {
    Bool steep;
    Float angle;
};
ReducedAsin reduced_asin(Float magnitude, Coefficients p);
Float arcsine(Float x, Coefficients p);

Float arctangent(Float x, Coefficients p);

// atan2, given the lesser of |y| and |x| divided by the greater.
Float angle_from_slope(Float slope, Float y, Float x, Coefficients p);

}  // namespace heddle::math
