// The commands that bind a pipeline and its inputs, and launch it.
#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/pipeline.h"
#include "ir/error.h"

namespace heddle::vulkan {
namespace {

void dispatch(RunState& state, Extent first_group, Extent groups) {
    if (!state.pipeline) throw Error("a dispatch has no compute pipeline bound");
    if (std::ranges::min(groups) == 0) return;
    const Shader& shader = *state.pipeline->shader;
    const std::vector<Binding>& slots = shader.interface().bindings;
    state.buffers.assign(slots.size(), {});
    state.images.assign(slots.size(), {});
    for (size_t i = 0; i < slots.size(); ++i) {
        if (slots[i].set >= max_bound_sets) continue;
        if (const auto& [set, offsets] = state.sets[slots[i].set]; set)
            std::tie(state.buffers[i], state.images[i]) = set->resolve(slots[i], offsets, state.held);
    }
    shader.launch({.groups = groups,
                   .first_group = first_group,
                   .buffers = state.buffers,
                   .constants = state.push_constants,
                   .images = state.images});
    state.held.clear();
}

void bind_set(CommandBuffer& buffer, size_t number, const BoundSet& bound) {
    if (number >= max_bound_sets) throw Error("the sets pass maxBoundDescriptorSets");
    buffer.record([=](RunState& state) { state.sets[number] = bound; });
}

// Earlier dispatches keep the set as it was, so each push makes a new one.
DescriptorSet& push_set(CommandBuffer& buffer, const PipelineLayout& layout, uint32_t number) {
    if (number >= layout.sets.size() || !layout.sets[number]) throw Error("the layout lacks the set to push");
    auto set = std::make_unique<DescriptorSet>(layout.sets[number]);
    if (!buffer.pushed.empty()) set->inherit(*buffer.pushed.back());
    bind_set(buffer, number, {buffer.pushed.emplace_back(std::move(set)).get()});
    return *buffer.pushed.back();
}

}  // namespace

void cmd_bind_pipeline(CommandBuffer& buffer, VkPipelineBindPoint, Pipeline& pipeline) {
    buffer.record([pipeline = &pipeline](RunState& state) { state.pipeline = pipeline; });
}

void cmd_bind_descriptor_sets(CommandBuffer& buffer, VkPipelineBindPoint, PipelineLayout&, uint32_t first_set,
                              std::span<const VkDescriptorSet> sets, std::span<const uint32_t> dynamic_offsets) {
    for (uint32_t i = 0; i < sets.size(); ++i) {
        const DescriptorSet* set = from(sets[i]);
        const uint32_t offsets = set ? set->shape->dynamic_offsets : 0;
        bind_set(buffer, size_t{first_set} + i, {set, buffer.keep(slice(dynamic_offsets, 0, offsets))});
        dynamic_offsets = slice(dynamic_offsets, offsets);
    }
}

void cmd_push_descriptor_set(CommandBuffer& buffer, VkPipelineBindPoint, PipelineLayout& layout, uint32_t number,
                             std::span<const VkWriteDescriptorSet> writes) {
    DescriptorSet& set = push_set(buffer, layout, number);
    for (const VkWriteDescriptorSet& update : writes) set.write(update);
}

void cmd_push_descriptor_set_with_template(CommandBuffer& buffer, DescriptorUpdateTemplate& update,
                                           PipelineLayout& layout, uint32_t number, const void* data) {
    DescriptorSet& set = push_set(buffer, layout, number);
    for (const VkDescriptorUpdateTemplateEntry& entry : update.entries) set.write(entry, data);
}

void cmd_push_constants(CommandBuffer& buffer, PipelineLayout&, VkShaderStageFlags stages, uint32_t offset,
                        std::span<const std::byte> values) {
    if (!(stages & VK_SHADER_STAGE_COMPUTE_BIT)) return;
    buffer.record([offset, values = buffer.keep(values)](RunState& state) {
        copy_common(values, slice(Bytes(state.push_constants), offset));
    });
}

void cmd_dispatch_base(CommandBuffer& buffer, uint32_t first_x, uint32_t first_y, uint32_t first_z, uint32_t x,
                       uint32_t y, uint32_t z) {
    buffer.record([=](RunState& state) { dispatch(state, {first_x, first_y, first_z}, {x, y, z}); });
}

void cmd_dispatch(CommandBuffer& buffer, uint32_t x, uint32_t y, uint32_t z) {
    cmd_dispatch_base(buffer, 0, 0, 0, x, y, z);
}

void cmd_dispatch_indirect(CommandBuffer& buffer, Buffer& counts, VkDeviceSize offset) {
    buffer.record([source = slice(counts.bytes, offset)](RunState& state) {
        Extent groups{};
        copy_common<std::byte>(source, std::as_writable_bytes(std::span(groups)));
        dispatch(state, {}, groups);
    });
}

}  // namespace heddle::vulkan
