// The commands that copy into buffers.
#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/memory.h"
#include "runtime/image.h"

namespace heddle::vulkan {
namespace {

void record_copy(CommandBuffer& buffer, std::span<const std::byte> source, Bytes target) {
    buffer.record([=](RunState&) { copy_common(source, target); });
}

template <class Region>
void copy_regions(CommandBuffer& buffer, const Buffer& source, const Buffer& target, std::span<const Region> regions) {
    for (const Region& region : regions)
        record_copy(buffer, slice(source.bytes, region.srcOffset, region.size), slice(target.bytes, region.dstOffset));
}

}  // namespace

void cmd_copy_buffer(CommandBuffer& buffer, Buffer& source, Buffer& target, std::span<const VkBufferCopy> regions) {
    copy_regions(buffer, source, target, regions);
}

void cmd_copy_buffer2(CommandBuffer& buffer, const VkCopyBufferInfo2& info) {
    copy_regions(buffer, *from(info.srcBuffer), *from(info.dstBuffer), std::span(info.pRegions, info.regionCount));
}

void cmd_update_buffer(CommandBuffer& buffer, Buffer& target, VkDeviceSize offset, std::span<const std::byte> data) {
    record_copy(buffer, buffer.keep(data), slice(target.bytes, offset));
}

void cmd_fill_buffer(CommandBuffer& buffer, Buffer& target, VkDeviceSize offset, VkDeviceSize size, uint32_t word) {
    buffer.record([word, bytes = slice(target.bytes, offset, size)](RunState&) {
        fill_rows({bytes.data()}, std::as_bytes(std::span(&word, 1)),
                  {bytes.size() - (bytes.size() % sizeof word), 1, 1});
    });
}

}  // namespace heddle::vulkan
