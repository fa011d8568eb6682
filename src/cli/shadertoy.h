// A Shadertoy image shader as a compute shader.
#pragma once
#include <string>
#include <string_view>

namespace heddle::cli {

// One group draws a square of this many pixels a side.
inline constexpr unsigned shadertoy_tile = 16;

// GLSL whose line numbers are those of `source`. Its one buffer takes RGBA pixels, top row first.
std::string wrap_shadertoy(std::string_view source);

}  // namespace heddle::cli
