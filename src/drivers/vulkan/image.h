// Images, their views, texel buffers and samplers. Every image lies in rows, whatever tiling it asks for.
#pragma once
#include "drivers/vulkan/memory.h"
#include "runtime/image.h"

namespace heddle::vulkan {

struct Image : Storage {
    explicit Image(const VkImageCreateInfo& info);

    ImageLayout layout;
    bool is_volume;
};

// What a descriptor takes from either kind of view.
struct Texels : Storage {
    std::shared_ptr<heddle::ImageView> view;
};

struct ImageView : Texels {
    explicit ImageView(const VkImageViewCreateInfo& info);
};

struct BufferView : Texels {
    explicit BufferView(const VkBufferViewCreateInfo& info);
};

struct Sampler {
    explicit Sampler(const VkSamplerCreateInfo& info);

    heddle::Sampler state;
};

}  // namespace heddle::vulkan
