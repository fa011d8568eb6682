// SPIR-V in, SPIR-V out. docs/optimiser.md describes it.
#pragma once
#include <span>

#include "compiler/options.h"

namespace heddle {

struct SpirvStats {
    uint64_t instructions = 0, code_instructions = 0, bytes = 0;  // code is what is inside functions
};

SpirvStats count_spirv(std::span<const uint32_t> words);  // of a valid module

// Throws an Error if the module is invalid. Says why if it is plainly beyond Heddle; it is then not held to Vulkan's
// rules, nor to any if it has an extension that the validator cannot parse.
std::string check_spirv(std::span<const uint32_t> words);

// Takes a valid module, and does not validate its result. Throws an Error if the module is beyond Heddle.
std::vector<uint32_t> rewrite_spirv(std::span<const uint32_t> words, const CompileOptions& options);

}  // namespace heddle
