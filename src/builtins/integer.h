// Integer functions that neither overflow nor wrap on the way to their result. They serve every width.
#pragma once
#include "lang/value.h"

namespace heddle::lang {

template <bool Signed>
UInt abs_diff(Integer<Signed> x, Integer<Signed> y) {
    const Integer<Signed> greater = max(x, y);
    return UInt(greater - min(x, y));
}

// Half the sum, rounded down and up.
template <bool Signed>
Integer<Signed> hadd(Integer<Signed> x, Integer<Signed> y) {
    const Integer<Signed> shared = x & y;
    return shared + ((x ^ y) >> 1);
}
template <bool Signed>
Integer<Signed> rhadd(Integer<Signed> x, Integer<Signed> y) {
    const Integer<Signed> either = x | y;
    return either - ((x ^ y) >> 1);
}

Int add_sat(Int x, Int y);
UInt add_sat(UInt x, UInt y);
Int sub_sat(Int x, Int y);
UInt sub_sat(UInt x, UInt y);
Int mad_sat(Int x, Int y, Int addend);
UInt mad_sat(UInt x, UInt y, UInt addend);

UInt ctz(UInt x);  // the width, for zero

// For a target that lacks Op::byte_dot, or Op::umulhi and Op::smulhi of i64.
UInt dot_of_bytes(UInt x, UInt y);
UInt long_high_product(Op op, UInt x, UInt y);

UInt signed_high_product(UInt x, UInt y, UInt unsigned_high_product);

}  // namespace heddle::lang
