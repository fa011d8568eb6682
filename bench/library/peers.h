// The examples' kernels, written again for what Heddle is compared with.
#pragma once
#include <cstdint>
#include <functional>

namespace bench {

enum class Task : uint8_t { floats, integers, pairs, blit, formula };

// Only the formula knows of rows.
struct Pixels {
    const void* source;
    void* target;
    int width, height;

    int count() const { return width * height; }
};
using Runner = std::function<void(const Pixels&)>;

inline constexpr const char* formula_text =
    "sqrt(v) * (1 - 2 * ((x - 0.5) * (x - 0.5) + (y - 0.5) * (y - 0.5))) + 0.1 * abs(v - 0.5)";

Runner compiled_loop(Task task);
Runner block_interpreter();
Runner halide_pipeline(Task task);

// Fifty operations, on a heddle::F32 or a Halide::Expr.
template <class T>
T fifty_operations(const T& x) {
    T y = (x * 0.75F) + 0.125F;
    for (int i = 1; i <= 12; ++i) y = min((y * x) + (0.01F * i), 1.5F + i) - (0.03F * i);
    return y;
}
void compile_fifty_with_halide();

}  // namespace bench
