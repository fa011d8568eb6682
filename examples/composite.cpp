// Composites every source alpha over every target value in each form, and compares with the exact result.
#include "composite.h"

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
    std::vector<uint32_t> source, target, exact;
    for (uint32_t alpha = 0; alpha < 256; ++alpha) {
        for (uint32_t grey = 0; grey < 256; ++grey) {
            source.push_back(alpha << 24 | (alpha / 2) << 8 | alpha);
            target.push_back(grey * 0x01010101);
            exact.push_back(source.back() + (std::lround(grey * (255 - alpha) / 255.0) * 0x01010101));
        }
    }
    int failures = 0;
    for (const auto& kernel :
         {heddle::compile("floats", composite::in_floats), heddle::compile("integers", composite::in_integers),
          heddle::compile("pairs", composite::in_pairs)}) {
        std::vector<uint32_t> result = target;
        kernel(result.size(), source, result);
        std::printf("%s: %s\n", kernel.name().c_str(), result == exact ? "exact" : "WRONG");
        failures += result == exact ? 0 : 1;
    }
    return failures;
}
