// Checks a program against the rules in program.h and the opcode table.
#pragma once
#include "ir/program.h"

namespace heddle {

// Throws an Error that names the first instruction to break a rule.
void validate(const Program& program);

}  // namespace heddle
