// How OpenCL C's image functions are read. tests/execution has the formats and the filters.
#include "runtime/image.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <numeric>

#include "ir/validate.h"
#include "opencl_language/harness.h"
#include "runtime/kernel.h"
#include "support/configurations.h"

namespace heddle::test {
namespace {

// Kernel k takes floats for output, an RG image of bytes that count up from 0, and perhaps a sampler. Gives the bytes.
std::vector<uint8_t> expect_floats(const std::string& source, uint32_t channel_type, Extent size,
                                   const std::vector<float>& expected, uint32_t sampler = 0) {
    const Module module = translate(source, {.options = {.name = "k", .arguments = {{}, {}, {.state = sampler}}}});
    validate(module.program);
    ImageLayout layout =
        lay_out_image(opencl_format(CL_RG, channel_type).value_or(TexelFormat{}), size).value_or(ImageLayout{});
    layout.view.tags = {CL_RG, channel_type};
    std::vector<uint8_t> texels(layout.bytes);
    for (const CompileOptions& options : configurations()) {
        std::iota(texels.begin(), texels.end(), 0);
        std::vector<float> output(expected.size());
        Kernel(module, options)
            .launch({.buffers = std::array{BufferRange{output.data(), 4 * output.size()},
                                           BufferRange{texels.data(), texels.size()}},
                     .images = std::array{ImageBinding{}, ImageBinding{&layout.view}}});
        EXPECT_EQ(output, expected) << describe(options);
    }
    return texels;
}

TEST(Images, AreReadThroughSamplers) {
    constexpr uint32_t normalized_repeat_linear = 1 | 6 | 32;
    expect_floats(R"(
        constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        float green(read_only image2d_t image, sampler_t how, float2 at) { return rint(510 * read_imagef(image, how, at).y); }
        kernel void k(global float* o, read_only image2d_t image, sampler_t given) {
            const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
            o[0] = green(image, given, (float2)(3, 0.25f));
            o[1] = green(image, edge, (float2)(1, 9));
            vstore4(read_imagef(image, border, (int2)(4, 0)), 0, o + 2);
            o[6] = rint(255 * read_imageh(image, (int2)(1, 1)).x);
            o[7] = get_image_channel_order(image) == CLK_RG && get_image_channel_data_type(image) == CLK_UNORM_INT8;
            o[8] = 10 * get_image_width(image) + get_image_dim(image).y;
        })",
                  CL_UNORM_INT8, {4, 2, 1}, {8, 20, 0, 0, 0, 1, 10, 1, 42}, normalized_repeat_linear);
}

TEST(Images, HaveEveryShape) {
    const auto expect_shape = [](const std::string& type, const std::string& at, const std::string& length,
                                 Extent size) {
        std::vector<uint8_t> texels = expect_floats(
            "kernel void k(global float* o, read_write " + type + " image) { o[0] = read_imageui(image, " + at +
                ").y; write_imageui(image, " + at + ", (uint4)(999)); o[1] = " + length + "(image); }",
            CL_UNSIGNED_INT8, size, {11, static_cast<float>(size[2] > 1 ? size[2] : size[0])});
        EXPECT_EQ(std::vector(texels.begin() + 9, texels.end()), (std::vector<uint8_t>{9, 255, 255})) << type;
    };
    expect_shape("image1d_t", "5", "get_image_width", {6, 1, 1});
    expect_shape("image1d_buffer_t", "5", "get_image_width", {6, 1, 1});
    expect_shape("image1d_array_t", "(int2)(1, 2)", "get_image_array_size", {2, 1, 3});
    expect_shape("image2d_array_t", "(int4)(0, 1, 2, 7)", "get_image_array_size", {1, 2, 3});
    expect_shape("image3d_t", "(int4)(0, 2, 1, 7)", "get_image_depth", {1, 3, 2});
}

}  // namespace
}  // namespace heddle::test
