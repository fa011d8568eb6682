#include "ir/peephole.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "ir/evaluate.h"

namespace heddle {
namespace {

// One instruction, with copies of the definitions of its first two operands.
class Rules {
public:
    Rules(Builder& builder, const Inst& inst)
        : b(builder),
          op(inst.op),
          t(inst.type),
          flags(inst.flags),
          x(inst.args[0]),
          y(inst.args[1]),
          z(inst.args[2]),
          dx(b[x]),
          dy(b[y]),
          known(dy.op == Op::constant),
          k(dy.imm) {}

    Value apply() {
        switch (op) {
        case Op::add: return add();
        case Op::sub: return sub();
        case Op::mul: return mul();
        case Op::udiv:
        case Op::urem:
        case Op::sdiv:
        case Op::srem: return divide();
        case Op::and_: return and_();
        case Op::or_: return or_();
        case Op::xor_: return xor_();
        case Op::shl:
        case Op::lshr:
        case Op::ashr:
        case Op::rotl: return shift();
        case Op::smin:
        case Op::smax:
        case Op::umin:
        case Op::umax: return x == y ? x : combine_constants();
        case Op::eq:
        case Op::ne:
        case Op::slt:
        case Op::sle:
        case Op::ult:
        case Op::ule: return compare();
        case Op::select: return select();
        case Op::zext:
        case Op::sext:
        case Op::trunc:
        case Op::bitcast:
        case Op::fconvert: return convert();
        case Op::fadd:
        case Op::fsub:
        case Op::fmul:
        case Op::fdiv:
        case Op::fneg:
        case Op::fabs: return floating();
        case Op::any: return dx.op == Op::constant ? b.boolean(dx.imm != 0) : 0;
        default: return 0;
        }
    }

private:
    bool has_constant(const Inst& def, Op wanted) const {
        return def.op == wanted && b.program().is_constant(def.args[1]);
    }
    uint64_t constant_of(const Inst& def) const { return b[def.args[1]].imm; }
    bool complementary() const { return b.program().inverse_of(x) == y || b.program().inverse_of(y) == x; }

    // (a op c1) op c2 is a op (c1 op c2).
    Value combine_constants() {
        return known && has_constant(dx, op) ? b.op(op, dx.args[0], b.op(op, dx.args[1], y)) : 0;
    }

    // The factor by which `def` scales its first operand, or 0.
    uint64_t factor(const Inst& def) const {
        if (has_constant(def, Op::mul)) return constant_of(def);
        return has_constant(def, Op::shl) ? 1ULL << constant_of(def) : 0;
    }

    // group_id * size + local_id is global_id.
    Value global_id(const Inst& scaled, const Inst& local) {
        if (local.op != Op::local_id || factor(scaled) != b.program().group_size[local.imm]) return 0;
        const Inst& group = b[scaled.args[0]];
        return group.op == Op::group_id && group.imm == local.imm ? b.id(Op::global_id, local.low()) : 0;
    }

    Value add() {
        if (known) return k == 0 ? x : combine_constants();
        // In x + (x >> n), x is needed anyway, so moving its constant outwards would only add work.
        if (dy.op == Op::lshr && dy.args[0] == x) return 0;
        if (has_constant(dx, Op::add)) return b.op(Op::add, b.op(Op::add, dx.args[0], y), dx.args[1]);
        if (has_constant(dy, Op::add)) return b.op(Op::add, b.op(Op::add, x, dy.args[0]), dy.args[1]);
        if (dx.op == Op::sub && dx.args[1] == y) return dx.args[0];
        if (dy.op == Op::sub && dy.args[1] == x) return dy.args[0];
        if (const Value id = global_id(dx, dy)) return id;
        if (const Value id = global_id(dy, dx)) return id;
        return rotation();
    }

    // a - a / d * d is a % d.
    Value remainder() {
        if (dy.op != Op::mul && dy.op != Op::shl) return 0;
        for (unsigned i = 0; i < 2; ++i) {
            const Inst quotient = b[dy.args[i]];
            if ((quotient.op != Op::udiv && quotient.op != Op::sdiv) || quotient.args[0] != x) continue;
            const bool same = dy.op == Op::mul
                                  ? quotient.args[1] == dy.args[1 - i]
                                  : i == 0 && factor(dy) != 0 && b.program().is_constant(quotient.args[1], factor(dy));
            if (same) return b.op(quotient.op == Op::udiv ? Op::urem : Op::srem, x, quotient.args[1]);
        }
        return 0;
    }

