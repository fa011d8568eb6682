// Operations that vector units lack, in terms of those that they have. The algorithms for division by a constant and
// for counting bits follow Warren, "Hacker's Delight", and Granlund and Montgomery, "Division by Invariant Integers
// using Multiplication" (1994).
#include <algorithm>
#include <bit>

#include "builtins/integer.h"
#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

using Wide = unsigned __int128;

bool needs_lowering(const Program& p, const Inst& inst, Supports supports) {
    switch (inst.op) {
    case Op::udiv:
    case Op::sdiv:
    case Op::urem:
    case Op::srem:
    case Op::bit_reverse: return true;
    case Op::umulhi:
    case Op::smulhi: return inst.type == Type::i64;
    case Op::popcount:
    case Op::clz:
    case Op::byte_dot:
    case Op::stof:
    case Op::utof:
    case Op::ftos:
    case Op::ftou: return !supports(inst.op, inst.type, p[inst.args[0]].type);
    default: return false;
    }
}

class OperationLowering final : public Rewriter {
public:
    OperationLowering(const Program& source, Supports supports) : Rewriter(source), supports_(supports) {}

private:
    void visit(Value v) override {
        if (needs_lowering(in, in[v], supports_)) {
            map[v] = emit(in[v].op, in[v].type, map[in[v].args[0]], map[in[v].args[1]]);
        } else {
            copy(v);
        }
    }

    Value emit(Op op, Type t, Value x, Value y = 0) {
        const Inst inst{.op = op, .type = t, .args = {x, y}};
        if (!needs_lowering(b.program(), inst, supports_)) return b.append(inst);
        switch (op) {
        case Op::udiv:
        case Op::sdiv: return quotient(op, t, x, y);
        case Op::urem: return b.op(Op::sub, x, b.op(Op::mul, quotient(Op::udiv, t, x, y), y));
        case Op::srem: return b.op(Op::sub, x, b.op(Op::mul, quotient(Op::sdiv, t, x, y), y));
        case Op::umulhi:
        case Op::smulhi: return lang::long_high_product(op, {b, x}, {b, y}).value;
        case Op::popcount: return count_ones(t, x);
        case Op::clz: return count_leading_zeros(t, x);
        case Op::bit_reverse: return reverse(t, x);
        case Op::byte_dot: return lang::dot_of_bytes({b, x}, {b, y}).value;
        case Op::stof:
        case Op::utof: return b.type(x) == Type::i32 ? unsigned_to_float(t, x) : long_to_float(op, t, x);
        default: return t == Type::i32 ? float_to_unsigned(x) : float_to_long(op, x);
        }
    }

    Value is_negative(Value x) { return b.op_imm(Op::slt, x, 0); }
    Value negate_if(Value condition, Value x) { return b.select(condition, b.op_imm(Op::mul, x, ~0ULL), x); }
    Value top_bit(Value x) { return b.op_imm(Op::lshr, x, bit_width(b.type(x)) - 1); }

    Value quotient(Op op, Type t, Value x, Value y) {
        if (b.program().is_constant(y) && b[y].imm != 0) {
            return op == Op::udiv ? divide_unsigned(t, x, b[y].imm) : divide_signed(t, x, as_signed(t, b[y].imm));
        }
        Value q = 0;
        if (t == Type::i32) {
            // The bias outweighs the rounding, and is too small to reach the next integer. The inverse may be hoisted.
            const Op to_float = op == Op::udiv ? Op::utof : Op::stof;
            const Value inverse = b.op(Op::fdiv, b.floating(Type::f64, 1 + 0x1p-40), emit(to_float, Type::f64, y));
            q = emit(op == Op::udiv ? Op::ftou : Op::ftos, t, b.op(Op::fmul, emit(to_float, Type::f64, x), inverse));
        } else if (op == Op::udiv) {
            q = divide_long(x, y);
        } else {
            const Value numerator = negate_if(is_negative(x), x);
            q = negate_if(is_negative(b.op(Op::xor_, x, y)), divide_long(numerator, negate_if(is_negative(y), y)));
        }
        return b.select(b.op_imm(Op::eq, y, 0), b.constant(t, ~0ULL), q);
    }

