// Machine code as text.
#pragma once
#include <cstdint>
#include <span>
#include <string>

namespace heddle {

// The code is `instruction_bytes` of instructions, and then constants.
std::string disassemble(std::span<const uint8_t> code, size_t instruction_bytes);

}  // namespace heddle
