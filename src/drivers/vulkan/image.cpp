#include "drivers/vulkan/image.h"

#include <bit>

#include "drivers/vulkan/properties.h"
#include "ir/error.h"

namespace heddle::vulkan {
namespace {

TexelFormat supported_format(VkFormat format) {
    const std::optional<TexelFormat> found = vulkan_format(format);
    if (!found) throw Failure(VK_ERROR_FORMAT_NOT_SUPPORTED);
    return *found;
}

std::shared_ptr<heddle::ImageView> empty_view(VkFormat format) {
    return std::make_shared<heddle::ImageView>(heddle::ImageView{.format = supported_format(format)});
}

ImageLayout lay_out(const VkImageCreateInfo& info) {
    const auto [width, height, depth] = info.extent;
    const TexelFormat format = supported_format(info.format);
    if (info.mipLevels == 0 || info.mipLevels > limits::image_levels) throw Error("an image has from 1 to 16 levels");
    std::optional<ImageLayout> layout = lay_out_image(format, {width, height, depth * info.arrayLayers}, info.mipLevels,
                                                      info.imageType == VK_IMAGE_TYPE_3D);
    if (!layout) throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    return std::move(*layout);
}

VkFormatProperties features_of(VkFormat name) {
    const std::optional<TexelFormat> format = vulkan_format(name);
    if (!format) return {};
    VkFormatFeatureFlags image = VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT |
                                 VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT |
                                 VK_FORMAT_FEATURE_BLIT_SRC_BIT | VK_FORMAT_FEATURE_BLIT_DST_BIT;
    VkFormatFeatureFlags buffer =
        VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT | VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT;
    if (!format->is_integer()) image |= VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
    if (format->bytes == 4 && format->fields[0].width == 32) {
        image |= VK_FORMAT_FEATURE_STORAGE_IMAGE_ATOMIC_BIT;
        buffer |= VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
    }
    return {image, image, buffer};
}

Swizzle swizzle_of(VkComponentSwizzle given, Swizzle identity) {
    if (given == VK_COMPONENT_SWIZZLE_ZERO) return Swizzle::zero;
    if (given == VK_COMPONENT_SWIZZLE_ONE) return Swizzle::one;
    const bool is_channel = given >= VK_COMPONENT_SWIZZLE_R && given <= VK_COMPONENT_SWIZZLE_A;
    return is_channel ? static_cast<Swizzle>(given - VK_COMPONENT_SWIZZLE_R) : identity;
}

Addressing addressing_of(VkSamplerAddressMode mode) {
    using enum Addressing;
    return std::array{repeat, mirrored_repeat, clamp_to_edge, clamp_to_border, mirror_once}.at(mode);
}

// For a filter, or a mipmap mode.
Filter filter_of(uint32_t given) { return given == VK_FILTER_LINEAR ? Filter::linear : Filter::nearest; }

}  // namespace

Image::Image(const VkImageCreateInfo& info) : layout(lay_out(info)), is_volume(info.imageType == VK_IMAGE_TYPE_3D) {}

ImageView::ImageView(const VkImageViewCreateInfo& info) : Texels{*from(info.image), empty_view(info.format)} {
    heddle::ImageView& part = *view;
    const heddle::ImageView& whole = from(info.image)->layout.view;
    const VkImageSubresourceRange& range = info.subresourceRange;
    if (part.format.bytes != whole.format.bytes) throw Error("a view's texels differ in size from its image's");
    const auto [r, g, b, a] = info.components;
    part.format.swizzle = {swizzle_of(r, Swizzle::r), swizzle_of(g, Swizzle::g), swizzle_of(b, Swizzle::b),
                           swizzle_of(a, Swizzle::a)};
    for (ImageLevel level : slice(std::span(whole.levels), range.baseMipLevel, range.levelCount)) {
        if (range.baseArrayLayer >= level.size[2]) throw Error("a view's first layer is outside its image");
        level.offset += range.baseArrayLayer * level.slice_pitch;
        if (info.viewType != VK_IMAGE_VIEW_TYPE_3D)
            level.size[2] = std::min(range.layerCount, level.size[2] - range.baseArrayLayer);
        part.levels.push_back(level);
    }
    if (part.levels.empty()) throw Error("a view's first level is outside its image");
}

BufferView::BufferView(const VkBufferViewCreateInfo& info) : Texels{*from(info.buffer), empty_view(info.format)} {
    bytes = slice(bytes, info.offset, info.range);
    const size_t texels = std::min<size_t>(bytes.size(), limits::buffer_bytes) / view->format.bytes;
    view->levels.push_back({.size = {static_cast<uint32_t>(texels), 1, 1}});
}

// Each border colour comes as floats, and then as integers.
Sampler::Sampler(const VkSamplerCreateInfo& info)
    : state{.normalized = info.unnormalizedCoordinates == VK_FALSE,
            .magnify = filter_of(info.magFilter),
            .minify = filter_of(info.minFilter),
            .between_levels = filter_of(info.mipmapMode),
            .addressing = {addressing_of(info.addressModeU), addressing_of(info.addressModeV),
                           addressing_of(info.addressModeW)},
            .border = static_cast<Border>(std::min<uint32_t>(info.borderColor / 2, 2)),
            .lod_bias = info.mipLodBias,
            .min_lod = info.minLod,
            .max_lod = info.maxLod} {}

void get_physical_device_format_properties(PhysicalDevice&, VkFormat format, VkFormatProperties& properties) {
    properties = features_of(format);
}

void get_physical_device_format_properties2(PhysicalDevice&, VkFormat format, VkFormatProperties2& properties) {
    const auto [linear, optimal, buffer] = properties.formatProperties = features_of(format);
    if (auto* wide = find_in_chain<VkFormatProperties3>(properties.pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3)) {
        const VkFormatFeatureFlags2 any_format = buffer == 0 ? 0
                                                             : VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT |
                                                                   VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
        *wide = {wide->sType, wide->pNext, linear | any_format, optimal | any_format, buffer | any_format};
    }
}

VkResult get_physical_device_image_format_properties(PhysicalDevice&, VkFormat format, VkImageType type, VkImageTiling,
                                                     VkImageUsageFlags usage, VkImageCreateFlags flags,
                                                     VkImageFormatProperties& properties) {
    constexpr VkImageUsageFlags usages = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                         VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;
    properties = {};
    if (!vulkan_format(format) || (usage & ~usages) != 0 || (flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT) != 0)
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    const bool is_volume = type == VK_IMAGE_TYPE_3D;
    const uint32_t side = is_volume ? max_image_depth : max_image_side;
    properties = {.maxExtent = {side, type == VK_IMAGE_TYPE_1D ? 1 : side, is_volume ? side : 1},
                  .maxMipLevels = static_cast<uint32_t>(std::bit_width(side)),
                  .maxArrayLayers = is_volume ? 1 : max_image_depth,
                  .sampleCounts = VK_SAMPLE_COUNT_1_BIT,
                  .maxResourceSize = limits::buffer_bytes};
    return VK_SUCCESS;
}

VkResult get_physical_device_image_format_properties2(PhysicalDevice& device,
                                                      const VkPhysicalDeviceImageFormatInfo2& info,
                                                      VkImageFormatProperties2& properties) {
    const auto* external = find_in_chain<VkPhysicalDeviceExternalImageFormatInfo>(
        info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
    VkFormat format = info.format;
    if (external && external->handleType != 0) {
        const VkExternalMemoryProperties memory = external_properties(external->handleType);
        if (memory.externalMemoryFeatures == 0) format = VK_FORMAT_UNDEFINED;
        if (auto* answer = find_in_chain<VkExternalImageFormatProperties>(
                properties.pNext, VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES))
            answer->externalMemoryProperties = memory;
    }
    return get_physical_device_image_format_properties(device, format, info.type, info.tiling, info.usage, info.flags,
                                                       properties.imageFormatProperties);
}

void get_image_memory_requirements(Device&, Image& image, VkMemoryRequirements& requirements) {
    requirements = requirements_for(image.layout.bytes);
}

void get_image_memory_requirements2(Device&, const VkImageMemoryRequirementsInfo2& info,
                                    VkMemoryRequirements2& requirements) {
    write_requirements(from(info.image)->layout.bytes, requirements);
}

void get_device_image_memory_requirements(Device&, const VkDeviceImageMemoryRequirements& info,
                                          VkMemoryRequirements2& requirements) {
    write_requirements(lay_out(*info.pCreateInfo).bytes, requirements);
}

VkResult bind_image_memory(Device&, Image& image, DeviceMemory& memory, VkDeviceSize offset) {
    const Bytes bytes = slice(memory.bytes, offset, image.layout.bytes);
    if (bytes.size() != image.layout.bytes) throw Error("the image does not fit in the memory");
    image.bytes = bytes;
    image.owner = memory.owner;
    return VK_SUCCESS;
}

VkResult bind_image_memory2(Device& device, std::span<const VkBindImageMemoryInfo> infos) {
    for (const VkBindImageMemoryInfo& info : infos)
        bind_image_memory(device, *from(info.image), *from(info.memory), info.memoryOffset);
    return VK_SUCCESS;
}

void get_image_subresource_layout(Device&, Image& image, const VkImageSubresource& part, VkSubresourceLayout& layout) {
    const ImageLevel& level = image.layout.view.levels.at(part.mipLevel);
    const VkDeviceSize slice_pitch = level.slice_pitch;
    layout = {.offset = level.offset + (part.arrayLayer * slice_pitch),
              .size = slice_pitch * (image.is_volume ? level.size[2] : 1),
              .rowPitch = level.row_pitch,
              .arrayPitch = slice_pitch,
              .depthPitch = slice_pitch};
}

}  // namespace heddle::vulkan
