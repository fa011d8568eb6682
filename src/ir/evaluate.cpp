#include "ir/evaluate.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

namespace heddle {
namespace {

using Wide = unsigned __int128;
using SignedWide = __int128;

double half_value(uint64_t bits) {
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<double>(bits & 1023);
    double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

uint64_t half_bits(double value) {
    const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
    const double magnitude = std::fabs(value);
    if (std::isnan(value)) return sign | 0x7e00;
    if (magnitude >= 65520) return sign | 0x7c00;
    const int exponent = std::max(std::ilogb(magnitude), -14);
    // The leading one, and a carry out of the fraction, add to the exponent field.
    const auto digits = static_cast<uint64_t>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
    return sign | ((static_cast<uint64_t>(exponent + 14) << 10) + digits);
}

uint64_t reverse_bits(uint64_t a, unsigned n) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < n; ++i) reversed |= (a >> i & 1) << (n - 1 - i);
    return reversed;
}

uint64_t on_halves(Op op, uint64_t a, uint64_t b) {
    const auto half = [&](unsigned shift) {
        return evaluator(op)(Type::i16, Type::i16, a >> shift & 0xffff, b >> shift & 0xffff, 0) << shift;
    };
    return half(0) | half(16);
}

int64_t dot_of_bytes(uint64_t a, uint64_t b) {
    int64_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += static_cast<int64_t>(a >> shift & 0xff) * as_signed(Type::i8, b >> shift & 0xff);
    return sum;
}

// The basic operations can go through double without a second rounding showing. fma and 64-bit integers can't.
double fused(Type t, double x, double y, double z) {
    if (element(t) == Type::f64) return std::fma(x, y, z);
    return std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
}

template <class Integer>
double rounded_once(Type t, Integer value) {
    return element(t) == Type::f32 ? static_cast<float>(value) : static_cast<double>(value);
}

uint64_t to_signed(Type t, double x) {
    const auto bound = static_cast<double>(sign_bit(t));
    return x >= -bound && x < bound ? static_cast<uint64_t>(static_cast<int64_t>(x)) : sign_bit(t);
}

uint64_t to_unsigned(Type t, double x) {
    if (x >= 2 * static_cast<double>(sign_bit(t))) return all_ones(t);
    return x > 0 ? static_cast<uint64_t>(x) : 0;
}

template <class Result>
uint64_t to_bits(Type t, Result result) {
    if constexpr (std::is_floating_point_v<Result>) {
        return float_bits(t, result);
    } else {
        return static_cast<uint64_t>(result) & all_ones(t);
    }
}

constexpr bool reads_floats(Signature s) {
    return s == Signature::floating || s == Signature::compare_float || s == Signature::float_to_int ||
           s == Signature::float_to_float;
}

constexpr Evaluator evaluators[] = {
#define X(name, operands, signature, imm, properties, cost, meaning)                           \
    [](Type t, Type from, uint64_t a, uint64_t b, uint64_t c) {                                \
        constexpr bool floats = reads_floats(Signature::signature);                            \
        [[maybe_unused]] const unsigned n = bit_width(from);                                   \
        [[maybe_unused]] const int64_t sa = as_signed(from, a), sb = as_signed(from, b);       \
        [[maybe_unused]] const double x = floats ? float_value(from, a) : 0;                   \
        [[maybe_unused]] const double y = floats && (operands) > 1 ? float_value(from, b) : 0; \
        [[maybe_unused]] const double z = floats && (operands) > 2 ? float_value(from, c) : 0; \
        return to_bits(t, (meaning));                                                          \
    },
    HEDDLE_OPCODES(X)
#undef X
};

}  // namespace

std::optional<uint64_t> identity(Op op, Type t) {
    if (is_float(t) != (info(op).signature == Signature::floating)) return {};
    switch (op) {
    case Op::add:
    case Op::or_:
    case Op::xor_:
    case Op::umax:
    case Op::fadd: return 0;
    case Op::mul: return 1;
    case Op::and_:
    case Op::umin: return all_ones(t);
    case Op::smin: return sign_bit(t) - 1;
    case Op::smax: return sign_bit(t);
    case Op::fmul: return float_bits(t, 1);
    case Op::fmin: return float_bits(t, INFINITY);
    case Op::fmax: return float_bits(t, -INFINITY);
    default: return {};
    }
}

Evaluator evaluator(Op op) { return evaluators[static_cast<uint8_t>(op)]; }

double float_value(Type t, uint64_t bits) {
    if (element(t) == Type::f32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
    return element(t) == Type::f64 ? std::bit_cast<double>(bits) : half_value(bits);
}

uint64_t float_bits(Type t, double value) {
    if (element(t) == Type::f32) return std::bit_cast<uint32_t>(static_cast<float>(value));
    return element(t) == Type::f64 ? std::bit_cast<uint64_t>(value) : half_bits(value);
}

}  // namespace heddle
