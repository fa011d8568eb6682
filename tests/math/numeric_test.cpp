#include "builtins/numeric.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/error.h"
#include "ir/evaluate.h"
#include "math/functions.h"

namespace heddle::test {
namespace {

using namespace lang;
using Operands = std::vector<Handle>;

struct FloatCase {
    const char* name;
    Handle (*formula)(Float x, Float y);
    double (*reference)(double x, double y);
};

// The exponent of ldexp is the second operand, cut to a whole number of at most this size.
constexpr double exponent_bound = 3000;

constexpr std::array<FloatCase, 14> float_cases{{
    {"copysign", [](Float x, Float y) -> Handle { return copysign(x, y); }, std::copysign},
    {"round", [](Float x, Float) -> Handle { return round(x); }, [](double x, double) { return std::round(x); }},
    {"fract", [](Float x, Float) -> Handle { return fract(x); }, [](double x, double) { return x - std::floor(x); }},
    {"sign", [](Float x, Float) -> Handle { return sign(x); },
     [](double x, double) { return x == 0 || std::isnan(x) ? x : std::copysign(1, x); }},
    {"isnan", [](Float x, Float y) -> Handle { return select(isnan(x), y, 1); },
     [](double x, double y) { return std::isnan(x) ? y : 1; }},
    {"isinf", [](Float x, Float y) -> Handle { return select(isinf(x), y, 1); },
     [](double x, double y) { return std::isinf(x) ? y : 1; }},
    {"nmin", [](Float x, Float y) -> Handle { return nmin(x, y); },
     [](double x, double y) { return std::isnan(y) || x < y ? x : y; }},
    {"nmax", [](Float x, Float y) -> Handle { return nmax(x, y); },
     [](double x, double y) { return std::isnan(y) || x > y ? x : y; }},
    {"step", [](Float x, Float y) -> Handle { return step(x, y); },
     [](double x, double y) { return y < x ? 0.0 : 1.0; }},
    {"modf whole", [](Float x, Float) -> Handle { return modf(x).whole; },
     [](double x, double) { return std::trunc(x); }},
    {"modf fraction", [](Float x, Float) -> Handle { return modf(x).fraction; },
     [](double x, double y) { return std::modf(x, &y); }},
    {"frexp significand", [](Float x, Float) -> Handle { return frexp(x).significand; },
     [](double x, double) {
         int exponent = 0;
         return std::frexp(x, &exponent);
     }},
    {"frexp exponent", [](Float x, Float) -> Handle { return to_float(frexp(x).exponent, x.type()); },
     [](double x, double) { return std::isfinite(x) && x != 0 ? std::logb(x) + 1 : 0; }},
    {"ldexp", [](Float x, Float y) -> Handle { return ldexp(x, to_int(clamp(y, -exponent_bound, exponent_bound))); },
     [](double x, double y) {
         return std::ldexp(
             x, static_cast<int>(std::isnan(y) ? -exponent_bound : std::clamp(y, -exponent_bound, exponent_bound)));
     }},
}};

TEST(Numeric, FloatFunctionsAreExactAtEveryWidth) {
    for (const Type type : {Type::f16, Type::f32, Type::f64}) {
        const std::vector<Column> operands =
            sample_arguments({Op::atan2, nullptr, 4.0 * bit_width(type), 0, 0}, type, 2000);
        for (const FloatCase& c : float_cases) {
            const auto formula = [&](const Operands& v) { return c.formula(Float(v[0]), Float(v[1])); };
            const Column results = FormulaKernel(type, 2, formula).apply_everywhere(operands);
            for (size_t i = 0; i < results.size(); ++i) {
                const double x = float_value(type, operands[0][i]), y = float_value(type, operands[1][i]);
                const double expected = c.reference(x, y);
                const bool right = std::isnan(expected) ? std::isnan(float_value(type, results[i]))
                                                        : results[i] == float_bits(type, expected);
                ASSERT_TRUE(right) << type_name(type) << " " << c.name << "(" << x << ", " << y << ")";
            }
        }
    }
}

float apply_to(const std::vector<float>& values, uint8_t flags, const Formula& formula) {
    std::vector<Column> operands;
    for (const float value : values) operands.push_back({std::bit_cast<uint32_t>(value)});
    return static_cast<float>(
        float_value(Type::f32, FormulaKernel(Type::f32, values.size(), formula, flags).apply(operands)[0]));
}

TEST(Numeric, ShaderFormulas) {
    const auto modulo = [](const Operands& v) { return mod(Float(v[0]), Float(v[1])); };
    const auto blend = [](const Operands& v) { return mix(Float(v[0]), Float(v[1]), Float(v[2])); };
    const auto smooth = [](const Operands& v) { return smoothstep(Float(v[0]), Float(v[1]), Float(v[2])); };
    const auto quantize = [](const Operands& v) { return quantize_to_f16(Float(v[0])); };
    for (const uint8_t flags : {uint8_t{0}, uint8_t{flag::relaxed}}) {
        EXPECT_EQ(apply_to({-7, 3}, flags, modulo), 2);
        EXPECT_EQ(apply_to({82, 41}, flags, modulo), 0);
        EXPECT_EQ(apply_to({-7, 3}, flags, [](const Operands& v) { return rem(Float(v[0]), Float(v[1])); }), -1);
        EXPECT_EQ(apply_to({3, -5}, flags,
                           [](const Operands& v) { return ldexp(Float(v[0]), to_int(Float(v[1]), Type::i64)); }),
                  3.0F / 32);
        EXPECT_EQ(apply_to({1e9, 0.1, 1}, flags, blend), 0.1F);
        EXPECT_EQ(apply_to({2, 10, 0.25}, flags, blend), 4);
        EXPECT_EQ(apply_to({2, 6, 3}, flags, smooth), 0.15625);
        EXPECT_EQ(apply_to({2, 6, 9}, flags, smooth), 1);
        EXPECT_EQ(apply_to({2049.5}, flags, quantize), 2050);
        EXPECT_EQ(apply_to({-1e5}, flags, quantize), -INFINITY);
        EXPECT_EQ(apply_to({1e-5}, flags, quantize), 0);
    }
}

struct IntCase {
    const char* name;
    Handle (*formula)(UInt x, UInt offset, UInt count);
    int64_t (*reference)(uint64_t x, int64_t signed_x, unsigned offset, unsigned count);
};

constexpr uint64_t mask(unsigned count) { return count == 64 ? ~0ULL : (1ULL << count) - 1; }
constexpr int64_t msb(uint64_t x) { return 63 - std::countl_zero(x); }

constexpr std::array<IntCase, 8> int_cases{{
    {"abs", [](UInt x, UInt, UInt) -> Handle { return abs(Int(x)); },
     [](uint64_t x, int64_t s, unsigned, unsigned) { return static_cast<int64_t>(s < 0 ? 0 - x : x); }},
    {"sign", [](UInt x, UInt, UInt) -> Handle { return sign(Int(x)); },
     [](uint64_t, int64_t s, unsigned, unsigned) -> int64_t { return s < 0 ? -1 : std::min<int64_t>(s, 1); }},
    {"lsb", [](UInt x, UInt, UInt) -> Handle { return find_lsb(x); },
     [](uint64_t x, int64_t, unsigned, unsigned) -> int64_t { return x == 0 ? -1 : std::countr_zero(x); }},
    {"umsb", [](UInt x, UInt, UInt) -> Handle { return find_umsb(x); },
     [](uint64_t x, int64_t, unsigned, unsigned) { return msb(x); }},
    {"smsb", [](UInt x, UInt, UInt) -> Handle { return find_smsb(Int(x)); },
     [](uint64_t, int64_t s, unsigned, unsigned) { return msb(s < 0 ? ~s : s); }},
    {"insert",
     [](UInt x, UInt offset, UInt count) -> Handle {
         return insert_bits(x, ~x >> offset, offset.resize(8), count.resize(32));
     },
     [](uint64_t x, int64_t, unsigned offset, unsigned count) {
         return static_cast<int64_t>(x ^ (mask(count) << offset));
     }},
    {"extract", [](UInt x, UInt offset, UInt count) -> Handle { return extract_bits(x, offset, count); },
     [](uint64_t x, int64_t, unsigned offset, unsigned count) {
         return static_cast<int64_t>((x >> offset) & mask(count));
     }},
    {"signed extract", [](UInt x, UInt offset, UInt count) -> Handle { return extract_bits(Int(x), offset, count); },
     [](uint64_t x, int64_t, unsigned offset, unsigned count) {
         const uint64_t top = mask(count) ^ (mask(count) >> 1);
         return static_cast<int64_t>((((x >> offset) & mask(count)) ^ top) - top);
     }},
}};

TEST(Numeric, IntegerFunctionsAreExactAtEveryWidth) {
    for (const Type type : {Type::i8, Type::i16, Type::i32, Type::i64}) {
        Column xs, offsets, counts;
        for (unsigned offset = 0; offset < bit_width(type); ++offset) {
            for (unsigned count = 0; offset + count <= bit_width(type); ++count) {
                const uint64_t scrambled = (xs.size() * 0x9e3779b97f4a7c15ULL) >> count / 2;
                xs.push_back((offset % 2 == 0 ? mask(count) << offset : scrambled) & all_ones(type));
                offsets.push_back(offset);
                counts.push_back(count);
            }
        }
        for (const IntCase& c : int_cases) {
            const auto formula = [&](const Operands& v) { return c.formula(UInt(v[0]), UInt(v[1]), UInt(v[2])); };
            const Column results = FormulaKernel(type, 3, formula).apply_everywhere({xs, offsets, counts});
            for (size_t i = 0; i < results.size(); ++i) {
                ASSERT_EQ(results[i],
                          c.reference(xs[i], as_signed(type, xs[i]), offsets[i], counts[i]) & all_ones(type))
                    << type_name(type) << " " << c.name << "(" << xs[i] << ", " << offsets[i] << ", " << counts[i]
                    << ")";
            }
        }
    }
}

double unpacked(Packing packing, Type field, uint64_t bits) {
    if (packing == Packing::half) return float_value(Type::f16, bits);
    if (packing == Packing::unorm) return static_cast<double>(bits) / static_cast<double>(all_ones(field));
    return std::max(static_cast<double>(as_signed(field, bits)) / static_cast<double>(sign_bit(field) - 1), -1.0);
}

TEST(Numeric, EveryFieldUnpacksCorrectlyRounded) {
    for (const auto& [kind, type] : {std::pair{Packing::unorm, Type::i8},
                                     {Packing::snorm, Type::i8},
                                     {Packing::unorm, Type::i16},
                                     {Packing::snorm, Type::i16},
                                     {Packing::half, Type::i16}}) {
        const Packing packing = kind;
        const unsigned bits = bit_width(type);
        Column words(size_t{1} << bits);
        for (size_t i = 0; i < words.size(); ++i) words[i] = static_cast<uint32_t>(~(mask(bits) << bits) | (i << bits));
        const auto second = [&](const Operands& v) { return unpack(packing, UInt(v[0]), 32 / bits, 1); };
        const Column results = FormulaKernel(Type::i32, 1, second).apply({words});
        for (size_t i = 0; i < words.size(); ++i) {
            const double expected = unpacked(packing, type, i);
            ASSERT_TRUE(std::isnan(expected) || results[i] == float_bits(Type::f32, expected))
                << bits << " bits: " << i;
        }
    }
}

uint64_t packed(Packing packing, const std::vector<double>& values) {
    std::vector<Column> operands;
    for (const double value : values) operands.push_back({float_bits(Type::f32, value)});
    const auto formula = [&](const Operands& v) { return pack(packing, std::vector<Float>(v.begin(), v.end())); };
    return FormulaKernel(Type::f32, values.size(), formula).apply_everywhere(operands)[0];
}

TEST(Numeric, PackingClampsAndRounds) {
    EXPECT_EQ(packed(Packing::unorm, {-1, 0.25, 0.999, 7}), 0xffff4000);
    EXPECT_EQ(packed(Packing::snorm, {-7, -0.25, 0.25, 7}), 0x7f20e081);
    EXPECT_EQ(packed(Packing::unorm, {0.25, 1}), 0xffff4000);
    EXPECT_EQ(packed(Packing::snorm, {-1, 0.25}), 0x20008001);
    EXPECT_EQ(packed(Packing::half, {-2, 1e9}), 0x7c00c000);
}

TEST(Values, AnOperationIsRelaxedOnlyIfAllItsOperandsAre) {
    Builder b;
    const Float x(to_float(Int(b, b.id(Op::global_id)), Type::f32));
    const Float loose(b, x.value, flag::relaxed);
    EXPECT_EQ(b[(loose * 3).value].flags, flag::relaxed);
    EXPECT_EQ(b[(loose * x).value].flags, 0);
    EXPECT_THROW(x + x.resize(64), Error);
}

}  // namespace
}  // namespace heddle::test
