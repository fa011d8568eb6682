// Host types for the numbers that C++ lacks. They only hold bits; kernels convert them and compute with them.
#pragma once
#include <cstdint>

namespace heddle {

struct float16 {
    uint16_t bits;
};

struct bfloat16 {
    uint16_t bits;
};

// Two int16_t or uint16_t values in 32 bits.
template <class T>
struct alignas(4) Pair {
    T low, high;
};

}  // namespace heddle
