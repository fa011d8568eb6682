// The error and gamma functions.
#include <array>
#include <cmath>
#include <numbers>

#include "builtins/math_coefficients.h"
#include "builtins/math_library.h"
#include "builtins/math_parts.h"
#include "builtins/numeric.h"

namespace heddle::lang {
namespace {

using math::call, math::for_type, math::like, math::polynomial, math::precise;
using std::numbers::pi;
namespace fit = math::fit;

// After Shepherd and Laframboise (1981). What rounding takes from the square would be many ULP of its exponential.
Float upper_tail(Float magnitude) {
    const Float a = min(magnitude.width() == 32 ? 10.1 : 27.3, magnitude), square = a * a, below = a - 3;
    const Float series = polynomial(below / (a + 3), for_type(a, fit::erfc_f32, fit::erfc_f64));
    const Float factor = series / fma(a, 2, 1), corrected = fma(fma(-a, a, square), factor, factor);
    return corrected * call(Op::exp, -square);
}

// Stirling's series is good to f64 from here. A smaller argument is moved up by as much.
constexpr double stirling_start = 8;

// B(2k) / (2k (2k - 1)), with Bernoulli's numbers.
constexpr std::array stirling{1.0 / 12,        -1.0 / 360, 1.0 / 1260,       -1.0 / 1680,     1.0 / 1188,
                              -691.0 / 360360, 1.0 / 156,  -3617.0 / 122400, 43867.0 / 244188};

// (a + 1) (a + 2) ... (a + 7)
constexpr std::array rising{5040.0, 13068.0, 13132.0, 6769.0, 1960.0, 322.0, 28.0, 1.0};

// With G = sqrt(2 pi) z^(z - 1/2) e^(excess - z), gamma(a) is G / divisor, and a gamma(a) is G / lesser_divisor.
struct Stirling {
    Float z, excess, divisor, lesser_divisor;
};

Stirling expand(Float a) {
    const Bool moved = a < stirling_start;
    const Float z = select(moved, a + stirling_start, a), inverse = 1 / z;
    // What the sum lost, times a line that is close enough to the derivative of log gamma.
    const Float lost = a - (z - stirling_start), correction = select(moved, lost * fma(z, 0.09, 1.33), 0);
    const Float product = polynomial(a, rising);
    const Float excess = fma(polynomial(inverse * inverse, stirling), inverse, correction);
    const Float divisor = select(moved, a * product, 1);
    return {z, excess, divisor, select(moved, product, inverse)};
}

Bool is_negative_pole(Float x) {
    const Bool negative = x < 0;
    return negative & (floor(x) == x);
}

}  // namespace

Float erf(Float x) {
    const Float wide = precise(x), a = abs(wide);
    const Float near_zero = wide * polynomial(wide * wide, for_type(a, fit::erf_f32, fit::erf_f64));
    const Float far_out = copysign(1 - upper_tail(a), wide);
    return like(x, select(a < 1, near_zero, far_out));
}

Float erfc(Float x) {
    const Float tail = upper_tail(abs(precise(x))), opposite = 2 - tail;
    return like(x, select(x < 0, opposite, tail));
}

// The power is taken in two halves, which do not overflow. Negative arguments go by Euler's reflection.
Float tgamma(Float x) {
    const Float wide = x.resize(64).strict();
    const auto [z, excess, divisor, lesser_divisor] = expand(min(200, abs(wide)));
    const Float half = call(Op::pow, z, fma(z, 0.5, -0.25)), decay = call(Op::exp, -z);
    const Float root = z.constant(2.5066282746310005024), rest = half * decay * fma(math::expm1(excess), root, root);
    const Float positive = flip_sign(rest * half / divisor, wide), sine = sinpi(wide) * half;
    const Float negative = pi * lesser_divisor / rest / sine;
    const Bool is_factorial = (floor(wide) == wide) & (wide <= 17);
    const Float result = select(wide < 0, negative, select(is_factorial, round_even(positive), positive));
    return like(x, select(is_negative_pole(wide), NAN, result));
}

Float lgamma(Float x) {
    const Float wide = x.resize(64).strict(), a = abs(wide);
    const auto [z, excess, divisor, lesser_divisor] = expand(a);
    const Float growth = call(Op::log, z) - 1, sum = fma(z - 0.5, growth, excess + 0.41893853320467274178);
    const Bool tiny = a < 0x1p-60, negative = wide < 0;
    const Float reflected = abs(sinpi(a)) / (pi * lesser_divisor);
    const Float logarithm = call(Op::log, select(tiny, a, select(negative, reflected, divisor)));
    const Float result = select(tiny, 0, select(negative, -sum, sum)) - logarithm;
    const Bool is_zero = (wide == 1) | (wide == 2), is_infinite = isinf(wide) | is_negative_pole(wide);
    return like(x, select(is_infinite, INFINITY, select(is_zero, 0, result)));
}

Int gamma_sign(Float x) {
    const Int one(*x.builder, x.builder->i32(1));
    const Bool negative = signbit(x) & ((x == 0) | math::is_odd(floor(x)));
    return select(is_negative_pole(x), 0, select(negative, -one, one));
}

}  // namespace heddle::lang
