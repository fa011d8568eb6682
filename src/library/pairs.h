// Arithmetic on two 16-bit integers in an i32.
#pragma once
#include "heddle/detail/trace.h"
#include "lang/value.h"

namespace heddle::detail {

// A comparison gives all ones in each half where it holds. A shift's count is one integer, for both halves.
lang::UInt on_pairs(Operation operation, bool is_signed, lang::UInt x, lang::UInt y);

}  // namespace heddle::detail
