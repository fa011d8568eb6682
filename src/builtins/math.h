// The math functions, expanded inline into basic operations.
#pragma once
#include "ir/builder.h"

namespace heddle {

// What an expansion may use besides the operations that fold.
struct MathTarget {
    unsigned estimate_bits = 0;   // rsqrt_estimate's relative error is at most 1.5 * 2^-bits; 0 if there is none
    bool needs_one_step = false;  // one step of Newton's method takes it to within 2 ULP
};

// Appends the expansion of `inst`, an operation with property::math whose operands are values of `b`. The expansion
// has no control flow. Only an instruction with flag::relaxed makes use of the target.
Value expand_math(Builder& b, const Inst& inst, const MathTarget& target);

}  // namespace heddle
