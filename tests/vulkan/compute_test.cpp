// Pipelines, descriptors and dispatches.
#include "vulkan/compute.h"

#include <array>

namespace heddle::test {
namespace {

TEST_F(Compute, EachDispatchSeesThePushConstantsBeforeIt) {
    lay_out(2);
    compile(R"(layout(push_constant) uniform Constants { uint where; layout(offset = 252) uint value; };
               void main() { results[where] += value; })");
    VkCommandBuffer commands = record([&](VkCommandBuffer buffer) {
        bind(buffer);
        push(buffer, 252, {5});
        for (const uint32_t where : {0, 1, 1}) {
            push(buffer, 0, {where});
            vkCmdDispatch(buffer, 1, 1, 1);
            barrier(buffer);
        }
    });
    for (const uint32_t times : {1, 2}) {
        submit(commands);
        check(vkQueueWaitIdle(queue));
        EXPECT_EQ(results.contents(), (Words{5 * times, 10 * times}));
    }
}

TEST_F(Compute, SpecialisationConstants) {
    lay_out(6);
    struct {
        double scale = 2.5;
        uint32_t group = 3;
        VkBool32 add = VK_TRUE;
    } const data;
    const std::array<VkSpecializationMapEntry, 4> entries{{{7, 0, 8}, {0, 8, 4}, {1, 12, 4}, {99, 0, 4}}};
    const VkSpecializationInfo info{entries.size(), entries.data(), sizeof data, &data};
    compile(R"(layout(local_size_x_id = 0) in;
               layout(constant_id = 1) const bool add = false;
               layout(constant_id = 2) const uint base = 100;
               layout(constant_id = 7) const double scale = 1;
               void main() { results[gl_GlobalInvocationID.x] = uint(scale * gl_LocalInvocationID.x) + (add ? base : 0); })",
            &info);
    EXPECT_EQ(dispatch(2), (Words{100, 102, 105, 100, 102, 105}));
}

TEST_F(Compute, DynamicOffsetsGoInSetAndBindingOrder) {
    lay_out(5,
            {{{9, dynamic_uniform, 1, stage}, {4, dynamic_storage, 2, stage}}, {}, {{0, dynamic_storage, 1, stage}}});
    const HostBuffer input = make_buffer(counting<uint32_t>(256));
    write(0, 4, dynamic_storage, {{input.handle, 0, 8}, {input.handle, 64, 8}});
    write(0, 9, dynamic_uniform, {{input.handle, 0, 16}});
    write(2, 0, dynamic_storage, {{input.handle, 0, 12}});
    compile(R"(layout(binding = 4) buffer A { uint x[]; } a[2];
               layout(binding = 9) uniform B { uint b; };
               layout(set = 2, binding = 0) buffer C { uint c[]; };
               void main() {
                   results[0] = a[0].x[1]; results[1] = a[1].x[1]; results[2] = b; results[3] = c[2];
                   results[4] = c.length();
               })");
    EXPECT_EQ(dispatch(1, {64, 128, 256, 512}), (Words{17, 49, 64, 130, 3}));
}

TEST_F(Compute, WritesCopiesAndTemplatesRunIntoTheNextBinding) {
    const Bindings inputs{{1, uniform, 1, stage}, {2, uniform, 2, stage}};
    lay_out(3, {inputs, inputs});
    const std::array values{whole(make_buffer({10})), whole(make_buffer({20})), whole(make_buffer({30}))};
    compile(R"(layout(binding = 1) uniform A { uint a; };
               layout(binding = 2) uniform B { uint x; } b[2];
               void main() { results[0] = a; results[1] = b[0].x; results[2] = b[1].x; })");
    write(0, 1, uniform, {values.begin(), values.end()});
    EXPECT_EQ(dispatch(1), (Words{10, 20, 30}));

    write(1, 1, uniform, {values.rbegin(), values.rend()});
    const VkCopyDescriptorSet copy{VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, sets[1], 1, 0, sets[0], 1, 0, 3};
    vkUpdateDescriptorSets(device, 0, nullptr, 1, &copy);
    EXPECT_EQ(dispatch(1), (Words{30, 20, 10}));

    constexpr size_t size = sizeof(VkDescriptorBufferInfo);
    const std::array<VkDescriptorUpdateTemplateEntry, 2> entries{
        {{1, 0, 2, uniform, 0, 2 * size}, {2, 1, 1, uniform, size, 0}}};
    VkDescriptorUpdateTemplate update = make(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                                             {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                              .descriptorUpdateEntryCount = entries.size(),
                                              .pDescriptorUpdateEntries = entries.data(),
                                              .descriptorSetLayout = set_layouts[0]});
    vkUpdateDescriptorSetWithTemplate(device, sets[0], update, values.data());
    EXPECT_EQ(dispatch(1), (Words{10, 30, 20}));
}

TEST_F(Compute, ArraysOfBuffersTakeUniformIndices) {
    lay_out(2, {{{1, uniform, 2, stage}, {2, storage, 2, stage}}});
    const std::array outputs{make_buffer({1}), make_buffer({2, 3})};
    write(0, 1, uniform, {whole(make_buffer({10})), whole(make_buffer({20}))});
    write(0, 2, storage, {whole(outputs[0]), whole(outputs[1])});
    compile(R"(layout(binding = 1) uniform In { uint x; } inputs[2];
               layout(binding = 2) buffer Out { uint x[]; } outputs[2];
               void main() {
                   uint i = gl_WorkGroupID.x;
                   outputs[i].x[0] += inputs[1 - i].x;
                   results[i] = outputs[i].x.length();
               })");
    EXPECT_EQ(dispatch(2), (Words{1, 2}));
    EXPECT_EQ(outputs[0].contents(), Words{21});
    EXPECT_EQ(outputs[1].contents(), (Words{12, 3}));
}

TEST_F(Compute, AccessesStopAtTheDescriptorsRange) {
    lay_out(4, {{{1, storage, 1, stage}}});
    const HostBuffer data = make_buffer({1, 2, 3, 4});
    write(0, 1, storage, {{data.handle, 0, 8}});
    compile(R"(layout(local_size_x = 4) in;
               layout(binding = 1) buffer Data { uint data[]; };
               void main() { uint i = gl_LocalInvocationID.x; results[i] = data[i]; data[i] = 9; })");
    EXPECT_EQ(dispatch(1), (Words{1, 2, 0, 0}));
    EXPECT_EQ(data.contents(), (Words{9, 9, 3, 4}));
}

TEST_F(Compute, IndirectBasedAndEmptyDispatches) {
    lay_out(6);
    compile("void main() { results[gl_WorkGroupID.y * 3 + gl_WorkGroupID.x] += gl_NumWorkGroups.x; }");
    const HostBuffer counts = make_buffer({0, 0, 1, 1});
    run([&](VkCommandBuffer commands) {
        bind(commands);
        vkCmdFillBuffer(commands, counts.handle, 4, 4, 3);
        barrier(commands);
        vkCmdDispatchIndirect(commands, counts.handle, 4);
        vkCmdDispatchBase(commands, 1, 1, 0, 2, 1, 1);
        vkCmdDispatch(commands, 3, 0, 1);
    });
    EXPECT_EQ(results.contents(), (Words{3, 3, 3, 0, 2, 2}));
}

TEST_F(Compute, LayoutsMayBeDestroyedBeforeTheSubmission) {
    lay_out(1);
    compile("void main() { results[0] = 42; }");
    VkCommandBuffer commands = record([&](VkCommandBuffer buffer) {
        bind(buffer);
        vkCmdDispatch(buffer, 1, 1, 1);
    });
    destroy_layouts();
    submit(commands);
    check(vkQueueWaitIdle(queue));
    EXPECT_EQ(results.contents(), Words{42});
}

TEST_F(Compute, TheLargestGroupAndSharedMemory) {
    lay_out(1024);
    compile(R"(layout(local_size_z = 1024) in;
               shared uint tile[16384];
               void main() {
                   uint i = gl_LocalInvocationID.z;
                   tile[16383 - 16 * i] = 1023 - i;
                   barrier();
                   results[i] = tile[16 * i + 15];
               })");
    EXPECT_EQ(dispatch(1), counting<uint32_t>(1024));
}

TEST_F(Compute, NarrowAndWideTypesInEveryKindOfMemory) {
    lay_out(4, {{{1, uniform, 1, stage}, {2, storage, 1, stage}}});
    const HostBuffer data = make_buffer({0, 0, 0xffffffff, 0});
    write(0, 1, uniform, {whole(make_buffer({0x4000'00fe}))});
    write(0, 2, storage, {whole(data)});
    compile(R"(layout(local_size_x = 2) in;
               layout(push_constant) uniform Constants { uint8_t small; int16_t negative; };
               layout(binding = 1) uniform In { int8_t minus_two; float16_t two; };
               layout(binding = 2) buffer Data { uint8_t bytes[4]; float16_t halves[2]; uint64_t total; };
               shared uint64_t largest;
               void main() {
                   uint i = gl_LocalInvocationID.x;
                   if (i == 0) largest = 0;
                   barrier();
                   bytes[i] = small * small;
                   halves[i] = two * two;
                   atomicAdd(total, 1ul);
                   atomicMax(largest, uint64_t(i + 1) << 40);
                   barrier();
                   results[i] = uint(negative * int16_t(minus_two));
                   results[2 + i] = uint(largest >> 40);
               })");
    EXPECT_EQ(dispatch(1, {}, {0xfffd'0011}), (Words{6, 6, 2, 2}));
    EXPECT_EQ(data.contents(), (Words{0x2121, 0x4400'4400, 1, 1}));
}

TEST_F(Compute, APipelineMayChooseItsSubgroupSize) {
    lay_out(2);
    const std::string source = R"(layout(local_size_x = 32) in;
        void main() { if (gl_LocalInvocationIndex < 11) results[gl_SubgroupID] = 100 * gl_SubgroupSize + subgroupAdd(1); })";
    compile(source);
    EXPECT_EQ(dispatch(1), (Words{808, 803}));
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, 32};
    compile(source, nullptr, &size);
    EXPECT_EQ(dispatch(1)[0], 3211U);
}

TEST_F(Compute, ABufferIsReachedByItsAddress) {
    lay_out(1);
    const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                         make_buffer({3, 4}).handle};
    const VkDeviceAddress address = vkGetBufferDeviceAddress(device, &info);
    compile(R"(layout(buffer_reference) buffer Pair { uint x, y; };
               layout(push_constant) uniform Constants { Pair pair; };
               void main() { results[0] = pair.y; })");
    EXPECT_EQ(dispatch(1, {}, {static_cast<uint32_t>(address), static_cast<uint32_t>(address >> 32)}), Words{4});
}

// With few descriptors each has a slot, and with many they share a table.
struct DescriptorArrays : Compute, testing::WithParamInterface<uint32_t> {};

TEST_P(DescriptorArrays, NeedNoLengthAndTakeAnyIndex) {
    const uint32_t last = GetParam() - 2;
    lay_out(8, {{{1, storage, GetParam(), stage}}, {{0, uniform, GetParam(), stage}}},
            bindless | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT);
    const HostBuffer low = make_buffer({10, 11}), high = make_buffer({20, 21, 22});
    write(0, 1, storage, {whole(low)}, 1);
    write(1, 0, uniform, {whole(make_buffer({100})), whole(make_buffer({200}))});
    compile(R"(layout(local_size_x = 8) in;
               layout(push_constant) uniform Constants { uint last; };
               layout(binding = 1) buffer Data { uint x[]; } data[];
               layout(set = 1, binding = 0) uniform Base { uint x; } bases[];
               void main() {
                   uint i = gl_LocalInvocationID.x, which = i < 4 ? 1 : last;
                   results[i] = bases[nonuniformEXT(i % 2)].x + data[nonuniformEXT(which)].x[i % 4] +
                                1000 * data[nonuniformEXT(which)].x.length();
                   barrier();
                   atomicAdd(data[nonuniformEXT(which)].x[0], 1);
                   if (i % 4 != 0) data[nonuniformEXT(which)].x[i % 4] = i;
               })");
    VkCommandBuffer commands = record([&](VkCommandBuffer buffer) {
        bind(buffer);
        push(buffer, 0, {last});
        vkCmdDispatch(buffer, 1, 1, 1);
    });
    const auto run_with = [&](const HostBuffer& chosen) {
        write(0, 1, storage, {whole(chosen)}, last);
        submit(commands);
        check(vkQueueWaitIdle(queue));
        return results.contents();
    };
    EXPECT_EQ(run_with(high), (Words{2110, 2211, 2100, 2200, 3120, 3221, 3122, 3200}));
    EXPECT_EQ(low.contents(), (Words{14, 1}));
    EXPECT_EQ(high.contents(), (Words{24, 5, 6}));
    EXPECT_EQ(run_with(make_buffer({30}))[4], 1130U);
}

TEST_P(DescriptorArrays, MayHoldWhatWasDestroyed) {
    lay_out(1, {{{1, storage, GetParam(), stage}}}, bindless);
    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, 1 << 20,
                                  VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    const VkMemoryAllocateInfo size{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, info.size};
    VkBuffer buffer{};
    VkDeviceMemory memory{};
    check(vkCreateBuffer(device, &info, nullptr, &buffer));
    check(vkAllocateMemory(device, &size, nullptr, &memory));
    check(vkBindBufferMemory(device, buffer, memory, 0));
    write(0, 1, storage, {{buffer, 0, VK_WHOLE_SIZE}, whole(make_buffer({1, 42}))});
    vkDestroyBuffer(device, buffer, nullptr);
    vkFreeMemory(device, memory, nullptr);
    compile(R"(layout(push_constant) uniform Constants { uint which; };
               layout(binding = 1) restrict readonly buffer Data { uint x[]; } data[];
               void main() { results[gl_WorkGroupID.x] = data[which].x[data[which].x[0]]; })");
    EXPECT_EQ(dispatch(100'000, {}, {1}), Words{42});
}

INSTANTIATE_TEST_SUITE_P(Of, DescriptorArrays, testing::Values(4, 100'000), testing::PrintToStringParamName());

TEST_F(Compute, InlineBlocksAreWrittenAndCopiedByTheByte) {
    constexpr VkDescriptorType type = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    lay_out(3, {{{1, type, 8, stage}, {2, type, 4, stage}}});
    const Words values{5, 6};
    const VkWriteDescriptorSetInlineUniformBlock block{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
                                                       nullptr, 8, values.data()};
    const VkWriteDescriptorSet update{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &block, sets[0], 1, 0, 8, type};
    const VkCopyDescriptorSet copy{VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, sets[0], 1, 4, sets[0], 2, 0, 4};
    vkUpdateDescriptorSets(device, 1, &update, 1, &copy);
    compile(R"(layout(binding = 1) uniform A { uint a, b; };
               layout(binding = 2) uniform B { uint c; };
               void main() { results[0] = a; results[1] = b; results[2] = c; })");
    EXPECT_EQ(dispatch(1), (Words{5, 6, 6}));
}

TEST_F(Compute, PushedDescriptorsAddToThoseBefore) {
    const Bindings bindings{{0, storage, 1, stage}, {1, uniform, 1, stage}};
    VkDescriptorSetLayout set = make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                     {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                                      VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 2, bindings.data()});
    layout = make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                  {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set});
    const VkDescriptorUpdateTemplateEntry entry{1, 0, 1, uniform};
    VkDescriptorUpdateTemplate update =
        make(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
             {VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr, 0, 1, &entry,
              VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR, VK_NULL_HANDLE, compute, layout, 0});
    compile("layout(binding = 1) uniform In { uint digit; }; void main() { results[0] = 10 * results[0] + digit; }");
    results = make_buffer({0});
    const std::array ranges{whole(results), whole(make_buffer({1})), whole(make_buffer({2}))};
    run([&](VkCommandBuffer commands) {
        vkCmdBindPipeline(commands, compute, pipeline);
        const VkWriteDescriptorSet first{
            VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, {}, 0, 0, 1, storage, nullptr, ranges.data()};
        extension<PFN_vkCmdPushDescriptorSetKHR>("vkCmdPushDescriptorSetKHR")(commands, compute, layout, 0, 1, &first);
        for (const size_t i : {1, 2}) {
            extension<PFN_vkCmdPushDescriptorSetWithTemplateKHR>("vkCmdPushDescriptorSetWithTemplateKHR")(
                commands, update, layout, 0, &ranges[i]);
            vkCmdDispatch(commands, 1, 1, 1);
            barrier(commands);
        }
    });
    EXPECT_EQ(results.contents(), Words{12});
}

struct PipelineCaches : Compute {
    VkPipelineCache make_cache(const std::string& data = "") {
        return make(vkCreatePipelineCache, vkDestroyPipelineCache,
                    {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0, data.size(), data.data()});
    }

    std::string data_of(VkPipelineCache cache) {
        size_t size = 0;
        check(vkGetPipelineCacheData(device, cache, &size, nullptr));
        std::string data(size, 0);
        check(vkGetPipelineCacheData(device, cache, &size, data.data()));
        return data;
    }

    // The pipeline stores `value`. Also sets `is_hit`.
    VkResult create(VkPipelineCache cache, uint32_t value, VkPipelineCreateFlags flags = 0) {
        VkComputePipelineCreateInfo info =
            describe(spirv("layout(constant_id = 0) const uint x = 0; void main() { results[0] = x; }"));
        const VkSpecializationMapEntry entry{0, 0, 4};
        const VkSpecializationInfo constants{1, &entry, 4, &value};
        VkPipelineCreationFeedback whole{}, of_stage{};
        const VkPipelineCreationFeedbackCreateInfo feedback{VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
                                                            nullptr, &whole, 1, &of_stage};
        info.pNext = &feedback;
        info.flags = flags;
        info.stage.pSpecializationInfo = &constants;
        const VkResult result = vkCreateComputePipelines(device, cache, 1, &info, nullptr, &pipeline);
        vkDestroyShaderModule(device, info.stage.module, nullptr);
        at_end([this, made = pipeline] { vkDestroyPipeline(device, made, nullptr); });
        is_hit = (whole.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0;
        return result;
    }

    bool is_hit = false;
};

TEST_F(PipelineCaches, ShareShadersThatAreAlike) {
    constexpr VkPipelineCreateFlags only_cached = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    lay_out(1);
    VkPipelineCache cache = make_cache(), merged = make_cache();
    check(create(cache, 1));
    EXPECT_FALSE(is_hit);
    EXPECT_EQ(create(cache, 2, only_cached), VK_PIPELINE_COMPILE_REQUIRED);
    EXPECT_EQ(pipeline, nullptr);
    check(vkMergePipelineCaches(device, merged, 1, &cache));
    check(create(merged, 1, only_cached));
    EXPECT_TRUE(is_hit);
    EXPECT_EQ(dispatch(1), Words{1});
}

TEST_F(PipelineCaches, StartEmptyFromDamagedOrForeignData) {
    lay_out(1);
    const std::string empty = data_of(make_cache());
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical_device, &properties);
    ASSERT_EQ(empty.substr(0, 8), std::string("\x20\0\0\0\1\0\0\0", 8));
    EXPECT_EQ(empty.substr(16), std::string(properties.pipelineCacheUUID, properties.pipelineCacheUUID + VK_UUID_SIZE));
    uint32_t value = 0;
    for (const std::string& data :
         {empty, empty.substr(0, 9), empty + "more", std::string(100, '\xff'), empty.substr(0, 31) + "9"}) {
        VkPipelineCache cache = make_cache(data);
        EXPECT_EQ(data_of(cache), empty);
        check(create(cache, ++value));
        EXPECT_EQ(dispatch(1), Words{value});
    }
    std::string part(empty.size() - 1, 0);
    size_t size = part.size();
    EXPECT_EQ(vkGetPipelineCacheData(device, make_cache(), &size, part.data()), VK_INCOMPLETE);
    EXPECT_EQ(size, 0U);
}

struct BadShaders : Compute {
    BadShaders() : Compute(false) {}
};

TEST_F(BadShaders, AreToldOfBindingsThatTheLayoutLacks) {
    lay_out(1);
    const Words code = spirv(R"(layout(binding = 5) buffer Used { uint extra[]; };
                                layout(binding = 6) buffer Unused { uint spare[]; };
                                void main() { results[0] = extra[0] + 1; })");
    const auto info = describe(code);
    testing::internal::CaptureStderr();
    EXPECT_EQ(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), VK_SUCCESS);
    const std::string said = testing::internal::GetCapturedStderr();
    EXPECT_TRUE(said.ends_with("the layout lacks set 0, binding 5, which the shader uses as 'extra'\n")) << said;
    EXPECT_EQ(dispatch(1), Words{1});
}

TEST_F(BadShaders, AreRefusedWithAReasonAndSpareTheOthers) {
    lay_out(1);
    const Words good = spirv("void main() { results[0] = 1; }");
    const std::array infos{describe(spirv(R"(layout(binding = 1, r32ui) uniform uimage2DMS image;
                                             void main() { imageStore(image, ivec2(0), 0, uvec4(0)); })")),
                           describe(good), describe(Words(good.begin(), good.begin() + 20))};
    std::array<VkPipeline, 3> pipelines{};
    testing::internal::CaptureStderr();
    EXPECT_EQ(vkCreateComputePipelines(device, VK_NULL_HANDLE, infos.size(), infos.data(), nullptr, pipelines.data()),
              VK_ERROR_UNKNOWN);
    const std::string reasons = testing::internal::GetCapturedStderr();
    EXPECT_TRUE(reasons.starts_with("heddle: vkCreateComputePipelines: ")) << reasons;
    EXPECT_NE(reasons.find("mage"), std::string::npos) << reasons;
    EXPECT_EQ(pipelines, (std::array<VkPipeline, 3>{nullptr, pipelines[1], nullptr}));
    pipeline = pipelines[1];
    EXPECT_EQ(dispatch(1), Words{1});
    vkDestroyPipeline(device, pipeline, nullptr);
    for (const auto& info : infos) vkDestroyShaderModule(device, info.stage.module, nullptr);
}

}  // namespace
}  // namespace heddle::test