    Value sub() {
        if (x == y) return b.constant(t, 0);
        if (known) return b.op_imm(Op::add, x, 0 - k);
        if (has_constant(dx, Op::add)) return b.op(Op::add, b.op(Op::sub, dx.args[0], y), dx.args[1]);
        if (has_constant(dy, Op::add)) return b.op(Op::sub, b.op(Op::sub, x, dy.args[0]), dy.args[1]);
        if (dx.op == Op::add && (dx.args[0] == y || dx.args[1] == y)) return dx.args[dx.args[0] == y ? 1 : 0];
        return remainder();
    }

    Value mul() {
        if (!known) return 0;
        if (k == 0) return y;
        if (std::has_single_bit(k)) return b.op_imm(Op::shl, x, std::countr_zero(k));
        if (k == all_ones(t)) return b.op(Op::sub, b.constant(t, 0), x);
        return scale(k);
    }

    Value scale(uint64_t by) {
        if (factor(dx) != 0) return b.op_imm(Op::mul, dx.args[0], factor(dx) * by);
        if (!has_constant(dx, Op::add)) return 0;
        const uint64_t addend = constant_of(dx) * by;
        return b.op_imm(Op::add, b.op_imm(Op::mul, dx.args[0], by), addend);
    }

    Value divide() {
        if (!known) return 0;
        const bool quotient = op == Op::udiv || op == Op::sdiv;
        if (k == 0) return quotient ? b.constant(t, ~0ULL) : x;
        if (k == 1) return quotient ? x : b.constant(t, 0);
        if (op == Op::udiv && std::has_single_bit(k)) return b.op_imm(Op::lshr, x, std::countr_zero(k));
        return op == Op::urem && std::has_single_bit(k) ? b.op_imm(Op::and_, x, k - 1) : 0;
    }

    Value and_() {
        if (x == y || (known && k == all_ones(t))) return x;
        if ((known && k == 0) || complementary()) return b.constant(t, 0);
        if (dx.op == Op::and_ && (dx.args[0] == y || dx.args[1] == y)) return x;
        if (dy.op == Op::and_ && (dy.args[0] == x || dy.args[1] == x)) return y;
        if (known && has_constant(dx, Op::lshr) && (all_ones(t) >> constant_of(dx) & ~k) == 0) return x;
        return combine_constants();
    }

    Value or_() {
        if (x == y || (known && k == 0)) return x;
        if ((known && k == all_ones(t)) || complementary()) return b.constant(t, ~0ULL);
        if (const Value rotated = rotation()) return rotated;
        return combine_constants();
    }

    // a << n | a >> (width - n), with or, xor or add.
    Value rotation() {
        const Inst& left = dx.op == Op::shl ? dx : dy;
        const Inst& right = dx.op == Op::shl ? dy : dx;
        if (is_vector(t) || !has_constant(left, Op::shl) || !has_constant(right, Op::lshr)) return 0;
        if (left.args[0] != right.args[0] || constant_of(left) + constant_of(right) != bit_width(t)) return 0;
        return b.op(Op::rotl, left.args[0], left.args[1]);
    }

    Value xor_() {
        if (x == y) return b.constant(t, 0);
        if (!known) return rotation();
        if (k == 0) return x;
        // Vector comparisons stay as they are: a target may have only some of them.
        switch (t == Type::b1 ? dx.op : Op::nop) {
        case Op::eq: return b.op(Op::ne, dx.args[0], dx.args[1]);
        case Op::ne: return b.op(Op::eq, dx.args[0], dx.args[1]);
        case Op::feq: return b.op(Op::fne, dx.args[0], dx.args[1]);
        case Op::fne: return b.op(Op::feq, dx.args[0], dx.args[1]);
        case Op::slt: return b.op(Op::sle, dx.args[1], dx.args[0]);
        case Op::sle: return b.op(Op::slt, dx.args[1], dx.args[0]);
        case Op::ult: return b.op(Op::ule, dx.args[1], dx.args[0]);
        case Op::ule: return b.op(Op::ult, dx.args[1], dx.args[0]);
        default: return combine_constants();
        }
    }

