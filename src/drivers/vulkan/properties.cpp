// What the physical device says about itself.
#include "drivers/vulkan/properties.h"

#include <string>

#include "drivers/vulkan/tables.h"
#include "runtime/allocation.h"
#include "runtime/image.h"
#include "runtime/settings.h"

namespace heddle::vulkan {
namespace {

constexpr VkQueueFamilyProperties queue_family{.queueFlags = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
                                               .queueCount = 1,
                                               .timestampValidBits = 64,
                                               .minImageTransferGranularity = {1, 1, 1}};

void set_image_limits(VkPhysicalDeviceLimits& result) {
    result.maxImageDimension1D = result.maxImageDimension2D = result.maxImageDimensionCube = max_image_side;
    result.maxImageDimension3D = result.maxImageArrayLayers = max_image_depth;
    result.maxTexelBufferElements = limits::buffer_bytes / sizeof(Texel);
    result.maxSamplerAllocationCount = UINT32_MAX;
    result.maxPerStageDescriptorSamplers = result.maxDescriptorSetSamplers = max_stage_descriptors;
    result.maxPerStageDescriptorSampledImages = result.maxDescriptorSetSampledImages = max_stage_descriptors;
    result.maxPerStageDescriptorStorageImages = result.maxDescriptorSetStorageImages = max_stage_descriptors;
    result.subTexelPrecisionBits = result.mipmapPrecisionBits = 8;
    result.maxSamplerLodBias = limits::image_levels;
    result.maxSamplerAnisotropy = 1;
    result.minTexelOffset = result.minTexelGatherOffset = -64;
    result.maxTexelOffset = result.maxTexelGatherOffset = 63;
    result.sampledImageColorSampleCounts = result.sampledImageIntegerSampleCounts = VK_SAMPLE_COUNT_1_BIT;
    result.storageImageSampleCounts = VK_SAMPLE_COUNT_1_BIT;
}

// The limits of graphics are zero.
VkPhysicalDeviceLimits device_limits() {
    static_assert(5 * max_stage_descriptors <= limits::memories && push_constant_bytes <= limits::constant_bytes);
    VkPhysicalDeviceLimits result{};
    set_image_limits(result);
    result.maxUniformBufferRange = result.maxStorageBufferRange = limits::buffer_bytes;
    result.maxPushConstantsSize = push_constant_bytes;
    result.maxMemoryAllocationCount = UINT32_MAX;
    result.maxBoundDescriptorSets = max_bound_sets;
    result.maxPerStageDescriptorUniformBuffers = result.maxPerStageDescriptorStorageBuffers = max_stage_descriptors;
    result.maxDescriptorSetUniformBuffers = result.maxDescriptorSetUniformBuffersDynamic = max_stage_descriptors;
    result.maxDescriptorSetStorageBuffers = result.maxDescriptorSetStorageBuffersDynamic = max_stage_descriptors;
    result.maxPerStageResources = 5 * max_stage_descriptors;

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

}  // namespace

void get_physical_device_properties(PhysicalDevice&, VkPhysicalDeviceProperties& properties) {
    properties = {};
    properties.apiVersion = api_version;
    properties.driverVersion = HEDDLE_DRIVER_VERSION;
    properties.vendorID = vendor_id;
    properties.deviceID = device_id;
    constexpr std::array types{VK_PHYSICAL_DEVICE_TYPE_CPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
                               VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU};
    properties.deviceType = types.at(static_cast<size_t>(settings().device_type));
    write_text(properties.deviceName, std::string("Heddle (").append(target_name(settings().compile.target)) + ')');
    std::ranges::copy(cache_uuid, properties.pipelineCacheUUID);
    properties.limits = device_limits();
}

void get_physical_device_properties2(PhysicalDevice& device, VkPhysicalDeviceProperties2& properties) {
    get_physical_device_properties(device, properties.properties);
    write_properties(properties.pNext);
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
