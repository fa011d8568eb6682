// Scales a region of one image into another, with kernels that are compiled for each pair of formats.
#pragma once
#include "drivers/vulkan/image.h"
#include "runtime/kernel.h"

namespace heddle::vulkan {

struct BlitSide {
    const Image* image = nullptr;
    uint32_t level = 0;
    std::array<Extent, 2> corners{};  // within the level, in either order
};

class Blitter {
public:
    void run(const BlitSide& from, const BlitSide& to, bool is_linear);

private:
    std::array<std::optional<Kernel>, 4>
        kernels_;  // by the source: two if it is a volume, and one if it holds integers
};

}  // namespace heddle::vulkan
