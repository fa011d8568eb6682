// Integers and conditions in scalar registers. A 32-bit value has zeros in its register's upper half.
// The flags never live from one instruction to the next: each branch, set and cmov has its own test.
#include "ir/error.h"
#include "targets/x86/selector.h"

namespace heddle::x86 {
namespace {

Condition condition_of(Op op) {
    switch (op) {
    case Op::eq: return equal;
    case Op::ne: return not_equal;
    case Op::slt: return less;
    case Op::sle: return less_or_equal;
    case Op::ult: return below;
    default: return below_or_equal;
    }
}

}  // namespace

std::optional<int32_t> Selector::immediate(Value v) const {
    const auto low = static_cast<int32_t>(p[v].imm);
    if (!p.is_constant(v) || (bit_width(p[v].type) == 64 && static_cast<int64_t>(p[v].imm) != low)) return {};
    return low;
}

Reg Selector::scalar(M m, Type type, Reg first, Reg second, int32_t immediate) {
    Instruction instruction = make(m, first, second, immediate);
    instruction.bytes = operand_bytes(type);
    return emit(instruction, File::scalar);
}

void Selector::set_comparison(Instruction& instruction, Op op, Value left, Value right) {
    instruction.condition = condition_of(op);
    if (immediate(left) && op != Op::eq && op != Op::ne) {
        // c < x is not x <= c.
        std::swap(left, right);
        instruction.condition ^= (op == Op::slt || op == Op::sle ? less ^ less_or_equal : below ^ below_or_equal) | 1;
    }
    const std::optional<int32_t> number = immediate(right);
    instruction.variant = number ? compare_immediate : compare_registers;
    instruction.immediate = number.value_or(0);
    instruction.bytes = operand_bytes(p[left].type);
    instruction.regs[slot::third] = reg(left);
    instruction.regs[slot::mask] = number ? 0 : reg(right);
    if (!p.is_constant(right)) instruction.foldable = slot::bit(slot::mask);
}

// kortest looks at the union of two masks, and vtestps at their intersection. Both also tell if all lanes are set.
void Selector::set_mask_test(Instruction& instruction, Value mask) {
    const Type type = p[mask].type;
    instruction.variant = !avx512_ ? test_vectors : type == Type::vb64 ? test_wide_masks : test_masks;
    instruction.condition = not_equal;
    Reg left = reg(mask), right = left;
    if (const Value inverse = p.inverse_of(mask)) {
        instruction.condition = below ^ 1;
        left = reg(inverse);
        right = avx512_ ? left : vector_constant(Type::i32, ~0U);
    } else if (p[mask].op == (avx512_ ? Op::or_ : Op::and_) && is_absorbed(mask)) {
        left = reg(p[mask].args[0]);
        right = reg(p[mask].args[1]);
    }
    instruction.regs[slot::third] = left;
    instruction.regs[slot::mask] = right;
}

void Selector::set_condition(Instruction& instruction, Value condition, bool defines) {
    const Inst& inst = p[condition];
    const bool folds = defines || is_in_same_loop(condition);
    if (folds && is_comparison(inst.op)) {
        set_comparison(instruction, inst.op, inst.args[0], inst.args[1]);
    } else if (folds && inst.op == Op::any) {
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
    Instruction instruction = make(M::branch);
    set_condition(instruction, condition);
    return instruction;
}

Reg Selector::select_high_product(const Inst& inst) {
    const auto extended = [&](Value v) {
        return inst.op == Op::umulhi ? reg(v) : scalar(M::movsxd, Type::i64, reg(v), 0);
    };
    const Reg left = extended(inst.args[0]);
    return scalar(M::shr, Type::i64, scalar(M::imul, Type::i64, left, extended(inst.args[1])), 0, 32);
}

Reg Selector::select_shift(const Inst& inst) {
    const Reg x = reg(inst.args[0]);
    if (const std::optional<int32_t> count = immediate(inst.args[1])) {
        const M m = inst.op == Op::shl ? M::shl : inst.op == Op::lshr ? M::shr : inst.op == Op::ashr ? M::sar : M::rol;
        return scalar(m, inst.type, x, 0, *count & 63);
    }
    const Reg count = reg(inst.args[1]);
    if (inst.op != Op::rotl)
        return scalar(inst.op == Op::shl ? M::shlx : inst.op == Op::lshr ? M::shrx : M::sarx, inst.type, x, count);
    const Reg wrapped = scalar(M::shrx, inst.type, x, scalar(M::imul, inst.type, count, 0, -1));
    return scalar(M::or_, inst.type, scalar(M::shlx, inst.type, x, count), wrapped);
}

Reg Selector::select_scalar(Value v) {
    const Inst& inst = p[v];
    const Value x = inst.args[0], y = inst.args[1];
    const auto binary = [&](M m) {
        return immediate(y) ? scalar(m, inst.type, reg(x), 0, immediate(y).value_or(0))
                            : scalar(m, inst.type, reg(x), reg(y));
    };
    const auto choice = [&](Value taken, Value other) {
        Instruction instruction = make(M::cmov, reg(other), reg(taken));
        instruction.tied = slot::bit(slot::first) | slot::bit(slot::second);
        return instruction;
    };
    Instruction instruction = make(M::set);
    switch (inst.op) {
    case Op::add: return binary(M::add);
    case Op::sub: return binary(M::sub);
    case Op::mul: return binary(M::imul);
    case Op::and_: return binary(M::and_);
    case Op::or_: return binary(M::or_);
    case Op::xor_: return binary(M::xor_);
    case Op::umulhi:
    case Op::smulhi: return select_high_product(inst);
    case Op::shl:
    case Op::lshr:
    case Op::ashr:
    case Op::rotl: return select_shift(inst);
    case Op::clz: return scalar(M::lzcnt, inst.type, reg(x), 0);
    case Op::popcount: return scalar(M::popcnt, inst.type, reg(x), 0);
    case Op::ctz: return scalar(M::tzcnt, inst.type, reg(x), 0);
    case Op::zext: return reg(x);
    case Op::sext: return scalar(M::movsxd, inst.type, reg(x), 0);
    case Op::trunc: return scalar(M::mov, inst.type, reg(x), 0);
    case Op::smin:
    case Op::umin:
    case Op::smax:
    case Op::umax:
        instruction = inst.op == Op::smin || inst.op == Op::umin ? choice(x, y) : choice(y, x);
        set_comparison(instruction, inst.op == Op::smin || inst.op == Op::smax ? Op::slt : Op::ult, x, y);
        break;
    case Op::select:
        instruction = choice(y, inst.args[2]);
        set_condition(instruction, x);
        break;
    default:
        ensure(is_comparison(inst.op) || inst.op == Op::any, "a scalar operation has no x86 instruction");
        set_condition(instruction, v, true);
    }
    return emit(instruction, File::scalar);
}

}  // namespace heddle::x86
