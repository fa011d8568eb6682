// The text form of the IR. docs/ir.md describes it.
#pragma once
#include <string>
#include <string_view>

#include "ir/program.h"

namespace heddle {

std::string print(const Program& program, const Interface& interface = {});

// Gives a valid module, or throws an Error that names the line.
Module parse(std::string_view text);

}  // namespace heddle
