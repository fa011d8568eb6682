// The operations that SPIR-V lacks, or leaves undefined for some operands.
#include <cmath>

#include "builtins/integer.h"
#include "targets/spirv/instructions.h"
#include "targets/spirv/operations.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using lang::Float;
using lang::Int;
using lang::UInt;

UInt unguarded(Instructions& s, Op op, UInt x, UInt y) {
    return s.uint(s.pure(equivalent_of(op, false)->opcode, s.type(x.type()), {x, y}));
}

UInt shift(Instructions& s, Op op, UInt x, UInt count) { return unguarded(s, op, x, count & (x.width() - 1)); }

UInt divide(Instructions& s, Op op, UInt x, UInt y) {
    const bool is_signed = op == Op::sdiv || op == Op::srem, is_quotient = op == Op::udiv || op == Op::sdiv;
    const UInt by_zero = is_quotient ? x.constant(~0ULL) : x;
    if (!is_signed) return select(y == 0, by_zero, unguarded(s, op, x, max(y, 1)));
    // Vulkan leaves the remainder of a negative number undefined, so it comes from the quotient.
    const UInt quotient = select(y == ~0ULL, -x, unguarded(s, Op::sdiv, x, select(y + 1 < 2, y.constant(1), y)));
    return select(y == 0, by_zero, is_quotient ? quotient : x - (quotient * y));
}

UInt high_product(Instructions& s, Op op, UInt x, UInt y) {
    if (x.width() == 64) return long_high_product(op, x, y);
    const Id halves = s.out.declare(OpTypeStruct, 0, {s.type(Type::i32), s.type(Type::i32)});
    const UInt high = s.uint(s.forms.extract(s.b, halves, s.pure(OpUMulExtended, halves, {x, y}), 1));
    return op == Op::umulhi ? high : signed_high_product(x, y, high);
}

// Vulkan has these only for 32 bits.
UInt count_bits(Instructions& s, Op op, UInt x) {
    const Id type = s.type(Type::i32);
    if (x.width() == 32 && op == Op::clz) return 31 - s.uint(s.glsl(GLSLstd450FindUMsb, type, {x}));
    if (x.width() == 32) return s.uint(s.pure(op == Op::popcount ? OpBitCount : OpBitReverse, type, {x}));
    const UInt low = count_bits(s, op, s.low(x)), high = count_bits(s, op, s.high(x));
    if (op == Op::bit_reverse) return s.join(high, low);
    return (op == Op::popcount ? low + high : select(high == 32, low + 32, high)).resize(64);
}

UInt on_halves(Instructions& s, Op op, UInt x, UInt y) {
    constexpr Op ops[] = {Op::add, Op::sub, Op::mul, Op::mul, Op::umin, Op::umax};
    const auto half = [&](UInt a, UInt c) {
        const UInt result = s.uint(s.b.op(ops[word(op) - word(Op::pair_add)], a.value, c.value));
        return op == Op::pair_umulhi ? result >> 16 : result & 0xffff;
    };
    const UInt low = half(x & 0xffff, y & 0xffff);
    return low | (half(x >> 16, y >> 16) << 16);
}

UInt to_integer(Instructions& s, const Inst& inst) {
    const Float x(s.b, inst.args[0]);
    const double limit = static_cast<double>(sign_bit(inst.type)) * (inst.op == Op::ftou ? 2 : 1);
    const lang::Bool fits = inst.op == Op::ftou ? (x > 0) & (x < limit) : (x >= -limit) & (x < limit);
    const UInt whole = s.uint(s.b.convert(inst.op, inst.type, select(fits, x, 0.0).value));
    return inst.op == Op::ftou ? select(x >= limit, ~0ULL, whole) : select(fits, whole, sign_bit(inst.type));
}

