// The instance, and the extensions and features that a caller may enable.
#pragma once
#include "drivers/vulkan/tables.h"
#include "vulkan_api.h"

namespace heddle::vulkan {

struct PhysicalDevice : Dispatchable {};

struct Instance : Dispatchable {
    explicit Instance(const VkInstanceCreateInfo& info);

    PhysicalDevice physical_device;
};

// These throw a Failure if something that is asked for is not offered.
ExtensionSet find_extensions(std::span<const VkExtensionProperties> offered, std::span<const char* const> names);
void check_features(const VkDeviceCreateInfo& info);

}  // namespace heddle::vulkan
