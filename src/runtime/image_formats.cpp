// The formats of both APIs, as fields of a texel.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <string_view>

#include "runtime/image.h"

namespace heddle {
namespace {

using enum Encoding;  // all but uint, which the C library has too

// Channels from the lowest bits up; an x is padding. The last width serves all channels that have none of their own.
constexpr TexelFormat format_of(std::string_view channels, Encoding encoding, std::initializer_list<uint8_t> widths) {
    TexelFormat format{.encoding = encoding};
    unsigned first = 0;
    for (size_t i = 0; i < channels.size(); ++i) {
        const uint8_t width = widths.begin()[std::min(i, widths.size() - 1)];
        if (channels[i] != 'x')
            format.fields[std::string_view("rgba").find(channels[i])] = {static_cast<uint8_t>(first), width};
        first += width;
    }
    format.bytes = static_cast<uint8_t>(first / 8);
    return format;
}

struct ChannelType {
    uint32_t name;
    Encoding encoding;
    uint8_t width;
};

constexpr ChannelType channel_types[] = {
    {CL_UNORM_INT8, unorm, 8},
    {CL_UNORM_INT16, unorm, 16},
    {CL_SNORM_INT8, snorm, 8},
    {CL_SNORM_INT16, snorm, 16},
    {CL_SIGNED_INT8, sint, 8},
    {CL_SIGNED_INT16, sint, 16},
    {CL_SIGNED_INT32, sint, 32},
    {CL_UNSIGNED_INT8, Encoding::uint, 8},
    {CL_UNSIGNED_INT16, Encoding::uint, 16},
    {CL_UNSIGNED_INT32, Encoding::uint, 32},
    {CL_HALF_FLOAT, float_, 16},
    {CL_FLOAT, float_, 32},
};

struct ChannelOrder {
    enum Types : uint8_t { any, bytes, not_integers, srgb_bytes };

    uint32_t name;
    std::string_view channels;
    Types types = any;
};

constexpr ChannelOrder channel_orders[] = {
    {CL_R, "r"},
    {CL_A, "a"},
    {CL_RG, "rg"},
    {CL_RA, "ra"},
    {CL_RGBA, "rgba"},
    {CL_BGRA, "bgra", ChannelOrder::bytes},
    {CL_ARGB, "argb", ChannelOrder::bytes},
    {CL_ABGR, "abgr", ChannelOrder::bytes},
    {CL_INTENSITY, "r", ChannelOrder::not_integers},
    {CL_LUMINANCE, "r", ChannelOrder::not_integers},
    {CL_sRGBA, "rgba", ChannelOrder::srgb_bytes},
    {CL_sBGRA, "bgra", ChannelOrder::srgb_bytes},
};

struct NamedFormat {
    uint32_t name;
    TexelFormat format;
};

constexpr NamedFormat packed_rgb[] = {
    {CL_UNORM_SHORT_565, format_of("bgr", unorm, {5, 6, 5})},
    {CL_UNORM_SHORT_555, format_of("bgrx", unorm, {5, 5, 5, 1})},
    {CL_UNORM_INT_101010, format_of("bgrx", unorm, {10, 10, 10, 2})},
};

std::optional<TexelFormat> find_format(std::span<const NamedFormat> formats, uint32_t name) {
    const auto found = std::ranges::find(formats, name, &NamedFormat::name);
    return found != formats.end() ? std::optional(found->format) : std::nullopt;
}

// Vulkan numbers the encodings of one arrangement in a row.
struct FormatRun {
    VkFormat first;
    std::string_view channels;
    uint8_t width;
};

constexpr FormatRun format_runs[] = {
    {VK_FORMAT_R8_UNORM, "r", 8},
    {VK_FORMAT_R8G8_UNORM, "rg", 8},
    {VK_FORMAT_R8G8B8A8_UNORM, "rgba", 8},
    {VK_FORMAT_B8G8R8A8_UNORM, "bgra", 8},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, "rgba", 8},
    {VK_FORMAT_R16_UNORM, "r", 16},
    {VK_FORMAT_R16G16_UNORM, "rg", 16},
    {VK_FORMAT_R16G16B16A16_UNORM, "rgba", 16},
    {VK_FORMAT_R32_UINT, "r", 32},
    {VK_FORMAT_R32G32_UINT, "rg", 32},
    {VK_FORMAT_R32G32B32A32_UINT, "rgba", 32},
};

constexpr NamedFormat packed_vulkan_formats[] = {
    {VK_FORMAT_R4G4B4A4_UNORM_PACK16, format_of("abgr", unorm, {4})},
    {VK_FORMAT_B4G4R4A4_UNORM_PACK16, format_of("argb", unorm, {4})},
    {VK_FORMAT_A4R4G4B4_UNORM_PACK16, format_of("bgra", unorm, {4})},
    {VK_FORMAT_A4B4G4R4_UNORM_PACK16, format_of("rgba", unorm, {4})},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, format_of("bgr", unorm, {5, 6, 5})},
    {VK_FORMAT_B5G6R5_UNORM_PACK16, format_of("rgb", unorm, {5, 6, 5})},
    {VK_FORMAT_R5G5B5A1_UNORM_PACK16, format_of("abgr", unorm, {1, 5})},
    {VK_FORMAT_B5G5R5A1_UNORM_PACK16, format_of("argb", unorm, {1, 5})},
    {VK_FORMAT_A1R5G5B5_UNORM_PACK16, format_of("bgra", unorm, {5, 5, 5, 1})},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, format_of("bgra", unorm, {10, 10, 10, 2})},
    {VK_FORMAT_A2R10G10B10_UINT_PACK32, format_of("bgra", Encoding::uint, {10, 10, 10, 2})},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, format_of("rgba", unorm, {10, 10, 10, 2})},
    {VK_FORMAT_A2B10G10R10_UINT_PACK32, format_of("rgba", Encoding::uint, {10, 10, 10, 2})},
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, format_of("rgb", float_, {11, 11, 10})},
    {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, format_of("rgbx", shared_exponent, {9, 9, 9, 5})},
};

}  // namespace

