"""What the driver offers of Vulkan, by the registry's names. generate.py derives its tables from this."""

VERSION = (1, 3)

EXTENSIONS = [
    "VK_EXT_4444_formats",
    "VK_EXT_descriptor_indexing",
    "VK_EXT_external_memory_host",
    "VK_EXT_host_query_reset",
    "VK_EXT_image_robustness",
    "VK_EXT_inline_uniform_block",
    "VK_EXT_pipeline_creation_cache_control",
    "VK_EXT_pipeline_creation_feedback",
    "VK_EXT_private_data",
    "VK_EXT_robustness2",
    "VK_EXT_scalar_block_layout",
    "VK_EXT_shader_atomic_float",
    "VK_EXT_shader_atomic_float2",
    "VK_EXT_subgroup_size_control",
    "VK_EXT_texel_buffer_alignment",
    "VK_EXT_tooling_info",
    "VK_KHR_16bit_storage",
    "VK_KHR_8bit_storage",
    "VK_KHR_bind_memory2",
    "VK_KHR_buffer_device_address",
    "VK_KHR_copy_commands2",
    "VK_KHR_dedicated_allocation",
    "VK_KHR_descriptor_update_template",
    "VK_KHR_device_group",
    "VK_KHR_device_group_creation",
    "VK_KHR_driver_properties",
    "VK_KHR_external_fence",
    "VK_KHR_external_fence_capabilities",
    "VK_KHR_external_memory",
    "VK_KHR_external_memory_capabilities",
    "VK_KHR_external_semaphore",
    "VK_KHR_external_semaphore_capabilities",
    "VK_KHR_format_feature_flags2",
    "VK_KHR_get_memory_requirements2",
    "VK_KHR_get_physical_device_properties2",
    "VK_KHR_image_format_list",
    "VK_KHR_maintenance1",
    "VK_KHR_maintenance2",
    "VK_KHR_maintenance3",
    "VK_KHR_maintenance4",
    "VK_KHR_push_descriptor",
    "VK_KHR_relaxed_block_layout",
    "VK_KHR_sampler_mirror_clamp_to_edge",
    "VK_KHR_shader_atomic_int64",
    "VK_KHR_shader_clock",
    "VK_KHR_shader_float16_int8",
    "VK_KHR_shader_float_controls",
    "VK_KHR_shader_integer_dot_product",
    "VK_KHR_shader_non_semantic_info",
    "VK_KHR_shader_subgroup_extended_types",
    "VK_KHR_shader_subgroup_uniform_control_flow",
    "VK_KHR_spirv_1_4",
    "VK_KHR_storage_buffer_storage_class",
    "VK_KHR_synchronization2",
    "VK_KHR_timeline_semaphore",
    "VK_KHR_uniform_buffer_standard_layout",
    "VK_KHR_variable_pointers",
    "VK_KHR_vulkan_memory_model",
    "VK_KHR_zero_initialize_workgroup_memory",
]

FEATURES = {
    "bufferDeviceAddress",
    "computeFullSubgroups",
    "descriptorBindingInlineUniformBlockUpdateAfterBind",
    "descriptorBindingPartiallyBound",
    "descriptorBindingUpdateUnusedWhilePending",
    "descriptorBindingVariableDescriptorCount",
    "descriptorIndexing",
    "formatA4B4G4R4",
    "formatA4R4G4B4",
    "hostQueryReset",
    "imageCubeArray",
    "inlineUniformBlock",
    "maintenance4",
    "nullDescriptor",
    "pipelineCreationCacheControl",
    "privateData",
    "robustBufferAccess",
    "robustBufferAccess2",
    "robustImageAccess",
    "robustImageAccess2",
    "runtimeDescriptorArray",
    "samplerMirrorClampToEdge",
    "scalarBlockLayout",
    "shaderBufferInt64Atomics",
    "shaderDeviceClock",
    "shaderFloat16",
    "shaderFloat64",
    "shaderImageGatherExtended",
    "shaderInt16",
    "shaderInt64",
    "shaderInt8",
    "shaderIntegerDotProduct",
    "shaderSharedInt64Atomics",
    "shaderStorageImageExtendedFormats",
    "shaderStorageImageReadWithoutFormat",
    "shaderStorageImageWriteWithoutFormat",
    "shaderSubgroupClock",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupUniformControlFlow",
    "shaderZeroInitializeWorkgroupMemory",
    "storageBuffer16BitAccess",
    "storageBuffer8BitAccess",
    "storagePushConstant16",
    "storagePushConstant8",
    "subgroupBroadcastDynamicId",
    "subgroupSizeControl",
    "synchronization2",
    "texelBufferAlignment",
    "timelineSemaphore",
    "uniformAndStorageBuffer16BitAccess",
    "uniformAndStorageBuffer8BitAccess",
    "uniformBufferStandardLayout",
    "variablePointers",
    "variablePointersStorageBuffer",
    "vulkanMemoryModel",
    "vulkanMemoryModelAvailabilityVisibilityChains",
    "vulkanMemoryModelDeviceScope",
} | {
    f"shader{place}Atomic{operation}"
    for place in ("BufferFloat32", "BufferFloat64", "SharedFloat32", "SharedFloat64", "ImageFloat32")
    for operation in ("s", "Add", "MinMax")
} | {
    feature.format(kind)
    for feature in ("shader{}ArrayDynamicIndexing", "shader{}ArrayNonUniformIndexing",
                    "descriptorBinding{}UpdateAfterBind")
    for kind in ("UniformBuffer", "StorageBuffer", "SampledImage", "StorageImage", "UniformTexelBuffer",
                 "StorageTexelBuffer")
}

