// Limits that glslang lacks. Each throws an Error.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace heddle::glsl {

// It recurses for each bracket, and for each operator of an expression. The text is the preprocessor's output.
void check_nesting(const std::string& file_name, std::string_view text);

// HLSL's legaliser inlines every call. The module has no recursion.
void check_inlined_size(const std::string& file_name, std::span<const uint32_t> words);

}  // namespace heddle::glsl
