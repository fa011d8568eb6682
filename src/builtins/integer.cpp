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

UInt long_high_product(Op op, UInt x, UInt y) {
    const UInt y_low = y & UINT32_MAX, x_low = x & UINT32_MAX, carry = (x_low * y_low) >> 32, x_high = x >> 32;
    const UInt first = (x_high * y_low) + carry, first_low = first & UINT32_MAX, y_high = y >> 32;
    const UInt second_high = ((x_low * y_high) + first_low) >> 32, carries = (first >> 32) + second_high;
    const UInt product = (x_high * y_high) + carries;
    return op == Op::umulhi ? product : signed_high_product(x, y, product);
}

UInt signed_high_product(UInt x, UInt y, UInt unsigned_high_product) {
    const UInt excess = select(Int(x) < 0, y, 0);
    return unsigned_high_product - (excess + select(Int(y) < 0, x, 0));
}

}  // namespace heddle::lang
