// A Vulkan device for a test, reached through the loader. VK_DRIVER_FILES may name a driver other than Heddle.
#pragma once
#include <gtest/gtest.h>
#include <vulkan/vulkan.h>

#include <functional>
#include <span>
#include <vector>

namespace heddle::test {

void check(VkResult result);  // throws unless it is VK_SUCCESS

struct HostBuffer {
    VkBuffer handle = VK_NULL_HANDLE;
    std::span<uint32_t> words;

    std::vector<uint32_t> contents() const { return {words.begin(), words.end()}; }
};

// Enables every feature and extension that a compute shader could use. A message from the validation layer fails the
// test.
class DeviceTest : public testing::Test {
protected:
    explicit DeviceTest(bool validated = true) : validated_(validated) {}
    void SetUp() override;
    void TearDown() override;

    // An object that is destroyed when the test ends.
    template <class Info, class Handle>
    Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                const std::type_identity_t<Info>& info) {
        Handle handle{};
        check(create(device, &info, nullptr, &handle));
        at_end([=, this] { destroy(device, handle, nullptr); });
        return handle;
    }
    template <class Function>
    Function extension(const char* command) {
        return reinterpret_cast<Function>(vkGetDeviceProcAddr(device, command));
    }
    void at_end(std::function<void()> action) { cleanups_.push_back(std::move(action)); }

    VkDeviceMemory make_memory(VkDeviceSize size);
    HostBuffer make_buffer(const std::vector<uint32_t>& contents);
    VkFence make_fence();

    using Recorder = std::function<void(VkCommandBuffer)>;
    VkCommandBuffer record(const Recorder& recorder, VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    void submit(VkCommandBuffer commands, VkFence fence = VK_NULL_HANDLE);
    void run(const Recorder& recorder);  // records, submits and waits
    static void barrier(VkCommandBuffer commands);

    VkInstance instance{};
    VkPhysicalDevice physical_device{};
    VkDevice device{};
    VkQueue queue{};
    VkCommandPool command_pool{};

private:
    void open_instance();
    void open_device();

    bool validated_;
    std::vector<std::function<void()>> cleanups_;
};

}  // namespace heddle::test
