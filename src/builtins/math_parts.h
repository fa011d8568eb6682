// What the relaxed and the precise math functions share. No value here carries flag::relaxed, so that every
// operation rounds as it is written.
#pragma once
#include <optional>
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

inline Coefficients for_type(Float x, Coefficients f32, Coefficients f64) { return x.width() == 32 ? f32 : f64; }

// More precise functions of f32 or f64, which have no operation of their own.
Float exp10(Float x);
Float expm1(Float x);
Float log10(Float x);
Float log1p(Float x);  // +0 for either zero

// An angle as a whole number of quarter turns, of which only the lowest two bits are right, and a rest.
struct QuarterTurns {
    UInt count;
    Float rest;
};
Float circular(Op op, QuarterTurns magnitude, Float sign);  // sin, cos or tan

// For the functions of math_library.h, which work in f32 or f64 and round as they are written.
Float precise(Float x);
Float like(Float operand, Float result);  // with the operand's width and flags
inline bool is_coarse(Float x) { return x.relaxed() && x.width() == 32; }
inline Float call(Op op, Float x) { return Float(lang::apply(op, {{x}})); }
inline Float call(Op op, Float x, Float y) { return Float(lang::apply(op, {{x}, {y}})); }

std::optional<double> known_value(Float x);
Bool is_odd(Float x);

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
