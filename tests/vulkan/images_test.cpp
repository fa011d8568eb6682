// Images, views, samplers and their descriptors.
#include <array>

#include "vulkan/compute.h"

namespace heddle::test {
namespace {

constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageAspectFlags colour = VK_IMAGE_ASPECT_COLOR_BIT;
constexpr VkImageSubresourceRange everything{colour, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS};

class Images : public Compute {
protected:
    using Compute::Compute;

    // It is 4 by 2, with two levels and two layers, and every texel of its first level holds its own index.
    VkImage make_image(VkFormat format = VK_FORMAT_R8G8B8A8_UNORM) {
        VkImage image = make(vkCreateImage, vkDestroyImage,
                             {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              nullptr,
                              VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT,
                              VK_IMAGE_TYPE_2D,
                              format,
                              {4, 2, 1},
                              2,
                              2,
                              VK_SAMPLE_COUNT_1_BIT,
                              VK_IMAGE_TILING_LINEAR,
                              VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                  VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT});
        VkMemoryRequirements needs;
        vkGetImageMemoryRequirements(device, image, &needs);
        check(vkBindImageMemory(device, image, make_memory(needs.alignment + needs.size), needs.alignment));
        const HostBuffer texels = make_buffer(counting<uint32_t>(16));
        run([&](VkCommandBuffer commands) {
            const VkImageMemoryBarrier transition{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                                  .newLayout = general,
                                                  .image = image,
                                                  .subresourceRange = everything};
            vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                                 nullptr, 0, nullptr, 1, &transition);
            const VkClearColorValue red{.float32 = {1, 0, 0, 0}};
            vkCmdClearColorImage(commands, image, general, &red, 1, &everything);
            barrier(commands);
            const VkBufferImageCopy region{0, 0, 0, {colour, 0, 0, 2}, {}, {4, 2, 1}};
            vkCmdCopyBufferToImage(commands, texels.handle, image, general, 1, &region);
        });
        return image;
    }

    VkImageView make_view(VkImage image, VkFormat format, VkImageSubresourceRange range,
                          VkComponentMapping swizzle = {}) {
        return make(vkCreateImageView, vkDestroyImageView,
                    {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, image, VK_IMAGE_VIEW_TYPE_2D, format,
                     swizzle, range});
    }

