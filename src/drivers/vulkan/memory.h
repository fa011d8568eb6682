// Device memory, which is the process's own, and the buffers in it.
#pragma once
#include <memory>

#include "runtime/allocation.h"
#include "vulkan_api.h"

namespace heddle::vulkan {

using Bytes = std::span<std::byte>;

// As much of the range as lies within `items`. Every range from the caller passes through here.
template <class T>
std::span<T> slice(std::span<T> items, VkDeviceSize offset, VkDeviceSize size = VK_WHOLE_SIZE) {
    const std::span<T> rest = items.subspan(std::min(offset, items.size()));
    return rest.first(std::min(size, rest.size()));
}

// Copies as many items as both sides have.
template <class T>
void copy_common(std::span<const T> source, std::span<T> target) {
    std::copy_n(source.begin(), std::min(source.size(), target.size()), target.begin());
}

struct DeviceMemory {
    explicit DeviceMemory(const VkMemoryAllocateInfo& info);

    Bytes bytes;
    std::shared_ptr<const Allocation> owner;  // empty of bytes if they are imported
};

// The bytes of a buffer or an image.
struct Storage {
    Bytes bytes;                            // empty until it is bound
    std::weak_ptr<const Allocation> owner;  // a descriptor may outlive it
};

struct Buffer : Storage {
    explicit Buffer(const VkBufferCreateInfo& info) : size(info.size) {}

    VkDeviceSize size;
};

// Of a buffer or an image.
VkExternalMemoryProperties external_properties(VkExternalMemoryHandleTypeFlagBits type);
VkMemoryRequirements requirements_for(VkDeviceSize size);
void write_requirements(VkDeviceSize size, VkMemoryRequirements2& requirements);

}  // namespace heddle::vulkan
