// What the physical device says about itself.
#include "drivers/vulkan/properties.h"

#include <string>

#include "builtins/subgroup.h"
#include "runtime/allocation.h"
#include "runtime/settings.h"

namespace heddle::vulkan {
namespace {

constexpr VkQueueFamilyProperties queue_family{.queueFlags = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
                                               .queueCount = 1,
                                               .timestampValidBits = 64,
                                               .minImageTransferGranularity = {1, 1, 1}};

// The limits of images and graphics are zero, except for alignments, which callers divide by.
VkPhysicalDeviceLimits device_limits() {
    constexpr uint32_t stage_buffers = 4096;
    static_assert(2 * stage_buffers <= limits::memories && push_constant_bytes <= limits::constant_bytes);
    VkPhysicalDeviceLimits result{};
    result.maxUniformBufferRange = result.maxStorageBufferRange = limits::buffer_bytes;
    result.maxPushConstantsSize = push_constant_bytes;
    result.maxMemoryAllocationCount = UINT32_MAX;
    result.maxBoundDescriptorSets = max_bound_sets;
    result.maxPerStageDescriptorUniformBuffers = result.maxPerStageDescriptorStorageBuffers = stage_buffers;
    result.maxDescriptorSetUniformBuffers = result.maxDescriptorSetUniformBuffersDynamic = stage_buffers;
    result.maxDescriptorSetStorageBuffers = result.maxDescriptorSetStorageBuffersDynamic = stage_buffers;
    result.maxPerStageResources = 2 * stage_buffers;

    result.maxComputeSharedMemorySize = 64 * 1024;
    result.maxComputeWorkGroupInvocations = limits::group_size;
    std::ranges::fill(result.maxComputeWorkGroupSize, limits::group_size);
    std::ranges::fill(result.maxComputeWorkGroupCount, INT32_MAX / limits::group_size);  // every id fits an int

    result.minMemoryMapAlignment = result.nonCoherentAtomSize = memory_alignment;
    result.minUniformBufferOffsetAlignment = result.minStorageBufferOffsetAlignment = memory_alignment;
    result.minTexelBufferOffsetAlignment = result.bufferImageGranularity = memory_alignment;
    result.optimalBufferCopyOffsetAlignment = result.optimalBufferCopyRowPitchAlignment = memory_alignment;

    result.timestampComputeAndGraphics = VK_TRUE;
    result.timestampPeriod = 1;
    result.discreteQueuePriorities = 2;
    return result;
}

template <class Char, size_t size>
void write_text(Char (&field)[size], std::string_view text) {
    std::ranges::fill(field, 0);
    std::ranges::copy(text.substr(0, size - 1), field);
}

// Sets every member after sType and pNext, if the chain holds a structure of this type.
template <class T>
T* answer(void* chain, T value) {
    T* structure = find_in_chain<T>(chain, value.sType);
    if (structure) {
        value.pNext = structure->pNext;
        *structure = value;
    }
    return structure;
}

}  // namespace

void get_physical_device_properties(PhysicalDevice&, VkPhysicalDeviceProperties& properties) {
    properties = {};
    properties.apiVersion = api_version;
    properties.driverVersion = HEDDLE_DRIVER_VERSION;
    properties.vendorID = vendor_id;
    properties.deviceID = device_id;
    properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU;
    write_text(properties.deviceName, std::string("Heddle (").append(target_name(settings().compile.target)) + ')');
    std::ranges::copy(cache_uuid, properties.pipelineCacheUUID);
    properties.limits = device_limits();
}

void get_physical_device_properties2(PhysicalDevice& device, VkPhysicalDeviceProperties2& properties) {
    get_physical_device_properties(device, properties.properties);
    void* chain = properties.pNext;
    if (auto* ids =
            answer(chain, VkPhysicalDeviceIDProperties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES})) {
        write_text(ids->deviceUUID, "heddle cpu");
        write_text(ids->driverUUID, "heddle");
    }
    answer(chain, VkPhysicalDeviceSubgroupProperties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
                                                     .subgroupSize = lang::default_subgroup_size,
                                                     .supportedStages = VK_SHADER_STAGE_COMPUTE_BIT,
                                                     .supportedOperations = 2 * VK_SUBGROUP_FEATURE_QUAD_BIT - 1});
    answer(chain,
           VkPhysicalDeviceMaintenance3Properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES,
                                                  .maxPerSetDescriptors = max_set_descriptors,
                                                  .maxMemoryAllocationSize = machine_memory_bytes()});
    answer(chain, VkPhysicalDeviceMultiviewProperties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_PROPERTIES});
    answer(chain, VkPhysicalDevicePointClippingProperties{
                      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_POINT_CLIPPING_PROPERTIES});
    answer(chain, VkPhysicalDeviceProtectedMemoryProperties{
                      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROTECTED_MEMORY_PROPERTIES});
}

void get_physical_device_queue_family_properties(PhysicalDevice&, Enumeration<VkQueueFamilyProperties, uint32_t> list) {
    list.give({&queue_family, 1});
}

void get_physical_device_queue_family_properties2(PhysicalDevice&,
                                                  Enumeration<VkQueueFamilyProperties2, uint32_t> list) {
    if (list.take(1)) list.items->queueFamilyProperties = queue_family;
}

void get_physical_device_memory_properties(PhysicalDevice&, VkPhysicalDeviceMemoryProperties& properties) {
    constexpr VkMemoryPropertyFlags flags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                            VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    properties = {.memoryTypeCount = 1,
                  .memoryTypes = {{.propertyFlags = flags, .heapIndex = 0}},
                  .memoryHeapCount = 1,
                  .memoryHeaps = {{.size = machine_memory_bytes(), .flags = VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

void get_physical_device_memory_properties2(PhysicalDevice& device, VkPhysicalDeviceMemoryProperties2& properties) {
    get_physical_device_memory_properties(device, properties.memoryProperties);
}

}  // namespace heddle::vulkan
