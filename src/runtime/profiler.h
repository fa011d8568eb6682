// Tells Linux's perf about generated code. docs/profiling.md shows how to use it.
#pragma once
#include <cstdint>
#include <span>
#include <string_view>

namespace heddle {

// Adds code, at the address where it will run, to this process's perf map and jitdump file.
// A file that cannot be written is reported once on standard error and then left alone.
void register_with_perf(std::span<const uint8_t> code, std::string_view name);

}  // namespace heddle
