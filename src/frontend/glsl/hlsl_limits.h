// Limits that glslang's HLSL parser and its legaliser lack. Each throws an Error.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace heddle::glsl {

// The parser recurses a dozen times for each bracket.
void check_brackets(const std::string& file_name, std::string_view text);

// The legaliser inlines every call. The module has no recursion.
void check_inlined_size(const std::string& file_name, std::span<const uint32_t> words);

}  // namespace heddle::glsl
