// With HEDDLE_MATH_SAMPLES set, the accuracy tests take that many samples and print the figures of docs/math.md.
#include "builtins/math.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "ir/evaluate.h"
#include "math/functions.h"
#include "support/configurations.h"

namespace heddle::test {
namespace {

using lang::Float;
using lang::Handle;
using Operands = std::vector<Handle>;

Inst call(Op op, const Operands& v) {
    return {.op = op, .type = v[0].type(), .flags = v[0].flags, .args = {v[0].value, v.size() > 1 ? v[1].value : 0}};
}

Handle whole(Op op, const Operands& v) { return {v[0].builder, v[0].builder->append(call(op, v))}; }
Handle expanded(Op op, const Operands& v) { return {v[0].builder, expand_math(*v[0].builder, call(op, v), {14})}; }

FormulaKernel kernel_for(Op op, Type type, uint8_t flags, Handle (*form)(Op, const Operands&) = whole) {
    return {type, info(op).operands, [&](const Operands& v) { return form(op, v); }, flags};
}

Column floats(const std::vector<double>& values) {
    Column column;
    for (const double value : values) column.push_back(float_bits(Type::f32, value));
    return column;
}

Column relaxed(Op op, const std::vector<Column>& operands) {
    return kernel_for(op, Type::f32, flag::relaxed).apply_everywhere(operands);
}

Real share_of_tolerance(Op op, const Sample& s) {
    const Real tolerance = relaxed_tolerance(op, s.x, s.y, s.exact);
    return std::isfinite(tolerance) && fabsl(s.exact) + tolerance < FLT_MAX ? fabsl(s.result - s.exact) / tolerance : 0;
}

Worst worst_relaxed(const MathFunction& function, const std::vector<Column>& operands, const Column& results) {
    return worst_of(function, Type::f32, operands, results,
                    [&](const Sample& s) { return share_of_tolerance(function.op, s); });
}

const MathFunction& function_for(Op op) { return *std::ranges::find(math_functions(), op, &MathFunction::op); }

void report(const char* mode, const Worst& worst, const FormulaKernel& expansion) {
    if (requested_samples() == nullptr) return;
    fmt::print("{:8}{:4} operations, error {:5.2f}: {}\n", mode, expansion.count_operations(), worst.error,
               worst.where);
}

TEST(Math, EveryOperationIsTested) {
    for (unsigned i = 0; i < op_count; ++i) {
        const auto op = static_cast<Op>(i);
        EXPECT_EQ(std::ranges::count(math_functions(), op, &MathFunction::op), has(op, property::math) ? 1 : 0)
            << info(op).name;
    }
}

TEST(Math, PreciseFunctionsMeetOpenClBounds) {
    for (const Type type : {Type::f16, Type::f32, Type::f64}) {
        for (const MathFunction& function : math_functions()) {
            const bool circular = function.op == Op::sin || function.op == Op::cos || function.op == Op::tan;
            const auto measure = [&](const Sample& s) -> Real {
                if (circular && type == Type::f64 && std::isfinite(s.x) && fabsl(s.x) > 0x1p50) {
                    return function.op == Op::tan || fabsl(s.result) <= 1 ? 0 : INFINITY;
                }
                return precise_error(type, s.result, s.exact);
            };
            const std::vector<Column> operands = sample_arguments(function, type, sample_count());
            const Column results = results_of(kernel_for(function.op, type, 0), operands);
            const Worst worst = worst_of(function, type, operands, results, measure);
            EXPECT_LE(worst.error, type == Type::f16 ? 0.51 : function.precise_ulps) << worst.where;
            report("precise", worst, kernel_for(function.op, type, 0, expanded));
        }
    }
}

// Programs compare with another library by absolute error, which is greatest where the result is.
TEST(Math, ArctangentsAboveOneAreWithinAnUlp) {
    const MathFunction& function = function_for(Op::atan);
    constexpr Type type = Type::f32;
    Column xs;
    for (int i = 0; i < 2000; ++i) xs.push_back(float_bits(type, 1.6 + (i * 0.001)));
    const Worst worst = worst_of(function, type, {xs}, kernel_for(Op::atan, type, 0).apply({xs}),
                                 [&](const Sample& s) { return precise_error(type, s.result, s.exact); });
    EXPECT_LT(worst.error, 1) << worst.where;
}

TEST(Math, RelaxedFunctionsMeetVulkanBounds) {
    for (const MathFunction& function : math_functions()) {
        const FormulaKernel kernel = kernel_for(function.op, Type::f32, flag::relaxed);
        const std::vector<Column> operands = sample_arguments(function, Type::f32, sample_count());
        const bool same_everywhere = function.op != Op::rsqrt;
        const Worst worst =
            worst_relaxed(function, operands, same_everywhere ? results_of(kernel, operands) : kernel.apply(operands));
        EXPECT_LE(worst.error, 1) << worst.where;
        report("relaxed", worst, kernel_for(function.op, Type::f32, flag::relaxed, expanded));
    }
}

TEST(Math, RelaxedRsqrtMeetsItsBoundOnEveryTarget) {
    const MathFunction& function = function_for(Op::rsqrt);
    const std::vector<Column> operands = sample_arguments(function, Type::f32, 2000);
    for (const CompileOptions& options : configurations()) {
        const Column results = kernel_for(Op::rsqrt, Type::f32, flag::relaxed).apply(operands, options);
        const Worst worst = worst_relaxed(function, operands, results);
        EXPECT_LE(worst.error, 1) << describe(options) << ": " << worst.where;
    }
}

TEST(Math, RelaxedRsqrtCopesWithTheWorstEstimate) {
    const MathFunction& function = function_for(Op::rsqrt);
    for (const int bits : {12, 14}) {
        Value estimate = 0;
        FormulaKernel kernel(
            Type::f32, 2,
            [&](const Operands& v) {
                estimate = v[1].value;
                return Handle{v[0].builder,
                              expand_math(*v[0].builder, call(Op::rsqrt, {v[0]}), {static_cast<unsigned>(bits)})};
            },
            flag::relaxed);
        *std::ranges::find(kernel.module.program.insts, Op::rsqrt_estimate, &Inst::op) = {
            .op = Op::fabs, .type = Type::f32, .args = {estimate}};
        const Column xs = sample_arguments(function, Type::f32, sample_count())[0];
        Column estimates;
        for (const uint64_t x : xs) {
            const double error = std::ldexp(estimates.size() % 2 == 0 ? 1.5 : -1.5, -bits);
            estimates.push_back(float_bits(Type::f32, (1 + error) / std::sqrt(float_value(Type::f32, x))));
        }
        const Worst worst = worst_relaxed(function, {xs}, kernel.apply({xs, estimates}));
        EXPECT_LE(worst.error, 1) << bits << " bits: " << worst.where;
        report("estimate", worst, kernel);
    }
}

TEST(Math, RelaxedExpansionsAreShortAndCarryNoFlags) {
    for (const MathFunction& function : math_functions()) {
        const FormulaKernel kernel = kernel_for(function.op, Type::f32, flag::relaxed, expanded);
        EXPECT_EQ(kernel.count_operations(), function.relaxed_operations) << info(function.op).name;
        for (const Inst& inst : kernel.module.program.insts) EXPECT_EQ(inst.flags & flag::relaxed, 0);
    }
}

TEST(Math, RelaxedFunctionsSaturate) {
    constexpr double inf = INFINITY, pi = std::numbers::pi;
    const Column extremes = floats({-inf, -FLT_MAX, -200, 0, 200, FLT_MAX, inf});
    EXPECT_EQ(relaxed(Op::exp, {extremes}), floats({0, 0, 0, 1, inf, inf, inf}));
    EXPECT_EQ(relaxed(Op::exp2, {extremes}), floats({0, 0, 0, 1, inf, inf, inf}));
    EXPECT_EQ(relaxed(Op::tanh, {extremes}), floats({-1, -1, -1, 0, 1, 1, 1}));
    EXPECT_EQ(relaxed(Op::sinh, {extremes}), floats({-inf, -inf, -inf, 0, inf, inf, inf}));
    EXPECT_EQ(relaxed(Op::cosh, {extremes}), floats({inf, inf, inf, 1, inf, inf, inf}));
    EXPECT_EQ(relaxed(Op::log, {floats({0, -0.0, 1})}), floats({-inf, -inf, 0}));
    EXPECT_EQ(relaxed(Op::log2, {floats({FLT_MIN / 2, -1, NAN, inf})}), floats({-inf, -inf, -inf, 128}));
    EXPECT_EQ(relaxed(Op::atanh, {floats({-1, 0, 1})}), floats({-inf, 0, inf}));
    EXPECT_EQ(relaxed(Op::atan, {floats({-inf, 0, inf})}), floats({-pi / 2, 0, pi / 2}));
    EXPECT_EQ(relaxed(Op::acos, {floats({-1, 1})}), floats({pi, 0}));
    EXPECT_EQ(relaxed(Op::asin, {floats({-1, 0, 1})}), floats({-pi / 2, 0, pi / 2}));
    EXPECT_EQ(relaxed(Op::sin, {floats({0, 1e-20})}), floats({0, 1e-20}));
    EXPECT_EQ(relaxed(Op::cos, {floats({0, 1e-20})}), floats({1, 1}));
    EXPECT_EQ(relaxed(Op::pow, {floats({0, 0, 0, 7, inf, 1, 4}), floats({0.01, 50, 0, 0, 0, 99, 3})}),
              floats({0, 0, 1, 1, 1, 1, 64}));
    EXPECT_EQ(relaxed(Op::atan2, {floats({0, 0, 3, -3, 0}), floats({3, -3, 0, 0, 0})}),
              floats({0, pi, pi / 2, -pi / 2, 0}));
}

TEST(Math, PowersOfTwoAreExact) {
    std::vector<double> exponents, powers;
    for (int n = -126; n <= 127; ++n) {
        exponents.push_back(n);
        powers.push_back(std::ldexp(1.0, n));
    }
    for (const uint8_t flags : {uint8_t{0}, uint8_t{flag::relaxed}}) {
        EXPECT_EQ(kernel_for(Op::exp2, Type::f32, flags).apply({floats(exponents)}), floats(powers));
        EXPECT_EQ(kernel_for(Op::log2, Type::f32, flags).apply({floats(powers)}), floats(exponents));
    }
}

TEST(Math, RelaxedSineAndCosineAreBounded) {
    for (const Op op : {Op::sin, Op::cos}) {
        const std::vector<Column> operands = sample_arguments(function_for(op), Type::f32, sample_count());
        const Worst worst =
            worst_of(function_for(op), Type::f32, operands, kernel_for(op, Type::f32, flag::relaxed).apply(operands),
                     [](const Sample& s) { return std::isfinite(s.x) ? fabsl(s.result) : 0; });
        EXPECT_EQ(worst.error, 1) << worst.where;
    }
}

TEST(Math, RelaxedPowMultipliesForConstantExponents) {
    const MathFunction& function = function_for(Op::pow);
    const Column xs = sample_arguments(function_for(Op::log), Type::f32, 2000)[0];
    const std::vector<std::pair<double, unsigned>> operations{{0, 0},    {1, 0},    {2, 1},   {5, 3},   {255, 14},
                                                              {-1, 1},   {-2, 2},   {0.5, 1}, {2.5, 3}, {-0.5, 5},
                                                              {-1.5, 7}, {2.2, 29}, {300, 29}};
    for (const auto& row : operations) {
        const auto power = [&](const Operands& v) {
            return expanded(Op::pow, {v[0], Float(v[0]).constant(row.first)});
        };
        const FormulaKernel kernel(Type::f32, 1, power, flag::relaxed);
        EXPECT_EQ(kernel.count_operations(), row.second) << row.first;
        const Worst worst =
            worst_relaxed(function, {xs, Column(xs.size(), float_bits(Type::f32, row.first))}, kernel.apply({xs}));
        EXPECT_LE(worst.error, 1) << worst.where;
    }
}

TEST(Math, RelaxedSineAndCosineShareTheirReduction) {
    const auto sum = [](const Operands& v) { return Float(expanded(Op::sin, v)) + Float(expanded(Op::cos, v)); };
    const unsigned apart = function_for(Op::sin).relaxed_operations + function_for(Op::cos).relaxed_operations + 1;
    EXPECT_EQ(FormulaKernel(Type::f32, 1, sum, flag::relaxed).count_operations(), apart - 6);
}

TEST(Math, RelaxedExpAbsorbsAConstantFactorOnlyIfThatIsRelaxed) {
    const auto decay = [](const Operands& v) { return expanded(Op::exp, {-(Float(v[0]) * 0.25)}); };
    const auto strict_decay = [](const Operands& v) {
        return expanded(Op::exp, {Float(*v[0].builder, (Float(v[0]).strict() * -0.25).value, flag::relaxed)});
    };
    const FormulaKernel kernel(Type::f32, 1, decay, flag::relaxed);
    EXPECT_EQ(kernel.count_operations(), function_for(Op::exp).relaxed_operations);
    EXPECT_EQ(FormulaKernel(Type::f32, 1, strict_decay).count_operations(), kernel.count_operations() + 1);
    EXPECT_EQ(kernel.apply({floats({-12, 0, 5})}), relaxed(Op::exp, {floats({3, 0, -1.25})}));
}

}  // namespace
}  // namespace heddle::test
