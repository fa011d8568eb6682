#include "builtins/math_parts.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "builtins/numeric.h"
#include "ir/evaluate.h"

namespace heddle::math {

using std::numbers::pi;

Float precise(Float x) { return x.resize(std::max(x.width(), 32U)).strict(); }
Float like(Float operand, Float result) {
    return {*operand.builder, result.resize(operand.width()).value, operand.flags};
}

std::optional<double> known_value(Float x) {
    const Inst& definition = (*x.builder)[x.value];
    if (definition.op != Op::constant) return std::nullopt;
    return float_value(definition.type, definition.imm);
}

Bool is_odd(Float x) {
    const Bool whole = trunc(x) == x;
    return whole & (trunc(x * 0.5) != x * 0.5);
}

// Horner's rule has the fewest operations, and a gang's registers hide its latency.
Float polynomial(Float t, Coefficients p) {
    Float sum = t.constant(p.back());
    for (size_t i = p.size() - 1; i > 0; --i) sum = fma(sum, t, p[i - 1]);
    return sum;
}

Float odd_series(Float x, Float square, Coefficients p) {
    const Float series = polynomial(square, p);
    return fma(x * square, series, x);
}

Float one_plus_series(Float t, Coefficients p) { return fma(polynomial(t, p), t, 1); }

Float limit(Float x, double bound) { return min(bound, max(-bound, x)); }

double rounding_bias(Float like) { return std::ldexp(1.5, static_cast<int>(like.fraction_bits())); }

Float power_of_two(Float n) {
    return n.with_bits((n + (rounding_bias(n) + n.exponent_bias())).bits() << n.fraction_bits());
}

ReducedAsin reduced_asin(Float magnitude, Coefficients p) {
    const Bool steep = magnitude > 0.5;
    const Float square = min(magnitude * magnitude, fma(magnitude, -0.5, 0.5));
    return {steep, odd_series(select(steep, sqrt(square), magnitude), square, p)};
}

Float arcsine(Float x, Coefficients p) {
    const auto [steep, angle] = reduced_asin(abs(x), p);
    return flip_sign(select(steep, fma(angle, -2, pi / 2), angle), x);
}

namespace {

Float first_quadrant_angle(Float slope, Bool steep, Coefficients p) {
    const Float angle = odd_series(slope, slope * slope, p);
    if (angle.width() != 32) return select(steep, (pi / 2) - angle, angle);
    // The exact product is pi/2 with ten more bits than an f32 holds, for no more operations than a subtraction.
    return select(steep, fma(angle.constant(1.611), angle.constant(0.97504431), -angle), angle);
}

}  // namespace

Float arctangent(Float x, Coefficients p) {
    const Float a = abs(x);
    return flip_sign(first_quadrant_angle(min(a, 1 / a), a > 1, p), x);
}

Float angle_from_slope(Float slope, Float y, Float x, Coefficients p) {
    const Float angle = first_quadrant_angle(slope, abs(y) > abs(x), p);
    return flip_sign(select(Int(x.bits()) < 0, pi - angle, angle), y);
}

}  // namespace heddle::math
