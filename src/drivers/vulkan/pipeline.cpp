#include "drivers/vulkan/pipeline.h"

#include <bit>
#include <string>

#include "drivers/vulkan/properties.h"
#include "frontend/spirv/reader.h"
#include "ir/error.h"

namespace heddle::vulkan {
namespace {

std::vector<spirv::Specialisation> read_specialisations(const VkSpecializationInfo& info) {
    const std::span data(static_cast<const std::byte*>(info.pData), info.dataSize);
    std::vector<spirv::Specialisation> result;
    for (const VkSpecializationMapEntry& entry : std::span(info.pMapEntries, info.mapEntryCount)) {
        const std::span value = slice(data, entry.offset, entry.size);
        if (value.size() != entry.size)
            throw Error("specialisation constant " + std::to_string(entry.constantID) + " lies outside its data");
        uint64_t bits = 0;
        copy_common<std::byte>(value, std::as_writable_bytes(std::span(&bits, 1)));
        result.push_back({entry.constantID, bits});
    }
    return result;
}

std::span<const uint32_t> words_of(const VkPipelineShaderStageCreateInfo& stage) {
    if (!stage.module) throw Error("the stage has no shader module");
    return from(stage.module)->words;
}

Module read_stage(const VkPipelineShaderStageCreateInfo& stage) {
    spirv::ReadOptions options{.entry_point = stage.pName};
    if (stage.pSpecializationInfo) options.specialisations = read_specialisations(*stage.pSpecializationInfo);
    if (const auto* required = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
            stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)) {
        const uint32_t size = options.subgroup_size = required->requiredSubgroupSize;
        if (!std::has_single_bit(size) || size < min_subgroup_size || size > limits::subgroup_size)
            throw Error("a subgroup's size is 8, 16 or 32, not " + std::to_string(size));
    }
    return spirv::read(words_of(stage), options);
}

}  // namespace

PipelineLayout::PipelineLayout(const VkPipelineLayoutCreateInfo& info) {
    if (info.setLayoutCount > max_bound_sets)
        throw Error("a pipeline layout has at most " + std::to_string(max_bound_sets) + " sets");
    for (VkDescriptorSetLayout layout : std::span(info.pSetLayouts, info.setLayoutCount))
        sets.push_back(layout ? from(layout)->shape : nullptr);
}

Pipeline::Pipeline(const VkComputePipelineCreateInfo& info)
    : kernel(words_of(info.stage), [&] { return read_stage(info.stage); }) {
    const auto& sets = from(info.layout)->sets;
    const std::vector<Binding>& bindings = kernel.interface().bindings;
    for (uint32_t slot = 0; slot < bindings.size(); ++slot) {
        const Binding& binding = bindings[slot];
        if (binding.set >= sets.size() || !sets[binding.set]) continue;
        if (const auto place = sets[binding.set]->find(binding.binding, binding.array_element))
            sources.push_back({slot, binding.set, *place});
    }
}

VkResult create_compute_pipelines(Device&, PipelineCache*, std::span<const VkComputePipelineCreateInfo> infos,
                                  std::span<VkPipeline> pipelines) {
    VkResult result = VK_SUCCESS;
    for (size_t i = 0; i < infos.size(); ++i) {
        try {
            pipelines[i] = handle(new Pipeline(infos[i]));
        } catch (...) {  // the others must still be tried
            pipelines[i] = VK_NULL_HANDLE;
            result = report_exception("vkCreateComputePipelines");
        }
    }
    return result;
}

VkResult get_pipeline_cache_data(Device&, PipelineCache&, Enumeration<std::byte, size_t> data) {
    VkPipelineCacheHeaderVersionOne header{.headerSize = sizeof header,
                                           .headerVersion = VK_PIPELINE_CACHE_HEADER_VERSION_ONE,
                                           .vendorID = vendor_id,
                                           .deviceID = device_id};
    std::ranges::copy(cache_uuid, header.pipelineCacheUUID);
    if (data.items && data.count < sizeof header) data.count = 0;  // part of a header is no valid cache
    return data.give(std::as_bytes(std::span(&header, 1)));
}

}  // namespace heddle::vulkan
