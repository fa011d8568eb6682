#include "drivers/vulkan/instance.h"

#include "runtime/settings.h"

namespace heddle::vulkan {
namespace {

// Calls `visit` with the flags of each feature structure in a chain, and that structure's row.
template <class Visit>
void for_each_feature_structure(const void* chain, Visit visit) {
    for (const FeatureStructure& row : feature_structures)
        if (auto* structure = find_in_chain<VkBaseOutStructure>(chain, row.type))
            visit(reinterpret_cast<VkBool32*>(structure + 1), row);
}

void write_features(VkBool32* flags, const FeatureStructure& row) {
    for (uint32_t i = 0; i < row.count; ++i) flags[i] = row.offered >> i & 1;
}

void require_offered(const VkBool32* flags, const FeatureStructure& row) {
    for (uint32_t i = 0; i < row.count; ++i)
        if (flags[i] && !(row.offered >> i & 1)) throw Failure(VK_ERROR_FEATURE_NOT_PRESENT);
}

}  // namespace

Instance::Instance(const VkInstanceCreateInfo& info) {
    find_extensions(instance_extensions, {info.ppEnabledExtensionNames, info.enabledExtensionCount});
    settings();  // a bad setting stops the driver here, where the loader can still use others
}

ExtensionSet find_extensions(std::span<const VkExtensionProperties> offered, std::span<const char* const> names) {
    ExtensionSet set = 0;
    for (const std::string_view name : names) {
        const auto found = std::ranges::find_if(offered, [&](const auto& row) { return row.extensionName == name; });
        if (found == offered.end()) throw Failure(VK_ERROR_EXTENSION_NOT_PRESENT);
        set |= ExtensionSet{1} << (found - offered.begin());
    }
    return set;
}

void check_features(const VkDeviceCreateInfo& info) {
    if (info.pEnabledFeatures)
        require_offered(reinterpret_cast<const VkBool32*>(info.pEnabledFeatures), feature_structures.front());
    for_each_feature_structure(info.pNext, require_offered);
}

void get_physical_device_features(PhysicalDevice&, VkPhysicalDeviceFeatures& features) {
    write_features(reinterpret_cast<VkBool32*>(&features), feature_structures.front());
}

void get_physical_device_features2(PhysicalDevice&, VkPhysicalDeviceFeatures2& features) {
    for_each_feature_structure(&features, write_features);
}

VkResult enumerate_instance_version(uint32_t& version) {
    version = api_version;
    return VK_SUCCESS;
}

VkResult enumerate_instance_extension_properties(const char* layer, Enumeration<VkExtensionProperties, uint32_t> list) {
    return layer ? VK_ERROR_LAYER_NOT_PRESENT : list.give(instance_extensions);
}

VkResult enumerate_device_extension_properties(PhysicalDevice&, const char* layer,
                                               Enumeration<VkExtensionProperties, uint32_t> list) {
    return layer ? VK_ERROR_LAYER_NOT_PRESENT : list.give(device_extensions);
}

VkResult enumerate_physical_devices(Instance& instance, Enumeration<VkPhysicalDevice, uint32_t> list) {
    if (list.take(1)) *list.items = handle(&instance.physical_device);
    return list.result(1);
}

VkResult enumerate_physical_device_groups(Instance& instance,
                                          Enumeration<VkPhysicalDeviceGroupProperties, uint32_t> list) {
    if (list.take(1)) {
        list.items->physicalDeviceCount = 1;
        list.items->physicalDevices[0] = handle(&instance.physical_device);
        list.items->subsetAllocation = VK_FALSE;
    }
    return list.result(1);
}

}  // namespace heddle::vulkan
