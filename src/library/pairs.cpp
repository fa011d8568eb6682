#include "library/pairs.h"

#include "ir/error.h"

namespace heddle::detail {
namespace {

using lang::UInt;

constexpr uint32_t ones = 0x10001, signs = 0x80008000;

UInt both(Op op, UInt::Arg x, UInt::Arg y) { return UInt(lang::apply(op, {x, y})); }

UInt where_not_zero(UInt x) { return both(Op::pair_sub, 0, both(Op::pair_umin, x, ones)); }

// Shifts are multiplications by powers of two, which a back end turns into shifts again if they are constants.
UInt shift_right(UInt x, UInt count) { return select(count == 0, x, both(Op::pair_umulhi, x, ones << (16 - count))); }

}  // namespace

UInt on_pairs(Operation operation, bool is_signed, UInt x, UInt y) {
    // Flipping the sign bits turns signed order into unsigned.
    const uint32_t bias = is_signed ? signs : 0;
    const auto count = [&] { return y.resize(32) & 15; };
    const auto less = [&](UInt a, UInt b) {
        return where_not_zero(both(Op::pair_umax, a ^ bias, b ^ bias) ^ (a ^ bias));
    };
    switch (operation) {
    case Operation::add: return both(Op::pair_add, x, y);
    case Operation::subtract: return both(Op::pair_sub, x, y);
    case Operation::negate: return both(Op::pair_sub, 0, x);
    case Operation::multiply: return both(Op::pair_mul, x, y);
    case Operation::mul_hi: {
        const UInt high = both(Op::pair_umulhi, x, y);
        if (!is_signed) return high;
        return both(Op::pair_sub, high,
                    both(Op::pair_add, where_not_zero(x & signs) & y, where_not_zero(y & signs) & x));
    }
    case Operation::bit_and: return x & y;
    case Operation::bit_or: return x | y;
    case Operation::bit_xor: return x ^ y;
    case Operation::invert: return ~x;
    case Operation::shift_left: return both(Op::pair_mul, x, ones << count());
    case Operation::shift_right:
        if (!is_signed) return shift_right(x, count());
        return both(Op::pair_sub, shift_right(x ^ signs, count()), signs >> count());
    case Operation::min: return both(Op::pair_umin, x ^ bias, y ^ bias) ^ bias;
    case Operation::max: return both(Op::pair_umax, x ^ bias, y ^ bias) ^ bias;
    case Operation::equal: return both(Op::pair_sub, both(Op::pair_umin, x ^ y, ones), ones);
    case Operation::not_equal: return where_not_zero(x ^ y);
    case Operation::less: return less(x, y);
    case Operation::less_equal: return ~less(y, x);
    default: internal_error("an operation does not take pairs");
    }
}

}  // namespace heddle::detail
