#include "drivers/vulkan/memory.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>

#include "drivers/vulkan/properties.h"

namespace heddle::vulkan {
namespace {

constexpr size_t huge_page = 2 << 20;
constexpr size_t cache_way = 64 << 10;  // addresses this far apart share a set of the L2 cache

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

// Kernels walk several buffers in step. If those began at the same offset in a page, their elements would fight for
// the same cache sets, and loads would wait for unrelated stores. The step is an odd number of cache lines, and near
// the golden section of both a page and a way, so that any few allocations in a row lie well apart.
size_t next_stagger() {
    constexpr size_t step = size_t{409} * memory_alignment;
    static std::atomic<size_t> allocations;
    return allocations++ * step % cache_way;
}

}  // namespace

DeviceMemory::DeviceMemory(const VkMemoryAllocateInfo& info) {
    const size_t size = info.allocationSize;
    if (size > heap_bytes()) throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    if (size < cache_way) {
        void* block = std::aligned_alloc(memory_alignment, round_up(size, memory_alignment));
        if (!block) throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY);
        bytes = {static_cast<std::byte*>(block), size};
        return;
    }
    const bool huge = size >= huge_page / 2;
    const size_t stagger = next_stagger();
    const size_t used = huge ? round_up(stagger + size, huge_page) : stagger + size;
    const size_t reserved = huge ? used + huge_page : used;
    void* pages = mmap(nullptr, reserved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    mapping_ = {static_cast<std::byte*>(pages), reserved};
    std::byte* start = mapping_.data();
    if (huge) {
        start += -reinterpret_cast<uintptr_t>(start) % huge_page;
        madvise(start, used, MADV_HUGEPAGE);
    }
    bytes = {start + stagger, size};
}

DeviceMemory::~DeviceMemory() {
    if (mapping_.empty())
        std::free(bytes.data());
    else
        munmap(mapping_.data(), mapping_.size());
}

VkResult map_memory(Device&, DeviceMemory& memory, VkDeviceSize offset, VkDeviceSize, VkMemoryMapFlags, void*& data) {
    data = slice(memory.bytes, offset).data();
    return VK_SUCCESS;
}

void get_buffer_memory_requirements(Device&, Buffer& buffer, VkMemoryRequirements& requirements) {
    requirements = {.size = buffer.size, .alignment = memory_alignment, .memoryTypeBits = 1};
}

void get_buffer_memory_requirements2(Device& device, const VkBufferMemoryRequirementsInfo2& info,
                                     VkMemoryRequirements2& requirements) {
    get_buffer_memory_requirements(device, *from(info.buffer), requirements.memoryRequirements);
    if (auto* dedicated = find_in_chain<VkMemoryDedicatedRequirements>(requirements.pNext,
                                                                       VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS))
        dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = VK_FALSE;
}

VkResult bind_buffer_memory(Device&, Buffer& buffer, DeviceMemory& memory, VkDeviceSize offset) {
    buffer.bytes = slice(memory.bytes, offset, buffer.size);
    return VK_SUCCESS;
}

VkResult bind_buffer_memory2(Device& device, std::span<const VkBindBufferMemoryInfo> infos) {
    for (const VkBindBufferMemoryInfo& info : infos)
        bind_buffer_memory(device, *from(info.buffer), *from(info.memory), info.memoryOffset);
    return VK_SUCCESS;
}

}  // namespace heddle::vulkan