// PackHalf2x16 may round either way and flush denormals. Adding 0.5 lines a small number up with a half's last place.
UInt to_half(Float x) {
    const UInt size = x.bits() & 0x7fffffff;
    const UInt small = (abs(x) + 0.5).bits() - 0x3f000000;
    const UInt normal = (size - 0x38000000 + 0xfff + ((size >> 13) & 1)) >> 13;
    const UInt finite = select(size < 0x38800000, small, min(normal, 0x7c00));
    return ((x.bits() >> 16) & 0x8000) | select(size > 0x7f800000, 0x7e00, finite);
}

UInt from_half(UInt x) {
    const UInt size = x & 0x7fff, small = (to_float(size, Type::f32) * 0x1p-24).bits();
    const UInt large = (size << 13) + select(size >= 0x7c00, x.constant(0x70000000), 0x38000000);
    return ((x & 0x8000) << 16) | select(size < 0x400, small, large);
}

// A rounded result, and what the rounding lost.
struct Exact {
    Float high, low;
};

Exact exact_sum(Float x, Float y) {
    const Float sum = x + y, from_y = sum - x;
    return {sum, (x - (sum - from_y)) + (y - from_y)};
}

// Dekker's. Each factor is cut into halves whose products need no rounding.
Exact exact_product(Float x, Float y) {
    const auto halves = [](Float whole) {
        const uint64_t unit = 1ULL << ((whole.fraction_bits() + 2) / 2);
        const Float high = whole.with_bits((whole.bits() + (unit / 2)) & -unit);
        return Exact{high, whole - high};
    };
    const Exact a = halves(x), c = halves(y);
    const Float product = x * y;
    return {product, ((a.high * c.high) - product + (a.high * c.low) + (a.low * c.high)) + (a.low * c.low)};
}

}  // namespace

// Boldo and Melquiond, "Emulation of FMA and correctly rounded sums" (2008): the small terms are rounded to odd.
Value emulate_fma(Builder& b, const Inst& inst) {
    const Exact product = exact_product(Float(b, inst.args[0]), Float(b, inst.args[1]));
    const Exact sum = exact_sum(Float(b, inst.args[2]), product.high), rest = exact_sum(sum.low, product.low);
    const UInt bits = rest.high.bits(), truncated = select(Int(bits ^ rest.low.bits()) < 0, bits - 1, bits);
    const Float odd = select(rest.low == 0, rest.high, rest.high.with_bits(truncated | 1));
    return select((abs(odd) > 0) & (abs(odd) < INFINITY), sum.high + odd, sum.high).value;
}

Value lower_arithmetic(Instructions& s, const Inst& inst) {
    const UInt x = s.uint(inst.args[0]), y = s.uint(inst.args[1]);
    const bool is_known = s.b.program().is_constant(y.value);
    if (is_pairwise(inst.op)) return on_halves(s, inst.op, x, y).value;
    switch (inst.op) {
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return is_known ? 0 : shift(s, inst.op, x, y).value;
    case Op::rotl: return is_known ? 0 : (shift(s, Op::shl, x, y) | shift(s, Op::lshr, x, -y)).value;
    case Op::udiv:
    case Op::urem: return is_known ? 0 : divide(s, inst.op, x, y).value;
    case Op::sdiv:
    case Op::srem: return divide(s, inst.op, x, y).value;
    case Op::byte_dot: return dot_of_bytes(x, y).value;
    case Op::umulhi:
    case Op::smulhi: return high_product(s, inst.op, x, y).value;
    case Op::clz:
    case Op::popcount:
    case Op::bit_reverse: return count_bits(s, inst.op, x).value;
    case Op::ftos:
    case Op::ftou: return to_integer(s, inst).value;
    case Op::to_half: return to_half(Float(x)).value;
    case Op::from_half: return s.b.convert(Op::bitcast, Type::f32, from_half(x).value);
    case Op::fmin:
    case Op::fmax:
        if ((inst.flags & flag::relaxed) == 0) return 0;
        return s.glsl(inst.op == Op::fmin ? GLSLstd450FMin : GLSLstd450FMax, s.type(inst.type), {x, y});
    default: return 0;
    }
}

}  // namespace heddle::spirv
