// The f32 and f64 math functions within OpenCL's full-profile bounds, with C's special values. They use only
// correctly rounded operations, so every target gives the same bits.
#include <array>
#include <cmath>
#include <numbers>

#include "builtins/math_coefficients.h"
#include "builtins/math_parts.h"
#include "builtins/numeric.h"
#include "ir/error.h"

namespace heddle::math {
namespace {

using std::numbers::ln10, std::numbers::ln2, std::numbers::log10e, std::numbers::log2e, std::numbers::pi,
    std::numbers::sqrt2;

// The least magnitude at which every float is whole.
double first_whole(Float like) { return std::ldexp(1.0, static_cast<int>(like.fraction_bits())); }

// A constant with twice the precision of a double.
struct LongConstant {
    double high, low;
};
constexpr LongConstant long_ln2{ln2, 0x1.abc9e3b39803fp-56};
constexpr LongConstant long_log10_of_2{0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};
constexpr LongConstant long_two_thirds{2.0 / 3, 0x1.5555555555555p-55};

// The sum of two floats, of which the second is far smaller (Dekker, 1971).
struct Pair {
    Float high, low;
};

Pair constant_pair(Float like, LongConstant c) {
    const double high = like.width() == 32 ? static_cast<float>(c.high) : c.high;
    return {like.constant(high), like.constant(c.high - high + c.low)};
}

Pair as_pair(Float x) { return {x, x.constant(0)}; }

// `a` is zero, or not smaller than `b`.
Pair operator+(Pair a, Pair b) {
    const Float high = a.high + b.high;
    return {high, ((a.high - high) + b.high) + (a.low + b.low)};
}

Pair operator*(Pair a, Pair b) {
    const Float high = a.high * b.high;
    return {high, fma(a.high, b.low, fma(a.low, b.high, fma(a.high, b.high, -high)))};
}

// 2^exponent (1 + fraction), with 1 + fraction between about sqrt(1/2) and sqrt(2).
struct Scaled {
    Float exponent, fraction;
};

// Each half of the exponent is in the normal range, even where the result overflows or is denormal.
Float value_of(Scaled x) {
    const Float half = floor(x.exponent * 0.5);
    return (1 + x.fraction) * power_of_two(half) * power_of_two(x.exponent - half);
}

Float expm1_near_zero(Float x) { return fma(x * x, polynomial(x, for_type(x, fit::exp_f32, fit::exp_f64)), x); }

// Any argument beyond this overflows or underflows, in base 2 and in base e.
double exponent_bound(Float like) { return 1.25 * like.exponent_bias(); }

// Gives 2^exponent e^fraction instead.
Scaled reduce_for_exp(Float x) {
    const Float bounded = limit(x, exponent_bound(x));
    const Float exponent = round_even(bounded * log2e);
    const Pair step = constant_pair(x, long_ln2);
    return {exponent, fma(exponent, -step.low, fma(exponent, -step.high, bounded))};
}

Scaled scaled_exp(Float x) {
    const auto [exponent, rest] = reduce_for_exp(x);
    return {exponent, expm1_near_zero(rest)};
}

Float exp2(Float x) {
    const Float bounded = limit(x, exponent_bound(x));
    const Float exponent = round_even(bounded);
    return value_of({exponent, expm1_near_zero((bounded - exponent) * ln2)});
}

// Beyond this, e^-x is nothing beside e^x.
constexpr double one_sided = 20;

// For an exponent in the normal range.
Float minus_one(Scaled x) {
    const Float scale = power_of_two(x.exponent);
    return fma(scale, x.fraction, scale - 1);
}

Float half_of(Scaled x) { return value_of({x.exponent - 1, x.fraction}); }

Float sinh(Float x) {
    const Scaled growth = scaled_exp(abs(x));
    const Float excess = minus_one(growth);
    return copysign(select(abs(x) > one_sided, half_of(growth), 0.5 * (excess + (excess / (excess + 1)))), x);
}

Float cosh(Float x) {
    const Float half = half_of(scaled_exp(abs(x)));
    return half + (0.25 / half);
}

Float tanh(Float x) {
    const Float excess = minus_one(scaled_exp(2 * min(one_sided, abs(x))));
    return copysign(excess / (excess + 2), x);
}

// For a positive, finite x. The exponent becomes a float through its bits: AVX2 cannot convert 64-bit integers.
Scaled split_exponent(Float x) {
    const unsigned shift = x.fraction_bits();
    const Bool denormal = x < std::ldexp(1.0, 1 - x.exponent_bias());
    const UInt least = x.constant(sqrt2 / 2).bits();
    const UInt moved = select(denormal, x * first_whole(x), x).bits() + (x.constant(1).bits() - least);
    const Float biased = x.with_bits((moved >> shift) | x.constant(first_whole(x)).bits());
    const Float bias = x.constant(first_whole(x) + x.exponent_bias());
    return {biased - select(denormal, bias + shift, bias), x.with_bits((moved & ((1ULL << shift) - 1)) + least) - 1};
}

// With s = f / (2 + f), log(1 + f) is 2 atanh s, and 2 s is f - s f.
Float log1p_near_zero(Float f) {
    const Float s = f / (2 + f);
    const Float square = s * s;
    const Float series = fma(polynomial(square, for_type(f, fit::atanh_f32, fit::atanh_f64)), square, 2.0 / 3);
    return fma(s, fma(series, square, -f), f);
}

Float with_log_specials(Float x, Float ordinary) {
    return select(x > 0, select(x < INFINITY, ordinary, x), select(x == 0, -INFINITY, x.constant(NAN)));
}

// log x + tweak, for a tweak far below 1.
Float log(Float x, Float::Arg tweak) {
    const auto [exponent, fraction] = split_exponent(x);
    const Pair step = constant_pair(x, long_ln2);
    return with_log_specials(x, fma(exponent, step.high, log1p_near_zero(fraction) + fma(exponent, step.low, tweak)));
}

Float log2(Float x) {
    const auto [exponent, fraction] = split_exponent(x);
    return with_log_specials(x, fma(log1p_near_zero(fraction), log2e, exponent));
}

// log(1 + excess), where 1 + excess tends to 2 x and may have overflowed.
Float log_tending_to_twice(Float x, Float excess) {
    const Bool huge = x > first_whole(x);
    const Float logarithm = log1p(select(huge, x, excess));
    return select(huge, logarithm + ln2, logarithm);
}

Float asinh(Float x) {
    const Float a = abs(x);
    return copysign(log_tending_to_twice(a, fma(a, a / (1 + sqrt(fma(a, a, 1))), a)), x);
}

Float acosh(Float x) {
    const Float t = x - 1;
    return select(x < 1, NAN, log_tending_to_twice(x, t + sqrt(fma(t, t, t + t))));
}

Float atanh(Float x) { return copysign(0.5 * log1p(2 * abs(x) / (1 - abs(x))), x); }

// The logarithm of a positive, finite f64, to about 63 bits.
Pair long_log(Float x) {
    const auto [exponent, f] = split_exponent(x);
    const Pair divisor = as_pair(x.constant(2)) + as_pair(f);
    const Float quotient = f / divisor.high;
    const Pair s{quotient, fma(-quotient, divisor.low, fma(-quotient, divisor.high, f)) / divisor.high};
    const Pair square = s * s;
    const Pair series =
        constant_pair(x, long_two_thirds) + as_pair(square.high * polynomial(square.high, fit::atanh_f64));
    return (as_pair(exponent) * constant_pair(x, long_ln2)) + (Pair{2 * s.high, 2 * s.low} + (square * s * series));
}

// The product y log x needs more bits than the result has.
Float positive_power(Float x, Float y) {
    if (x.width() == 32) return value_of(scaled_exp(y.resize(64) * log(x.resize(64), 0))).resize(32);
    const Pair logarithm = long_log(x);
    const Pair product = as_pair(y) * Pair{with_log_specials(x, logarithm.high), logarithm.low};
    const auto [exponent, rest] = reduce_for_exp(product.high);
    return value_of(
        {exponent, expm1_near_zero(select(abs(product.high) < exponent_bound(x), rest + product.low, rest))});
}

Float pow(Float x, Float y) {
    // A finite y gives the same results as an infinite one, and keeps y log 1 a zero.
    const Float magnitude = positive_power(abs(x), limit(y, 0x1p70));
    const Bool whole = trunc(y) == y;
    const Bool odd = is_odd(y);
    const Bool complex = (x < 0) & (x > -INFINITY) & !whole;
    return select((x == 1) | (y == 0), 1, select(complex, NAN, select(odd, flip_sign(magnitude, x), magnitude)));
}

// Payne and Hanek's reduction: from each magnitude on, the leading bits of 2/pi add only whole turns, and are left out.
struct TurnsPerRadian {
    double from;
    LongConstant quarters;
};
constexpr std::array<TurnsPerRadian, 4> turns_per_radian{{
    {0, {0x1.45f306dc9c883p-1, -0x1.6b01ec5417056p-55}},
    {0x1p51, {-0x1.1b1bbead603d9p-28, 0x1.5f47d4d377037p-82}},
    {0x1p77, {0x1.4a7f09d5f47d5p-54, -0x1.6447e493ad4cep-109}},
    {0x1p103, {-0x1.505c1596447e5p-81, 0x1.b14acc9e21c82p-135}},
}};

QuarterTurns reduce_f32_angle(Float magnitude) {
    const Float x = magnitude.resize(64);
    Pair factor = constant_pair(x, turns_per_radian[0].quarters);
    for (const auto& [from, quarters] : std::span(turns_per_radian).subspan(1)) {
        factor = {select(x >= from, quarters.high, factor.high), select(x >= from, quarters.low, factor.low)};
    }
    const Float biased = fma(x, factor.high, rounding_bias(x));
    const Float rest = fma(x, factor.low, fma(x, factor.high, rounding_bias(x) - biased));
    return {biased.bits().resize(32), (rest * (pi / 2)).resize(32)};
}

// Cody and Waite's reduction, accurate up to 2^50. The bound keeps the results of larger angles within -1..1.
QuarterTurns reduce_f64_angle(Float magnitude) {
    const Float biased = fma(magnitude, 2 / pi, rounding_bias(magnitude));
    const Float count = biased - rounding_bias(magnitude);
    Float rest = magnitude;
    for (const double part : {pi / 2, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}) rest = fma(count, -part, rest);
    return {biased.bits(), limit(rest, 1)};
}

Float acos(Float x) {
    const auto [steep, angle] = reduced_asin(abs(x), for_type(x, fit::asin_f32, fit::asin_f64));
    return select(steep, select(x < 0, fma(angle, -2, pi), angle + angle), (pi / 2) - flip_sign(angle, x));
}

Float atan2(Float y, Float x) {
    // The opposite orders carry a NaN in either operand. Equal ones may be zeros or infinities.
    const Float quotient = min(abs(x), abs(y)) / max(abs(y), abs(x));
    const Float slope = select(abs(x) == abs(y), select(x == 0, 0, x.constant(1)), quotient);
    return angle_from_slope(slope, y, x, for_type(x, fit::atan_f32, fit::atan_f64));
}

}  // namespace

Float circular(Op op, QuarterTurns magnitude, Float sign) {
    const auto [quarters, rest] = magnitude;
    const Float sine = odd_series(rest, rest * rest, for_type(rest, fit::sin_f32, fit::sin_f64));
    const Float cosine = one_plus_series(rest * rest, for_type(rest, fit::cos_f32, fit::cos_f64));
    const UInt count = op == Op::cos ? quarters + 1 : quarters;
    const Bool even = (count & 1) == 0;
    const Float chosen = select(even, sine, cosine);
    if (op == Op::tan) return flip_sign(chosen / select(even, cosine, -sine), sign);
    const Float result = flip_sign(chosen, rest.with_bits(count << (rest.width() - 2)));
    return op == Op::sin ? flip_sign(result, sign) : result;
}

Float exp10(Float x) {
    const Float bounded = limit(x, exponent_bound(x) / 3);
    const Float exponent = round_even(bounded * (ln10 / ln2));
    const Pair step = constant_pair(x, long_log10_of_2);
    return value_of({exponent, expm1_near_zero(fma(exponent, -step.low, fma(exponent, -step.high, bounded)) * ln10)});
}

Float expm1(Float x) {
    const Scaled growth = scaled_exp(max(-2 * one_sided, x));
    const Float near = minus_one(growth);
    return copysign(select(x > 2 * one_sided, value_of(growth), near), x);
}

Float log10(Float x) {
    const auto [exponent, fraction] = split_exponent(x);
    const Pair step = constant_pair(x, long_log10_of_2);
    const Float small = exponent * step.low;
    return with_log_specials(x, fma(exponent, step.high, fma(log1p_near_zero(fraction), log10e, small)));
}

Float log1p(Float x) {
    const Float sum = 1 + x;
    return log(sum, (x - (sum - 1)) / sum);
}

Float expand_precise(Op op, Float x, Float y) {
    switch (op) {
    case Op::rsqrt: return 1 / sqrt(x);
    case Op::exp: return value_of(scaled_exp(x));
    case Op::exp2: return exp2(x);
    case Op::log: return log(x, 0);
    case Op::log2: return log2(x);
    case Op::pow: return pow(x, y);
    case Op::sin:
    case Op::cos:
    case Op::tan: return circular(op, x.width() == 32 ? reduce_f32_angle(abs(x)) : reduce_f64_angle(abs(x)), x);
    case Op::asin: return arcsine(x, for_type(x, fit::asin_f32, fit::asin_f64));
    case Op::acos: return acos(x);
    case Op::atan: return arctangent(x, for_type(x, fit::atan_f32, fit::atan_f64));
    case Op::atan2: return atan2(x, y);
    case Op::sinh: return sinh(x);
    case Op::cosh: return cosh(x);
    case Op::tanh: return tanh(x);
    case Op::asinh: return asinh(x);
    case Op::acosh: return acosh(x);
    case Op::atanh: return atanh(x);
    default: internal_error("not a math operation");
    }
}

}  // namespace heddle::math
