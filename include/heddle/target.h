// What code is compiled for, and how hard it is optimised.
#pragma once
#include <cstdint>

namespace heddle {

enum class TargetKind : uint8_t { interpreter, avx2, avx512, neon };
enum class Level : uint8_t { none, less, default_, aggressive };

}  // namespace heddle