    // Each round takes about 48 bits of the quotient from an f64 estimate that is never too high.
    Value divide_long(Value x, Value y) {
        const Value inverse = b.op(Op::fdiv, b.floating(Type::f64, 1 - 0x1p-49), emit(Op::utof, Type::f64, y));
        Value q = b.constant(Type::i64, 0);
        for (int round = 0; round < 2; ++round) {
            const Value part = emit(Op::ftou, Type::i64, b.op(Op::fmul, emit(Op::utof, Type::f64, x), inverse));
            q = b.op(Op::add, q, part);
            x = b.op(Op::sub, x, b.op(Op::mul, part, y));
        }
        return b.select(b.op(Op::ule, y, x), b.op_imm(Op::add, q, 1), q);
    }

    Value divide_unsigned(Type t, Value x, uint64_t d) {
        const unsigned width = bit_width(t), log = std::bit_width(d) - 1;
        if (std::has_single_bit(d)) return b.op_imm(Op::lshr, x, log);
        const Wide power = Wide{1} << (width + log);
        const auto magic = static_cast<uint64_t>(power / d), rest = static_cast<uint64_t>(power % d);
        if (d - rest <= 1ULL << log) return b.op_imm(Op::lshr, emit(Op::umulhi, t, x, b.constant(t, magic + 1)), log);
        const uint64_t longer = (2 * magic) + (Wide{rest} * 2 >= d ? 2 : 1);
        const Value high = emit(Op::umulhi, t, x, b.constant(t, longer));
        return b.op_imm(Op::lshr, b.op(Op::add, b.op_imm(Op::lshr, b.op(Op::sub, x, high), 1), high), log);
    }

    Value divide_signed(Type t, Value x, int64_t signed_d) {
        const uint64_t d = signed_d < 0 ? 0 - static_cast<uint64_t>(signed_d) : signed_d;
        const unsigned width = bit_width(t), log = std::bit_width(d) - 1;
        Value q = 0;
        if (std::has_single_bit(d)) {
            const Value bias = b.op_imm(Op::and_, b.op_imm(Op::ashr, x, width - 1), d - 1);
            q = b.op_imm(Op::ashr, b.op(Op::add, x, bias), log);
        } else {
            const auto magic = static_cast<uint64_t>((Wide{1} << (width + log)) / d) + 1;
            const Value high = b.op(Op::add, emit(Op::smulhi, t, x, b.constant(t, magic)), x);
            q = b.op(Op::add, b.op_imm(Op::ashr, high, log), top_bit(x));
        }
        return signed_d < 0 ? b.op_imm(Op::mul, q, ~0ULL) : q;
    }

    // Runs of `length` ones and zeros in turn, starting with ones at the bottom.
    static uint64_t stripes(unsigned length) { return ~0ULL / ((1ULL << length) + 1); }

    // The first step masks before it shifts, or the builder would make this a popcount again.
    Value count_ones(Type t, Value x) {
        x = b.op(Op::sub, x, b.op_imm(Op::lshr, b.op_imm(Op::and_, x, ~stripes(1)), 1));
        const Value pairs = b.op_imm(Op::and_, x, stripes(2));
        x = b.op(Op::add, pairs, b.op_imm(Op::and_, b.op_imm(Op::lshr, x, 2), stripes(2)));
        x = b.op_imm(Op::and_, b.op(Op::add, x, b.op_imm(Op::lshr, x, 4)), stripes(4));
        return b.op_imm(Op::lshr, b.op_imm(Op::mul, x, ~0ULL / 255), bit_width(t) - 8);
    }

    Value count_leading_zeros(Type t, Value x) {
        for (unsigned n = 1; n < bit_width(t); n *= 2) x = b.op(Op::or_, x, b.op_imm(Op::lshr, x, n));
        return emit(Op::popcount, t, b.invert(x));
    }

