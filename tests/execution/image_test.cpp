#include "runtime/image.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <fmt/format.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "execution/execution.h"
#include "ir/error.h"
#include "support/helpers.h"

namespace heddle::test {
namespace {

using Floats = std::vector<float>;

TexelFormat format_of(VkFormat format) { return vulkan_format(format).value_or(TexelFormat{}); }

ImageLayout layout_of(VkFormat format, Extent size, uint32_t levels = 1) {
    return lay_out_image(format_of(format), size, levels).value_or(ImageLayout{});
}

BufferRange range_of(Bytes bytes) { return {bytes.data(), bytes.size()}; }

uint64_t packed(const TexelFormat& format, std::array<float, 4> colour) {
    return std::bit_cast<std::array<uint64_t, 2>>(
        pack_texel(format, std::bit_cast<std::array<uint32_t, 4>>(colour)))[0];
}

TEST(Texels, ArePackedAsTheFormatsSay) {
    EXPECT_EQ(packed(format_of(VK_FORMAT_B8G8R8A8_UNORM), {2, 0.5, NAN, 0.2}), 0x33ff8000);
    EXPECT_EQ(packed(format_of(VK_FORMAT_R8G8B8A8_SNORM), {-2, 1, NAN, -0.5}), 0xc0007f81);
    EXPECT_EQ(packed(format_of(VK_FORMAT_R8G8B8A8_SRGB), {0.5, 0.002, 1, 0.5}), 0x80ff07bc);
    EXPECT_EQ(packed(format_of(VK_FORMAT_R5G6B5_UNORM_PACK16), {1, 0, 0.5, 0}), 0xf810);
    EXPECT_EQ(packed(format_of(VK_FORMAT_A2B10G10R10_UNORM_PACK32), {1, 0, 0, 1}), 0xc00003ff);
    EXPECT_EQ(packed(format_of(VK_FORMAT_R16G16B16A16_SFLOAT), {1, -2, 0, 1e9}), 0x7c000000c0003c00);
    EXPECT_EQ(packed(format_of(VK_FORMAT_B10G11R11_UFLOAT_PACK32), {1, -1, 1e9, 0}), 0x3c0 | 0x3dfU << 22);
    EXPECT_EQ(packed(format_of(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32), {1, 0.5, 0, 0}), 256 | 128 << 9 | 16U << 27);
    EXPECT_EQ(packed(format_of(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32), {0.9999, 0, 0, 0}), 256 | 16U << 27);
    EXPECT_EQ(packed(opencl_format(CL_ARGB, CL_UNORM_INT8).value_or(TexelFormat{}), {1, 0, 0, 0.2}), 0xff33);
    const Texel saturated = pack_texel(format_of(VK_FORMAT_R8G8_SINT), {1000, static_cast<uint32_t>(-1000), 0, 0});
    EXPECT_EQ((std::bit_cast<std::array<uint32_t, 4>>(saturated)[0]), 0x807f);
    EXPECT_FALSE(vulkan_format(VK_FORMAT_R8_USCALED) || vulkan_format(VK_FORMAT_R8G8B8_UNORM) ||
                 opencl_format(CL_BGRA, CL_FLOAT));
}

TEST(Images, FillAndCopyOnlyTheirRegion) {
    const auto [view, bytes] = layout_of(VK_FORMAT_R32_UINT, {4, 2, 2}, 2);
    EXPECT_EQ(bytes, 4 * (16 + 4));
    Words texels(20);
    fill_rows(rows_at(texels.data(), view, {1, 1, 0}), bytes_of(7), {8, 1, 2});
    copy_rows(rows_at(texels.data(), view, {}, 1), rows_at(texels.data(), view, {2, 1, 0}), {8, 1, 2});
    EXPECT_EQ(texels, (Words{0, 0, 0, 0, 0, 7, 7, 0, 0, 0, 0, 0, 0, 7, 7, 0, 7, 0, 7, 0}));
    EXPECT_FALSE(lay_out_image(view.format, {1 << 15, 1 << 14, 1}));
}

constexpr const char* copy_image = R"(group 8 2
@from = buffer slot=0 image=plane
@to = buffer slot=1 image=plane
%x = global_id.0
%y = global_id.1
%r:f32 = image_load.0 @from, %x, %y, 0, 0
%g:f32 = image_load.1 @from, %x, %y, 0, 0
%b:f32 = image_load.2 @from, %x, %y, 0, 0
%a:f32 = image_load.3 @from, %x, %y, 0, 0
image_store @to, %x, %y, 0, 0, %r, %g, %b, %a)";

// One kernel meets more formats than it keeps variants for, and the grid overhangs the image.
TEST_P(Execution, TexelsSurviveALoadAndAStore) {
    const Kernel kernel = compile(copy_image);
    std::vector<TexelFormat> formats;
    for (const auto& [order, type] : opencl_formats())
        formats.push_back(opencl_format(order, type).value_or(TexelFormat{}));
    for (uint32_t format = 0; format <= VK_FORMAT_E5B9G9R9_UFLOAT_PACK32; ++format) {
        if (vulkan_format(format)) formats.push_back(format_of(static_cast<VkFormat>(format)));
    }
    for (size_t f = GetParam() % 6; f < formats.size(); f += 6) {
        const auto [view, bytes] = lay_out_image(formats[f], {21, 3, 1}).value_or(ImageLayout{});
        std::vector<std::byte> from, to(bytes);
        for (const uint32_t seed : scrambled(63)) {
            std::array<uint32_t, 4> colour{seed, seed >> 9, seed >> 25, seed >> 17};
            for (uint32_t& c : colour)
                c = view.format.is_integer() ? c : std::bit_cast<uint32_t>((static_cast<float>(c % 999) / 700) - 0.3F);
            std::ranges::copy_n(pack_texel(view.format, colour).begin(), view.format.bytes, std::back_inserter(from));
        }
        kernel.launch({.groups = {3, 2, 1},
                       .buffers = std::array{range_of(from), range_of(to)},
                       .images = std::array{ImageBinding{&view}, ImageBinding{&view}}});
        EXPECT_EQ(from, to) << "format " << f;
    }
}

TEST_P(Execution, LoadsGiveTheColourOfATexel) {
    const Kernel kernel = compile(copy_image);
    const ImageView floats = layout_of(VK_FORMAT_R32G32B32A32_SFLOAT, {2, 1, 1}).view;
    const auto colours = [&](const TexelFormat& format, uint32_t texel) {
        const ImageView view{format, {{}}};
        Floats result(8, 9);
        kernel.launch({.buffers = std::array{BufferRange{&texel, 4}, range_of(result)},
                       .images = std::array{ImageBinding{&view}, ImageBinding{&floats}}});
        return result;
    };
    // The second texel is outside the source.
    EXPECT_EQ(colours(format_of(VK_FORMAT_B8G8R8A8_UNORM), 0xff330001), (Floats{0.2, 0, 1.0F / 255, 1, 0, 0, 0, 0}));
    EXPECT_EQ(colours(format_of(VK_FORMAT_R8G8_SNORM), 0x7f80), (Floats{-1, 1, 0, 1, 0, 0, 0, 1}));
    EXPECT_EQ(colours(format_of(VK_FORMAT_B10G11R11_UFLOAT_PACK32), 0x3c0 | 0x200U << 22),
              (Floats{1, 0, 2, 1, 0, 0, 0, 1}));
    EXPECT_EQ(colours(opencl_format(CL_INTENSITY, CL_HALF_FLOAT).value_or(TexelFormat{}), 0xc000),
              (Floats{-2, -2, -2, -2, 0, 0, 0, 0}));
    EXPECT_NEAR(colours(format_of(VK_FORMAT_R8_SRGB), 188)[0], 0.50289, 1e-5);
    EXPECT_EQ(colours({}, 1), Floats(8, 0));
    EXPECT_THROW(kernel.launch({.buffers = std::array<BufferRange, 2>{}}), Error);
}

// The texel that Vulkan's wrapping operation gives, or -1 for the border.
int wrapped(int i, int size, Addressing mode) {
    const auto modulo = [](int x, int n) { return ((x % n) + n) % n; };
    const auto mirror = [](int x) { return x >= 0 ? x : -(1 + x); };
    switch (mode) {
    case Addressing::clamp_to_edge: return std::clamp(i, 0, size - 1);
    case Addressing::clamp_to_border: return i >= 0 && i < size ? i : -1;
    case Addressing::repeat: return modulo(i, size);
    case Addressing::mirrored_repeat: return size - 1 - mirror(modulo(i, 2 * size) - size);
    default: return std::min(mirror(i), size - 1);
    }
}

double reference_sample(const Floats& texels, Extent size, const Sampler& sampler, const float* point, int offset) {
    const bool linear = sampler.magnify == Filter::linear;
    double sum = 0;
    for (unsigned corner = 0; corner < (linear ? 8 : 1); ++corner) {
        double weight = 1;
        int index = 0;
        bool inside = true;
        for (unsigned axis = 3; axis-- > 0;) {
            const int length = static_cast<int>(size[axis]), step = static_cast<int>(corner >> axis & 1);
            const double u = (point[axis] * (sampler.normalized ? length : 1.0)) - (linear ? 0.5 : 0),
                         part = u - std::floor(u);
            const int i = wrapped(static_cast<int>(std::floor(u)) + step + (axis == 0 ? offset : 0), length,
                                  sampler.addressing[axis]);
            weight *= !linear ? 1 : step != 0 ? part : 1 - part;
            inside &= i >= 0;
            index = (index * length) + i;
        }
        sum += weight * (inside ? texels[index] : 1.0);
    }
    return sum;
}

// Launches a kernel that has an image and a sampler in slot 0, and turns each four floats of slot 1 into others.
Floats sample_at(const Kernel& kernel, const ImageView& view, Floats texels, const Sampler& sampler, Floats points) {
    kernel.launch({.groups = {static_cast<uint32_t>(points.size() / 4), 1, 1},
                   .buffers = std::array{range_of(texels), range_of(points)},
                   .images = std::array{ImageBinding{&view, &sampler}}});
    return points;
}

std::string sampling(const std::string& shape, const std::string& code) {
    return "@image = buffer slot=0 image=" + shape + R"(
@points = buffer slot=1
sampler 0 slot=0
%i = global_id.0
%u:f32 = load @points[%i * 16]
%v:f32 = load @points[%i * 16 + 4]
%w:f32 = load @points[%i * 16 + 8]
)" + code + "\nstore @points[%i * 16], %first\nstore @points[%i * 16 + 4], %second";
}

