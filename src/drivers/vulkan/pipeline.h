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

// Compiling is about as quick as a look-up would be, so a cache holds nothing and its data is only the header.
struct PipelineCache {
    explicit PipelineCache(const VkPipelineCacheCreateInfo&) {}
};

struct Pipeline {
    explicit Pipeline(const VkComputePipelineCreateInfo& info);

    // Where the kernel's slot gets its descriptor. A slot that the layout lacks is left out and stays empty.
    struct Source {
        uint32_t slot, set;
        DescriptorPlace place;
    };

    Shader kernel;
    std::vector<Source> sources;
};

}  // namespace heddle::vulkan
