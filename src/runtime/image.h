// What the drivers share about images: formats, layout, fills and copies. Kernel::launch takes an image as the bytes of
// a slot and an ImageBinding, and compiles a variant of the kernel for each set of formats and samplers that it meets.
#pragma once
#include <optional>
#include <span>

#include "ir/launch.h"

namespace heddle {

// The format of a cl_channel_order and a cl_channel_type, if it is supported.
std::optional<TexelFormat> opencl_format(uint32_t channel_order, uint32_t channel_type);
// Each supported pair. All can be read, written and filtered. An OpenCL view's tags are its pair.
std::vector<std::array<uint32_t, 2>> opencl_formats();

// The format of a VkFormat, if it is supported.
std::optional<TexelFormat> vulkan_format(uint32_t format);

struct ImageLayout {
    ImageView view;
    size_t bytes = 0;
};

// Levels one after another, without padding. Layers count along z, even those of a line, and only a volume's depth
// halves from level to level. Nothing if it needs more than limits::buffer_bytes.
std::optional<ImageLayout> lay_out_image(const TexelFormat& format, Extent size, uint32_t levels = 1,
                                         bool is_volume = false);

// A colour is r, g, b and a: the bits of four f32, or of four i32 for an integer format. The texel is the first
// format.bytes bytes of the result, and is what a kernel's store would write.
using Texel = std::array<std::byte, 16>;
Texel pack_texel(const TexelFormat& format, const std::array<uint32_t, 4>& colour);

// Rows of bytes in an image or a buffer, from the first byte of a region.
struct Rows {
    std::byte* first = nullptr;
    size_t row_pitch = 0, slice_pitch = 0;
};

Rows rows_at(void* data, const ImageView& view, Extent origin, uint32_t level = 0);

// The regions are `size[0]` bytes wide, and do not overlap.
void copy_rows(const Rows& to, const Rows& from, const std::array<size_t, 3>& size);
void fill_rows(const Rows& to, std::span<const std::byte> pattern, const std::array<size_t, 3>& size);

}  // namespace heddle
