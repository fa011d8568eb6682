#include "builtins/convert.h"

#include <algorithm>

#include "builtins/numeric.h"

namespace heddle::lang {
namespace {

uint64_t greatest(NumberType t) { return t.is_signed ? sign_bit(t.type) - 1 : all_ones(t.type); }
int64_t least(NumberType t) { return t.is_signed ? as_signed(t.type, sign_bit(t.type)) : 0; }

Handle saturate_float(Float x, NumberType to) {
    x = x.resize(std::max(x.width(), 32U));
    const auto high = static_cast<double>(greatest(to));
    // NaN passes this min, and then becomes the least integer, as all that is far too low does.
    if (!to.is_signed) return bit_width(to.type) < 32 ? saturate(to_int(min(high, x)), true, to) : cast(x, false, to);
    x = select(isnan(x), 0, x);
    if (bit_width(to.type) < 32) return cast(clamp(x, static_cast<double>(least(to)), high), false, to);
    return select(x >= high, greatest(to), to_int(x, to.type));
}

}  // namespace

Handle cast(Handle x, bool is_signed, NumberType to) {
    const unsigned width = bit_width(to.type);
    if (is_float(x.type())) {
        if (is_float(to.type)) return Float(x).resize(width);
        if (width < 32) return to_int(Float(x)).resize(width);
        return convert(to.is_signed ? Op::ftos : Op::ftou, to.type, x);
    }
    if (is_float(to.type)) return convert(is_signed ? Op::stof : Op::utof, to.type, x);
    if (is_signed) return Int(x).resize(width);
    return UInt(x).resize(width);
}

Handle saturate(Handle x, bool is_signed, NumberType to) {
    if (is_float(x.type())) return saturate_float(Float(x), to);
    const NumberType from{x.type(), is_signed};
    if (least(from) < least(to)) x = max(Int(x), least(to));
    if (greatest(from) > greatest(to)) x = apply(is_signed ? Op::smin : Op::umin, {{x}, {.bits = greatest(to)}});
    return cast(x, is_signed, to);
}

UInt to_bfloat(Float x) {
    const UInt bits = x.resize(32).bits();
    const UInt rounded = bits + 0x7fff + ((bits >> 16) & 1);
    return select(isnan(x), 0x7fc0, rounded >> 16).resize(16);
}

Float from_bfloat(UInt bits) { return Float(convert(Op::bitcast, Type::f32, bits.resize(32) << 16)); }

}  // namespace heddle::lang