std::optional<TexelFormat> opencl_format(uint32_t channel_order, uint32_t channel_type) {
    if (channel_order == CL_RGB) return find_format(packed_rgb, channel_type);
    const auto* order = std::ranges::find(channel_orders, channel_order, &ChannelOrder::name);
    const auto* type = std::ranges::find(channel_types, channel_type, &ChannelType::name);
    if (order == std::end(channel_orders) || type == std::end(channel_types)) return {};
    TexelFormat format = format_of(order->channels, type->encoding, {type->width});
    if (order->types == ChannelOrder::bytes && type->width != 8) return {};
    if (order->types == ChannelOrder::srgb_bytes) {
        if (channel_type != CL_UNORM_INT8) return {};
        format.encoding = srgb;
    } else if (order->types == ChannelOrder::not_integers) {
        if (format.is_integer()) return {};
        format.swizzle = {Swizzle::r, Swizzle::r, Swizzle::r,
                          channel_order == CL_INTENSITY ? Swizzle::r : Swizzle::one};
    }
    return format;
}

std::vector<std::array<uint32_t, 2>> opencl_formats() {
    std::vector<std::array<uint32_t, 2>> formats;
    for (const ChannelOrder& order : channel_orders) {
        for (const ChannelType& type : channel_types) {
            if (opencl_format(order.name, type.name)) formats.push_back({order.name, type.name});
        }
    }
    for (const NamedFormat& packed : packed_rgb) formats.push_back({CL_RGB, packed.name});
    return formats;
}

std::optional<TexelFormat> vulkan_format(uint32_t format) {
    for (const auto& [first, channels, width] : format_runs) {
        // The two gaps are the scaled formats, which only vertices use.
        const std::optional<Encoding> encodings[] = {
            unorm, snorm, {}, {}, Encoding::uint, sint, width == 8 ? srgb : float_};
        const std::span offered = std::span(encodings).subspan(width == 32 ? 4 : 0);
        if (format - first >= offered.size()) continue;
        const std::optional<Encoding> encoding = offered[format - first];
        return encoding ? std::optional(format_of(channels, *encoding, {width})) : std::nullopt;
    }
    return find_format(packed_vulkan_formats, format);
}

}  // namespace heddle
