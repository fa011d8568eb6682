// The Khronos validator, for SPIR-V that comes from a user. It takes milliseconds.
#pragma once
#include <cstdint>
#include <span>

namespace heddle {

enum class SpirvRules : uint8_t { vulkan, universal };

// Throws an Error with the first complaint if the module is not valid for Vulkan.
void validate_spirv(std::span<const uint32_t> words, SpirvRules rules = SpirvRules::vulkan);

}  // namespace heddle
