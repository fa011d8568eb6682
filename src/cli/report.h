// What --emit prints about machine code.
#pragma once
#include <span>
#include <string_view>

#include "compiler/options.h"

namespace heddle::cli {

// `view` is asm or stats. `read_ms` counts towards the compile time.
void print_view(std::string_view view, TargetKind target, std::span<const uint8_t> code, const Stats& stats,
                double read_ms);

}  // namespace heddle::cli
