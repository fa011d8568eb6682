#include "vulkan_harness/device_test.h"

#include <array>
#include <cstdlib>
#include <stdexcept>

namespace heddle::test {
namespace {

VkBool32 fail_test(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                   const VkDebugUtilsMessengerCallbackDataEXT* data, void*) {
    ADD_FAILURE() << data->pMessage;
    return VK_FALSE;
}

}  // namespace

void check(VkResult result) {
    if (result != VK_SUCCESS) throw std::runtime_error("a Vulkan command returned " + std::to_string(result));
}

void DeviceTest::SetUp() {
    setenv("VK_DRIVER_FILES", HEDDLE_MANIFEST, 0);
    open_instance();
    open_device();
    vkGetDeviceQueue(device, 0, 0, &queue);
    command_pool = make(vkCreateCommandPool, vkDestroyCommandPool,
                        {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                         .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
}

void DeviceTest::TearDown() {
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
}

void DeviceTest::open_instance() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const char* layer = "VK_LAYER_KHRONOS_validation";
    const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application,
                                    .enabledLayerCount = validated_ ? 1U : 0U,
                                    .ppEnabledLayerNames = &layer,
                                    .enabledExtensionCount = 1,
                                    .ppEnabledExtensionNames = &extension};
    check(vkCreateInstance(&info, nullptr, &instance));
    at_end([this] { vkDestroyInstance(instance, nullptr); });

    const auto create = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT"));
    const auto destroy = reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(instance, "vkDestroyDebugUtilsMessengerEXT"));
    const VkDebugUtilsMessengerCreateInfoEXT listener{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = fail_test};
    VkDebugUtilsMessengerEXT messenger{};
    check(create(instance, &listener, nullptr, &messenger));
    at_end([=, this] { destroy(instance, messenger, nullptr); });
}

void DeviceTest::open_device() {
    uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance, &count, &physical_device));
    VkPhysicalDeviceVulkan13Features of_1_3{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceRobustness2FeaturesEXT robustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
                                                      &of_1_3};
    VkPhysicalDeviceVulkan12Features of_1_2{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &robustness};
    VkPhysicalDeviceVulkan11Features of_1_1{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &of_1_2};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &of_1_1};
    vkGetPhysicalDeviceFeatures2(physical_device, &features);

    const std::array extensions{"VK_EXT_robustness2", "VK_EXT_external_memory_host", "VK_KHR_maintenance3",
                                "VK_KHR_push_descriptor"};
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue_info{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue_info,
                                  .enabledExtensionCount = extensions.size(),
                                  .ppEnabledExtensionNames = extensions.data()};
    check(vkCreateDevice(physical_device, &info, nullptr, &device));
    at_end([this] { vkDestroyDevice(device, nullptr); });
}

VkDeviceMemory DeviceTest::make_memory(VkDeviceSize size) {
    const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    return make(vkAllocateMemory, vkFreeMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, size});
}

HostBuffer DeviceTest::make_buffer(const std::vector<uint32_t>& contents) {
    VkBuffer buffer = make(vkCreateBuffer, vkDestroyBuffer,
                           {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = contents.size() * sizeof(uint32_t),
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                     VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                                     VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT});
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    const VkDeviceSize offset = needs.alignment;  // so that every test depends on the offset being honoured
    VkDeviceMemory memory = make_memory(offset + needs.size);
    check(vkBindBufferMemory(device, buffer, memory, offset));
    void* mapped = nullptr;
    check(vkMapMemory(device, memory, offset, VK_WHOLE_SIZE, 0, &mapped));
    const HostBuffer result{buffer, {static_cast<uint32_t*>(mapped), contents.size()}};
    std::ranges::copy(contents, result.words.begin());
    return result;
}

VkFence DeviceTest::make_fence() { return make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}); }

VkCommandBuffer DeviceTest::record(const Recorder& recorder, VkCommandBufferLevel level) {
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = command_pool,
                                           .level = level,
                                           .commandBufferCount = 1};
    VkCommandBuffer commands{};
    check(vkAllocateCommandBuffers(device, &info, &commands));
    const VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .pInheritanceInfo = &inheritance};
    check(vkBeginCommandBuffer(commands, &begin));
    recorder(commands);
    check(vkEndCommandBuffer(commands));
    return commands;
}

void DeviceTest::submit(VkCommandBuffer commands, VkFence fence) {
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    check(vkQueueSubmit(queue, 1, &info, fence));
}

void DeviceTest::run(const Recorder& recorder) {
    VkCommandBuffer commands = record(recorder);
    submit(commands);
    check(vkQueueWaitIdle(queue));
    vkFreeCommandBuffers(device, command_pool, 1, &commands);
}

void DeviceTest::barrier(VkCommandBuffer commands) {
    const VkMemoryBarrier everything{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                         &everything, 0, nullptr, 0, nullptr);
}

}  // namespace heddle::test
