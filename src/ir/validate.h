// Checks a program against the rules in program.h and the opcode table, in linear time.
#pragma once
#include <optional>
#include <string>

#include "ir/program.h"

namespace heddle {

struct Violation {
    Value at = 0;  // 0 if the fault is not in an instruction
    std::string reason;
};

std::optional<Violation> find_violation(const Program& program);

// Throws an Error that names the first instruction to break a rule.
void validate(const Program& program);

// Why the types, immediate or memory of an instruction don't suit its operation; null if they do. Its operands must
// be instructions of the program.
const char* signature_fault(const Program& program, const Inst& inst);

}  // namespace heddle
