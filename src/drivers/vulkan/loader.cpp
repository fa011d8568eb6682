// What the Vulkan loader calls to find the driver's commands.
#include <vulkan/vk_icd.h>

#include "drivers/vulkan/device.h"
#include "drivers/vulkan/tables.h"

namespace heddle::vulkan {
namespace {

static_assert(Dispatchable{}.loader_data == ICD_LOADER_MAGIC);

template <class Accept>
PFN_vkVoidFunction find_command(std::string_view name, Accept accept) {
    const auto found = std::ranges::lower_bound(entry_points, name, {}, &EntryPoint::name);
    return found != entry_points.end() && found->name == name && accept(*found) ? found->address() : nullptr;
}

}  // namespace

PFN_vkVoidFunction get_instance_proc_addr(Instance* instance, const char* name) {
    return find_command(name, [&](const EntryPoint& entry) { return instance || entry.scope == Scope::global; });
}

PFN_vkVoidFunction get_device_proc_addr(Device& device, const char* name) {
    return find_command(name, [&](const EntryPoint& entry) {
        return entry.scope == Scope::device && (entry.needs & ~device.extensions) == 0;
    });
}

#pragma GCC visibility push(default)
extern "C" {

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
    *version = std::min(*version, 5U);
    return VK_SUCCESS;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
    return get_instance_proc_addr(from(instance), name);
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance, const char* name) {
    return find_command(name, [](const EntryPoint& entry) { return entry.scope == Scope::physical_device; });
}
}
#pragma GCC visibility pop

}  // namespace heddle::vulkan
