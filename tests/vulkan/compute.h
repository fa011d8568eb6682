// A device with one pipeline, whose shader writes its results to binding 0.
#pragma once
#include <numeric>
#include <utility>

#include "frontend/glsl/compile.h"
#include "support/helpers.h"
#include "vulkan_harness/device_test.h"

namespace heddle::test {

using Words = std::vector<uint32_t>;
using Bindings = std::vector<VkDescriptorSetLayoutBinding>;

inline constexpr VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
inline constexpr VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
inline constexpr VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  uniform = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                  dynamic_storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC,
                                  dynamic_uniform = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;

inline constexpr std::string_view prelude = R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Results { uint results[]; };
)";

inline constexpr VkDescriptorBindingFlags bindless =
    VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT;

inline VkDescriptorBufferInfo whole(const HostBuffer& buffer) { return {buffer.handle, 0, VK_WHOLE_SIZE}; }

class Compute : public DeviceTest {
protected:
    using DeviceTest::DeviceTest;

    // Binding 0 of set 0 holds the results. Every other binding has the flags; a variable count is one short of the
    // most.
    void lay_out(size_t result_words, std::vector<Bindings> bindings = {{}}, VkDescriptorBindingFlags flags = 0) {
        bindings[0].push_back({0, storage, 1, stage});
        std::vector<VkDescriptorPoolSize> sizes;
        Words counts;
        for (const Bindings& set : bindings) {
            Words all_flags(set.size(), flags);
            if (counts.empty()) all_flags.back() = 0;
            counts.push_back(set.empty() ? 0 : set.front().descriptorCount - 1);
            const VkDescriptorSetLayoutBindingFlagsCreateInfo flag_info{
                VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr,
                static_cast<uint32_t>(set.size()), all_flags.data()};
            for (const auto& binding : set) sizes.push_back({binding.descriptorType, binding.descriptorCount + 4});
            const VkDescriptorSetLayoutCreateInfo info{
                .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                .pNext = &flag_info,
                .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT,
                .bindingCount = static_cast<uint32_t>(set.size()),
                .pBindings = set.data()};
            check(vkCreateDescriptorSetLayout(device, &info, nullptr, &set_layouts.emplace_back()));
        }
        at_end([this] { destroy_layouts(); });
        const auto count = static_cast<uint32_t>(bindings.size());
        const VkPushConstantRange constants{stage, 0, 256};
        const VkPipelineLayoutCreateInfo info{
            VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, count, set_layouts.data(), 1, &constants};
        check(vkCreatePipelineLayout(device, &info, nullptr, &layout));
        const VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
            VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, nullptr, 4};
        const VkDescriptorSetVariableDescriptorCountAllocateInfo variable{
            VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, count, counts.data()};
        const bool varies = (flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0;
        VkDescriptorPool pool = make(
            vkCreateDescriptorPool, vkDestroyDescriptorPool,
            {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, &blocks, VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
             count, static_cast<uint32_t>(sizes.size()), sizes.data()});
        const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                     varies ? &variable : nullptr, pool, count, set_layouts.data()};
        sets.resize(count);
        check(vkAllocateDescriptorSets(device, &allocation, sets.data()));
        results = make_buffer(Words(result_words));
        write(0, 0, storage, {whole(results)});
    }

    void destroy_layouts() {
        for (; !set_layouts.empty(); set_layouts.pop_back())
            vkDestroyDescriptorSetLayout(device, set_layouts.back(), nullptr);
        vkDestroyPipelineLayout(device, std::exchange(layout, nullptr), nullptr);
    }

    void write(uint32_t set, uint32_t binding, VkDescriptorType type, const std::vector<VkDescriptorBufferInfo>& ranges,
               uint32_t element = 0) {
        const VkWriteDescriptorSet update{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                          .dstSet = sets[set],
                                          .dstBinding = binding,
                                          .dstArrayElement = element,
                                          .descriptorCount = static_cast<uint32_t>(ranges.size()),
                                          .descriptorType = type,
                                          .pBufferInfo = ranges.data()};
        vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
    }

    VkComputePipelineCreateInfo describe(const Words& code) {
        const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * code.size(),
                                            code.data()};
        VkShaderModule module{};
        check(vkCreateShaderModule(device, &info, nullptr, &module));
        return {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
                .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, module, "main"},
                .layout = layout};
    }

    static Words spirv(const std::string& source) {
        return glsl::compile(std::string(prelude) + source, {.for_vulkan_1_1 = true});
    }

    // The module is gone by the time that the pipeline runs.
    void compile(const std::string& source, const VkSpecializationInfo* specialisation = nullptr,
                 const void* next = nullptr) {
        VkComputePipelineCreateInfo info = describe(spirv(source));
        info.stage.pSpecializationInfo = specialisation;
        info.stage.pNext = next;
        const VkResult result = vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
        vkDestroyShaderModule(device, info.stage.module, nullptr);
        check(result);
        at_end([this, made = pipeline] { vkDestroyPipeline(device, made, nullptr); });
    }

    void bind(VkCommandBuffer commands, const Words& offsets = {}) {
        vkCmdBindPipeline(commands, compute, pipeline);
        vkCmdBindDescriptorSets(commands, compute, layout, 0, sets.size(), sets.data(), offsets.size(), offsets.data());
    }

    void push(VkCommandBuffer commands, uint32_t offset, const Words& values) {
        vkCmdPushConstants(commands, layout, stage, offset, 4 * values.size(), values.data());
    }

    Words dispatch(uint32_t groups, const Words& offsets = {}, const Words& constants = {0}) {
        run([&](VkCommandBuffer commands) {
            bind(commands, offsets);
            push(commands, 0, constants);
            vkCmdDispatch(commands, groups, 1, 1);
        });
        return results.contents();
    }

    std::vector<VkDescriptorSetLayout> set_layouts;
    VkPipelineLayout layout{};
    std::vector<VkDescriptorSet> sets;
    VkPipeline pipeline{};
    HostBuffer results;
};

}  // namespace heddle::test