TEST_P(Execution, SamplersAddressAndFilter) {
    const Kernel kernel = compile(sampling("volume", R"(
%first:f32 = image_sample.0 @image sampler=0, %u, %v, %w, 0.0, 0.0, 0, 0, 0
%second:f32 = image_sample.0 @image sampler=0, %u, %v, %w, 0.0, 0.0, -7, 0, 0)"));
    const Extent size{5, 3, 2};
    const ImageView view = layout_of(VK_FORMAT_R32_SFLOAT, size).view;
    const Floats texels = counting<float>(30);
    Floats points;
    for (const uint32_t bits : scrambled(4 * 50)) points.push_back((static_cast<float>(bits % 1009) / 211) - 1.9F);
    for (unsigned choice = GetParam() % 2; choice < 14; choice += 2) {
        Sampler sampler{.normalized = choice < 10, .border = Border::opaque_white};
        sampler.magnify = sampler.minify = static_cast<Filter>(choice % 2);
        sampler.addressing.fill(static_cast<Addressing>(choice / 2 % 5));
        const Floats results = sample_at(kernel, view, texels, sampler, points);
        for (size_t i = 0; i < points.size(); i += 4) {
            ASSERT_NEAR(results[i], reference_sample(texels, size, sampler, &points[i], 0), 1e-4) << choice;
            ASSERT_NEAR(results[i + 1], reference_sample(texels, size, sampler, &points[i], -7), 1e-4) << choice;
        }
    }
}

TEST_P(Execution, CoordinatesMayComeFromIds) {
    const Kernel kernel = compile(sampling("line", R"(
%whole:f32 = utof %i
%x = fsub %whole, 0.25
%first:f32 = image_sample.0 @image sampler=0, %x, 0.0, 0.0, %u, 0.0, 0, 0, 0
%second:f32 = image_sample.0 @image sampler=0, %i, 0, 0, 1, 0.0, -1, 0, 0)"));
    const Sampler linear{.magnify = Filter::linear, .minify = Filter::linear};
    const Floats results = sample_at(kernel, layout_of(VK_FORMAT_R32_SFLOAT, {30, 1, 2}).view, counting<float>(60),
                                     linear, Floats(size_t{4} * 40, 7));
    for (size_t i = 0; i < 40; ++i) {
        EXPECT_EQ(results[4 * i], 30 + std::clamp(static_cast<double>(i) - 0.75, 0.0, 29.0));
        EXPECT_EQ(results[(4 * i) + 1], 30 + std::clamp(static_cast<double>(i) - 1, 0.0, 29.0));
    }
}

// Coordinates that the compiler can see through take another path, which filters bytes as integers.
TEST_P(Execution, KnownWeightsFilterAsOthersDo) {
    std::string code = "%whole:f32 = stof %i\n%x = fadd %whole, 0.25\n%y = fsub %whole, 1.0\n";
    for (const char component : {'0', '1', '2', '3'}) {
        code += fmt::format(R"(%known{0}:f32 = image_sample.{0} @image sampler=0, %x, %y, 0.0, 0.0, 0.0, 0, 0, 0
                               %other{0}:f32 = image_sample.{0} @image sampler=0, %u, %v, 0.0, 0.0, 0.0, 0, 0, 0
                               %error{0} = fsub %known{0}, %other{0}
                            )",
                            component);
    }
    const Kernel kernel = compile(sampling("plane", code + R"(%red_green = fma %error0, 3.0, %error1
        %blue_alpha = fma %error2, 5.0, %error3
        %first = fma %red_green, 7.0, %blue_alpha
        %second = fadd %known0, 0.0)"));
    Floats points, texels(81);
    for (float i = 0; points.size() < 48; ++i) points.insert(points.end(), {i + 0.25F, i - 1, 0, 0});
    std::memcpy(texels.data(), scrambled(81).data(), sizeof(float) * 81);
    const Sampler sampler{.magnify = Filter::linear,
                          .minify = Filter::linear,
                          .addressing = {Addressing::clamp_to_edge, Addressing::clamp_to_border},
                          .border = Border::opaque_white};
    for (const VkFormat format : {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_B8G8R8A8_UNORM}) {
        const Floats results = sample_at(kernel, layout_of(format, {9, 9, 1}).view, texels, sampler, points);
        for (size_t i = 0; i < results.size(); i += 4) EXPECT_EQ(results[i], 0) << format << " at " << i / 4;
        EXPECT_EQ(results[1], 1);
    }
}

TEST_P(Execution, SamplersChooseLevelsAndGatherCorners) {
    const Kernel kernel = compile(sampling("plane", R"(
%first:f32 = image_sample.0 @image sampler=0, %u, %v, 0.0, 0.0, %w, 0, 0, 0
%second:f32 = image_gather.1 @image sampler=0, %u, %v, 0.0, 0.0, 0.0, 0, 0, 0)"));
    const ImageView view = layout_of(VK_FORMAT_R32_SFLOAT, {4, 4, 1}, 3).view;
    const Floats points{0.3, 0.6, -1, 0, 0.3, 0.6, 0.75, 0, 0.3, 0.6, 1.5, 0, 0.3, 0.6, 9, 0};
    Sampler sampler{.normalized = true};
    EXPECT_EQ(sample_at(kernel, view, counting<float>(21), sampler, points),
              (Floats{9, 9, -1, 0, 18, 9, 0.75, 0, 18, 9, 1.5, 0, 20, 9, 9, 0}));
    sampler.between_levels = Filter::linear;
    sampler.max_lod = 1.75;
    EXPECT_EQ(sample_at(kernel, view, counting<float>(21), sampler, points),
              (Floats{9, 9, -1, 0, 15.75, 9, 0.75, 0, 19, 9, 1.5, 0, 19.5, 9, 9, 0}));
}

// Each texel holds a linear function of its centre's direction, so a filter that crosses edges finds nearly the same.
TEST_P(Execution, CubesAreSeamless) {
    const Kernel kernel = compile(sampling("cube", R"(
%first:f32 = image_sample.0 @image sampler=0, %u, %v, %w, 0.0, 0.0, 0, 0, 0
%second = image_query.2 @image, 0)"));
    constexpr int size = 16;
    const auto shade = [](double x, double y, double z) {
        return static_cast<float>((x + (2 * y) + (4 * z)) / std::hypot(x, y, z));
    };
    Floats texels, points;
    for (int i = 0; i < 6 * size * size; ++i) {
        const double s = (((2 * (i % size)) + 1.0) / size) - 1, t = (((2 * (i / size % size)) + 1.0) / size) - 1;
        texels.push_back(std::array{shade(1, -t, -s), shade(-1, -t, s), shade(s, 1, t), shade(s, -1, -t),
                                    shade(s, -t, 1), shade(-s, -t, -1)}[i / size / size]);
    }
    for (int edge = 0; edge < 24; ++edge) {
        std::array<float, 4> point{(edge & 1) != 0 ? 1.0F : -1.0F, (edge & 2) != 0 ? 0.999F : -0.999F, 0.3, 0};
        if ((edge & 4) != 0) std::swap(point[0], point[1]);
        std::rotate(point.begin(), point.begin() + (edge / 8), point.begin() + 3);
        points.insert(points.end(), point.begin(), point.end());
    }
    const Floats results = sample_at(kernel, layout_of(VK_FORMAT_R32_SFLOAT, {size, size, 6}).view, texels,
                                     {.magnify = Filter::linear, .minify = Filter::linear}, points);
    for (size_t i = 0; i < points.size(); i += 4) {
        EXPECT_NEAR(results[i], shade(points[i], points[i + 1], points[i + 2]), 0.03) << i / 4;
        EXPECT_EQ(std::bit_cast<uint32_t>(results[i + 1]), 6);
    }
}

}  // namespace
}  // namespace heddle::test
