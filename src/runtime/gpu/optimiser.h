// The optimiser as the command and the library offer it: validated on both sides, numbered, and with a fallback.
#pragma once
#include "compiler/gpu/optimise_spirv.h"

namespace heddle {

struct Optimised {
    std::vector<uint32_t> words;
    std::string fallback{};   // why they are the input's, or empty
    double milliseconds = 0;  // without validation
};

// Throws an Error for an invalid module, and in place of a fallback if that is not allowed.
Optimised optimise_or_keep(std::span<const uint32_t> words, std::string_view name, const CompileOptions& options,
                           bool may_fall_back);

}  // namespace heddle
