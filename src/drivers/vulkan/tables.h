// The tables that generate.py derives from support.py and the registry.
#pragma once
#include <string_view>

#include "drivers/vulkan/boundary.h"

namespace heddle::vulkan {

using ExtensionSet = uint64_t;  // a bit for each row of an extension table

enum class Scope : uint8_t { global, instance, physical_device, device };

// A cast between function types is no constant, so a table holds the function that makes the cast.
template <auto function>
PFN_vkVoidFunction erased() {
    return reinterpret_cast<PFN_vkVoidFunction>(function);
}

struct EntryPoint {
    std::string_view name;
    PFN_vkVoidFunction (*address)();
    Scope scope;
    ExtensionSet needs;  // of the device's extensions
};

// After sType and pNext, such a structure is an array of VkBool32.
struct FeatureStructure {
    VkStructureType type;
    uint32_t count;
    uint64_t offered;  // a bit for each feature
};

extern const std::span<const EntryPoint> entry_points;              // sorted by name
extern const std::span<const FeatureStructure> feature_structures;  // VkPhysicalDeviceFeatures2 comes first
extern const std::span<const VkExtensionProperties> instance_extensions, device_extensions;

// Fills each structure that it knows in the chain of a VkPhysicalDeviceProperties2.
void write_properties(void* chain);

}  // namespace heddle::vulkan
