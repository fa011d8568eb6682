// The algebra that the builder applies to each instruction. Every rule keeps the exact bits of the result.
#pragma once
#include "ir/builder.h"

namespace heddle {

// Gives a simpler value equal to `inst`. Otherwise gives 0, having put `inst` in canonical form: a constant operand
// comes last, constants are added last, and an instruction that does nothing is a nop.
Value peephole(Builder& b, Inst& inst);

}  // namespace heddle
