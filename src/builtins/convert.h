// Conversions between any two types of number.
#pragma once
#include "lang/value.h"

namespace heddle::lang {

struct NumberType {
    Type type = Type::none;
    bool is_signed = false;  // of an integer
};

// As C converts. A float that the integer type cannot hold gives a value that is unspecified, but always the same.
Handle cast(Handle x, bool is_signed, NumberType to);

// To the nearest value of an integer type. Floats round towards zero, and NaN gives 0.
Handle saturate(Handle x, bool is_signed, NumberType to);

// A bfloat16 is held in an i16. Wider floats round to f32 first.
UInt to_bfloat(Float x);
Float from_bfloat(UInt bits);

}  // namespace heddle::lang
