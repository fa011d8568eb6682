// Narrow values live in 32-bit lanes, so that every value of a gang has its lanes in the same places.
#include <algorithm>

#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

bool is_narrow(Type t) { return t == Type::i8 || t == Type::i16 || t == Type::f16; }

class TypeLowering final : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Type map_type(Type type) const override { return is_narrow(type) ? Type::i32 : type; }

    Value cut(Type t, Value x) { return is_narrow(t) ? b.op_imm(Op::and_, x, all_ones(t)) : x; }

    Value sign_extended(Type t, Value x) {
        const unsigned spare = 32 - bit_width(t);
        return is_narrow(t) ? b.op_imm(Op::ashr, b.op_imm(Op::shl, x, spare), spare) : x;
    }

    Value integer(Op op, Type t, Value x, Value y) {
        const unsigned width = bit_width(t);
        const auto count = [&] { return b.op_imm(Op::and_, y, width - 1); };
        switch (op) {
        case Op::eq:
        case Op::ne:
        case Op::ult:
        case Op::ule:
        case Op::umin:
        case Op::umax:
        case Op::and_:
        case Op::or_:
        case Op::xor_:
        case Op::urem:
        case Op::popcount: return b.op(op, x, y);
        case Op::slt:
        case Op::sle: return b.op(op, sign_extended(t, x), sign_extended(t, y));
        case Op::sdiv:
        case Op::srem:
        case Op::smin:
        case Op::smax: return cut(t, b.op(op, sign_extended(t, x), sign_extended(t, y)));
        case Op::umulhi: return b.op_imm(Op::lshr, b.op(Op::mul, x, y), width);
        case Op::smulhi:
            return cut(t, b.op_imm(Op::lshr, b.op(Op::mul, sign_extended(t, x), sign_extended(t, y)), width));
        case Op::shl: return cut(t, b.op(op, x, count()));
        case Op::lshr: return b.op(op, x, count());
        case Op::ashr: return cut(t, b.op(op, sign_extended(t, x), count()));
        case Op::rotl: {
            const Value shifted = b.op(Op::shl, x, count());
            return cut(t, b.op(Op::or_, shifted, b.op_imm(Op::lshr, shifted, width)));
        }
        case Op::clz: return b.op_imm(Op::sub, b.op(op, x), 32 - width);
        case Op::bit_reverse: return b.op_imm(Op::lshr, b.op(op, x), 32 - width);
        default: return cut(t, b.op(op, x, y));
        }
    }

    Value widened(Type t, Value x) { return t == Type::f16 ? b.convert(Op::from_half, Type::f32, x) : x; }

    Value half(Op op, Value x, Value y, Value z) {
        if (op == Op::fneg) return b.op_imm(Op::xor_, x, 0x8000);
        if (op == Op::fabs) return b.op_imm(Op::and_, x, 0x7fff);
        const auto wide = [&](Value operand) { return operand != 0 ? widened(Type::f16, operand) : 0; };
        const Value result = b.op(op, wide(x), wide(y), wide(z));
        return is_comparison(op) ? result : b.convert(Op::to_half, Type::i32, result);
    }

    // Rounding to odd on the way through f32 keeps the second rounding from showing.
    Value double_to_half(Value x) {
        const Value nearest = b.convert(Op::fconvert, Type::f32, x), back = b.convert(Op::fconvert, Type::f64, nearest);
        const Value bits = b.convert(Op::bitcast, Type::i32, nearest);
        const Value rounded_up = b.op(Op::flt, b.op(Op::fabs, x), b.op(Op::fabs, back));
        const Value odd = b.op_imm(Op::or_, b.select(rounded_up, b.op_imm(Op::sub, bits, 1), bits), 1);
        return b.convert(Op::to_half, Type::i32,
                         b.convert(Op::bitcast, Type::f32, b.select(b.op(Op::feq, x, back), bits, odd)));
    }

    Value conversion(Op op, Type to, Type from, Value x) {
        if (op == Op::bitcast) return x;
        if (op == Op::sext || op == Op::stof) x = sign_extended(from, x);
        if (is_int(from) && is_int(to)) return cut(to, b.convert(op, map_type(to), x));
        if (op == Op::utof && is_narrow(from)) op = Op::stof;
        if (to != Type::f16) return b.convert(op, to, widened(from, x));
        // An integer that f32 has to round is too large for f16 anyway.
        return from == Type::f64 ? double_to_half(x) : b.convert(Op::to_half, Type::i32, b.convert(op, Type::f32, x));
    }

    void visit(Value v) override {
        const Inst& inst = in[v];
        const Signature signature = info(inst.op).signature;
        if (signature == Signature::special || signature == Signature::access) return copy(v);
        const Type from = in[inst.args[0]].type;
        if (!is_narrow(from) && !is_narrow(inst.type)) return copy(v);
        const Value x = map[inst.args[0]], y = map[inst.args[1]];
        if (signature == Signature::floating || signature == Signature::compare_float) {
            map[v] = half(inst.op, x, y, map[inst.args[2]]);
        } else if (signature >= Signature::extend) {
            map[v] = conversion(inst.op, inst.type, from, x);
        } else {
            map[v] = integer(inst.op, from, x, y);
        }
    }
};

}  // namespace

void lower_types(Program& p) {
    if (std::ranges::any_of(p.insts, [](const Inst& inst) { return is_narrow(inst.type); })) p = TypeLowering(p).run();
}

}  // namespace heddle
