"""What the driver offers of Vulkan, by the registry's names. generate.py derives its tables from this."""

VERSION = (1, 1)

EXTENSIONS = [
    "VK_KHR_16bit_storage",
    "VK_KHR_8bit_storage",
    "VK_KHR_bind_memory2",
    "VK_KHR_dedicated_allocation",
    "VK_KHR_descriptor_update_template",
    "VK_KHR_get_memory_requirements2",
    "VK_KHR_get_physical_device_properties2",
    "VK_KHR_maintenance1",
    "VK_KHR_maintenance3",
    "VK_KHR_relaxed_block_layout",
    "VK_KHR_shader_atomic_int64",
    "VK_KHR_shader_float16_int8",
    "VK_KHR_storage_buffer_storage_class",
]

FEATURES = {
    "robustBufferAccess",
    "shaderBufferInt64Atomics",
    "shaderFloat16",
    "shaderFloat64",
    "shaderInt16",
    "shaderInt64",
    "shaderInt8",
    "shaderSharedInt64Atomics",
    "shaderStorageBufferArrayDynamicIndexing",
    "shaderUniformBufferArrayDynamicIndexing",
    "storageBuffer16BitAccess",
    "storageBuffer8BitAccess",
    "storagePushConstant16",
    "storagePushConstant8",
    "uniformAndStorageBuffer16BitAccess",
    "uniformAndStorageBuffer8BitAccess",
}

# A command is absent if its name holds one of these words, or if only a graphics queue takes it.
ABSENT_WORDS = [
    "BeginQuery",
    "BufferView",
    "EndQuery",
    "External",
    "Format",
    "Framebuffer",
    "Graphics",
    "Image",
    "Render",
    "Sampler",
    "Sparse",
]

# Memory is coherent and always mapped, there is one device, and each command ends before the next starts.
NOTHING_TO_DO = {
    "vkCmdPipelineBarrier",
    "vkCmdSetDeviceMask",
    "vkFlushMappedMemoryRanges",
    "vkInvalidateMappedMemoryRanges",
    "vkMergePipelineCaches",
    "vkTrimCommandPool",
    "vkUnmapMemory",
}

# Queries whose answer is zero or an empty list.
EMPTY_ANSWER = {
    "vkEnumerateDeviceLayerProperties",
    "vkEnumerateInstanceLayerProperties",
    "vkGetDeviceGroupPeerMemoryFeatures",
    "vkGetDeviceMemoryCommitment",
}
