#include "math/functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <random>

#include "ir/evaluate.h"

namespace heddle::test {
namespace {

template <Real (*Function)(Real)>
Real unary(Real x, Real /*unused*/) {
    return Function(x);
}

constexpr std::array<MathFunction, 19> functions{{
    {Op::rsqrt, [](Real x, Real) { return 1 / sqrtl(x); }, 4, 2, 5},
    {Op::exp, unary<expl>, 90, 3, 13},
    {Op::exp2, unary<exp2l>, 130, 3, 12},
    {Op::log, unary<logl>, 8, 3, 16},
    {Op::log2, unary<log2l>, 8, 3, 16},
    {Op::pow, powl, 40, 16, 29},
    {Op::sin, unary<sinl>, 1e5, 4, 14},
    {Op::cos, unary<cosl>, 1e5, 4, 12},
    {Op::tan, unary<tanl>, 1e5, 5, 16},
    {Op::asin, unary<asinl>, 1, 4, 15},
    {Op::acos, unary<acosl>, 1, 4, 11},
    {Op::atan, unary<atanl>, 8, 5, 15},
    {Op::atan2, atan2l, 8, 6, 21},
    {Op::sinh, unary<sinhl>, 90, 4, 18},
    {Op::cosh, unary<coshl>, 90, 4, 16},
    {Op::tanh, unary<tanhl>, 10, 5, 12},
    {Op::asinh, unary<asinhl>, 8, 4, 22},
    {Op::acosh, unary<acoshl>, 8, 4, 19},
    {Op::atanh, unary<atanhl>, 1, 5, 24},
}};

constexpr Real anything = INFINITY;
constexpr Real rounding = 0x1p-24;  // the relative error of one operation

Real ulps(Real count, Real x) { return count * ulp(Type::f32, x); }
Real exp_tolerance(Real x, Real exact) { return ulps(3 + (2 * fabsl(x)), exact); }
Real log_tolerance(Real x, Real exact) { return x >= 0.5 && x <= 2 ? 0x1p-21 : ulps(3, exact); }

// Of e^x + e^-x or e^x - e^-x, halved.
Real hyperbolic_tolerance(Real x, Real exact) {
    if (fabsl(x) > logl(FLT_MAX)) return anything;
    return ((exp_tolerance(x, expl(x)) + exp_tolerance(x, expl(-x))) / 2) + ulps(0.5, exact);
}

// Of a logarithm whose argument has been rounded three times.
Real inverse_hyperbolic_tolerance(Real x, Real exact) {
    return x * x > FLT_MAX ? anything : log_tolerance(expl(fabsl(exact)), exact) + (3 * rounding);
}

Real pow_tolerance(Real x, Real y, Real exact) {
    const Real exponent = y * log2l(x);
    const Real exponent_error = (fabsl(y) * log_tolerance(x, log2l(x))) + ulps(0.5, exponent);
    return x < 0 ? anything : exp_tolerance(exponent, exact) + (exact * (exp2l(exponent_error) - 1));
}

// Evenly spread over the function's range or near zero, any bits, near 1, near a multiple of pi/2, and whole.
double sample(std::mt19937_64& random, const MathFunction& function, Type type) {
    const double unit = (static_cast<double>(random() >> 11) * 0x1p-52) - 1;
    const auto shift = static_cast<int>(random() % bit_width(type));
    switch (random() % 8) {
    case 0: return 2 * unit;
    case 1: return std::ldexp(unit, shift - 16);
    case 2: return float_value(type, random() & all_ones(type));
    case 3: return 1 + std::ldexp(unit, -shift);
    case 4: return std::round(std::ldexp(unit, shift)) * (std::numbers::pi / 2);
    case 5: return std::round(unit * 160) / 2;
    default: return unit * function.range;
    }
}

std::vector<uint64_t> special_values(Type type) {
    const uint64_t infinity = float_bits(type, INFINITY), one = float_bits(type, 1);
    const uint64_t least_normal = infinity & -infinity;
    Column values{0, 1, least_normal - 1, least_normal, one - 1, one, one + 1, infinity - 1, infinity, infinity + 1};
    // Limits of exp, and the f32 that is nearest to a multiple of pi/2.
    for (const double x : {0.5, 2.0, 3.0, 87.3, 88.7, 89.4, 103.9, 127.9, 149.0, 709.7, 710.4, 745.0, 0x1.f37c8ap95}) {
        values.push_back(float_bits(type, x));
    }
    for (const uint64_t bits : Column(values)) values.push_back(bits | sign_bit(type));
    return values;
}

}  // namespace

std::span<const MathFunction> math_functions() { return functions; }

Real ulp(Type type, Real x) {
    static const auto limits = [](Type t) {
        return std::pair(float_value(t, 1), float_value(t, float_bits(t, 1) + 1) - 1);
    };
    const auto [least, epsilon] = limits(type);
    return x == 0 || !std::isfinite(x) ? least : std::max<Real>(least, ldexpl(epsilon, ilogbl(x)));
}

Real relaxed_tolerance(Op op, Real x, Real y, Real exact) {
    const auto ordinary = [](Real v) { return fabsl(v) >= FLT_MIN && fabsl(v) <= FLT_MAX; };
    if (!ordinary(x) || !ordinary(y) || !(ordinary(exact) || exact == 0)) return anything;
    const Real circular = fabsl(x) <= 1e5 ? 2e-7 : anything;
    switch (op) {
    case Op::rsqrt: return ulps(2, exact);
    case Op::exp:
    case Op::exp2: return exp_tolerance(x, exact);
    case Op::log:
    case Op::log2: return log_tolerance(x, exact);
    case Op::pow: return pow_tolerance(x, y, exact);
    case Op::sin:
    case Op::cos: return circular;
    case Op::tan: return fabsl(cosl(x)) < 1e-6 ? anything : circular * (1 + fabsl(exact)) / fabsl(cosl(x));
    case Op::sinh:
    case Op::cosh: return hyperbolic_tolerance(x, exact);
    case Op::tanh:
        return ((hyperbolic_tolerance(x, sinhl(x)) + (hyperbolic_tolerance(x, coshl(x)) * fabsl(exact))) / coshl(x)) +
               ulps(2.5, exact);
    case Op::asinh:
    case Op::acosh:
    case Op::atanh: return inverse_hyperbolic_tolerance(x, exact);
    default: return ulps(128, exact);
    }
}

std::vector<Column> sample_arguments(const MathFunction& function, Type type, size_t count) {
    const Column specials = special_values(type);
    std::vector<Column> columns(info(function.op).operands);
    const size_t combinations = columns.size() == 1 ? specials.size() : specials.size() * specials.size();
    for (size_t i = 0; i < combinations; ++i) {
        columns[0].push_back(specials[i % specials.size()]);
        if (columns.size() == 2) columns[1].push_back(specials[i / specials.size()]);
    }
    std::mt19937_64 random(static_cast<unsigned>(function.op));
    for (size_t i = 0; i < count; ++i) {
        for (Column& column : columns) column.push_back(float_bits(type, sample(random, function, type)));
        if (function.op != Op::pow || i % 2 == 0) continue;
        // Aim at a result anywhere in the type's range, where the logarithm's error counts most.
        const double target = std::fabs(float_value(type, random() & all_ones(type)));
        columns[1].back() = float_bits(type, std::log(target) / std::log(float_value(type, columns[0].back())));
    }
    return columns;
}

Real precise_error(Type type, Real result, Real exact) {
    if (std::isnan(exact) || std::isnan(result)) return std::isnan(exact) == std::isnan(result) ? 0 : INFINITY;
    if (std::signbit(result) != std::signbit(exact) || (exact == 0 && result != 0)) return INFINITY;
    if (std::isinf(exact)) return result == exact ? 0 : INFINITY;
    const Real greatest = float_value(type, float_bits(type, INFINITY) - 1);
    const Real beyond = greatest + ulp(type, greatest);
    return fabsl(std::min(fabsl(result), beyond) - std::min(fabsl(exact), beyond)) /
           ulp(type, std::min(fabsl(exact), greatest));
}

Worst worst_of(const MathFunction& function, Type type, const std::vector<Column>& operands, const Column& results,
               const std::function<Real(const Sample&)>& measure) {
    Worst worst;
    for (size_t i = 0; i < results.size(); ++i) {
        const double x = float_value(type, operands.front()[i]), y = float_value(type, operands.back()[i]);
        const double result = float_value(type, results[i]);
        const auto error = static_cast<double>(measure({x, y, result, function.reference(x, y)}));
        if (error <= worst.error) continue;
        worst = {std::isnan(error) ? INFINITY : error,
                 fmt::format("{} {}({}, {}) gives {}", type_name(type), info(function.op).name, x, y, result)};
    }
    return worst;
}

const char* requested_samples() { return std::getenv("HEDDLE_MATH_SAMPLES"); }  // NOLINT(concurrency-mt-unsafe)
size_t sample_count() { return requested_samples() != nullptr ? std::stoul(requested_samples()) : 2000; }

Column results_of(const FormulaKernel& kernel, const std::vector<Column>& operands) {
    return requested_samples() != nullptr ? kernel.apply(operands) : kernel.apply_everywhere(operands);
}

}  // namespace heddle::test