# The members of the structures that extend VkPhysicalDeviceProperties2, as C++. Any other member is zero.
PROPERTIES = {
    "deviceUUID": '"heddle cpu"',
    "driverUUID": '"heddle"',
    "driverName": '"Heddle"',
    "maxBufferSize": "machine_memory_bytes()",
    "maxMemoryAllocationSize": "machine_memory_bytes()",
    "maxPerSetDescriptors": "max_set_descriptors",
    "maxPushDescriptors": "max_push_descriptors",
    "minImportedHostPointerAlignment": "import_alignment",
    "storageTexelBufferOffsetAlignmentBytes": "memory_alignment",
    "storageTexelBufferOffsetSingleTexelAlignment": "VK_TRUE",
    "uniformTexelBufferOffsetAlignmentBytes": "memory_alignment",
    "uniformTexelBufferOffsetSingleTexelAlignment": "VK_TRUE",
    "maxTimelineSemaphoreValueDifference": "UINT64_MAX",
    "robustStorageBufferAccessSizeAlignment": "1",
    "robustUniformBufferAccessSizeAlignment": "1",
    "denormBehaviorIndependence": "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL",
    "roundingModeIndependence": "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL",
    "subgroupSize": "lang::default_subgroup_size",
    "minSubgroupSize": "min_subgroup_size",
    "maxSubgroupSize": "limits::subgroup_size",
    "maxComputeWorkgroupSubgroups": "limits::group_size / min_subgroup_size",
    "requiredSubgroupSizeStages": "VK_SHADER_STAGE_COMPUTE_BIT",
    **dict.fromkeys(["supportedStages", "subgroupSupportedStages"], "VK_SHADER_STAGE_COMPUTE_BIT"),
    **dict.fromkeys(["supportedOperations", "subgroupSupportedOperations"], "2 * VK_SUBGROUP_FEATURE_QUAD_BIT - 1"),
    **{
        f"shader{control}Float{bits}": "VK_TRUE"
        for control in ("SignedZeroInfNanPreserve", "DenormPreserve", "RoundingModeRTE")
        for bits in (16, 32, 64)
    },
    **dict.fromkeys(["maxInlineUniformBlockSize", "maxInlineUniformTotalSize"], "max_inline_bytes"),
    **{
        f"max{scope}{when}InlineUniformBlocks": "max_stage_descriptors"
        for scope in ("PerStageDescriptor", "DescriptorSet")
        for when in ("", "UpdateAfterBind")
    },
    **{
        f"max{scope}UpdateAfterBind{kind}": "max_bindless_descriptors"
        for scope in ("PerStageDescriptor", "DescriptorSet")
        for kind in ("Samplers", "UniformBuffers", "StorageBuffers", "SampledImages", "StorageImages")
    },
    "maxDescriptorSetUpdateAfterBindUniformBuffersDynamic": "max_stage_descriptors",
    "maxDescriptorSetUpdateAfterBindStorageBuffersDynamic": "max_stage_descriptors",
    "maxPerStageUpdateAfterBindResources": "5 * max_bindless_descriptors",
    "maxUpdateAfterBindDescriptorsInAllPools": "UINT32_MAX",
    "robustBufferAccessUpdateAfterBind": "VK_TRUE",
}

# A command is absent if its name holds one of these words, or if only a graphics queue takes it.
ABSENT_WORDS = ["BeginQuery", "EndQuery", "Framebuffer", "Graphics", "Render", "Sparse", "Ycbcr"]

# A blit is such a command, but programs record it on whichever queue they have.
PRESENT = {"vkCmdBlitImage", "vkCmdBlitImage2"}

# Memory is coherent and always mapped, there is one device, and each command ends before the next starts.
NOTHING_TO_DO = {
    "vkCmdPipelineBarrier",
    "vkCmdPipelineBarrier2",
    "vkCmdSetDeviceMask",
    "vkFlushMappedMemoryRanges",
    "vkInvalidateMappedMemoryRanges",
    "vkTrimCommandPool",
    "vkUnmapMemory",
}

# Queries whose answer is zero or an empty list.
EMPTY_ANSWER = {
    "vkEnumerateDeviceLayerProperties",
    "vkEnumerateInstanceLayerProperties",
    "vkGetBufferOpaqueCaptureAddress",
    "vkGetDeviceGroupPeerMemoryFeatures",
    "vkGetDeviceMemoryCommitment",
    "vkGetDeviceMemoryOpaqueCaptureAddress",
    "vkGetPhysicalDeviceExternalFenceProperties",
    "vkGetPhysicalDeviceExternalSemaphoreProperties",
    "vkGetPhysicalDeviceToolProperties",
}
