// Operations within lanes.
#include <bit>
#include <utility>

#include "ir/error.h"
#include "targets/x86/selector.h"

namespace heddle::x86 {
namespace {

constexpr uint8_t inverts_predicate = 4;
constexpr uint8_t any_source = slot::bit(slot::first) | slot::bit(slot::second) | slot::bit(slot::third);

bool is_logic(Op op) { return op == Op::and_ || op == Op::or_ || op == Op::xor_; }

uint8_t combine(Op op, uint8_t a, uint8_t b) { return op == Op::and_ ? a & b : op == Op::or_ ? a | b : a ^ b; }

}  // namespace

Instruction Selector::from_pattern(Value v, const Pattern& pattern) {
    const Inst& inst = p[v];
    Value x = inst.args[0], y = inst.args[1];
    if (pattern.by_constant != M::none && p.is_constant(y))
        return make(pattern.by_constant, reg(x), 0, static_cast<int32_t>(p[y].imm));
    const auto factor = static_cast<uint16_t>(p[y].imm);
    const bool multiplies = inst.op == Op::pair_mul || inst.op == Op::pair_umulhi;
    if (multiplies && std::has_single_bit(factor) && p.is_constant(y, factor * 0x10001U)) {
        const int count = std::countr_zero(factor);
        return inst.op == Op::pair_mul ? make(M::vpsllw, reg(x), 0, count) : make(M::vpsrlw, reg(x), 0, 16 - count);
    }
    const M m = avx512_ ? pattern.avx512 : pattern.avx2;
    if (m == M::vpcmpgtd || m == M::vpcmpgtq) std::swap(x, y);
    Instruction instruction = make(m, reg(x), reg(y), pattern.immediate);
    instruction.bytes = static_cast<uint8_t>(byte_width(p[x].type));
    if (describe(m).operand != full || describe(m).form == Form::kkk || x == y) return instruction;
    if (avx512_ && is_pairwise(inst.op)) return instruction;  // a read might be a broadcast, which these lack
    instruction.commutes |= instruction.foldable != 0 && (inst.op == Op::eq || inst.op == Op::ne);
    const bool commutes = instruction.commutes;
    if (fold_read(instruction, y != 0 ? y : x)) {
        instruction.regs[y != 0 ? slot::second : slot::first] = 0;
    } else if (commutes && fold_read(instruction, x)) {
        instruction.regs[slot::first] = std::exchange(instruction.regs[slot::second], 0);
    }
    return instruction;
}

// The encoder picks the form that suits where the operands and the result end up.
Instruction Selector::fused_multiply(Value v) {
    Instruction instruction = make(M::fma);
    instruction.bytes = static_cast<uint8_t>(byte_width(p[v].type));
    instruction.tied = instruction.foldable = any_source;
    for (unsigned i = 0; i < 3; ++i) {
        Value operand = p[v].args[i];
        const Value inner = p[operand].op == Op::splat ? p[operand].args[0] : operand;
        const bool negated = p[inner].op == Op::fneg;
        if (negated) {
            instruction.variant ^= i < 2 ? negate_product : negate_addend;
            operand = p[inner].args[0];
        }
        const bool folded =
            instruction.foldable != 0 && (!negated || is_absorbed(inner)) && fold_read(instruction, operand);
        instruction.regs[slot::first + i] = folded ? 0 : reg(operand);
    }
    return instruction;
}

// Comparison v again, inverted or under a mask, if the target can do that in one instruction.
std::optional<Reg> Selector::select_comparison(Value v, Reg under, bool inverted) {
    if (!is_comparison(p[v].op) || !is_absorbed(v)) return {};
    const Type from = p[p[v].args[0]].type;
    if (!avx512_ && (under != 0 || !is_float(from))) return {};
    Instruction instruction = from_pattern(v, *find_pattern(p[v].op, Type::b1, from));
    instruction.immediate ^= inverted ? inverts_predicate : 0;
    instruction.regs[slot::mask] = under;
    return emit(instruction, file_for(p[v].type));
}

// Two bitwise operations as one truth table.
std::optional<Reg> Selector::select_ternary(Value v) {
    const Inst& outer = p[v];
    for (unsigned side = 0; side < 2; ++side) {
        const Inst& inner = p[outer.args[side]];
        if (!is_logic(inner.op) || !is_absorbed(outer.args[side]) || p.inverse_of(outer.args[side]) != 0) continue;
        Instruction instruction = make(M::vpternlogd);
        const std::array operands{inner.args[0], inner.args[1], outer.args[1 - side]};
        std::array<uint8_t, 3> inputs{0xf0, 0xcc, 0xaa};
        for (unsigned i = 0; i < 3; ++i) {
            const Value inverse = p.inverse_of(operands[i]);
            instruction.regs[slot::first + i] = reg(inverse != 0 ? inverse : operands[i]);
            if (inverse != 0) inputs[i] ^= 0xff;
        }
        instruction.immediate = combine(outer.op, combine(inner.op, inputs[0], inputs[1]), inputs[2]);
        instruction.tied = instruction.foldable = any_source;
        return emit(instruction, File::vector);
    }
    return {};
}

Reg Selector::select_logic(Value v, const Pattern& pattern) {
    const Inst& inst = p[v];
    const File file = file_for(inst.type);
    if (const Value inverse = p.inverse_of(v); inverse != 0 && is_bool(inst.type)) {
        if (const std::optional<Reg> result = select_comparison(inverse, 0, true)) return *result;
    }
    if (avx512_ && file == File::vector) {
        if (const std::optional<Reg> result = select_ternary(v)) return *result;
    }
    for (unsigned side = 2; inst.op == Op::and_ && side-- > 0;) {
        const Value one = inst.args[side], inverse = p.inverse_of(one);
        const Reg other = reg(inst.args[1 - side]);
        if (file == File::mask && is_absorbed(one)) {
            if (const std::optional<Reg> result = select_comparison(inverse != 0 ? inverse : one, other, inverse != 0))
                return *result;
        }
        const M and_not = file == File::mask   ? M::kandnw
                          : avx512_            ? M::vpandnd
                          : is_bool(inst.type) ? M::vandnps
                                               : M::vpandn;
        if (inverse != 0) return emit(make(and_not, reg(inverse), other), file);
    }
    return emit(from_pattern(v, pattern), file);
}

// x86 multiplies the even 32-bit lanes into 64-bit products.
Reg Selector::select_product(const Inst& inst, M m) {
    const Reg x = reg(inst.args[0]), y = reg(inst.args[1]);
    const auto odd = [&](Value v) {
        if (!p.is_constant(v)) return vector(M::vpsrlq, reg(v), 0, 32);
        return inst.op == Op::mul ? vector_constant(Type::i64, p[v].imm >> 32) : reg(v);
    };
    const Reg x_odd = odd(inst.args[0]), y_odd = odd(inst.args[1]), even = vector(m, x, y);
    if (inst.op == Op::mul) {
        const Reg one = vector(m, x_odd, y);
        return vector(M::vpaddq, even, vector(M::vpsllq, vector(M::vpaddq, one, vector(m, x, y_odd)), 0, 32));
    }
    const Reg upper = vector(m, x_odd, y_odd);
    if (!avx512_) return vector(M::vblendps, vector(M::vpsrlq, even, 0, 32), upper, 0xaa);
    return vector(M::vpshufd, vector(M::vshufps, even, upper, 0xdd), 0, 0xd8);
}

// vpmaddubsw saturates the sum of two products, so without VNNI it takes the even and the odd bytes in turn.
Reg Selector::select_dot(const Inst& inst, Reg addend) {
    const Reg x = reg(inst.args[0]), y = reg(inst.args[1]);
    if (vnni_) {
        Instruction instruction = make(M::vpdpbusd, x, y);
        instruction.regs[slot::third] = addend != 0 ? addend : vector_constant(Type::i32, 0);
        instruction.tied = slot::bit(slot::third);
        instruction.foldable = slot::bit(slot::second);
        if (inst.args[0] != inst.args[1] && fold_read(instruction, inst.args[1])) instruction.regs[slot::second] = 0;
        return emit(instruction, File::vector);
    }
    Reg sum = addend;
    for (const uint32_t bytes : {0x00ff00ffU, 0xff00ff00U}) {
        const Reg chosen = vector(avx512_ ? M::vpandd : M::vpand, x, vector_constant(Type::i32, bytes));
        const Reg part = vector(M::vpmaddwd, vector(M::vpmaddubsw, chosen, y), vector_constant(Type::i32, 0x10001));
        sum = sum != 0 ? vector(M::vpaddd, sum, part) : part;
    }
    return sum;
}

// On AVX-512, an operation that only feeds a select can do that select itself.
std::optional<Reg> Selector::select_masked(Reg mask, Value taken, Value other) {
    const Inst& inst = p[taken];
    const Pattern* pattern = find_pattern(inst.op, inst.type, p[inst.args[0]].type);
    if (pattern == nullptr || !is_absorbed(taken) || pattern->result != pattern->from || bit_width(inst.type) != 32)
        return {};
    if (inst.op == Op::fma && inst.args[2] == other && p[other].op != Op::fneg && p[other].op != Op::splat) {
        Instruction instruction = fused_multiply(taken);
        instruction.regs[slot::mask] = mask;
        instruction.tied = slot::bit(slot::third);
        instruction.foldable &= ~slot::bit(slot::third);
        return emit(instruction, File::vector);
    }
    const bool one_instruction = info(inst.op).operands == 2 && inst.op != Op::umulhi && inst.op != Op::smulhi;
    if (!one_instruction || is_packed(inst.op)) return {};
    Instruction instruction = from_pattern(taken, *pattern);
    instruction.regs[slot::mask] = mask;
    if (!p.is_constant(other, 0)) {
        instruction.regs[slot::third] = reg(other);
        instruction.tied = slot::bit(slot::third);
    }
    return emit(instruction, File::vector);
}

// A sum can take in a dot product, and on AVX-512 a choice between something and zero.
Reg Selector::select_sum(Value v, const Pattern& pattern) {
    for (unsigned side = 2; side-- > 0;) {
        const Inst& term = p[p[v].args[side]];
        const Value rest = p[v].args[1 - side];
        if (!is_absorbed(p[v].args[side])) continue;
        if (term.op == Op::byte_dot) return select_dot(term, reg(rest));
        if (!avx512_ || term.op != Op::select || !is_vector(p[term.args[0]].type)) continue;
        const bool inverted = !p.is_constant(term.args[2], 0);
        if (inverted && !p.is_constant(term.args[1], 0)) continue;
        const std::optional<Reg> mask = inverted ? select_comparison(term.args[0], 0, true) : reg(term.args[0]);
        if (!mask) continue;
        Instruction instruction = make(pattern.avx512, reg(rest), reg(term.args[inverted ? 2 : 1]));
        instruction.regs[slot::mask] = *mask;
        instruction.regs[slot::third] = reg(rest);
        instruction.tied = slot::bit(slot::third);
        return emit(instruction, File::vector);
    }
    return emit(from_pattern(v, pattern), File::vector);
}

Reg Selector::select_blend(const Inst& inst) {
    const auto& [condition, taken, other, unused] = inst.args;
    const Reg mask = is_vector(p[condition].type) ? reg(condition) : splat_mask(condition);
    if (avx512_) {
        if (const std::optional<Reg> result = select_masked(mask, taken, other)) return *result;
        Instruction instruction =
            make(bit_width(inst.type) == 64 ? M::vblendmpd : M::vblendmps, reg(other), reg(taken));
        instruction.regs[slot::mask] = mask;
        return emit(instruction, File::vector);
    }
    if (p.is_constant(other, 0)) return vector(M::vandps, mask, reg(taken));
    if (p.is_constant(taken, 0)) return vector(M::vandnps, mask, reg(other));
    Instruction instruction = make(M::vblendvps, reg(other), reg(taken));
    instruction.regs[slot::third] = mask;
    instruction.foldable = slot::bit(slot::second);
    return emit(instruction, File::vector);
}

Reg Selector::select_vector(Value v) {
    const Inst& inst = p[v];
    const Value x = inst.args[0];
    const Type from = p[x].type;
    if (inst.op == Op::select) return select_blend(inst);
    if (inst.op == Op::trunc) return select_lanes(v);
    const Pattern* pattern = find_pattern(inst.op, inst.type, from);
    ensure(pattern != nullptr, "a vector operation has no x86 instruction");
    const M m = avx512_ ? pattern->avx512 : pattern->avx2;
    if (const std::optional<Reg> result = select_narrow(v)) return *result;
    if (is_logic(inst.op)) return select_logic(v, *pattern);
    if (m == M::vpmuludq || m == M::vpmuldq) return select_product(inst, m);
    switch (inst.op) {
    case Op::byte_dot: return select_dot(inst, 0);
    case Op::add: return select_sum(v, *pattern);
    case Op::fma: return emit(fused_multiply(v), File::vector);
    case Op::fmul:
        // Doubling is a sum, which needs no constant and no multiplier.
        if (element(from) == Type::f32 && p.is_constant(inst.args[1], std::bit_cast<uint32_t>(2.0F)))
            return vector(M::vaddps, reg(x), reg(x));
        return emit(from_pattern(v, *pattern), File::vector);
    case Op::fneg: return vector(m, reg(x), vector_constant(from, sign_bit(from)));
    case Op::fabs: return vector(m, reg(x), vector_constant(from, sign_bit(from) - 1));
    case Op::ftou:
        return vector(m, vector(bit_width(from) == 64 ? M::vmaxpd : M::vmaxps, reg(x), vector_constant(from, 0)));
    default: return emit(from_pattern(v, *pattern), file_for(inst.type));
    }
}

}  // namespace heddle::x86
