#include "drivers/vulkan/memory.h"

#include "drivers/vulkan/properties.h"

namespace heddle::vulkan {

namespace {

constexpr auto host_allocation = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

void check_importable(VkExternalMemoryHandleTypeFlagBits type, const void* pointer) {
    if (type != host_allocation || !pointer || reinterpret_cast<uintptr_t>(pointer) % import_alignment != 0)
        throw Failure(VK_ERROR_INVALID_EXTERNAL_HANDLE);
}

}  // namespace

DeviceMemory::DeviceMemory(const VkMemoryAllocateInfo& info) {
    const auto* imported = find_in_chain<VkImportMemoryHostPointerInfoEXT>(
        info.pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
    if (imported && imported->handleType != 0) {
        check_importable(imported->handleType, imported->pHostPointer);
        owner = std::make_shared<Allocation>();
        bytes = {static_cast<std::byte*>(imported->pHostPointer), info.allocationSize};
        return;
    }
    owner = std::make_shared<Allocation>(info.allocationSize, memory_alignment);
    bytes = owner->bytes();
    if (bytes.size() != info.allocationSize) throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

VkResult get_memory_host_pointer_properties(Device&, VkExternalMemoryHandleTypeFlagBits type, const void* pointer,
                                            VkMemoryHostPointerPropertiesEXT& properties) {
    check_importable(type, pointer);
    properties.memoryTypeBits = 1;
    return VK_SUCCESS;
}

VkExternalMemoryProperties external_properties(VkExternalMemoryHandleTypeFlagBits type) {
    const VkExternalMemoryFeatureFlags features =
        type == host_allocation ? VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT : 0;
    return {.externalMemoryFeatures = features, .compatibleHandleTypes = type};
}

void get_physical_device_external_buffer_properties(PhysicalDevice&, const VkPhysicalDeviceExternalBufferInfo& info,
                                                    VkExternalBufferProperties& properties) {
    properties.externalMemoryProperties = external_properties(info.handleType);
}

VkResult map_memory(Device&, DeviceMemory& memory, VkDeviceSize offset, VkDeviceSize, VkMemoryMapFlags, void*& data) {
    data = slice(memory.bytes, offset).data();
    return VK_SUCCESS;
}

VkMemoryRequirements requirements_for(VkDeviceSize size) {
    return {.size = size, .alignment = memory_alignment, .memoryTypeBits = 1};
}

void write_requirements(VkDeviceSize size, VkMemoryRequirements2& requirements) {
    requirements.memoryRequirements = requirements_for(size);
    if (auto* dedicated = find_in_chain<VkMemoryDedicatedRequirements>(requirements.pNext,
                                                                       VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS))
        dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = VK_FALSE;
}

void get_buffer_memory_requirements(Device&, Buffer& buffer, VkMemoryRequirements& requirements) {
    requirements = requirements_for(buffer.size);
}

void get_buffer_memory_requirements2(Device&, const VkBufferMemoryRequirementsInfo2& info,
                                     VkMemoryRequirements2& requirements) {
    write_requirements(from(info.buffer)->size, requirements);
}

void get_device_buffer_memory_requirements(Device&, const VkDeviceBufferMemoryRequirements& info,
                                           VkMemoryRequirements2& requirements) {
    write_requirements(info.pCreateInfo->size, requirements);
}

VkDeviceAddress get_buffer_device_address(Device&, const VkBufferDeviceAddressInfo& info) {
    return reinterpret_cast<VkDeviceAddress>(from(info.buffer)->bytes.data());
}

VkResult bind_buffer_memory(Device&, Buffer& buffer, DeviceMemory& memory, VkDeviceSize offset) {
    buffer.bytes = slice(memory.bytes, offset, buffer.size);
    buffer.owner = memory.owner;
    return VK_SUCCESS;
}

VkResult bind_buffer_memory2(Device& device, std::span<const VkBindBufferMemoryInfo> infos) {
    for (const VkBindBufferMemoryInfo& info : infos)
        bind_buffer_memory(device, *from(info.buffer), *from(info.memory), info.memoryOffset);
    return VK_SUCCESS;
}

}  // namespace heddle::vulkan
