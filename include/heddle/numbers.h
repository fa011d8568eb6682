// Host types for the numbers that C++ lacks. They only hold bits; kernels compute with them.
#pragma once
#include <cstdint>

namespace heddle {

struct float16 {
    uint16_t bits;
};

struct bfloat16 {
    uint16_t bits;
};

// Conversions on the host, which round as those of kernels do.
[[gnu::visibility("default")]] float16 to_float16(float x);
[[gnu::visibility("default")]] bfloat16 to_bfloat16(float x);
[[gnu::visibility("default")]] float to_float(float16 x);
[[gnu::visibility("default")]] float to_float(bfloat16 x);

// Two int16_t or uint16_t values in 32 bits.
template <class T>
struct alignas(4) Pair {
    T low, high;
};

}  // namespace heddle
