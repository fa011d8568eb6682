#include "drivers/vulkan/pipeline.h"

#include <fmt/core.h>

#include <bit>
#include <chrono>
#include <string>

#include "builtins/descriptor_table.h"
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

const SetShape::Run* find_binding(const PipelineLayout& layout, uint32_t set, uint32_t binding) {
    return set < layout.sets.size() && layout.sets[set] ? layout.sets[set]->find(binding) : nullptr;
}

// Vulkan forbids this, but a program that never reaches the access runs on GPUs, so it is no failure.
void report_missing_bindings(const Interface& interface, const PipelineLayout& layout) {
    for (const Binding& used : interface.bindings) {
        const bool is_first = used.array_element == 0 || used.array_element == lang::whole_array;
        if (!is_first || find_binding(layout, used.set, used.binding)) continue;
        report("vkCreateComputePipelines",
               fmt::format("the layout lacks set {}, binding {}, which the shader uses as '{}'", used.set, used.binding,
                           used.name)
                   .c_str());
    }
}

spirv::ReadOptions options_of(const VkPipelineShaderStageCreateInfo& stage, const PipelineLayout& layout) {
    spirv::ReadOptions options{.entry_point = stage.pName};
    if (stage.pSpecializationInfo) options.specialisations = read_specialisations(*stage.pSpecializationInfo);
    if (const auto* required = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
            stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)) {
        const uint32_t size = options.subgroup_size = required->requiredSubgroupSize;
        if (!std::has_single_bit(size) || size < min_subgroup_size || size > limits::subgroup_size)
            throw Error("a subgroup's size is 8, 16 or 32, not " + std::to_string(size));
    }
    options.descriptor_count = [&layout](uint32_t set, uint32_t binding) {
        const SetShape::Run* run = find_binding(layout, set, binding);
        return run && !run->is_inline ? run->count : 0;
    };
    return options;
}

std::string cache_key(std::span<const uint32_t> words, const spirv::ReadOptions& options,
                      const PipelineLayout& layout) {
    std::vector<uint64_t> numbers{words.size(), options.entry_point.size(), options.specialisations.size(),
                                  options.subgroup_size};
    for (const auto& [id, bits] : options.specialisations) numbers.insert(numbers.end(), {id, bits});
    for (uint32_t set = 0; set < layout.sets.size(); ++set) {
        if (!layout.sets[set]) continue;
        for (const SetShape::Run& run : layout.sets[set]->runs)
            numbers.insert(numbers.end(), {Inst::pair(run.binding, set), options.descriptor_count(set, run.binding)});
    }
    std::string key(reinterpret_cast<const char*>(numbers.data()), 8 * numbers.size());
    return key.append(options.entry_point).append(reinterpret_cast<const char*>(words.data()), words.size_bytes());
}

// Says whether the cache had the shader.
bool find_shader(PipelineCache* cache, const VkComputePipelineCreateInfo& info, std::shared_ptr<const Shader>& shader) {
    const std::span<const uint32_t> words = words_of(info.stage);
    const spirv::ReadOptions options = options_of(info.stage, *from(info.layout));
    std::string key;
    if (cache) {
        key = cache_key(words, options, *from(info.layout));
        const std::scoped_lock lock(cache->mutex);
        if (const auto found = cache->shaders.find(key); found != cache->shaders.end()) shader = found->second;
    }
    if (shader) return true;
    if (info.flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)
        throw Failure(VK_PIPELINE_COMPILE_REQUIRED);
    shader = std::make_shared<const Shader>(words, [&] { return spirv::read(words, options); });
    report_missing_bindings(shader->interface(), *from(info.layout));
    if (cache) {
        const std::scoped_lock lock(cache->mutex);
        cache->shaders.try_emplace(std::move(key), shader);
    }
    return false;
}

VkPipeline create_pipeline(PipelineCache* cache, const VkComputePipelineCreateInfo& info) {
    const auto* feedback = find_in_chain<VkPipelineCreationFeedbackCreateInfo>(
        info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    const auto tell = [&](VkPipelineCreationFeedback outcome) {
        if (!feedback) return;
        *feedback->pPipelineCreationFeedback = outcome;
        std::fill_n(feedback->pPipelineStageCreationFeedbacks, feedback->pipelineStageCreationFeedbackCount, outcome);
    };
    tell({});
    const auto start = std::chrono::steady_clock::now();
    auto pipeline = std::make_unique<Pipeline>();
    VkPipelineCreationFeedbackFlags flags = VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT;
    if (find_shader(cache, info, pipeline->shader))
        flags |= VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT;
    const std::chrono::nanoseconds duration = std::chrono::steady_clock::now() - start;
    tell({flags, static_cast<uint64_t>(duration.count())});
    return handle(pipeline.release());
}

}  // namespace

PipelineLayout::PipelineLayout(const VkPipelineLayoutCreateInfo& info) {
    if (info.setLayoutCount > max_bound_sets)
        throw Error("a pipeline layout has at most " + std::to_string(max_bound_sets) + " sets");
    for (VkDescriptorSetLayout layout : std::span(info.pSetLayouts, info.setLayoutCount))
        sets.push_back(layout ? from(layout)->shape : nullptr);
}

VkResult create_compute_pipelines(Device&, PipelineCache* cache, std::span<const VkComputePipelineCreateInfo> infos,
                                  std::span<VkPipeline> pipelines) {
    std::ranges::fill(pipelines, nullptr);
    VkResult result = VK_SUCCESS;
    for (size_t i = 0; i < infos.size(); ++i) {
        try {
            pipelines[i] = create_pipeline(cache, infos[i]);
        } catch (...) {  // the others must still be tried
            const VkResult failure = report_exception("vkCreateComputePipelines");
            if (result >= VK_SUCCESS) result = failure;  // an error outranks VK_PIPELINE_COMPILE_REQUIRED
            if (infos[i].flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) break;
        }
    }
    return result;
}

VkResult merge_pipeline_caches(Device&, PipelineCache& target, std::span<const VkPipelineCache> sources) {
    for (VkPipelineCache name : sources) {
        PipelineCache& source = *from(name);
        if (&source == &target) continue;
        const std::scoped_lock lock(target.mutex, source.mutex);
        target.shaders.insert(source.shaders.begin(), source.shaders.end());
    }
    return VK_SUCCESS;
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
