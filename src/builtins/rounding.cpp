#include "builtins/rounding.h"

#include "builtins/numeric.h"

namespace heddle::lang {
namespace {

bool is_directed(Rounding rounding) { return rounding > Rounding::nearest_even; }

Bool rounds_away(Rounding rounding, Bool negative) {
    if (rounding == Rounding::toward_zero) return {*negative.builder, negative.builder->boolean(false)};
    return rounding == Rounding::down ? negative : !negative;
}

// Rounding twice in one direction is rounding once, so f16 can go through f32.
Float from_magnitude(UInt magnitude, Bool negative, Type to, Rounding rounding) {
    const Float like(*magnitude.builder, magnitude.builder->floating(to == Type::f16 ? Type::f32 : to, 0));
    const unsigned precision = like.fraction_bits() + 1;
    UInt kept = magnitude;
    if (magnitude.width() > precision) {
        const UInt dropped = (magnitude.width() - precision) - clz(magnitude | (1ULL << (precision - 1)));
        kept = (magnitude >> dropped) << dropped;
    }
    const UInt bits = to_float(kept, like.type()).bits();
    const Bool inexact = kept != magnitude, grows = inexact & rounds_away(rounding, negative);
    const Float rounded = like.with_bits(select(grows, bits + 1, bits));
    return to_float(select(negative, -rounded, rounded), to, rounding);
}

}  // namespace

Float round_for_integer(Float x, Rounding rounding) {
    switch (rounding) {
    case Rounding::nearest_even: return round_even(x);
    case Rounding::up: return ceil(x);
    case Rounding::down: return floor(x);
    default: return x;
    }
}

// The nearest float is at most one step from the wanted one, even where it is zero or infinite.
Float to_float(Float x, Type to, Rounding rounding) {
    const Float nearest = x.resize(bit_width(to));
    if (!is_directed(rounding) || bit_width(to) >= x.width()) return nearest;
    const Float given = abs(x), made = abs(nearest.resize(x.width()));
    const Bool away = rounds_away(rounding, signbit(x)), too_small = made < given;
    const Bool too_great = made > given;
    const UInt bits = nearest.bits(), inward = select(too_great, bits - 1, bits);
    return nearest.with_bits(select(away, select(too_small, bits + 1, bits), inward));
}

Float to_float(Int x, Type to, Rounding rounding) {
    if (!is_directed(rounding)) return to_float(x, to);
    const Bool negative = x < 0;
    return from_magnitude(UInt(abs(x)), negative, to, rounding);
}

Float to_float(UInt x, Type to, Rounding rounding) {
    if (!is_directed(rounding)) return to_float(x, to);
    return from_magnitude(x, {*x.builder, x.builder->boolean(false)}, to, rounding);
}

}  // namespace heddle::lang