    // The a of `a wanted constant`, or 0.
    Value under(Value v, Op wanted, uint64_t constant) const {
        return b[v].op == wanted && b.program().is_constant(b[v].args[1], constant) ? b[v].args[0] : 0;
    }

    // The usual count of ones for languages that lack one: sums of 2, 4 and 8 bits, and a multiplication.
    Value count_of_ones() {
        const Inst bytes = b[under(under(x, Op::mul, 0x01010101), Op::and_, 0x0f0f0f0f)];
        for (unsigned i = 0; i < 4 && bytes.op == Op::add; ++i) {
            const Inst fours = b[bytes.args[i / 2]];
            if (fours.op != Op::add || under(bytes.args[1 - (i / 2)], Op::lshr, 4) != bytes.args[i / 2]) continue;
            const Value pairs = under(fours.args[i % 2], Op::and_, 0x33333333), ones = b[pairs].args[0];
            if (b[pairs].op == Op::sub &&
                under(under(fours.args[1 - (i % 2)], Op::and_, 0x33333333), Op::lshr, 2) == pairs &&
                under(under(b[pairs].args[1], Op::and_, 0x55555555), Op::lshr, 1) == ones)
                return b.op(Op::popcount, ones);
        }
        return 0;
    }

    Value shift() {
        if (b.program().is_constant(x, 0)) return x;
        if (!known) return 0;
        const unsigned width = bit_width(t);
        if (k >= width) return b.op_imm(op, x, k % width);
        if (k == 0) return x;
        if (op == Op::shl) {
            if (has_constant(dx, Op::lshr) && constant_of(dx) == k) return b.op_imm(Op::and_, dx.args[0], ~0ULL << k);
            return scale(1ULL << k);
        }
        if (op == Op::lshr && has_constant(dx, op)) {
            return constant_of(dx) + k < width ? b.op_imm(op, dx.args[0], constant_of(dx) + k) : b.constant(t, 0);
        }
        return op == Op::lshr && k == 24 && t == Type::i32 ? count_of_ones() : 0;
    }

    Value compare() {
        if (x == y) return b.constant(t, op == Op::eq || op == Op::sle || op == Op::ule ? 1 : 0);
        if (op == Op::ult && known && k == 0) return b.constant(t, 0);
        if (op == Op::ule && b.program().is_constant(x, 0)) return b.constant(t, 1);
        if (!known || dx.op != Op::select || b.type(dx.args[0]) != t) return 0;
        if (!b.program().is_constant(dx.args[1]) || !b.program().is_constant(dx.args[2])) return 0;
        const Value taken = b.op(op, dx.args[1], y);
        return b.select(dx.args[0], taken, b.op(op, dx.args[2], y));
    }

    Value select() {
        const Inst dz = b[z];
        if (dx.op == Op::constant) return dx.imm != 0 ? y : z;
        if (y == z || dz.op == Op::undef) return y;
        if (dy.op == Op::undef) return z;
        if (const Value inverse = b.program().inverse_of(x)) return b.select(inverse, z, y);
        if (dy.op == Op::select && dy.args[0] == x) return b.select(x, dy.args[1], z);
        if (dz.op == Op::select && dz.args[0] == x) return b.select(x, y, dz.args[2]);
        if (is_bool(t) && dx.type == t) {
            const Value taken = known && k != 0 ? x : b.op(Op::and_, x, y);
            if (dz.op == Op::constant && dz.imm != 0) return b.op(Op::or_, b.invert(x), y);
            return b.op(Op::or_, taken, known && k != 0 ? z : b.op(Op::and_, b.invert(x), z));
        }
        return is_vector(t) ? 0 : extremum();
    }

    // a < b ? a : b and its like.
    Value extremum() {
        const bool least = dx.args[0] == y && dx.args[1] == z;
        if (!least && (dx.args[0] != z || dx.args[1] != y)) return 0;
        switch (dx.op) {
        case Op::slt:
        case Op::sle: return b.op(least ? Op::smin : Op::smax, y, z);
        case Op::ult:
        case Op::ule: return b.op(least ? Op::umin : Op::umax, y, z);
        case Op::flt: return b.op(least ? Op::fmin : Op::fmax, y, z);
        default: return 0;
        }
    }

