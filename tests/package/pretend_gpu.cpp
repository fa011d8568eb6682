// A Vulkan and OpenCL driver that only says that it has a GPU, to see where the loaders list Heddle beside it.
#include <CL/cl_icd.h>
#include <vulkan/vk_icd.h>

#include <cstring>
#include <string_view>

namespace {

constexpr char name[] = "Pretend GPU";

uintptr_t instance = ICD_LOADER_MAGIC, physical_device = ICD_LOADER_MAGIC;

VkResult create_instance(const void* /*info*/, const void* /*allocator*/, void** made) {
    *made = &instance;
    return VK_SUCCESS;
}

VkResult list_devices(VkInstance /*instance*/, uint32_t* count, void** devices) {
    if (devices != nullptr) *devices = &physical_device;
    *count = 1;
    return VK_SUCCESS;
}

// The least of the kinds of GPU that a machine really has.
void describe(VkPhysicalDevice /*device*/, VkPhysicalDeviceProperties* properties) {
    *properties = {};
    properties->apiVersion = VK_API_VERSION_1_0;
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    std::memcpy(properties->deviceName, name, sizeof name);
}

VkResult list_nothing(const char* /*layer*/, uint32_t* count) {
    *count = 0;
    return VK_SUCCESS;
}

VkResult list_no_device_extensions(VkPhysicalDevice /*device*/, const char* layer, uint32_t* count) {
    return list_nothing(layer, count);
}

void do_nothing() {}

cl_icd_dispatch table;
const cl_icd_dispatch* const platform = &table;

cl_int list_platforms(cl_uint /*room*/, const void** platforms, cl_uint* count) {
    table.clGetPlatformInfo = [](cl_platform_id, cl_platform_info query, size_t, void* text, size_t* size) {
        const std::string_view answer = query == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : name;
        if (text != nullptr) std::memcpy(text, answer.begin(), answer.size() + 1);
        if (size != nullptr) *size = answer.size() + 1;
        return CL_SUCCESS;
    };
    table.clGetDeviceIDs = [](cl_platform_id, cl_device_type type, cl_uint, cl_device_id*, cl_uint* found) {
        *found = (type & CL_DEVICE_TYPE_GPU) != 0 ? 1 : 0;
        return *found != 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
    };
    if (platforms != nullptr) *platforms = static_cast<const void*>(&platform);
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance /*instance*/, const char* pName) {
    const std::string_view wanted = pName;
    const auto erased = [](auto* function) { return reinterpret_cast<PFN_vkVoidFunction>(function); };
    if (wanted == "vkCreateInstance") return erased(create_instance);
    if (wanted == "vkEnumeratePhysicalDevices") return erased(list_devices);
    if (wanted == "vkGetPhysicalDeviceProperties") return erased(describe);
    if (wanted == "vkEnumerateInstanceExtensionProperties") return erased(list_nothing);
    if (wanted == "vkEnumerateDeviceExtensionProperties") return erased(list_no_device_extensions);
    // The loader insists on the rest of Vulkan 1.0, but does not call it.
    return wanted.ends_with("2") || wanted.ends_with("KHR") || wanted.ends_with("Version") ? nullptr : do_nothing;
}

void* clGetExtensionFunctionAddress(const char* func_name) {
    if (std::string_view(func_name) == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(list_platforms);
    list_platforms(0, nullptr, nullptr);
    return std::string_view(func_name) == "clGetPlatformInfo" ? reinterpret_cast<void*>(table.clGetPlatformInfo)
                                                              : nullptr;
}
}
#pragma GCC visibility pop
