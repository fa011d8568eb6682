// A blitter for pixel formats that are known only at run time. Each combination is compiled once, and cached.
#pragma once
#include <heddle/heddle.h>

#include <compare>

namespace blit {

using namespace heddle;

struct Channel {
    int shift = 0, bits = 0;
    auto operator<=>(const Channel&) const = default;
};

struct Format {
    int bytes;                        // 1, 2 or 4
    std::array<Channel, 4> channels;  // red, green, blue and alpha; colours are premultiplied
    auto operator<=>(const Format&) const = default;
};

inline constexpr Format rgba8888{4, {{{0, 8}, {8, 8}, {16, 8}, {24, 8}}}};
inline constexpr Format bgra1010102{4, {{{20, 10}, {10, 10}, {0, 10}, {30, 2}}}};
inline constexpr Format rgb565{2, {{{11, 5}, {5, 6}, {0, 5}, {}}}};
inline constexpr Format alpha8{1, {{{}, {}, {}, {0, 8}}}};

enum class Blend : uint8_t { copy, over, add };

struct Recipe {
    Format source, target;
    Blend blend;
    auto operator<=>(const Recipe&) const = default;
};

// The C++ here runs while the kernel is built, so the kernel keeps no trace of the formats that it does not use.
inline F32x4 load(const Format& format, const Buffer<const std::byte>& row) {
    const I32 i = index();
    const U32 pixel = format.bytes == 1   ? U32(row[i])
                      : format.bytes == 2 ? U32(row.as<uint16_t>()[i])
                                          : U32(row.as<uint32_t>()[i]);
    F32x4 colour(0, 0, 0, 1);
    for (int c = 0; c < 4; ++c) {
        const auto [shift, bits] = format.channels[c];
        if (bits != 0) colour[c] = F32(I32(extract_bits(pixel, shift, bits))) * (1.0F / ((1 << bits) - 1));
    }
    return colour;
}

inline void store(const Format& format, const Buffer<std::byte>& row, const F32x4& colour) {
    U32 pixel = 0;
    for (int c = 0; c < 4; ++c) {
        const auto [shift, bits] = format.channels[c];
        if (bits != 0) pixel |= U32(I32((min(colour[c], 1) * ((1 << bits) - 1)) + 0.5F)) << shift;
    }
    const I32 i = index();
    if (format.bytes == 1) row[i] = U8(pixel);
    if (format.bytes == 2) row.as<uint16_t>()[i] = U16(pixel);
    if (format.bytes == 4) row.as<uint32_t>()[i] = pixel;
}

using RowKernel = Kernel<Buffer<const std::byte>, Buffer<std::byte>>;

inline RowKernel compile_blitter(const Recipe& recipe) {
    return compile({.name = "blit", .math = Math::fast}, [&](Buffer<const std::byte> source, Buffer<std::byte> target) {
        F32x4 colour = load(recipe.source, source);
        if (recipe.blend == Blend::over) colour += load(recipe.target, target) * (1 - colour.w);
        if (recipe.blend == Blend::add) colour += load(recipe.target, target);
        store(recipe.target, target, colour);
    });
}

class Blitter {
public:
    void blit(const Recipe& recipe, std::span<const std::byte> source, std::span<std::byte> target) {
        const RowKernel kernel = kernels_.get(recipe, [&] { return compile_blitter(recipe); });
        kernel(target.size() / recipe.target.bytes, source, target);
    }

    size_t kernels() const { return kernels_.size(); }

private:
    Cache<Recipe, RowKernel> kernels_{64};
};

}  // namespace blit