    Value convert() {
        if (dx.type == t) return x;
        if (op == Op::bitcast) return dx.op == op ? b.convert(op, t, dx.args[0]) : 0;
        if (is_vector(t)) return 0;
        if ((op == Op::zext || op == Op::sext) && dx.op == op) return b.convert(op, t, dx.args[0]);
        const bool was_extended = dx.op == Op::zext || dx.op == Op::sext;
        return op == Op::trunc && was_extended && b.type(dx.args[0]) == t ? dx.args[0] : 0;
    }

    Value floating() {
        if (op == Op::fneg) return dx.op == Op::fneg ? dx.args[0] : 0;
        if (op == Op::fabs) return dx.op == Op::fneg || dx.op == Op::fabs ? b.op(op, dx.args[0]) : 0;
        if (!known) return 0;
        const double value = float_value(t, k);
        if ((op == Op::fadd && k == sign_bit(t)) || (op == Op::fsub && k == 0) || (op == Op::fmul && value == 1))
            return x;
        int exponent = 0;
        const bool exact_inverse = std::fabs(std::frexp(value, &exponent)) == 0.5 && std::abs(exponent) < 14;
        return op == Op::fdiv && exact_inverse ? b.op(Op::fmul, x, b.floating(t, 1 / value), 0, flags) : 0;
    }

    Builder& b;
    const Op op;
    const Type t;
    const uint8_t flags;
    const Value x, y, z;
    const Inst dx, dy;
    const bool known;  // y is a constant,
    const uint64_t k;  // with these bits
};

Value fold(Builder& b, const Inst& inst) {
    for (unsigned i = 0; i < info(inst.op).operands; ++i) {
        if (b[inst.args[i]].op != Op::constant) return 0;
    }
    const auto& [x, y, z, unused] = inst.args;
    // A vector may be cast to lanes of another width, which are then not all alike.
    if (inst.op == Op::bitcast && bit_width(inst.type) != bit_width(b.type(x))) return 0;
    return b.constant(inst.type, evaluator(inst.op)(inst.type, b.type(x), b[x].imm, b[y].imm, b[z].imm));
}

// A constant index moves into the offset, so that equal addresses look equal.
Value simplify_access(Builder& b, Inst& inst) {
    if (inst.scale() == 0) inst.args[0] = b.constant(b.type(inst.args[0]), 0);
    const Inst index = b[inst.args[0]];
    if (index.op == Op::constant && index.type == Type::i32) {
        const uint64_t offset = (index.imm * inst.scale()) + inst.offset();
        inst.args[0] = b.i32(0);
        inst.imm = Inst::pair(offset > limits::buffer_bytes ? limits::buffer_bytes + 1 : offset, inst.bytes);
    }
    const Memory& memory = b.memory(inst.memory);
    if (inst.op == Op::load && memory.space == Space::table && index.op == Op::constant) {
        uint64_t bits = 0;
        if (size_t{inst.offset()} + inst.bytes <= memory.data.size())
            std::memcpy(&bits, &memory.data[inst.offset()], inst.bytes);
        return b.constant(inst.type, bits);
    }
    if (!b.program().is_constant(inst.args[1], 0)) return 0;
    if (inst.type != Type::none) return b.undef(inst.type);
    inst = {};
    return 0;
}

// In a group that is one item wide on an axis, the ids along it say less.
Value simplify_id(Builder& b, const Inst& inst) {
    const Extent size = b.program().group_size;
    if (inst.op == Op::local_index && size[1] * size[2] == 1) return b.id(Op::local_id, 0);
    return inst.op == Op::local_id && size[inst.imm] == 1 ? b.i32(0) : 0;
}

}  // namespace

Value peephole(Builder& b, Inst& inst) {
    if (is_access(inst.op)) return simplify_access(b, inst);
    if (info(inst.op).signature == Signature::id) return simplify_id(b, inst);
    if (inst.op == Op::barrier && b.program().group_items() == 1) inst.op = Op::fence;  // it has nobody to wait for
    if (!has(inst.op, property::folds) && inst.op != Op::any) return 0;
    if (has(inst.op, property::folds)) {
        if (const Value folded = fold(b, inst)) return folded;
    }
    if (has(inst.op, property::commutative)) {
        const auto rank = [&](Value v) { return std::pair(b.program().is_constant(v), v); };
        if (rank(inst.args[0]) > rank(inst.args[1])) std::swap(inst.args[0], inst.args[1]);
    }
    return Rules(b, inst).apply();
}

}  // namespace heddle
