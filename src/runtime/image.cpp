#include "runtime/image.h"

#include <algorithm>
#include <cstring>

#include "builtins/texels.h"
#include "compiler/floating_point.h"
#include "ir/error.h"

namespace heddle {
namespace {

// Rows that follow one another without gaps count as one.
std::array<size_t, 3> merged(std::array<size_t, 3> size, const Rows& x, const Rows& y) {
    if (size[1] == 1 || (x.row_pitch == size[0] && y.row_pitch == size[0])) size = {size[0] * size[1], 1, size[2]};
    if (size[1] == 1 && x.slice_pitch == size[0] && y.slice_pitch == size[0]) size = {size[0] * size[2], 1, 1};
    return size;
}

std::byte* row_of(const Rows& rows, size_t y, size_t z) {
    return rows.first + (y * rows.row_pitch) + (z * rows.slice_pitch);
}

}  // namespace

std::optional<ImageLayout> lay_out_image(const TexelFormat& format, Extent size, uint32_t levels, bool is_volume) {
    ImageLayout layout{.view = {.format = format}};
    for (uint32_t level = 0; level < levels; ++level) {
        if (static_cast<double>(layout.bytes) + (1.0 * format.bytes * size[0] * size[1] * size[2]) >
            limits::buffer_bytes)
            return {};
        const uint32_t row = format.bytes * size[0], slice = row * size[1];
        layout.view.levels.push_back({size, static_cast<uint32_t>(layout.bytes), row, slice});
        layout.bytes += size_t{slice} * size[2];
        for (unsigned axis = 0; axis < (is_volume ? 3 : 2); ++axis) size[axis] = std::max(size[axis] / 2, 1U);
    }
    return layout;
}

// The builder folds the kernels' own formula.
Texel pack_texel(const TexelFormat& format, const std::array<uint32_t, 4>& colour) {
    const DefaultFloatingPoint scope;
    Builder b;
    const lang::TexelWords words =
        lang::TexelCoder(b, format).encode({b.i32(colour[0]), b.i32(colour[1]), b.i32(colour[2]), b.i32(colour[3])});
    Texel texel{};
    for (size_t i = 0; i < words.size(); ++i) {
        ensure(b.program().is_constant(words[i]), "a texel's formula did not fold");
        std::memcpy(&texel[4 * i], &b[words[i]].imm, 4);
    }
    return texel;
}

Rows rows_at(void* data, const ImageView& view, Extent origin, uint32_t level) {
    const ImageLevel& at = view.levels[level];
    Rows rows{static_cast<std::byte*>(data) + at.offset, at.row_pitch, at.slice_pitch};
    rows.first = row_of(rows, origin[1], origin[2]) + (size_t{origin[0]} * view.format.bytes);
    return rows;
}

void copy_rows(const Rows& to, const Rows& from, const std::array<size_t, 3>& size) {
    const auto [bytes, rows, slices] = merged(size, to, from);
    for (size_t z = 0; z < slices && bytes != 0; ++z) {
        for (size_t y = 0; y < rows; ++y) std::memmove(row_of(to, y, z), row_of(from, y, z), bytes);
    }
}

void fill_rows(const Rows& to, std::span<const std::byte> pattern, const std::array<size_t, 3>& size) {
    constexpr size_t repeats = 1024;
    const auto [bytes, rows, slices] = merged(size, to, to);
    std::vector<std::byte> block;
    while (block.size() < std::min(bytes, repeats * pattern.size()))
        block.insert(block.end(), pattern.begin(), pattern.end());
    for (size_t z = 0; z < slices && !block.empty(); ++z) {
        for (size_t y = 0; y < rows; ++y) {
            for (size_t x = 0; x < bytes; x += block.size())
                std::memcpy(row_of(to, y, z) + x, block.data(), std::min(block.size(), bytes - x));
        }
    }
}

}  // namespace heddle
