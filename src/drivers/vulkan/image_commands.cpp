// The commands that copy and clear images. Each region is checked as it is recorded.
#include <bit>

#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/image.h"
#include "ir/error.h"

namespace heddle::vulkan {
namespace {

// Layers and a volume's slices both count along z.
Extent extent_of(const Image& image, const VkImageSubresourceLayers& layers, const VkExtent3D& extent) {
    return {extent.width, extent.height, image.is_volume ? extent.depth : layers.layerCount};
}

std::array<size_t, 3> in_bytes(const Image& image, Extent size) {
    return {size_t{size[0]} * image.layout.view.format.bytes, size[1], size[2]};
}

Rows rows_in(const Image& image, uint32_t level, Extent origin, Extent size) {
    const heddle::ImageView& view = image.layout.view;
    bool fits = !image.bytes.empty() && level < view.levels.size();
    for (unsigned axis = 0; axis < 3 && fits; ++axis)
        fits = uint64_t{origin[axis]} + size[axis] <= view.levels[level].size[axis];
    if (!fits) throw Error("a region is outside its image, or the image has no memory");
    return rows_at(image.bytes.data(), view, origin, level);
}

Rows rows_in(const Image& image, const VkImageSubresourceLayers& layers, const VkOffset3D& offset, Extent size) {
    Extent origin = std::bit_cast<Extent>(offset);
    if (!image.is_volume) origin[2] = layers.baseArrayLayer;
    return rows_in(image, layers.mipLevel, origin, size);
}

void record_copy(CommandBuffer& buffer, const Rows& to, const Rows& from, const std::array<size_t, 3>& size) {
    buffer.record([=](RunState&) { copy_rows(to, from, size); });
}

void copy_with_buffer(CommandBuffer& buffer, const Image& image, const Buffer& other,
                      std::span<const VkBufferImageCopy> regions, bool to_image) {
    for (const VkBufferImageCopy& region : regions) {
        const Extent size = extent_of(image, region.imageSubresource, region.imageExtent);
        const Rows texels = rows_in(image, region.imageSubresource, region.imageOffset, size);
        const std::array<size_t, 3> bytes = in_bytes(image, size);
        const Bytes room = slice(other.bytes, region.bufferOffset);
        const size_t row = std::max(size_t{region.bufferRowLength} * image.layout.view.format.bytes, bytes[0]);
        const size_t rows = std::max(region.bufferImageHeight, size[1]);
        const double rows_before_last = ((size[2] - 1.0) * static_cast<double>(rows)) + size[1] - 1;
        if ((rows_before_last * static_cast<double>(row)) + static_cast<double>(bytes[0]) >
            static_cast<double>(room.size()))
            throw Error("a region is outside its buffer");
        const Rows packed{room.data(), row, row * rows};
        record_copy(buffer, to_image ? texels : packed, to_image ? packed : texels, bytes);
    }
}

}  // namespace

void cmd_copy_image(CommandBuffer& buffer, Image& source, VkImageLayout, Image& target, VkImageLayout,
                    std::span<const VkImageCopy> regions) {
    if (source.layout.view.format.bytes != target.layout.view.format.bytes)
        throw Error("the images' texels differ in size");
    for (const VkImageCopy& region : regions) {
        const Extent size = extent_of(source, region.srcSubresource, region.extent);
        record_copy(buffer, rows_in(target, region.dstSubresource, region.dstOffset, size),
                    rows_in(source, region.srcSubresource, region.srcOffset, size), in_bytes(source, size));
    }
}

void cmd_copy_buffer_to_image(CommandBuffer& buffer, Buffer& source, Image& target, VkImageLayout,
                              std::span<const VkBufferImageCopy> regions) {
    copy_with_buffer(buffer, target, source, regions, true);
}

void cmd_copy_image_to_buffer(CommandBuffer& buffer, Image& source, VkImageLayout, Buffer& target,
                              std::span<const VkBufferImageCopy> regions) {
    copy_with_buffer(buffer, source, target, regions, false);
}

void cmd_clear_color_image(CommandBuffer& buffer, Image& image, VkImageLayout, const VkClearColorValue& colour,
                           std::span<const VkImageSubresourceRange> ranges) {
    const heddle::ImageView& view = image.layout.view;
    const Texel texel = pack_texel(view.format, std::bit_cast<std::array<uint32_t, 4>>(colour));
    const std::span<const std::byte> pattern = buffer.keep(std::span<const std::byte>(texel).first(view.format.bytes));
    for (const VkImageSubresourceRange& range : ranges) {
        uint32_t number = range.baseMipLevel;
        for (const ImageLevel& level : slice(std::span(view.levels), range.baseMipLevel, range.levelCount)) {
            Extent size = level.size;
            if (!image.is_volume) size[2] = std::min(range.layerCount, size[2] - range.baseArrayLayer);
            buffer.record([rows = rows_in(image, number++, {0, 0, range.baseArrayLayer}, size), pattern,
                           bytes = in_bytes(image, size)](RunState&) { fill_rows(rows, pattern, bytes); });
        }
    }
}

}  // namespace heddle::vulkan
