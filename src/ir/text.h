// The text form of the IR. docs/ir.md describes it.
#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"

namespace heddle {

std::string print(const Program& program, const Interface& interface = {});

// The n of the %n by which print names each value; 0 for constants, undefs and what gives no value.
std::vector<uint32_t> number_values(const Program& program);

// Gives a valid module, or throws an Error that names the line.
Module parse(std::string_view text);

}  // namespace heddle
