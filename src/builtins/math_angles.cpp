// Angles in half turns, and the largest angles.
#include <cmath>
#include <cstring>
#include <numbers>

#include "builtins/math_coefficients.h"
#include "builtins/math_library.h"
#include "builtins/math_parts.h"
#include "builtins/numeric.h"

namespace heddle::lang {
namespace {

using math::call, math::like, math::precise, math::QuarterTurns;
using std::numbers::pi;

// Dividing, unlike multiplying by a rounded 1/pi, keeps the right angles exact.
Float in_half_turns(Float operand, Float angle) { return like(operand, angle / pi); }

// The reduction is exact. Infinity gives NaN.
QuarterTurns reduce_half_turns(Float x) {
    const Float a = abs(precise(x)), turn = fma(floor(a * 0.5), -2, a);
    const Float biased = fma(turn, 2, math::rounding_bias(a));
    return {biased.bits(), fma(biased - math::rounding_bias(a), -0.5, turn) * pi};
}

MemoryId two_over_pi_table(Builder& b) {
    std::vector<uint8_t> data(sizeof math::fit::two_over_pi);
    std::memcpy(data.data(), math::fit::two_over_pi.data(), data.size());
    const std::vector<Memory>& memories = b.program().memories;
    for (size_t i = memories.size(); i-- > 0;) {
        if (memories[i].data == data) return static_cast<MemoryId>(i);
    }
    return b.add_memory({.space = Space::table, .size = static_cast<uint32_t>(data.size()), .data = data});
}

// Payne and Hanek's reduction of a finite f64 from 2^50 up. The 192 bits of 2/pi that matter, times the significand,
// give two bits of quarter turns and a fraction that is good to 126 bits; it never has more than 61 leading zeros.
QuarterTurns reduce_huge_angle(Float magnitude) {
    Builder& b = *magnitude.builder;
    const MemoryId table = two_over_pi_table(b);
    const UInt significand = (magnitude.bits() & ((1ULL << 52) - 1)) | (1ULL << 52);
    const UInt first_bit = (magnitude.bits() >> 52) - (1075 - 62), shift = first_bit & 63;
    const UInt first_word = (first_bit >> 6).resize(32);
    const auto word = [&](uint32_t i) { return UInt(b, b.load(Type::i64, {table, first_word.value, 8, 8 * i})); };
    const auto window = [&](uint32_t i) {
        const UInt upper = word(i) << shift, lower = word(i + 1) >> 1;
        return upper | (lower >> (63 - shift));
    };
    const auto carried = [&](uint32_t i) { return UInt(apply(Op::umulhi, {{significand}, {window(i)}})); };
    const UInt from_below = carried(2), middle = (significand * window(1)) + from_below, from_middle = carried(1);
    const UInt sum = (significand * window(0)) + from_middle, next = sum + 1,
               top = select(middle < from_below, next, sum);
    const Float upper = to_float(Int((top << 2) | (middle >> 62)), Type::f64);
    const Float fraction = fma(to_float(middle << 2, Type::f64), 0x1p-64, upper);
    return {(top + (1ULL << 61)) >> 62, fraction * (0x1p-65 * pi)};
}

}  // namespace

Float full_range(Op op, Float x) {
    const Float usual = call(op, x);
    if (x.width() != 64 || x.relaxed()) return usual;
    Builder& b = *x.builder;
    b.begin_if(((abs(x) >= 0x1p50) & isfinite(x)).value);
    const Float huge = math::circular(op, reduce_huge_angle(abs(x)), x);
    b.begin_else({&huge.value, 1});
    const Values merged = b.end({&usual.value, 1});
    return merged.empty() ? usual : Float(b, merged[0]);
}

// Adding zero turns -0 into +0.
Float sinpi(Float x) {
    const QuarterTurns angle = reduce_half_turns(x);
    return like(x, flip_sign(math::circular(Op::sin, angle, angle.rest.constant(1)) + 0, precise(x)));
}

Float cospi(Float x) { return like(x, math::circular(Op::cos, reduce_half_turns(x), precise(x)) + 0); }

// At a whole number of quarter turns it is +0, +infinity, -0 and -infinity in turn.
Float tanpi(Float x) {
    const QuarterTurns angle = reduce_half_turns(x);
    const Float tangent = math::circular(Op::tan, angle, angle.rest.constant(1));
    const Float exact = copysign(tangent, tangent.with_bits(angle.count << (tangent.width() - 2)));
    return like(x, flip_sign(select(angle.rest == 0, exact, tangent), precise(x)));
}

Float asinpi(Float x) { return in_half_turns(x, call(Op::asin, precise(x))); }
Float acospi(Float x) { return in_half_turns(x, call(Op::acos, precise(x))); }
Float atanpi(Float x) { return in_half_turns(x, call(Op::atan, precise(x))); }

Float atan2pi(Float y, Float x) {
    const Float rise = precise(y);
    return in_half_turns(x, call(Op::atan2, rise, precise(x)));
}

}  // namespace heddle::lang
