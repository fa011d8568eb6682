// Machine code as text.
#pragma once
#include <cstdint>
#include <span>
#include <string>

namespace heddle {

// Each has a file of its own, so that a program loads only the decoders that it names.
using Lister = void (*)(std::string& out, std::span<const uint8_t> instructions);
void list_x86(std::string& out, std::span<const uint8_t> code);
void list_arm64(std::string& out, std::span<const uint8_t> code);

#if defined(__aarch64__)
inline constexpr Lister list_host = list_arm64;
#else
inline constexpr Lister list_host = list_x86;
#endif

// The code is `instruction_bytes` of instructions, and then constants.
std::string disassemble(std::span<const uint8_t> code, size_t instruction_bytes, Lister list = list_host);

}  // namespace heddle
