// Conversions that round in a chosen direction. They serve every width.
#pragma once
#include "lang/value.h"

namespace heddle::lang {

// `usual` is towards zero on the way to an integer, and to the nearest on the way to a float.
enum class Rounding : uint8_t { usual, nearest_even, toward_zero, up, down };

// What to convert to an integer, so that the result is rounded this way.
Float round_for_integer(Float x, Rounding rounding);

Float to_float(Float x, Type to, Rounding rounding);
Float to_float(Int x, Type to, Rounding rounding);
Float to_float(UInt x, Type to, Rounding rounding);

}  // namespace heddle::lang
