// Vulkan's functions, from a loader that is opened when they are first needed.
#pragma once
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <vector>

namespace heddle::gpu {

// clang-format off
#define HEDDLE_VULKAN_FUNCTIONS(X) \
    X(EnumeratePhysicalDevices) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties) X(CreateDevice) X(GetDeviceQueue) \
    X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(AllocateMemory) X(FreeMemory) \
    X(BindBufferMemory) X(MapMemory) X(CreateShaderModule) X(DestroyShaderModule) X(CreateDescriptorSetLayout) \
    X(DestroyDescriptorSetLayout) X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreateComputePipelines) \
    X(DestroyPipeline) X(CreateDescriptorPool) X(DestroyDescriptorPool) X(AllocateDescriptorSets) \
    X(UpdateDescriptorSets) X(CreateCommandPool) X(ResetCommandPool) X(AllocateCommandBuffers) X(BeginCommandBuffer) \
    X(EndCommandBuffer) X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants) X(CmdDispatch) \
    X(CmdPipelineBarrier) X(QueueSubmit) X(QueueWaitIdle)
// clang-format on

struct Api {
#define X(name) PFN_vk##name name = nullptr;
    HEDDLE_VULKAN_FUNCTIONS(X)
#undef X
    std::vector<VkPhysicalDevice> devices;  // none if there is no loader or no driver
};

// It lasts as long as the process, since a driver may be gone by the time that static objects are destroyed.
const Api& vk();

// Throws an Error unless the result is VK_SUCCESS.
void require(VkResult result, const char* action);

// A structure that is all zeros but for its type.
template <class T>
T make(VkStructureType type, void* next = nullptr) {
    T info{};
    info.sType = type;
    info.pNext = next;
    return info;
}

}  // namespace heddle::gpu
