// Images and samplers, as a program declares them and a launch binds them.
#pragma once
#include <array>
#include <cstdint>
#include <vector>

namespace heddle {

// The axes that sampling filters along. Layers, and the faces of a cube, always lie along z.
enum class ImageShape : uint8_t { none, line, plane, volume, cube };

enum class Encoding : uint8_t {
    unorm,
    snorm,
    uint,
    sint,
    float_,           // of 32 or 16 bits, or without a sign in 11 or 10
    srgb,             // unorm of 8 bits; alpha is linear
    shared_exponent,  // three fractions of 9 bits, below an exponent of 5
};

enum class Swizzle : uint8_t { r, g, b, a, zero, one };

// Bits of a little-endian texel. No field crosses a multiple of 32 bits.
struct TexelField {
    uint8_t first = 0, width = 0;

    bool operator==(const TexelField&) const = default;
};

struct TexelFormat {
    uint8_t bytes = 0;  // 1, 2, 4, 8 or 16; 0 stands for no format
    Encoding encoding = Encoding::unorm;
    std::array<TexelField, 4> fields{};  // of r, g, b and a. One without width reads as 0, or as 1 if it is alpha.
    std::array<Swizzle, 4> swizzle{Swizzle::r, Swizzle::g, Swizzle::b, Swizzle::a};  // for reads only

    bool operator==(const TexelFormat&) const = default;
    bool is_integer() const { return encoding == Encoding::uint || encoding == Encoding::sint; }
};

// The offset and the pitches count bytes, and are multiples of the texel's size.
struct ImageLevel {
    std::array<uint32_t, 3> size{1, 1, 1};
    uint32_t offset = 0, row_pitch = 0, slice_pitch = 0;
};

// How the bytes that are bound to a slot form an image.
struct ImageView {
    TexelFormat format{};
    std::vector<ImageLevel> levels{};  // the largest first
    std::array<uint32_t, 2> tags{};    // what the API calls the format, for kernels that ask
};

// What image_query gives.
enum class ImageQuery : uint8_t { width, height, depth, levels, first_tag, second_tag };

enum class Filter : uint8_t { nearest, linear };
enum class Addressing : uint8_t { clamp_to_edge, clamp_to_border, repeat, mirrored_repeat, mirror_once };
enum class Border : uint8_t { transparent_black, opaque_black, opaque_white };

struct Sampler {
    bool normalized = false;  // coordinates run from 0 to 1, and not to the size
    Filter magnify = Filter::nearest, minify = Filter::nearest, between_levels = Filter::nearest;
    std::array<Addressing, 3> addressing{};
    Border border = Border::transparent_black;
    float lod_bias = 0, min_lod = 0, max_lod = 1000;

    bool operator==(const Sampler&) const = default;
};

// A sampler of a program: the one that is bound to a slot, or if that is negative a fixed one.
struct SamplerSource {
    int32_t slot = -1;
    Sampler fixed{};
};

// What is compiled in about an image.
struct ImageState {
    TexelFormat format{};     // with none, it reads zeros
    bool has_levels = false;  // more than one

    bool operator==(const ImageState&) const = default;
};

// The different kinds of image and sampler in a table of descriptors.
struct ImageChoices {
    std::vector<ImageState> images{};
    std::vector<Sampler> samplers{};
};

// What a launch binds to a slot besides bytes.
struct ImageBinding {
    const ImageView* view = nullptr;
    const Sampler* sampler = nullptr;
    const ImageChoices* table = nullptr;  // in place of both
};

}  // namespace heddle
