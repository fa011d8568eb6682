// How image instructions are read. tests/execution has the formats and the filters.
#include "runtime/image.h"

#include <numeric>

#include "ir/validate.h"
#include "runtime/kernel.h"
#include "spirv/harness.h"
#include "support/configurations.h"

namespace heddle::test {
namespace {

using Floats = std::vector<float>;

// Its texels count up from `first`.
struct Picture {
    Extent size{1, 1, 1};
    uint32_t levels = 1;
    float first = 0;
    Sampler sampler{.normalized = true};
};

// Slot 0 is `o`, and the pictures follow. Gives the texels of the last.
Floats expect_output(const std::string& declarations, const std::string& body, const std::vector<Picture>& pictures,
                     const Floats& expected) {
    constexpr TexelFormat r32f{.bytes = 4, .encoding = Encoding::float_, .fields = {{{0, 32}}}};
    const Spirv words = shader("float", 2, declarations, body);
    const Module module = spirv::read(words);
    validate(module.program);
    std::vector<std::pair<Module, CompileOptions>> runs{{spirv::read(round_trip(words)), configurations()[0]}};
    for (const CompileOptions& options : configurations()) runs.emplace_back(module, options);
    std::vector<Floats> texels(pictures.size());
    std::vector<ImageView> views(pictures.size());
    for (const auto& [version, options] : runs) {
        Floats output(expected.size());
        std::vector<BufferRange> buffers{{output.data(), 4 * output.size()}};
        std::vector<ImageBinding> images(1);
        for (size_t i = 0; i < pictures.size(); ++i) {
            const ImageLayout layout =
                lay_out_image(r32f, pictures[i].size, pictures[i].levels).value_or(ImageLayout{});
            views[i] = layout.view;
            texels[i].resize(layout.bytes / 4);
            std::iota(texels[i].begin(), texels[i].end(), pictures[i].first);
            buffers.push_back({texels[i].data(), layout.bytes});
            images.push_back({&views[i], &pictures[i].sampler});
        }
        Kernel(version, options).launch({.buffers = buffers, .images = images});
        EXPECT_EQ(output, expected) << describe(options);
    }
    return texels.back();
}

TEST(Images, AreLoadedStoredAndUpdatedAtomically) {
    const Floats texels = expect_output(R"(
        layout(binding = 1, r32f) uniform imageBuffer texels;
        layout(binding = 2, r32f) uniform image1DArray rows;)",
                                        R"(
        o[i] = imageLoad(texels, i + 2).x + imageLoad(rows, ivec2(i, 1)).x + 100 * imageSize(rows).y;
        imageStore(rows, ivec2(i + 2, 0), vec4(-1));
        imageAtomicAdd(rows, ivec2(2, 1), 10.0);
        imageAtomicAdd(rows, ivec2(3, 0), 10.0);)",
                                        {{.size = {3, 1, 1}}, {.size = {3, 1, 2}}}, {205, 204});
    EXPECT_EQ(texels, (Floats{0, 1, -1, 3, 4, 25}));
}

TEST(Images, AreSampledInEveryWay) {
    expect_output("layout(binding = 1) uniform sampler2D s;", R"(
        if (i == 1) return;
        const ivec2 corners[4] = {ivec2(0, 0), ivec2(2, 0), ivec2(0, 2), ivec2(2, 2)};
        o[0] = textureOffset(s, vec2(0.3, 0.6), ivec2(1, -1)).x;
        o[1] = textureLod(s, vec2(0.3, 0.6), 1).x;
        o[2] = textureGrad(s, vec2(0.3, 0.6), vec2(0.1, 0), vec2(0, 1)).x;
        o[3] = textureProj(s, vec3(0.6, 1.2, 2)).x;
        o[4] = texelFetch(s, ivec2(1, 0), 1).x + texelFetch(s, ivec2(0), 3).x;
        o[5] = dot(textureGather(s, vec2(0.25)), vec4(1000, 100, 10, 1));
        o[6] = dot(textureGatherOffsets(s, vec2(0.25), corners), vec4(1000, 100, 10, 1));
        o[7] = 10 * textureQueryLevels(s) + textureSize(s, 1).y;)",
                  {{.size = {4, 4, 1}, .levels = 3}}, {6, 18, 20, 9, 17, 4510, 290, 32});
}

TEST(Images, HaveLayersAndFaces) {
    expect_output(
        "layout(binding = 1) uniform samplerCubeArray cubes;\nlayout(binding = 2) uniform sampler2DArray layers;", R"(
        o[i] = texture(cubes, vec4(0.1, i - 0.5, 0.2, i)).x + 100 * textureSize(cubes, 0).z;
        o[i + 2] = texture(layers, vec3(0.9, 0, 0.6 + 5 * i)).x;)",
        {{.size = {1, 1, 12}}, {.size = {2, 1, 3}}}, {203, 208, 3, 5});
}

TEST(Images, ACubesGradientsCountAlongItsFace) {
    expect_output("layout(binding = 1) uniform samplerCube cube;", R"(
        if (i == 1) return;
        o[0] = textureGrad(cube, vec3(1, 0.1, 0.1), vec3(10, 1, 1), vec3(0)).x;
        o[1] = textureGrad(cube, vec3(1, 0.1, 0.1), vec3(0), vec3(0, 1, 0)).x;
        o[2] = textureGrad(cube, vec3(0.1, -2, 0.1), vec3(0, 0, 4), vec3(0)).x;)",
                  {{.size = {4, 4, 6}, .levels = 3}}, {5, 96, 123});
}

TEST(Images, AndSamplersMayBeChosenFromArrays) {
    const Picture repeating{.sampler = {.normalized = true, .addressing = {Addressing::repeat}}};
    expect_output(R"(
        layout(binding = 1) uniform texture1D lines[2];
        layout(binding = 2) uniform sampler samplers[2];
        float read(texture1D line, sampler how) { return texture(sampler1D(line, how), 1.3).x; })",
                  "o[i] = read(lines[i], samplers[1 - i]);",
                  {{.size = {4, 1, 1}}, {.size = {4, 1, 1}, .first = 10}, {}, repeating}, {1, 13});
}

}  // namespace
}  // namespace heddle::test