    Value reverse(Type t, Value x) {
        for (unsigned n = 1; n < bit_width(t) / 2; n *= 2) {
            const Value down = b.op_imm(Op::and_, b.op_imm(Op::lshr, x, n), stripes(n));
            x = b.op(Op::or_, down, b.op_imm(Op::shl, b.op_imm(Op::and_, x, stripes(n)), n));
        }
        return b.op_imm(Op::rotl, x, bit_width(t) / 2);
    }

    Value unsigned_to_float(Type t, Value x) {
        if (t == Type::f64)
            return b.op(Op::fadd, b.convert(Op::stof, t, b.op_imm(Op::xor_, x, 1U << 31)), b.floating(t, 0x1p31));
        const Value high = b.convert(Op::stof, t, b.op_imm(Op::lshr, x, 16));
        return b.op(Op::fma, high, b.floating(t, 0x1p16), b.convert(Op::stof, t, b.op_imm(Op::and_, x, 0xffff)));
    }

    Value long_to_float(Op op, Type t, Value x) {
        if (t == Type::f32) {
            // Bits that f64 would round away become one sticky bit, so that only the last conversion rounds.
            const Value sticky = b.op(Op::or_, x, b.op_imm(Op::add, b.op_imm(Op::and_, x, 0x7ff), 0x7ff));
            const Value biased = op == Op::stof ? b.op_imm(Op::add, x, 1ULL << 52) : x;
            x = b.select(b.op_imm(Op::ult, biased, 1ULL << 53), x, b.op_imm(Op::and_, sticky, ~0x7ffULL));
        }
        const Value high = emit(op, Type::f64, b.convert(Op::trunc, Type::i32, b.op_imm(Op::lshr, x, 32)));
        const Value low = emit(Op::utof, Type::f64, b.convert(Op::trunc, Type::i32, x));
        return b.convert(Op::fconvert, t, b.op(Op::fma, high, b.floating(Type::f64, 0x1p32), low));
    }

    Value float_to_unsigned(Value x) {
        const Type t = b.type(x);
        x = b.op(Op::fmax, x, b.floating(t, 0));
        // From 2^31 on, the plain conversion gives just the top bit, and the second one has the others.
        const Value plain = b.convert(Op::ftos, Type::i32, x);
        const Value rest = b.convert(Op::ftos, Type::i32, b.op(Op::fsub, b.op(Op::ftrunc, x), b.floating(t, 0x1p31)));
        const Value all = b.op(Op::or_, rest, b.op_imm(Op::ashr, rest, 31));
        return b.op(Op::or_, plain, b.op(Op::and_, all, b.op_imm(Op::ashr, plain, 31)));
    }

    Value float_to_long(Op op, Value x) {
        const auto number = [&](double value) { return b.floating(Type::f64, value); };
        x = b.op(Op::ftrunc, b.convert(Op::fconvert, Type::f64, x));
        if (op == Op::ftou) x = b.op(Op::fmax, x, number(0));
        const Value high = b.op(Op::floor, b.op(Op::fmul, x, number(0x1p-32)));
        const Value low = emit(Op::ftou, Type::i32, b.op(Op::fma, high, number(-0x1p32), x));
        const Value upper = b.op_imm(Op::shl, b.convert(Op::zext, Type::i64, emit(op, Type::i32, high)), 32);
        const Value fits = b.op(Op::flt, b.op(Op::fabs, x), number(op == Op::ftou ? 0x1p64 : 0x1p63));
        const Value beyond = b.constant(Type::i64, op == Op::ftou ? ~0ULL : 1ULL << 63);
        return b.select(fits, b.op(Op::or_, upper, b.convert(Op::zext, Type::i64, low)), beyond);
    }

    Supports supports_;
};

}  // namespace

void lower_operations(Program& p, Supports supports) {
    const auto wanted = [&](const Inst& inst) { return needs_lowering(p, inst, supports); };
    if (std::ranges::any_of(p.insts, wanted)) p = OperationLowering(p, supports).run();
}

}  // namespace heddle
