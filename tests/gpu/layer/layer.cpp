// A Vulkan layer that gives the driver each shader as `heddle opt` leaves it, so that any client's own checks become
// checks of the optimiser. It serves one chain of layers at a time, and aborts where the optimiser would fall back.
// An invalid module goes on as it is.
#include <vulkan/vk_layer.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "heddle/spirv.h"

namespace {

PFN_vkGetInstanceProcAddr next_instance_function = nullptr;
PFN_vkGetDeviceProcAddr next_device_function = nullptr;

// Takes this layer's link off the chain that the loader put among the structures.
template <class Chain>
auto take_link(const void* next, VkStructureType type) {
    const auto* chain = static_cast<const Chain*>(next);
    while (chain->sType != type || chain->function != VK_LAYER_LINK_INFO)
        chain = static_cast<const Chain*>(chain->pNext);
    auto* const link = chain->u.pLayerInfo;
    const_cast<Chain*>(chain)->u.pLayerInfo = link->pNext;
    return link;
}

VkInstance latest_instance = nullptr;

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator, VkInstance* made) {
    const auto* link = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next_instance_function = link->pfnNextGetInstanceProcAddr;
    const auto next = reinterpret_cast<PFN_vkCreateInstance>(next_instance_function(nullptr, "vkCreateInstance"));
    const VkResult result = next(info, allocator, made);
    if (result == VK_SUCCESS) latest_instance = *made;
    return result;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* made) {
    const auto* link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_device_function = link->pfnNextGetDeviceProcAddr;
    const auto next = reinterpret_cast<PFN_vkCreateDevice>(next_instance_function(latest_instance, "vkCreateDevice"));
    return next(physical, info, allocator, made);
}

VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo* given, const VkAllocationCallbacks* allocator,
                       VkShaderModule* made) {
    heddle::OptimisedSpirv optimised{{given->pCode, given->pCode + (given->codeSize / 4)}, {}};
    try {
        optimised = heddle::optimise_spirv(optimised.words, {.fallback = false});
    } catch (const heddle::Error& error) {
        std::fprintf(stderr, "the optimising layer: %s\n", error.what());
        if (!std::string_view(error.what()).starts_with("invalid SPIR-V")) std::abort();
    }
    VkShaderModuleCreateInfo info = *given;
    info.pCode = optimised.words.data();
    info.codeSize = 4 * optimised.words.size();
    const auto next = reinterpret_cast<PFN_vkCreateShaderModule>(next_device_function(device, "vkCreateShaderModule"));
    return next(device, &info, allocator, made);
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) {
    if (std::string_view(name) == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(find_for_device);
    if (std::string_view(name) == "vkCreateShaderModule") return reinterpret_cast<PFN_vkVoidFunction>(create_module);
    return next_device_function(device, name);
}

PFN_vkVoidFunction find_for_instance(VkInstance instance, const char* name) {
    if (std::string_view(name) == "vkCreateInstance") return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
    if (std::string_view(name) == "vkCreateDevice") return reinterpret_cast<PFN_vkVoidFunction>(create_device);
    return next_instance_function != nullptr ? next_instance_function(instance, name) : nullptr;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = find_for_instance;
    pVersionStruct->pfnGetDeviceProcAddr = find_for_device;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
    return VK_SUCCESS;
}
