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
    constexpr size_t most_repeats = 1024;  // so that each copy reads from the L1 cache
    const auto [bytes, rows, slices] = merged(size, to, to);
    if (bytes == 0 || rows == 0 || slices == 0) return;
    // The start of the first row doubles until it is long enough to copy to the rest.
    const size_t block = std::min(bytes, most_repeats * pattern.size());
    std::memcpy(to.first, pattern.data(), std::min(pattern.size(), bytes));
    for (size_t done = pattern.size(); done < block; done *= 2)
        std::memcpy(to.first + done, to.first, std::min(done, block - done));
    for (size_t z = 0; z < slices; ++z) {
        for (size_t y = 0; y < rows; ++y) {
            for (size_t x = y + z == 0 ? block : 0; x < bytes; x += block)
                std::memcpy(row_of(to, y, z) + x, to.first, std::min(block, bytes - x));
        }
    }
}

}  // namespace heddle
