// Powers, roots and logarithms.
#include "builtins/math_library.h"

#include <cmath>
#include <numbers>

#include "builtins/math_parts.h"
#include "builtins/numeric.h"

namespace heddle::lang {
namespace {

using math::call, math::is_coarse, math::like, math::precise;
using std::numbers::ln10, std::numbers::ln2;

// Each multiplication adds half an ULP.
constexpr int most_multiplied = 8;

Float multiplied(Float x, int n) {
    if (n == 1) return x;
    const Float half = multiplied(x, n / 2), square = half * half;
    return n % 2 == 0 ? square : square * x;
}

Float relaxed_f32(Float x) { return {*x.builder, x.resize(32).value, flag::relaxed}; }

}  // namespace

Float exp10(Float x) { return is_coarse(x) ? call(Op::exp2, x * (ln10 / ln2)) : like(x, math::exp10(precise(x))); }
Float expm1(Float x) { return like(x, math::expm1(precise(x))); }
Float log10(Float x) { return is_coarse(x) ? call(Op::log2, x) * (ln2 / ln10) : like(x, math::log10(precise(x))); }

Float log1p(Float x) { return like(x, select(x == 0, precise(x), math::log1p(precise(x)))); }

// Newton's method from an estimate of 20 bits, on a significand from 0.5 to 4.
Float cbrt(Float x) {
    const Float wide = precise(x);
    const auto [significand, exponent] = frexp(abs(wide));
    constexpr int lift = 400;  // makes every exponent positive
    const Int third = (((exponent + (3 * lift)) * 21846) >> 16) - lift;
    const Int rest = exponent - (third * 3);
    const Float reduced =
        significand.with_bits(significand.bits() + (UInt(rest).resize(wide.width()) << wide.fraction_bits()));
    Float root = call(Op::exp2, call(Op::log2, relaxed_f32(reduced)) * (1.0 / 3)).resize(wide.width()).strict();
    for (unsigned bits = 32; bits <= wide.width(); bits *= 2) {
        const Float square = root * root, excess = fma(square, root, -reduced);
        root = root - (excess / (3 * square));
    }
    const Float result = copysign(root * math::power_of_two(to_float(third, wide.type())), wide);
    return like(x, select(isfinite(wide) & (wide != 0), result, wide));
}

Float hypot(Float x, Float y) {
    if (is_coarse(x)) return sqrt(fma(x, x, y * y));
    const Float a = abs(precise(x)), b = abs(precise(y));
    // The opposite orders carry a NaN in either operand.
    const Float lesser = min(a, b), greater = max(b, a), ratio = lesser / greater;
    const Float finite = select(lesser == 0, greater, greater * sqrt(fma(ratio, ratio, 1)));
    return like(x, select(isinf(a) | isinf(b), INFINITY, finite));
}

Float signed_pow(Float x, Float y) {
    const double known = math::known_value(y).value_or(0);
    if (known >= 1 && known <= most_multiplied && known == std::trunc(known))
        return like(x, multiplied(precise(x), static_cast<int>(known)));
    if (!is_coarse(x)) return call(Op::pow, x.strict(), y);
    const Float magnitude = call(Op::pow, abs(x), y);
    return select(math::is_odd(y), flip_sign(magnitude, x), magnitude);
}

Float powr(Float x, Float y) {
    if (is_coarse(x)) return call(Op::pow, x, y);
    const Float power = call(Op::pow, abs(x).strict(), y);
    const Bool extreme = (x == 0) | isinf(x), no_limit = (extreme & (y == 0)) | ((x == 1) & isinf(y));
    return like(x, select((x >= 0) & !(no_limit | isnan(y)), power, NAN));
}

// Only f64 holds every exponent exactly.
Float pown(Float x, Int n) {
    const bool is_known = n.builder->program().is_constant(n.value);
    const bool is_small = is_known && std::abs(as_signed(n.type(), (*n.builder)[n.value].imm)) < 1 << 24;
    const Float base = is_coarse(x) ? x : is_small ? precise(x) : precise(x).resize(64);
    return like(x, signed_pow(base, like(base, to_float(n, base.type()))));
}

// The logarithm multiplies the error of 1 / n, so that is corrected for.
Float rootn(Float x, Int n) {
    const Float a = abs(precise(x)), order = to_float(n, a.type()), exponent = 1 / order;
    const Float root = call(Op::pow, a, exponent), missing = fma(-exponent, order, 1) * exponent;
    const Float corrected = fma(root * missing, call(Op::log, a), root);
    const Float magnitude = select(isfinite(corrected), corrected, root);
    const Bool odd = (n & 1) != 0, undefined = (n == 0) | ((x < 0) & !odd);
    return like(x, select(undefined, NAN, select(odd, copysign(magnitude, precise(x)), magnitude)));
}

Float exact_fma(Float x, Float y, Float z) {
    if (x.width() != 16) return fma(x, y, z);
    const Float a = x.resize(64), b = y.resize(64), c = z.resize(64);
    return fma(a, b, c).resize(16);
}

}  // namespace heddle::lang
