// Pictures out.
#pragma once
#include <cstdint>
#include <span>
#include <string>

namespace heddle::cli {

// The pixels are RGBA, in rows from the top.
std::string encode_png(std::span<const uint32_t> pixels, uint32_t width);

}  // namespace heddle::cli
