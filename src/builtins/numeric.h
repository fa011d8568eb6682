// The built-in functions that are short formulas over basic operations. Unless noted, they serve every width.
#pragma once
#include <span>

#include "lang/value.h"

namespace heddle::lang {

Bool isnan(Float x);
Bool isinf(Float x);
Bool isfinite(Float x);
Bool isnormal(Float x);
Bool signbit(Float x);
Float copysign(Float::Arg magnitude, Float sign);
Float flip_sign(Float x, Float by);  // -x if the sign bit of `by` is set
Float sign(Float x);                 // zeros and NaN stay as they are
Float round(Float x);                // halves go away from zero
Float fract(Float x);
Float mod(Float x, Float y);  // x - y * floor(x / y)
Float rem(Float x, Float y);  // x - y * trunc(x / y)

// If one operand is NaN, these give the other.
Float nmin(Float x, Float y);
Float nmax(Float x, Float y);

Float degrees(Float angle);
Float radians(Float angle);
Float mix(Float x, Float y, Float weight);
Float step(Float edge, Float x);
Float smoothstep(Float low, Float high, Float x);

struct WholeAndFraction {
    Float whole, fraction;
};
WholeAndFraction modf(Float x);

struct SignificandAndExponent {
    Float significand;  // from 0.5 up to 1 in magnitude; zero, infinity and NaN stay, with exponent 0
    Int exponent;       // i32
};
SignificandAndExponent frexp(Float x);

// The exponent has any width. If x is relaxed, one beyond twice the normal range counts as that bound.
Float ldexp(Float x, Int exponent);

Int abs(Int x);
Int sign(Int x);

// Bit positions, in the operand's type, or -1 if there is no such bit.
Int find_lsb(UInt x);
Int find_umsb(UInt x);
Int find_smsb(Int x);  // the highest bit that differs from the sign

// Offset and count have any width, and their sum is at most the width of `base`.
UInt insert_bits(UInt base, UInt field, UInt offset, UInt count);
UInt extract_bits(UInt base, UInt offset, UInt count);
Int extract_bits(Int base, UInt offset, UInt count);

// Between two or four f32 values and an i32 whose lowest bits hold the first. Halves come in twos.
enum class Packing : uint8_t { unorm, snorm, half };
UInt pack(Packing packing, std::span<const Float> components);
Float unpack(Packing packing, UInt packed, unsigned count, unsigned index);
UInt pack_field(Packing packing, Float x, unsigned bits);
Float divide_field(Float field, double divisor);  // an f32 that holds a field, by the field's largest value

// Rounds an f32 to the nearest f16, and flushes what is denormal there to zero.
Float quantize_to_f16(Float x);

}  // namespace heddle::lang
