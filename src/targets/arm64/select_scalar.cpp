// Integers and conditions in scalar registers. A 32-bit value has zeros in its register's upper half.
// The flags never live from one instruction to the next: each branch, set and choice has its own test.
#include <utility>

#include "ir/error.h"
#include "targets/arm64/selector.h"

namespace heddle::arm64 {
namespace {

// Those of floats are false for NaN, but for fne.
Condition condition_of(Op op) {
    switch (op) {
    case Op::eq:
    case Op::feq: return equal;
    case Op::ne:
    case Op::fne: return not_equal;
    case Op::slt: return less;
    case Op::sle: return less_or_equal;
    case Op::ult: return below;
    case Op::flt: return negative;
    default: return below_or_equal;
    }
}

std::optional<int32_t> sum_immediate(const Inst& inst) {
    const int64_t number = as_signed(inst.type, inst.imm);
    if (inst.op != Op::constant || !is_sum_immediate(number)) return {};
    return static_cast<int32_t>(number);
}

}  // namespace

Reg Selector::scalar(M m, Type type, Reg first, Reg second, int32_t immediate) {
    return emit(make(m, operand_bytes(type), first, second, 0, immediate), File::scalar);
}

void Selector::set_comparison(Instruction& instruction, Op op, Value left, Value right) {
    instruction.condition = condition_of(op);
    if (sum_immediate(p[left]) && op != Op::eq && op != Op::ne) {
        // c < x is not x <= c.
        std::swap(left, right);
        instruction.condition ^= (op == Op::slt || op == Op::sle ? less ^ less_or_equal : below ^ below_or_equal) | 1;
    }
    const std::optional<int32_t> number = sum_immediate(p[right]);
    instruction.variant = number ? compare_immediate : compare_registers;
    instruction.displacement = number.value_or(0);
    instruction.bytes = operand_bytes(p[left].type);
    instruction.regs[slot::third] = reg(left);
    instruction.regs[slot::mask] = number ? 0 : reg(right);
}

// The greater of each two lanes, or for "all" the lesser, fits in a scalar register.
void Selector::set_mask_test(Instruction& instruction, Value mask) {
    const Inst& inst = p[mask];
    const auto is_uniform = [&](Value v) { return p[v].op == Op::splat || p.is_constant(v); };
    if (info(inst.op).signature == Signature::compare_float && is_uniform(inst.args[0]) && is_uniform(inst.args[1])) {
        instruction.variant = compare_floats;
        instruction.condition = condition_of(inst.op);
        instruction.bytes = operand_bytes(p[inst.args[0]].type);
        instruction.regs[slot::third] = lowest(inst.args[0]);
        instruction.regs[slot::mask] = lowest(inst.args[1]);
        return;
    }
    const Value inverse = p.inverse_of(mask);
    const Reg lanes = reg(inverse != 0 ? inverse : mask);
    const Reg folded = vector(inverse != 0 ? M::Uminp : M::Umaxp, 4, lanes, lanes);
    instruction.variant = compare_immediate;
    instruction.condition = not_equal;
    instruction.displacement = inverse != 0 ? -1 : 0;
    instruction.bytes = 8;
    instruction.regs[slot::third] = emit(make(M::to_scalar, 8, folded), File::scalar);
}

void Selector::set_condition(Instruction& instruction, Value condition, bool defines) {
    const Inst& inst = p[condition];
    const bool folds = defines || is_in_same_loop(condition);
    if (folds && is_comparison(inst.op)) {
        set_comparison(instruction, inst.op, inst.args[0], inst.args[1]);
    } else if (inst.op == Op::any && (defines || is_absorbed(condition))) {
        set_mask_test(instruction, inst.args[0]);
    } else if (folds && p.inverse_of(condition) != 0) {
        set_condition(instruction, p.inverse_of(condition));
        instruction.condition ^= 1;
    } else {
        instruction.variant = compare_immediate;
        instruction.condition = not_equal;
        instruction.bytes = 4;
        instruction.regs[slot::third] = reg(condition);
    }
}

Instruction Selector::select_branch(Value condition) {
    Instruction instruction = make(M::branch, 0);
    set_condition(instruction, condition);
    return instruction;
}

// A sum takes in a product, or a small shift.
Reg Selector::select_sum(const Inst& inst) {
    const bool adds = inst.op == Op::add;
    const M m = adds ? M::scalarAdd : M::scalarSub;
    if (const std::optional<int32_t> number = sum_immediate(p[inst.args[1]]))
        return scalar(m, inst.type, reg(inst.args[0]), 0, *number);
    for (unsigned side = adds ? 0 : 1; side < 2; ++side) {
        const Inst& term = p[inst.args[side]];
        const Reg other = reg(inst.args[1 - side]);
        if (!is_absorbed(inst.args[side])) continue;
        if (term.op == Op::mul) {
            return emit(make(adds ? M::scalarMadd : M::scalarMsub, operand_bytes(inst.type), reg(term.args[0]),
                             reg(term.args[1]), other),
                        File::scalar);
        }
        if (term.op == Op::shl && p.is_constant(term.args[1]) && p[term.args[1]].imm <= 4) {
            Instruction instruction = make(m, operand_bytes(inst.type), other, reg(term.args[0]));
            instruction.scale = static_cast<uint8_t>(1U << p[term.args[1]].imm);
            return emit(instruction, File::scalar);
        }
    }
    return scalar(m, inst.type, reg(inst.args[0]), reg(inst.args[1]));
}

Reg Selector::select_bitwise(M m, const Inst& inst) {
    const Inst& y = p[inst.args[1]];
    const auto low = static_cast<int32_t>(y.imm);
    const unsigned width = 8 * operand_bytes(inst.type);
    const bool fits = y.op == Op::constant && (width == 32 || static_cast<int64_t>(y.imm) == low) &&
                      is_logical_immediate(y.imm, width);
    return scalar(m, inst.type, reg(inst.args[0]), fits ? 0 : reg(inst.args[1]), low);
}

// Arm only rotates to the right.
Reg Selector::select_shift(M m, const Inst& inst) {
    const Value count = inst.args[1];
    if (p.is_constant(count)) {
        const uint32_t bits = inst.op == Op::rotl ? 0 - p[count].low() : p[count].low();
        return scalar(m, inst.type, reg(inst.args[0]), 0, static_cast<int32_t>(bits % bit_width(inst.type)));
    }
    const Reg by = inst.op == Op::rotl ? scalar(M::scalarNeg, inst.type, reg(count)) : reg(count);
    return scalar(m, inst.type, reg(inst.args[0]), by);
}

Reg Selector::select_high_product(const Inst& inst) {
    const auto extended = [&](Value v) {
        return inst.op == Op::umulhi ? reg(v) : scalar(M::scalarSxtw, Type::i64, reg(v));
    };
    const Reg left = extended(inst.args[0]);
    return scalar(M::scalarLsr, Type::i64, scalar(M::scalarMul, Type::i64, left, extended(inst.args[1])), 0, 32);
}

// A select, a minimum or a maximum.
Reg Selector::select_choice(const Inst& inst) {
    const auto& [x, y, z, unused] = inst.args;
    const bool is_least = inst.op == Op::smin || inst.op == Op::umin, selects = inst.op == Op::select;
    Instruction instruction = make(M::choose, 0, reg(is_least ? x : y), reg(selects ? z : is_least ? y : x));
    if (selects) {
        set_condition(instruction, x);
    } else {
        set_comparison(instruction, inst.op == Op::smin || inst.op == Op::smax ? Op::slt : Op::ult, x, y);
    }
    return emit(instruction, file_for(inst.type));
}

Reg Selector::select_scalar(Value v) {
    const Inst& inst = p[v];
    const Value x = inst.args[0];
    switch (inst.op) {
    case Op::add:
    case Op::sub: return select_sum(inst);
    case Op::mul: return scalar(M::scalarMul, inst.type, reg(x), reg(inst.args[1]));
    case Op::and_: return select_bitwise(M::scalarAnd, inst);
    case Op::or_: return select_bitwise(M::scalarOrr, inst);
    case Op::xor_: return select_bitwise(M::scalarEor, inst);
    case Op::umulhi:
    case Op::smulhi: return select_high_product(inst);
    case Op::shl: return select_shift(M::scalarLsl, inst);
    case Op::lshr: return select_shift(M::scalarLsr, inst);
    case Op::ashr: return select_shift(M::scalarAsr, inst);
    case Op::rotl: return select_shift(M::scalarRor, inst);
    case Op::clz: return scalar(M::scalarClz, inst.type, reg(x));
    case Op::ctz: return scalar(M::scalarClz, inst.type, scalar(M::scalarRbit, inst.type, reg(x)));
    case Op::zext: return reg(x);
    case Op::sext: return scalar(M::scalarSxtw, Type::i64, reg(x));
    case Op::trunc: return scalar(M::scalarUxtw, Type::i64, reg(x));
    case Op::smin:
    case Op::umin:
    case Op::smax:
    case Op::umax:
    case Op::select: return select_choice(inst);
    default: {
        ensure(is_comparison(inst.op) || inst.op == Op::any, "a scalar operation has no AArch64 instruction");
        Instruction instruction = make(M::set, 0, 0, 0, 0, 1);
        set_condition(instruction, v, true);
        return emit(instruction, File::scalar);
    }
    }
}

}  // namespace heddle::arm64
