// Shader modules and compute pipelines. A pipeline keeps nothing of the module and layout that it was made from.
#pragma once
#include "drivers/vulkan/descriptors.h"
#include "runtime/shader.h"

namespace heddle::vulkan {

struct ShaderModule {
    explicit ShaderModule(const VkShaderModuleCreateInfo& info) : words(info.pCode, info.pCode + info.codeSize / 4) {}

    std::vector<uint32_t> words;
};

struct PipelineLayout {
    explicit PipelineLayout(const VkPipelineLayoutCreateInfo& info);

    std::vector<std::shared_ptr<const SetShape>> sets;
};

// Pipelines that are made alike through one cache share a shader, with all that it has learnt from its launches.
// Machine code is never read from disk, so the data of a cache is only its header, and initial data is never looked at.
struct PipelineCache {
    explicit PipelineCache(const VkPipelineCacheCreateInfo&) {}

    std::mutex mutex;
    std::unordered_map<std::string, std::shared_ptr<const Shader>> shaders;  // by all that they were made from
};

struct Pipeline {
    std::shared_ptr<const Shader> shader;
};

}  // namespace heddle::vulkan
