// Images, their views, texel buffers and samplers. Every image lies in rows, whatever tiling it asks for.
#pragma once
#include "drivers/vulkan/memory.h"
#include "runtime/image.h"

namespace heddle::vulkan {

struct Image {
    explicit Image(const VkImageCreateInfo& info);

    ImageLayout layout;
    bool is_volume;
    Bytes bytes;  // empty until it is bound
};

// What a descriptor takes from either kind of view.
struct Texels {
    Bytes bytes;
    heddle::ImageView view;
};

struct ImageView : Texels {
    explicit ImageView(const VkImageViewCreateInfo& info);
};

struct BufferView : Texels {
    explicit BufferView(const VkBufferViewCreateInfo& info);
};

struct Sampler : heddle::Sampler {
    explicit Sampler(const VkSamplerCreateInfo& info);
};

}  // namespace heddle::vulkan
