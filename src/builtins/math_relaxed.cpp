// The f32 math functions within Vulkan's bounds, in as few operations as possible. docs/math.md lists what each one
// gives outside its domain.
#include <bit>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <optional>

#include "builtins/math_coefficients.h"
#include "builtins/math_parts.h"
#include "builtins/numeric.h"
#include "ir/error.h"

namespace heddle::math {
namespace {

using std::numbers::inv_pi, std::numbers::ln2, std::numbers::log2e, std::numbers::pi, std::numbers::sqrt2;

// With the residual r = 1 - x y^2 of an estimate y, the root is y (1 + r/2 + 3/8 r^2 + ...).
Float rsqrt(Float x, const MathTarget& target) {
    if (target.estimate_bits < 12 || known_value(x)) return 1 / sqrt(x);
    const Float y(lang::apply(Op::rsqrt_estimate, {{x}}));
    const Float residual = fma(-(x * y), y, 1);
    const Float half = y.with_bits(y.bits() - (1U << 23));  // leaves the multipliers free
    if (target.needs_one_step || target.estimate_bits >= 14) return fma(half, residual, y);
    return fma(y * residual, fma(residual, 0.375, 0.5), y);
}

// Rounding down, unlike rounding to nearest, keeps 2^whole normal exactly when the result is.
Float exp2(Float x) {
    const Float bounded = min(128, max(-127, x));
    const Float whole = floor(bounded);
    return one_plus_series(bounded - whole, fit::exp2_relaxed) * power_of_two(whole);
}

// The change of base absorbs the negation or the constant factor of exp(-x) and exp(c * x).
Float exp(Float x) {
    Builder& b = *x.builder;
    const bool negated = b[x.value].op == Op::fneg;
    const Float operand(b, negated ? b[x.value].args[0] : x.value);
    const double factor = negated ? -log2e : log2e;
    const Inst product = b[operand.value];
    if (product.op == Op::fmul && (product.flags & flag::relaxed) != 0) {
        const double merged = known_value(Float(b, product.args[1])).value_or(0) * factor;
        if (std::fabs(merged) > 0x1p-64 && std::fabs(merged) < 0x1p64) return exp2(Float(b, product.args[0]) * merged);
    }
    return exp2(operand * factor);
}

// x is 2^exponent (1 + t), with 1 + t between sqrt(1/2) and sqrt(2).
Float logarithm(Float x, Coefficients p, double log_of_two, double log_of_zero) {
    constexpr auto least_significand = std::bit_cast<uint32_t>(static_cast<float>(sqrt2 / 2));
    const UInt exponent_field = (x.bits() - least_significand) & 0xff800000;
    const Float t = x.with_bits(x.bits() - exponent_field) - 1;
    const Float result = fma(to_float(Int(exponent_field), Type::f32), log_of_two * 0x1p-23, polynomial(t, p) * t);
    return select(x >= FLT_MIN, result, log_of_zero);
}

Float log(Float x) { return logarithm(x, fit::log_relaxed, ln2, -INFINITY); }

Float whole_power(Float x, unsigned n) {
    if (n <= 1) return n == 1 ? x : x.constant(1);
    const Float root = whole_power(x, n / 2);
    return n % 2 == 1 ? root * root * x : root * root;
}

Float pow(Float x, Float y, const MathTarget& target) {
    constexpr double most_halves = 512;  // at most 16 operations
    const double halves = 2 * known_value(y).value_or(INFINITY);
    if (std::fabs(halves) > most_halves || halves != std::trunc(halves)) {
        return exp2(y * logarithm(x, fit::log2_relaxed, 1, -FLT_MAX));  // a finite logarithm makes pow(0, 0) one
    }
    const auto n = static_cast<unsigned>(std::fabs(halves));
    if (n % 2 == 1) return halves < 0 ? whole_power(rsqrt(x, target), n) : sqrt(x) * whole_power(x, n / 2);
    return halves < 0 ? 1 / whole_power(x, n / 2) : whole_power(x, n / 2);
}

// An angle as a whole number of half turns and a rest. The sine and cosine of one angle share this.
struct HalfTurns {
    Float biased_count, rest, square;

    Float sine() const { return odd_series(rest, square, fit::sin_relaxed); }

    // The rest of a huge angle can be anything; up to this bound the polynomial stays within -1..1.
    Float cosine() const { return one_plus_series(min(4, square), fit::cos_relaxed); }

    Float negated_if_odd(Float x) const { return x.with_bits(x.bits() ^ (biased_count.bits() << 31)); }
};

HalfTurns half_turns(Float x) {
    constexpr double pi_high = static_cast<float>(pi);
    const Float biased_count = fma(x, inv_pi, rounding_bias(x));
    const Float count = biased_count - rounding_bias(x);
    const Float rest = fma(count, pi_high - pi, fma(count, -pi_high, x));
    return {biased_count, rest, rest * rest};
}

Float circular(Op op, Float x) {
    const HalfTurns angle = half_turns(x);
    if (op == Op::tan) return angle.sine() / angle.cosine();
    return angle.negated_if_odd(op == Op::sin ? limit(angle.sine(), 1) : angle.cosine());
}

Float acos(Float x) {
    const Float angle = sqrt(1 - abs(x)) * polynomial(abs(x), fit::acos_relaxed);
    return select(x < 0, pi - angle, angle);
}

Float atan2(Float y, Float x) {
    const Float slope = min(abs(x), abs(y)) / max(FLT_MIN, max(abs(y), abs(x)));
    return angle_from_slope(slope, y, x, fit::atan_relaxed);
}

// (e^|x| + sign * e^-|x|) / 2
Float hyperbolic(Float x, double sign) {
    const Float growth = exp(abs(x));
    return fma(growth, 0.5, (0.5 * sign) / growth);
}

// Past the range of its fit, the fraction passes 1 and keeps growing.
Float tanh(Float x) {
    const Coefficients both = fit::tanh_relaxed;
    const Float square = min(64, x * x);
    const size_t half = both.size() / 2;
    return limit(odd_series(x, square, both.first(half)) / one_plus_series(square, both.last(half)), 1);
}

}  // namespace

Float expand_relaxed(Op op, Float x, Float y, const MathTarget& target) {
    switch (op) {
    case Op::rsqrt: return rsqrt(x, target);
    case Op::exp: return exp(x);
    case Op::exp2: return exp2(x);
    case Op::log: return log(x);
    case Op::log2: return logarithm(x, fit::log2_relaxed, 1, -INFINITY);
    case Op::pow: return pow(x, y, target);
    case Op::sin:
    case Op::cos:
    case Op::tan: return circular(op, x);
    case Op::asin: return arcsine(x, fit::asin_relaxed);
    case Op::acos: return acos(x);
    case Op::atan: return arctangent(x, fit::atan_relaxed);
    case Op::atan2: return atan2(x, y);
    case Op::sinh: return flip_sign(hyperbolic(x, -1), x);
    case Op::cosh: return hyperbolic(x, 1);
    case Op::tanh: return tanh(x);
    case Op::asinh: return flip_sign(log(abs(x) + sqrt(fma(x, x, 1))), x);
    case Op::acosh: return log(x + sqrt(fma(x, x, -1)));
    case Op::atanh: return flip_sign(abs(0.5 * log((1 - abs(x)) / (1 + abs(x)))), x);
    default: internal_error("not a math operation");
    }
}

}  // namespace heddle::math
