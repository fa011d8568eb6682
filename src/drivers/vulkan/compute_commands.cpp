// The commands that bind a pipeline and its inputs, and launch it.
#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/pipeline.h"
#include "ir/error.h"

namespace heddle::vulkan {
namespace {

std::pair<BufferRange, ImageBinding> resolve(const BoundSet& bound, const DescriptorPlace& place) {
    if (!bound.set || place.index >= bound.set->descriptors.size()) return {};
    const Descriptor& descriptor = bound.set->descriptors[place.index];
    const bool moved = place.dynamic_index && *place.dynamic_index < bound.dynamic_offsets.size();
    const Bytes bytes =
        slice(descriptor.rest, moved ? bound.dynamic_offsets[*place.dynamic_index] : 0, descriptor.range);
    return {{bytes.data(), bytes.size()},
            {descriptor.image.view, place.sampler ? &*place.sampler : descriptor.image.sampler}};
}

void dispatch(RunState& state, Extent first_group, Extent groups) {
    if (!state.pipeline) throw Error("a dispatch has no compute pipeline bound");
    if (std::ranges::min(groups) == 0) return;
    const Pipeline& pipeline = *state.pipeline;
    state.buffers.assign(pipeline.kernel.interface().bindings.size(), {});
    state.images.assign(state.buffers.size(), {});
    for (const Pipeline::Source& source : pipeline.sources)
        std::tie(state.buffers[source.slot], state.images[source.slot]) = resolve(state.sets[source.set], source.place);
    pipeline.kernel.launch({.groups = groups,
                            .first_group = first_group,
                            .buffers = state.buffers,
                            .constants = state.push_constants,
                            .images = state.images});
}

}  // namespace

void cmd_bind_pipeline(CommandBuffer& buffer, VkPipelineBindPoint, Pipeline& pipeline) {
    buffer.record([pipeline = &pipeline](RunState& state) { state.pipeline = pipeline; });
}

void cmd_bind_descriptor_sets(CommandBuffer& buffer, VkPipelineBindPoint, PipelineLayout&, uint32_t first_set,
                              std::span<const VkDescriptorSet> sets, std::span<const uint32_t> dynamic_offsets) {
    if (first_set + sets.size() > max_bound_sets) throw Error("the sets pass maxBoundDescriptorSets");
    for (uint32_t i = 0; i < sets.size(); ++i) {
        const DescriptorSet* set = from(sets[i]);
        const uint32_t offsets = set ? set->shape->dynamic_offsets() : 0;
        const BoundSet bound{set, buffer.keep(slice(dynamic_offsets, 0, offsets))};
        dynamic_offsets = slice(dynamic_offsets, offsets);
        buffer.record([bound, number = first_set + i](RunState& state) { state.sets[number] = bound; });
    }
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
