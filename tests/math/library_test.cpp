// The functions of OpenCL C that are formulas, against glibc's long double functions.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "builtins/math_library.h"
#include "builtins/rounding.h"
#include "ir/evaluate.h"
#include "math/functions.h"

namespace heddle::test {
namespace {

using lang::Float;
using lang::Handle;
using lang::Int;
using lang::Rounding;
using Operands = std::vector<Handle>;

constexpr Real pi = std::numbers::pi_v<Real>;

// The sine of x half turns, reduced exactly.
Real sinpi(Real x) {
    const Real rest = remainderl(x, 1), sine = sinl(pi * rest);
    return rest == 0 ? copysignl(0, x) : fabsl(remainderl(x, 2)) > 0.5 ? -sine : sine;
}

Real cospi(Real x) { return sinpi(0.5 - fabsl(remainderl(x, 2))) + 0; }

Real powr(Real x, Real y) {
    const bool no_limit = ((x == 0 || std::isinf(x)) && y == 0) || (x == 1 && std::isinf(y));
    return x >= 0 && !no_limit && !std::isnan(y) ? powl(fabsl(x), y) : NAN;
}

// An exponent comes as a float, like any operand.
Int whole(Handle y) { return to_int(clamp(Float(y).resize(64), -2e9, 2e9)); }
Real whole(Real y) { return std::isnan(y) ? -2e9 : truncl(std::clamp<Real>(y, -2e9, 2e9)) + 0; }

Real rootn(Real x, Real n) {
    const bool odd = fmodl(n, 2) != 0;
    return n == 0 || (x < 0 && !odd) ? NAN : copysignl(powl(fabsl(x), 1 / n), odd ? x : 1);
}

// glibc promises only three bits.
Real quotient_bits(Real x, Real y) {
    const Real reduced = fmodl(x, 128 * y), quotient = roundl((reduced - remainderl(reduced, y)) / y);
    return std::isnan(quotient) ? 0 : fmodl(quotient, 128) + 0;
}

struct LibraryFunction {
    const char* name;
    Float (*formula)(Float x, Float y);
    MathFunction math;         // its operation says only how to sample
    Real least_magnitude = 0;  // errors count in ULP of at least this
};

#define ROW(name, formula, op, reference, range, ...)                 \
    {name,                                                            \
     [](Float x, [[maybe_unused]] Float y) { return lang::formula; }, \
     {Op::op, [](Real x, [[maybe_unused]] Real y) -> Real { return reference; }, range, __VA_ARGS__, 0}}

// clang-format off
const LibraryFunction functions[] = {
    ROW("acospi", acospi(x), acos, acosl(x) / pi, 1, 5),
    ROW("asinpi", asinpi(x), asin, asinl(x) / pi, 1, 5),
    ROW("atanpi", atanpi(x), atan, atanl(x) / pi, 8, 5),
    ROW("atan2pi", atan2pi(x, y), atan2, atan2l(x, y) / pi, 8, 6),
    ROW("sinpi", sinpi(x), sin, sinpi(x), 100, 4),
    ROW("cospi", cospi(x), cos, cospi(x), 100, 4),
    ROW("tanpi", tanpi(x), tan, sinpi(x) / cospi(x), 100, 6),
    ROW("sin", full_range(Op::sin, x), sin, sinl(x), 1e18, 4),
    ROW("cos", full_range(Op::cos, x), cos, cosl(x), 1e30, 4),
    ROW("tan", full_range(Op::tan, x), tan, tanl(x), 1e16, 5),
    ROW("exp10", exp10(x), exp, exp10l(x), 40, 3),
    ROW("expm1", expm1(x), exp, expm1l(x), 50, 3),
    ROW("log10", log10(x), log, log10l(x), 8, 3),
    ROW("log1p", log1p(x), log, log1pl(x), 1, 2),
    ROW("cbrt", cbrt(x), log, cbrtl(x), 8, 2),
    ROW("hypot", hypot(x, y), atan2, hypotl(x, y), 8, 4),
    ROW("powr", powr(x, y), pow, powr(x, y), 40, 16),
    ROW("pown", pown(x, whole(y)), pow, powl(x, whole(y)), 40, 16),
    ROW("pow(x, 7)", signed_pow(x, x.constant(7)), exp, powl(x, 7), 8, 16),
    ROW("rootn", rootn(x, whole(y)), atan2, rootn(x, whole(y)), 20, 16),
    ROW("erf", erf(x), exp, erfl(x), 6, 16),
    ROW("erfc", erfc(x), exp, erfcl(x), 28, 16),
    ROW("tgamma", tgamma(x), exp, tgammal(x), 190, 16),
    {"lgamma", [](Float x, Float) { return lang::lgamma(x); }, {Op::exp, [](Real x, Real) { return lgammal(x); }, 30, 16, 0}, 4},  // NOLINT(concurrency-mt-unsafe)
    ROW("fmod", fmod(x, y), atan2, fmodl(x, y), 100, 0),
    ROW("remainder", remquo(x, y).remainder, atan2, remainderl(x, y), 100, 0),
    ROW("remquo", to_float(remquo(x, y).quotient, x.type()), atan2, quotient_bits(x, y), 100, 0),
    ROW("logb", logb(x), log, logbl(x), 8, 0),
    ROW("fdim", fdim(x, y), atan2, fdiml(x, y), 8, 0.5),
};
// clang-format on

TEST(MathLibrary, MeetsOpenClBounds) {
    for (const LibraryFunction& function : functions) {
        for (const Type type : {Type::f16, Type::f32, Type::f64}) {
            const std::vector<Column> operands = sample_arguments(function.math, type, sample_count() / 2);
            const FormulaKernel kernel(type, operands.size(), [&](const Operands& v) {
                return function.formula(Float(v[0]), Float(v.back()));
            });
            const Column results = type == Type::f16 ? kernel.apply(operands) : results_of(kernel, operands);
            const Worst worst = worst_of(function.math, type, operands, results, [&](const Sample& s) {
                const bool is_small = type == Type::f64 && fabsl(s.exact) < function.least_magnitude;
                return is_small ? fabsl(s.result - s.exact) / ulp(type, function.least_magnitude)
                                : precise_error(type, s.result, s.exact);
            });
            EXPECT_LE(worst.error, std::min(type == Type::f16 ? 0.51 : INFINITY, function.math.precise_ulps))
                << function.name << ": " << worst.where;
            if (requested_samples() != nullptr)
                fmt::print("{:10} {} {:5.2f}\n", function.name, type_name(type), worst.error);
        }
    }
}

TEST(MathLibrary, NextAfterIsCs) {
    const std::vector<Column> operands = sample_arguments({Op::atan2, nullptr, 8, 0, 0}, Type::f32, 100);
    const Column results = FormulaKernel(Type::f32, 2, [](const Operands& v) {
                               return nextafter(Float(v[0]), Float(v[1]));
                           }).apply_everywhere(operands);
    for (size_t i = 0; i < results.size(); ++i) {
        const float exact = nextafterf(float_value(Type::f32, operands[0][i]), float_value(Type::f32, operands[1][i]));
        ASSERT_EQ(precise_error(Type::f32, float_value(Type::f32, results[i]), exact), 0) << i;
    }
}

// The result is the one float that lies on the right side of the exact value with no other between them.
void expect_rounded(Type from, Type to, bool is_signed, Rounding rounding) {
    std::mt19937_64 random(1);
    Column given{0, 1, all_ones(from), sign_bit(from), sign_bit(from) - 1};
    while (given.size() < 300)
        given.push_back(static_cast<uint64_t>(static_cast<int64_t>(random()) >> (random() % 64)) & all_ones(from));
    if (is_float(from)) given = sample_arguments({Op::exp, nullptr, 7e4, 0, 0}, from, 300)[0];
    const Column results = FormulaKernel(from, 1, [&](const Operands& v) {
                               return is_float(from) ? to_float(Float(v[0]), to, rounding)
                                      : is_signed    ? to_float(Int(v[0]), to, rounding)
                                                     : to_float(lang::UInt(v[0]), to, rounding);
                           }).apply({given});
    for (size_t i = 0; i < given.size(); ++i) {
        const Real exact = is_float(from) ? Real{float_value(from, given[i])}
                           : is_signed    ? static_cast<Real>(as_signed(from, given[i]))
                                          : given[i];
        const Real made = fabs(float_value(to, results[i]));
        if (std::isnan(exact) || made == fabsl(exact)) continue;
        const bool away = rounding == (exact < 0 ? Rounding::down : Rounding::up);
        const Real neighbour = fabs(float_value(to, away ? results[i] - 1 : results[i] + 1));
        ASSERT_TRUE(
            std::signbit(float_value(to, results[i])) == (exact < 0) &&
            (away ? neighbour < fabsl(exact) && fabsl(exact) < made : made < fabsl(exact) && fabsl(exact) < neighbour))
            << type_name(from) << " " << exact << " to " << type_name(to) << " gives " << made;
    }
}

TEST(MathLibrary, ConversionsRoundInEachDirection) {
    for (const Rounding rounding : {Rounding::toward_zero, Rounding::up, Rounding::down}) {
        for (const Type to : {Type::f16, Type::f32, Type::f64}) {
            for (const Type from : {Type::i8, Type::i16, Type::i32, Type::i64, Type::f32, Type::f64}) {
                expect_rounded(from, to, true, rounding);
                if (is_int(from)) expect_rounded(from, to, false, rounding);
            }
        }
    }
}

}  // namespace
}  // namespace heddle::test