    void write_image(uint32_t binding, VkDescriptorType type, VkImageView view, VkSampler sampler = VK_NULL_HANDLE,
                     VkBufferView texels = VK_NULL_HANDLE, uint32_t element = 0) {
        const VkDescriptorImageInfo info{sampler, view, general};
        const VkWriteDescriptorSet update{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                          nullptr,
                                          sets[0],
                                          binding,
                                          element,
                                          1,
                                          type,
                                          &info,
                                          nullptr,
                                          &texels};
        vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
    }
};

TEST_F(Images, RegionsAreClearedAndCopied) {
    VkImage image = make_image(), other = make_image();
    const HostBuffer target = make_buffer(Words(10, 99));
    run([&](VkCommandBuffer commands) {
        const VkImageCopy small{{colour, 1, 1, 1}, {1, 0, 0}, {colour, 0, 1, 1}, {2, 1, 0}, {1, 1, 1}};
        vkCmdCopyImage(commands, other, general, image, general, 1, &small);
        barrier(commands);
        const VkBufferImageCopy padded{4, 3, 2, {colour, 0, 0, 2}, {1, 1, 0}, {2, 1, 1}};
        vkCmdCopyImageToBuffer(commands, image, general, target.handle, 1, &padded);
    });
    EXPECT_EQ(target.contents(), (Words{99, 5, 6, 99, 99, 99, 99, 13, 255, 99}));
    const VkImageSubresource part{colour, 1, 1};
    VkSubresourceLayout place;
    vkGetImageSubresourceLayout(device, image, &part, &place);
    EXPECT_EQ((std::array{place.offset, place.size, place.rowPitch}), (std::array<VkDeviceSize, 3>{72, 8, 8}));
}

TEST_F(Images, ViewsPickLayersLevelsFormatsAndChannels) {
    constexpr VkDescriptorType combined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    VkSampler border = make(vkCreateSampler, vkDestroySampler,
                            {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                             .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                             .maxLod = 1,
                             .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE});
    VkSampler repeating = make(vkCreateSampler, vkDestroySampler,
                               {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, nullptr, 0, VK_FILTER_LINEAR, VK_FILTER_LINEAR});
    lay_out(5, {{{1, combined, 1, stage, &border},
                 {2, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, stage},
                 {3, VK_DESCRIPTOR_TYPE_SAMPLER, 1, stage},
                 {4, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, stage}}});
    VkImage image = make_image();
    write_image(1, combined,
                make_view(image, VK_FORMAT_R8G8B8A8_UNORM, {colour, 0, 2, 1, 1},
                          {VK_COMPONENT_SWIZZLE_ONE, VK_COMPONENT_SWIZZLE_R}));
    write_image(2, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, make_view(image, VK_FORMAT_B8G8R8A8_UNORM, {colour, 0, 1, 0, 1}));
    write_image(3, VK_DESCRIPTOR_TYPE_SAMPLER, VK_NULL_HANDLE, repeating);
    write_image(4, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, make_view(image, VK_FORMAT_R32_UINT, {colour, 1, 1, 0, 1}));
    compile(R"(layout(binding = 1) uniform sampler2D both;
               layout(binding = 2) uniform texture2D plain;
               layout(binding = 3) uniform sampler how;
               layout(binding = 4, r32ui) uniform uimage2D words;
               void main() {
                   results[0] = packUnorm4x8(textureLod(both, vec2(0.3, 0.6), 0));
                   results[1] = packUnorm4x8(textureLod(both, vec2(0.3, 0.6), 1));
                   results[2] = packUnorm4x8(textureLod(both, vec2(-1, 0), 0));
                   results[3] = uint(round(510 * texture(sampler2D(plain, how), vec2(2, 0.25)).b));
                   results[4] = imageAtomicAdd(words, ivec2(1, 0), 1) + 1000 * imageSize(words).x;
               })");
    EXPECT_EQ(dispatch(1), (Words{0x0dff, 0xffff, 0xffffffff, 3, 2255}));
    EXPECT_EQ(dispatch(1)[4], 2256U);
    write_image(4, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_NULL_HANDLE);
    EXPECT_EQ(dispatch(1)[4], 0U);
}

TEST_F(Images, ATexelBufferEndsWithItsRange) {
    constexpr VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    lay_out(1, {{{1, type, 1, stage}}});
    const HostBuffer data = make_buffer(Words(18));
    write_image(
        1, type, VK_NULL_HANDLE, VK_NULL_HANDLE,
        make(vkCreateBufferView, vkDestroyBufferView,
             {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, data.handle, VK_FORMAT_R16_SFLOAT, 64, 6}));
    compile(R"(layout(binding = 1, r16f) uniform imageBuffer texels;
               void main() { imageStore(texels, int(gl_GlobalInvocationID.x), vec4(1)); results[0] = imageSize(texels); })");
    EXPECT_EQ(dispatch(4), Words{3});
    EXPECT_EQ(Words(data.words.begin() + 15, data.words.end()), (Words{0, 0x3c003c00, 0x3c00}));
}

struct ImageArrays : Images, testing::WithParamInterface<uint32_t> {};

TEST_P(ImageArrays, MixFormatsAndSamplers) {
    constexpr VkDescriptorType combined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                               written = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    const uint32_t count = GetParam();
    lay_out(16,
            {{{1, combined, count, stage},
              {2, written, count, stage},
              {3, VK_DESCRIPTOR_TYPE_SAMPLER, count, stage},
              {4, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, stage}}},
            bindless);
    VkSampler nearest =
        make(vkCreateSampler, vkDestroySampler, {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .maxLod = 1});
    VkSampler linear = make(vkCreateSampler, vkDestroySampler,
                            {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, nullptr, 0, VK_FILTER_LINEAR, VK_FILTER_LINEAR});
    VkImage image = make_image(), other = make_image();
    VkImageView rgba = make_view(image, VK_FORMAT_R8G8B8A8_UNORM, {colour, 0, 2, 0, 1});
    write_image(1, combined, rgba, nearest, {}, 0);
    write_image(1, combined, rgba, linear, {}, 1);
    write_image(1, combined, make_view(image, VK_FORMAT_B8G8R8A8_UNORM, {colour, 0, 1, 1, 1}), nearest, {}, 2);
    write_image(1, combined, VK_NULL_HANDLE, nearest, {}, 3);
    write_image(4, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, rgba);
    for (const uint32_t i : {0, 1}) {
        write_image(2, written, make_view(other, VK_FORMAT_R32_UINT, {colour, 0, 1, i, 1}), {}, {}, count - 1 - i);
        write_image(3, VK_DESCRIPTOR_TYPE_SAMPLER, VK_NULL_HANDLE, i == 0 ? linear : nearest, {}, i);
    }
    compile(R"(layout(local_size_x = 4) in;
               layout(push_constant) uniform Constants { uint count; };
               layout(binding = 1) uniform sampler2D both[];
               layout(binding = 2, r32ui) uniform uimage2D words[];
               layout(binding = 3) uniform sampler how[];
               layout(binding = 4) uniform texture2D plain;
               void main() {
                   uint i = gl_LocalInvocationID.x, which = count - 1 - i % 2;
                   results[i] = packUnorm4x8(textureLod(both[nonuniformEXT(i)], vec2(0.375, 0.5), 0));
                   results[4 + i] = packUnorm4x8(textureLod(nonuniformEXT(sampler2D(plain, how[i % 2])), vec2(0.375, 0.5), 0));
                   results[8 + i] = 1000 * textureSize(both[nonuniformEXT(i)], 0).x +
                                    packUnorm4x8(texelFetch(both[nonuniformEXT(i)], ivec2(1, 0), 1));
                   imageStore(words[nonuniformEXT(which)], ivec2(i, 0), imageLoad(words[nonuniformEXT(which)], ivec2(i, 1)));
                   results[12 + i] = imageAtomicAdd(words[nonuniformEXT(which)], ivec2(i, 0), 1);
               })");
    EXPECT_EQ(dispatch(1, {}, {count}), (Words{5, 3, 13 << 16, 0, 3, 5, 3, 5, 4255, 4255, 4000, 0, 4, 13, 6, 15}));
}

INSTANTIATE_TEST_SUITE_P(Of, ImageArrays, testing::Values(4, 100'000), testing::PrintToStringParamName());

// The layer wants a graphics queue for blits, and stops bad regions.
struct UncheckedImages : Images {
    UncheckedImages() : Images(false) {}
};

TEST_F(UncheckedImages, BlitsScaleMirrorAndConvert) {
    VkImage source = make_image(), target = make_image(VK_FORMAT_B8G8R8A8_UNORM);
    const HostBuffer read = make_buffer(Words(20));
    run([&](VkCommandBuffer commands) {
        const VkImageBlit mirror{{colour, 0, 1, 1}, {{0, 0, 0}, {4, 1, 1}}, {colour, 0, 0, 1}, {{4, 1, 0}, {0, 2, 1}}};
        vkCmdBlitImage(commands, source, general, target, general, 1, &mirror, VK_FILTER_NEAREST);
        const VkImageBlit2 halve{VK_STRUCTURE_TYPE_IMAGE_BLIT_2, nullptr,           {colour, 0, 0, 2},
                                 {{1, 0, 0}, {4, 2, 1}},         {colour, 1, 0, 2}, {{1, 0, 0}, {2, 1, 1}}};
        const VkBlitImageInfo2 info{VK_STRUCTURE_TYPE_BLIT_IMAGE_INFO_2,
                                    nullptr,
                                    source,
                                    general,
                                    target,
                                    general,
                                    1,
                                    &halve,
                                    VK_FILTER_LINEAR};
        vkCmdBlitImage2(commands, &info);
        const std::array<VkBufferImageCopy2, 2> regions{
            {{VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2, nullptr, 0, 0, 0, {colour, 0, 0, 1}, {0, 1, 0}, {4, 1, 1}},
             {VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2, nullptr, 16, 0, 0, {colour, 1, 0, 2}, {}, {2, 1, 1}}}};
        const VkCopyImageToBufferInfo2 copy{
            VK_STRUCTURE_TYPE_COPY_IMAGE_TO_BUFFER_INFO_2, nullptr, target, general, read.handle, 2, regions.data()};
        vkCmdCopyImageToBuffer2(commands, &copy);
    });
    EXPECT_EQ(Words(read.words.begin(), read.words.begin() + 8),
              (Words{11 << 16, 10 << 16, 9 << 16, 8 << 16, 255 << 16, 4 << 16, 255 << 16, 12 << 16}));
}

TEST_F(UncheckedImages, BadRegionsAreRefusedAsTheyAreRecorded) {
    VkImage image = make_image();
    const HostBuffer target = make_buffer(Words(4));
    for (const VkBufferImageCopy region : {VkBufferImageCopy{0, 0, 0, {colour, 0, 0, 1}, {}, {4, 2, 1}},
                                           {0, 0, 0, {colour, 2, 0, 1}, {}, {1, 1, 1}},
                                           {0, 0, 0, {colour, 0, 0, 1}, {-1, 0, 0}, {2, 1, 1}}}) {
        EXPECT_ANY_THROW(record([&](VkCommandBuffer commands) {
            vkCmdCopyImageToBuffer(commands, image, general, target.handle, 1, &region);
        }));
    }
}

}  // namespace
}  // namespace heddle::test
