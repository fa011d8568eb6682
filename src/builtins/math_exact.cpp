// The math functions that have no error.
#include <cmath>

#include "builtins/math_library.h"
#include "builtins/math_parts.h"
#include "builtins/numeric.h"

namespace heddle::lang {
namespace {

using math::like, math::precise;

// Takes whole divisors away. Rounding can make the quotient one too many; either remainder is exact.
struct Division {
    Float quotient, rest;
};

Division divide(Float a, Float divisor) {
    const Float quotient = trunc(a / divisor), rest = fma(-quotient, divisor, a);
    const Bool over = rest < 0;
    const Float fewer = select(over, quotient - 1, quotient);
    return {fewer, select(over, rest + divisor, rest)};
}

// Of magnitudes. Each round divides by the divisor times a power of two that keeps the quotient a whole float.
Float reduce(Float a, Float divisor) {
    Builder& b = *a.builder;
    const Float step = frexp(divisor).significand * std::ldexp(1.0, 2 - static_cast<int>(a.fraction_bits()));
    const Float first = select(isfinite(a) & (divisor > 0), a, NAN);
    const Label loop = b.begin_loop({&first.value, 1});
    const Float rest(b, b.parameter(loop, 0));
    b.break_if((!(rest >= divisor)).value, loop, {&rest.value, 1});
    const Float leading_bit = a.with_bits(rest.bits() & a.constant(INFINITY).bits());
    const Float next = divide(rest, max(leading_bit * step, divisor)).rest;
    const Values results = b.end({&next.value, 1});
    return results.empty() ? first : Float(b, results[0]);
}

}  // namespace

Float fdim(Float x, Float y) {
    const Float difference = x - y;
    return select(x <= y, 0, difference);
}

Float maxmag(Float x, Float y) {
    const Float a = abs(x), b = abs(y), rest = select(b > a, y, nmax(x, y));
    return select(a > b, x, rest);
}

Float minmag(Float x, Float y) {
    const Float a = abs(x), b = abs(y), rest = select(b < a, y, nmin(x, y));
    return select(a < b, x, rest);
}

Float nextafter(Float x, Float towards) {
    const Bool outward = (x < towards) ^ (x < 0);
    const UInt bits = x.bits(), moved = bits + select(outward, 1, bits.constant(~0ULL));
    const Float least = copysign(x.with_bits(bits.constant(1)), towards);
    const Float next = select(x == 0, least, x.with_bits(moved));
    return select(isnan(x) | isnan(towards), NAN, select(x == towards, towards, next));
}

Float nan_with(UInt code, Type type) {
    const Float quiet(*code.builder, code.builder->floating(type, NAN));
    return abs(quiet.with_bits(quiet.bits() | code.resize(quiet.width())));
}

Float fract_below_one(Float x) {
    const double greatest = 1 - std::ldexp(0.5, -static_cast<int>(x.fraction_bits()));
    const Float part = min(greatest, fract(x.strict()));
    return like(x, select(isinf(x) | (x == 0), copysign(0, x), part));
}

Int ilogb(Float x) {
    const Int ordinary = frexp(x).exponent - 1;
    return select(x == 0, 1U << 31, select(isfinite(x), ordinary, INT32_MAX));
}

Float logb(Float x) {
    const Float ordinary = to_float(frexp(x).exponent - 1, x.type());
    return select(x == 0, -INFINITY, select(isfinite(x), ordinary, abs(x)));
}

Float fmod(Float x, Float y) {
    const Float wide = precise(x), a = abs(wide);
    return like(x, copysign(reduce(a, abs(precise(y))), wide));
}

RemainderAndQuotient remquo(Float x, Float y) {
    const Float wide = precise(x), divisor = abs(precise(y));
    const Float reduced = reduce(abs(wide), divisor * 128);
    const Division division = divide(reduced, divisor);
    const Float rest = select(isinf(divisor), reduced, division.rest), short_by = divisor - rest;
    const Int whole = to_int(division.quotient);
    const Bool rounds_up = (rest > short_by) | ((rest == short_by) & ((whole & 1) != 0));
    const Int magnitude = select(isnan(rest), 0, select(rounds_up, whole + 1, whole) & 127);
    const Float remainder = flip_sign(select(rounds_up, -short_by, rest), wide);
    return {like(x, remainder), select(signbit(x) ^ signbit(y), -magnitude, magnitude)};
}

}  // namespace heddle::lang
