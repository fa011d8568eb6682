// Copies of a program, made without the optimiser, which is under test.
#pragma once
#include "ir/builder.h"

namespace heddle::fuzz {

// What becomes of an instruction. One that is dropped and still used reads as a constant.
struct Edit {
    bool dropped = false;
    uint8_t bits = 0;
    Value stand_in = 0;  // an operand to use in place of the constant
};

// `edits` has one entry for each instruction. Dropping a construct drops all that it holds.
Program edited(const Program& program, const std::vector<Edit>& edits, Builder::Mode mode);

Program with_math_expanded(const Program& program);

// Without the values, variables and memories that nothing reads.
Program without_dead_code(const Program& program);

}  // namespace heddle::fuzz
