// Operations within lanes, and on scalar floats.
#include <bit>
#include <cmath>
#include <utility>

#include "ir/error.h"
#include "ir/evaluate.h"
#include "opt/analysis.h"
#include "targets/arm64/selector.h"

namespace heddle::arm64 {

Reg Selector::floating(M m, Type type, Reg first, Reg second) {
    Instruction instruction = make(m, byte_width(type), first, second);
    instruction.variant = is_vector(type) ? 0 : one_lane;
    return emit(instruction, File::vector);
}

// A uniform factor that nothing else needs in every lane.
std::optional<Selector::Element> Selector::factor_element(Value v) {
    if (p[v].op != Op::splat || needs_lanes_[v]) return {};
    return element_of(p[v].args[0]);
}

// fmul and fma.
Reg Selector::select_multiply(const Inst& inst) {
    const unsigned bytes = byte_width(inst.type);
    const bool fuses = inst.op == Op::fma;
    std::array factors{inst.args[0], inst.args[1]};
    bool negates = false;
    for (Value& factor : factors) {
        if (!fuses || p[factor].op != Op::fneg) continue;
        negates = !negates;
        factor = p[factor].args[0];
    }
    if (factor_element(factors[0])) std::swap(factors[0], factors[1]);
    const Reg x = reg(factors[0]), addend = reg(inst.args[2]);
    if (const std::optional<Element> y = factor_element(factors[1])) {
        const M m = !fuses ? M::fmul_element : negates ? M::fmls_element : M::fmla_element;
        return vector(m, bytes, x, y->reg, addend, y->lane);
    }
    if (!fuses) return floating(M::Fmul, inst.type, x, reg(factors[1]));
    if (!is_vector(inst.type)) return vector(negates ? M::fmsub : M::fmadd, bytes, x, reg(factors[1]), addend);
    return vector(negates ? M::Fmls : M::Fmla, bytes, x, reg(factors[1]), addend);
}

// Whether v cannot be a signalling NaN.
bool Selector::is_quiet(Value v) const {
    const Inst& inst = p[v];
    // With a constant second operand, these give that in place of any NaN.
    if (inst.op == Op::fmin || inst.op == Op::fmax)
        return p.is_constant(inst.args[1]) && !std::isnan(float_value(inst.type, p[inst.args[1]].imm));
    const Signature signature = info(inst.op).signature;
    return (signature == Signature::floating && inst.op != Op::fneg && inst.op != Op::fabs) ||
           signature == Signature::int_to_float;
}

// fmin and fmax give their second operand if either is NaN, or both are zeros. Arm's instructions differ there, so
// they only serve where a constant operand rules the difference out.
Reg Selector::select_extremum(const Inst& inst) {
    const Value x = inst.args[0], y = inst.args[1];
    const bool least = inst.op == Op::fmin;
    const auto is_plain = [&](Value v) { return p.is_constant(v) && std::fabs(float_value(inst.type, p[v].imm)) > 0; };
    if (is_plain(x)) return floating(least ? M::Fmin : M::Fmax, inst.type, reg(x), reg(y));
    if ((is_plain(y) || (!least && p.is_constant(y, 0))) && is_quiet(x))
        return floating(least ? M::Fminnm : M::Fmaxnm, inst.type, reg(x), reg(y));
    const Reg takes_first = floating(M::Fcmgt, inst.type, reg(least ? y : x), reg(least ? x : y));
    return blend(takes_first, reg(x), reg(y));
}

// The instruction gives 8 bits, and a step of Newton's method doubles that.
Reg Selector::select_estimate(const Inst& inst) {
    const Reg x = reg(inst.args[0]), rough = floating(M::Frsqrte, inst.type, x);
    const Reg step = floating(M::Frsqrts, inst.type, floating(M::Fmul, inst.type, rough, rough), x);
    return floating(M::Fmul, inst.type, rough, step);
}

Reg Selector::select_conversion(const Inst& inst) {
    const Value x = inst.args[0];
    const Type from = p[x].type;
    const bool widens = bit_width(inst.type) > bit_width(from), narrows = bit_width(inst.type) < bit_width(from);
    const auto extended = [&](bool is_signed) {
        return !widens ? reg(x) : is_signed ? widened(M::Sxtl, M::Sxtl2, x) : widened(M::Uxtl, M::Uxtl2, x);
    };
    switch (inst.op) {
    case Op::zext:
    case Op::sext: return extended(inst.op == Op::sext);
    case Op::trunc: return vector(M::Xtn, 4, reg(x));
    case Op::fconvert: return widens ? widened(M::Fcvtl, M::Fcvtl2, x) : vector(M::Fcvtn, 4, reg(x));
    case Op::stof:
    case Op::utof: return vector(find_pattern(inst.op)->m, byte_width(inst.type), extended(inst.op == Op::stof));
    default: break;
    }
    const unsigned bytes = byte_width(from);
    Reg result = vector(find_pattern(inst.op)->m, bytes, reg(x));
    if (inst.op == Op::ftou) return narrows ? vector(M::Uqxtn, 4, result) : result;
    // Arm saturates, and gives 0 for NaN. Only below the range is that the least integer.
    const Reg bound = vector_constant(from, float_bits(from, static_cast<double>(sign_bit(inst.type))));
    result = blend(vector(M::Fcmgt, bytes, bound, reg(x)), result, vector_constant(from, sign_bit(from)));
    return narrows ? vector(M::Sqxtn, 4, result) : result;
}

// The count, if v is such a shift of 32-bit lanes by a constant, and nothing else needs it.
std::optional<int32_t> Selector::absorbed_shift(Value v, Op op) const {
    const Inst& inst = p[v];
    if (inst.op != op || inst.type != Type::vi32 || !is_absorbed(v) || !p.is_constant(inst.args[1])) return {};
    const auto count = static_cast<int32_t>(p[inst.args[1]].low() % 32);
    return count != 0 ? std::optional(count) : std::nullopt;
}

// Taking a byte out of each lane, or putting a field above others, in one instruction. Gives 0 if it is neither.
Reg Selector::select_bit_field(const Inst& inst) {
    const std::optional<int32_t> down = absorbed_shift(inst.args[0], Op::lshr);
    if (inst.op == Op::and_ && down && *down % 8 == 0 && p.is_constant(inst.args[1], 0xff)) {
        const uint32_t first = 0xffffff00 | *down / 8;  // tbl gives zero for a number that is out of range
        return vector(M::Tbl, 1, reg(p[inst.args[0]].args[0]),
                      constant(File::vector, {first, first + 4, first + 8, first + 12}));
    }
    for (unsigned side = 0; side < 2 && inst.op == Op::or_; ++side) {
        const Value field = inst.args[side], below = inst.args[1 - side];
        const std::optional<int32_t> up = absorbed_shift(field, Op::shl);
        if (!up || !is_absorbed(below)) continue;
        if (const Interval range = find_nearby_range(p, below, 6); range.not_negative() && range.high >> *up == 0)
            return vector(M::Sli, 4, reg(p[field].args[0]), 0, reg(below), *up);
    }
    return 0;
}

// flt and fle, which can ignore the signs of both sides.
Reg Selector::select_float_order(const Inst& inst, M m) {
    const auto magnitude = [&](Value v) -> Value {
        if (p[v].op == Op::fabs) return p[v].args[0];
        return p[v].op == Op::constant && (p[v].imm & sign_bit(p[v].type)) == 0 ? v : 0;
    };
    Value x = inst.args[0], y = inst.args[1];
    const auto saves = [&](Value v) { return p[v].op == Op::fabs && is_absorbed(v); };
    if ((saves(x) || saves(y)) && magnitude(x) != 0 && magnitude(y) != 0) {
        x = magnitude(x);
        y = magnitude(y);
        m = inst.op == Op::flt ? M::Facgt : M::Facge;
    }
    const Reg lesser = reg(x);
    return vector(m, byte_width(p[x].type), reg(y), lesser);
}

Reg Selector::select_logic(Value v, M m) {
    const Inst& inst = p[v];
    if (const Reg field = select_bit_field(inst)) return field;
    if (const Value inverse = p.inverse_of(v)) return vector(M::Mvn, 1, reg(inverse));
    for (unsigned side = 0; side < 2 && inst.op != Op::xor_; ++side) {
        if (const Value inverse = p.inverse_of(inst.args[side]))
            return vector(inst.op == Op::and_ ? M::Bic : M::Orn, 1, reg(inst.args[1 - side]), reg(inverse));
    }
    return vector(m, 1, reg(inst.args[0]), reg(inst.args[1]));
}

Reg Selector::select_vector_sum(const Inst& inst, M m) {
    for (unsigned side = m == M::Add ? 0 : 1; side < 2 && inst.type == Type::vi32; ++side) {
        const Inst& term = p[inst.args[side]];
        const Value other = inst.args[1 - side];
        if (!is_absorbed(other) || p.is_constant(other)) continue;
        if (term.op == Op::mul && is_absorbed(inst.args[side]))
            return vector(m == M::Add ? M::Mla : M::Mls, 4, reg(term.args[0]), reg(term.args[1]), reg(other));
        if (m != M::Add || (term.op != Op::lshr && term.op != Op::ashr)) continue;
        if (const std::optional<int32_t> count = absorbed_shift(inst.args[side], term.op))
            return vector(term.op == Op::lshr ? M::Usra : M::Ssra, 4, reg(term.args[0]), 0, reg(other), *count);
    }
    return vector(m, byte_width(inst.type), reg(inst.args[0]), reg(inst.args[1]));
}

// Arm multiplies lanes of up to 32 bits, and half a register at a time into lanes of twice the width.
Reg Selector::select_product(const Inst& inst, M m) {
    const Reg x = reg(inst.args[0]), y = reg(inst.args[1]);
    if (inst.op != Op::mul) {
        const unsigned bytes = is_pairwise(inst.op) ? 2 : 4;
        const Reg lower = vector(m, bytes, x, y);
        return vector(M::Uzp2, bytes, lower, vector(m == M::Umull ? M::Umull2 : M::Smull2, bytes, x, y));
    }
    if (p.is_constant(inst.args[1], all_ones(inst.type))) return vector(M::Neg, byte_width(inst.type), x);
    if (inst.type == Type::vi32) return vector(m, 4, x, y);
    const Reg crossed = vector(M::Mul, 4, x, vector(M::Rev64, 4, y));
    const Reg high = vector(M::Shl, 8, vector(M::Add, 4, crossed, vector(M::Rev64, 4, crossed)), 0, 0, 32);
    const Reg x_low = vector(M::Xtn, 4, x);
    return vector(M::Umlal, 4, x_low, vector(M::Xtn, 4, y), high);
}

// A count in a register shifts to the right if it is negative.
Reg Selector::select_vector_shift(const Inst& inst, const Pattern& pattern) {
    const unsigned bytes = byte_width(inst.type), width = 8 * bytes;
    const Reg x = reg(inst.args[0]), y = reg(inst.args[1]);
    if (p.is_constant(inst.args[1])) {
        const auto count = static_cast<int32_t>(p[inst.args[1]].imm % width);
        if (count == 0) return x;
        if (inst.op == Op::shl && count == 1) return vector(M::Add, bytes, x, x);  // more units can add than shift
        if (inst.op == Op::rotl && bytes == 4 && count == 16) return vector(M::Rev32, 2, x);
        if (inst.op == Op::rotl && bytes == 4 && count % 8 == 0) return vector(M::Tbl, 1, x, byte_table(count / 8));
        const Reg shifted = vector(pattern.by_constant, bytes, x, 0, 0, count);
        return inst.op == Op::rotl ? vector(M::Sri, bytes, x, 0, shifted, static_cast<int32_t>(width) - count)
                                   : shifted;
    }
    if (inst.op == Op::shl) return vector(pattern.m, bytes, x, y);
    if (inst.op != Op::rotl && p[inst.args[1]].op == Op::lanes) {
        Lanes counts = p.tables[p[inst.args[1]].imm];
        for (uint32_t& count : counts) count = 0 - count;
        return vector(pattern.m, bytes, x, constant(File::vector, counts));
    }
    if (inst.op != Op::rotl) return vector(pattern.m, bytes, x, vector(M::Neg, bytes, y));
    const Reg count = vector(M::And, 1, y, vector_constant(inst.type, width - 1));
    const Reg wrapped = vector(M::Ushl, bytes, x, vector(M::Sub, bytes, count, vector_constant(inst.type, width)));
    return vector(M::Orr, 1, wrapped, vector(M::Ushl, bytes, x, count));
}

// There is a form of it for each operand that the result may replace.
Reg Selector::blend(Reg mask, Reg taken, Reg other) {
    Instruction instruction = make(M::blend, 1, mask, taken, other);
    instruction.tied |= slot::bit(slot::first) | slot::bit(slot::second);
    return emit(instruction, File::vector);
}

Reg Selector::select_blend(const Inst& inst) {
    const auto& [condition, taken, other, unused] = inst.args;
    if (!is_vector(inst.type)) return select_choice(inst);
    const Reg mask = is_vector(p[condition].type) ? reg(condition) : splat_mask(condition);
    if (p.is_constant(other, 0)) return vector(M::And, 1, reg(taken), mask);
    if (p.is_constant(taken, 0)) return vector(M::Bic, 1, reg(other), mask);
    return blend(mask, reg(taken), reg(other));
}

Reg Selector::select_vector(Value v) {
    const Inst& inst = p[v];
    if (inst.op == Op::select) return select_blend(inst);
    if (info(inst.op).signature >= Signature::extend) return select_conversion(inst);
    const Pattern* pattern = find_pattern(inst.op);
    ensure(pattern != nullptr, "a vector operation has no NEON instruction");
    if (pattern->by_constant != M::none) return select_vector_shift(inst, *pattern);
    const Inst& operand = p[inst.args[0]];
    const Reg x = reg(inst.args[0]), y = reg(inst.args[1]);
    const unsigned bytes = is_pairwise(inst.op) ? 2 : byte_width(operand.type);
    switch (inst.op) {
    case Op::and_:
    case Op::or_:
    case Op::xor_: return select_logic(v, pattern->m);
    case Op::add:
    case Op::sub: return select_vector_sum(inst, pattern->m);
    case Op::mul:
    case Op::umulhi:
    case Op::smulhi:
    case Op::pair_umulhi: return select_product(inst, pattern->m);
    case Op::fmul:
    case Op::fma: return select_multiply(inst);
    case Op::fmin:
    case Op::fmax: return select_extremum(inst);
    case Op::rsqrt_estimate: return select_estimate(inst);
    case Op::flt:
    case Op::fle: return select_float_order(inst, pattern->m);
    case Op::fne: return vector(M::Mvn, 1, vector(pattern->m, bytes, x, y));
    case Op::fabs:
        if (operand.op == Op::fsub && is_absorbed(inst.args[0]))
            return floating(M::Fabd, inst.type, reg(operand.args[0]), reg(operand.args[1]));
        [[fallthrough]];
    default:
        if (is_comparison(inst.op)) return vector(pattern->m, bytes, y, x);
        return is_float(inst.type) ? floating(pattern->m, inst.type, x, y) : vector(pattern->m, bytes, x, y);
    }
}

}  // namespace heddle::arm64
