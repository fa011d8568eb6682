#include "builtins/integer.h"

#include "builtins/convert.h"

namespace heddle::lang {
namespace {

// The greatest integer, or the least if `direction` is negative.
Int extreme(Int direction) { return (direction >> (direction.width() - 1)) ^ (sign_bit(direction.type()) - 1); }

template <bool Signed>
Integer<Signed> widened_mad_sat(Integer<Signed> x, Integer<Signed> y, Integer<Signed> addend) {
    const unsigned width = x.width() == 32 ? 64 : 32;
    const Integer<Signed> factor = x.resize(width), product = factor * y.resize(width);
    return Integer<Signed>(saturate(product + addend.resize(width), Signed, {x.type(), Signed}));
}

}  // namespace

Int add_sat(Int x, Int y) {
    const Int sum = x + y, from_x = sum ^ x;
    const Bool overflows = (from_x & (sum ^ y)) < 0;
    return select(overflows, extreme(x), sum);
}

Int sub_sat(Int x, Int y) {
    const Int difference = x - y, from_x = difference ^ x;
    const Bool overflows = (from_x & (x ^ y)) < 0;
    return select(overflows, extreme(x), difference);
}

UInt add_sat(UInt x, UInt y) { return x + min(y, ~x); }
UInt sub_sat(UInt x, UInt y) { return x - min(x, y); }

Int mad_sat(Int x, Int y, Int addend) {
    if (x.width() < 64) return widened_mad_sat(x, y, addend);
    const Int low = (x * y) + addend, carry = select(UInt(low) < UInt(addend), 1, x.constant(0));
    const Int high = Int(apply(Op::smulhi, {{x}, {y}})) + (addend >> 63) + carry;
    return select(high == (low >> 63), low, extreme(high));
}

UInt mad_sat(UInt x, UInt y, UInt addend) {
    if (x.width() < 64) return widened_mad_sat(x, y, addend);
    const UInt high(apply(Op::umulhi, {{x}, {y}})), sum = add_sat(x * y, addend);
    return select(high == 0, sum, ~0ULL);
}

UInt ctz(UInt x) {
    const UInt below = x - 1;
    return x.width() - clz(below & ~x);
}

UInt dot_of_bytes(UInt x, UInt y) {
    UInt sum = x.constant(0);
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum = sum + (((x >> shift) & 0xff) * UInt(Int(y << (24 - shift)) >> 24));
    return sum;
}

}  // namespace heddle::lang
