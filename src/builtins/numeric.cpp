#include "builtins/numeric.h"

#include <cmath>
#include <numbers>

namespace heddle::lang {
namespace {

UInt sign_of(Float x) { return x.bits() & sign_bit(x.type()); }
double least_normal(Float like) { return std::ldexp(1.0, 1 - like.exponent_bias()); }

UInt low_bits_mask(UInt count) { return select(count < count.width(), (1 << count) - 1, ~0ULL); }

// The integer that stands for 1.0 in a field of this many bits.
double normalised_one(Packing packing, unsigned bits) {
    return (1U << (packing == Packing::snorm ? bits - 1 : bits)) - 1;
}

}  // namespace

Bool isnan(Float x) { return x != x; }  // NOLINT(misc-redundant-expression)
Bool isinf(Float x) { return abs(x) == INFINITY; }
Bool isfinite(Float x) { return abs(x) < INFINITY; }
Bool isnormal(Float x) { return isfinite(x) & (abs(x) >= least_normal(x)); }
Bool signbit(Float x) { return Int(x.bits()) < 0; }

Float copysign(Float::Arg magnitude, Float sign) {
    const Float typed = magnitude.handle.builder != nullptr ? Float(magnitude.handle) : sign.constant(magnitude.real);
    return typed.with_bits(abs(typed).bits() | sign_of(sign));
}

Float flip_sign(Float x, Float by) { return x.with_bits(x.bits() ^ sign_of(by)); }
Float sign(Float x) { return select(x > 0, 1, select(x < 0, -1, x)); }

Float round(Float x) {
    // Adding a whole half would round the float just below 0.5 up to 1.
    const double almost_half = 0.5 - std::ldexp(0.25, -static_cast<int>(x.fraction_bits()));
    return Float(*x.builder, trunc(x.strict() + copysign(almost_half, x)).value, x.flags);
}

Float fract(Float x) { return x - floor(x); }

// A relaxed quotient could fall just short of a whole number, and make mod(6, 3) equal 3.
Float mod(Float x, Float y) { return fma(-floor(x.strict() / y), y, x); }
Float rem(Float x, Float y) { return fma(-trunc(x.strict() / y), y, x); }

Float nmin(Float x, Float y) { return select(isnan(y), x, min(x, y)); }
Float nmax(Float x, Float y) { return select(isnan(y), x, max(x, y)); }

Float degrees(Float angle) { return angle * (180 / std::numbers::pi); }
Float radians(Float angle) { return angle * (std::numbers::pi / 180); }

Float mix(Float x, Float y, Float weight) {
    if (!x.relaxed()) return (x * (1 - weight)) + (y * weight);
    return fma(weight, y, fma(-weight, x, x));  // exact at both ends, unlike x + weight * (y - x)
}

Float step(Float edge, Float x) { return select(x < edge, 0, x.constant(1)); }

Float smoothstep(Float low, Float high, Float x) {
    const Float t = clamp((x - low) / (high - low), 0, 1);
    return t * t * fma(t, -2, 3);
}

WholeAndFraction modf(Float x) {
    const Float whole = trunc(x);
    return {whole, copysign(select(isinf(x), 0, x.strict() - whole), x)};
}

SignificandAndExponent frexp(Float x) {
    const unsigned shift = x.fraction_bits();
    const int half_field = x.exponent_bias() - 1;  // the exponent field of 0.5
    const Bool denormal = abs(x) < least_normal(x);
    const Float normal = select(denormal, x.strict() * std::ldexp(1.0, static_cast<int>(shift)), x);
    const UInt field = abs(normal).bits() >> shift;
    const Float significand = x.with_bits(normal.bits() - ((field - half_field) << shift));
    const Int unscaled = Int(field.resize(32)) - half_field;
    const Bool ordinary = (x != 0) & (abs(x) < INFINITY);
    return {select(ordinary, significand, x), select(ordinary, select(denormal, unscaled - shift, unscaled), 0)};
}

Float ldexp(Float x, Int exponent) {
    const int bias = x.exponent_bias();
    Int rest = exponent.width() == 64 ? clamp(exponent, -4 * bias, 4 * bias).resize(32) : exponent.resize(32);
    const auto take_factor = [&] {
        const Int part = clamp(rest, 1 - bias, bias);
        rest = rest - part;
        return x.with_bits(UInt(part + bias).resize(x.width()) << x.fraction_bits()).strict();
    };
    // The most extreme factor goes last, so that a denormal result is rounded once.
    const Float last = take_factor();
    const Float middle = take_factor();
    const Float first = x.relaxed() ? x : x * take_factor();
    return Float(*x.builder, (first * middle * last).value, x.flags);
}

Int abs(Int x) { return max(x, -x); }
Int sign(Int x) { return clamp(x, -1, 1); }

Int find_lsb(UInt x) { return find_umsb(x & -x); }
Int find_umsb(UInt x) { return Int((x.width() - 1) - clz(x)); }
Int find_smsb(Int x) { return find_umsb(UInt(max(x, ~x))); }

UInt insert_bits(UInt base, UInt field, UInt offset, UInt count) {
    const UInt shift = offset.resize(base.width());
    const UInt mask = low_bits_mask(count.resize(base.width())) << shift;
    return (base & ~mask) | ((field << shift) & mask);
}

UInt extract_bits(UInt base, UInt offset, UInt count) {
    return (base >> offset.resize(base.width())) & low_bits_mask(count.resize(base.width()));
}

Int extract_bits(Int base, UInt offset, UInt count) {
    const Int spare = base.width() - Int(count.resize(base.width()));
    return select(count == 0, 0, (base << (spare - Int(offset.resize(base.width())))) >> spare);
}

UInt pack_field(Packing packing, Float x, unsigned bits) {
    if (packing == Packing::half) return x.resize(16).bits().resize(32);
    const Float scaled = clamp(x, packing == Packing::snorm ? -1 : 0, 1) * normalised_one(packing, bits);
    const UInt field(to_int(round_even(scaled)));
    return packing == Packing::snorm ? field & ((1U << bits) - 1) : field;
}

// The reciprocal in two parts gives the bits of a division, for a field of 8 or 16 bits.
Float divide_field(Float field, double divisor) {
    const double high = static_cast<float>(1 / divisor);
    return fma(field, high, field * ((1 / divisor) - high));
}

UInt pack(Packing packing, std::span<const Float> components) {
    const auto bits = static_cast<unsigned>(32 / components.size());
    UInt packed = pack_field(packing, components[0], bits);
    for (size_t i = 1; i < components.size(); ++i)
        packed = packed | (pack_field(packing, components[i], bits) << (i * bits));
    return packed;
}

Float unpack(Packing packing, UInt packed, unsigned count, unsigned index) {
    const unsigned bits = 32 / count;
    const UInt offset = packed.constant(uint64_t{index} * bits);
    if (packing == Packing::half)
        return Float(convert(Op::bitcast, Type::f16, (packed >> offset).resize(16))).resize(32);
    const double one = normalised_one(packing, bits);
    if (packing == Packing::unorm)
        return divide_field(to_float(Int(extract_bits(packed, offset, packed.constant(bits))), Type::f32), one);
    return max(divide_field(to_float(extract_bits(Int(packed), offset, packed.constant(bits)), Type::f32), one), -1);
}

Float quantize_to_f16(Float x) {
    const Float half = x.resize(16);
    const Float rounded = half.resize(32);
    return select(abs(rounded) < least_normal(half), copysign(0, x), rounded);
}

}  // namespace heddle::lang
