// The commands that copy, blit and clear images. Each region is checked as it is recorded.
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

template <class Region>
void copy_with_buffer(CommandBuffer& buffer, const Image& image, const Buffer& other, std::span<const Region> regions,
                      bool to_image) {
    for (const Region& region : regions) {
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

template <class Region>
void copy_between(CommandBuffer& buffer, const Image& source, const Image& target, std::span<const Region> regions) {
    if (source.layout.view.format.bytes != target.layout.view.format.bytes)
        throw Error("the images' texels differ in size");
    for (const Region& region : regions) {
        const Extent size = extent_of(source, region.srcSubresource, region.extent);
        record_copy(buffer, rows_in(target, region.dstSubresource, region.dstOffset, size),
                    rows_in(source, region.srcSubresource, region.srcOffset, size), in_bytes(source, size));
    }
}

// Layers count along z, and are never mirrored or mixed.
BlitSide blit_side(const Image& image, const VkImageSubresourceLayers& layers, const VkOffset3D (&offsets)[2]) {
    BlitSide side{.image = &image, .level = layers.mipLevel, .corners = std::bit_cast<std::array<Extent, 2>>(offsets)};
    if (!image.is_volume) {
        side.corners[0][2] = layers.baseArrayLayer;
        side.corners[1][2] = layers.baseArrayLayer + layers.layerCount;
    }
    for (const Extent& corner : side.corners) rows_in(image, side.level, corner, {});
    return side;
}

template <class Region>
void blit(CommandBuffer& buffer, const Image& source, const Image& target, std::span<const Region> regions,
          VkFilter filter) {
    if (source.layout.view.format.is_integer() != target.layout.view.format.is_integer())
        throw Error("only one of the images holds integers");
    for (const Region& region : regions) {
        buffer.record([from = blit_side(source, region.srcSubresource, region.srcOffsets),
                       to = blit_side(target, region.dstSubresource, region.dstOffsets),
                       filter](RunState& state) { state.blitter.run(from, to, filter == VK_FILTER_LINEAR); });
    }
}

}  // namespace

void cmd_blit_image(CommandBuffer& buffer, Image& source, VkImageLayout, Image& target, VkImageLayout,
                    std::span<const VkImageBlit> regions, VkFilter filter) {
    blit(buffer, source, target, regions, filter);
}

void cmd_blit_image2(CommandBuffer& buffer, const VkBlitImageInfo2& info) {
    blit(buffer, *from(info.srcImage), *from(info.dstImage), std::span(info.pRegions, info.regionCount), info.filter);
}

void cmd_copy_image(CommandBuffer& buffer, Image& source, VkImageLayout, Image& target, VkImageLayout,
                    std::span<const VkImageCopy> regions) {
    copy_between(buffer, source, target, regions);
}

void cmd_copy_image2(CommandBuffer& buffer, const VkCopyImageInfo2& info) {
    copy_between(buffer, *from(info.srcImage), *from(info.dstImage), std::span(info.pRegions, info.regionCount));
}

void cmd_copy_buffer_to_image2(CommandBuffer& buffer, const VkCopyBufferToImageInfo2& info) {
    copy_with_buffer(buffer, *from(info.dstImage), *from(info.srcBuffer), std::span(info.pRegions, info.regionCount),
                     true);
}

void cmd_copy_image_to_buffer2(CommandBuffer& buffer, const VkCopyImageToBufferInfo2& info) {
    copy_with_buffer(buffer, *from(info.srcImage), *from(info.dstBuffer), std::span(info.pRegions, info.regionCount),
                     false);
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
