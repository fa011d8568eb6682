// The SPIR-V optimiser, as `heddle opt` runs it.
#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "heddle/detail/scalar.h"
#include "heddle/error.h"
#include "heddle/target.h"

namespace heddle {

struct SpirvOptions {
    std::optional<Level> level{};  // by default, HEDDLE_OPT
    bool fallback = true;          // if false, a module that would be left unchanged is an Error
};

struct OptimisedSpirv {
    std::vector<uint32_t> words;
    std::string fallback;  // why the words are the input's, or empty if they are optimised
};

// Throws an Error if the module is invalid.
HEDDLE_EXPORT OptimisedSpirv optimise_spirv(std::span<const uint32_t> words, const SpirvOptions& options = {});

}  // namespace heddle
