#include "runtime/gpu/api.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "heddle/error.h"

namespace heddle::gpu {
namespace {

Api open_loader() {
    Api api;
    void* const loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    if (loader == nullptr) return api;
    const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
    auto application = make<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.pEngineName = "Heddle";
    application.apiVersion = VK_API_VERSION_1_2;
    auto info = make<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;
    VkInstance instance = nullptr;
    const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
    const VkResult result = create(&info, nullptr, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return api;
    require(result, "start Vulkan");
#define X(name) api.name = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
    HEDDLE_VULKAN_FUNCTIONS(X)
#undef X
    // The loader fails, rather than count zero, if none of its drivers finds hardware.
    uint32_t count = 0;
    if (api.EnumeratePhysicalDevices(instance, &count, nullptr) != VK_SUCCESS) return api;
    api.devices.resize(count);
    require(api.EnumeratePhysicalDevices(instance, &count, api.devices.data()), "list the Vulkan devices");
    api.devices.resize(count);
    return api;
}

}  // namespace

const Api& vk() {
    static const Api* const api = new Api(open_loader());
    return *api;
}

void require(VkResult result, const char* action) {
    if (result == VK_SUCCESS) return;
    const std::string reason = result == VK_ERROR_OUT_OF_HOST_MEMORY     ? "the host is out of memory"
                               : result == VK_ERROR_OUT_OF_DEVICE_MEMORY ? "the device is out of memory"
                               : result == VK_ERROR_DEVICE_LOST          ? "the device was lost"
                                                                         : fmt::format("VkResult {}", int{result});
    throw Error(fmt::format("cannot {}: {}", action, reason));
}

}  // namespace heddle::gpu
