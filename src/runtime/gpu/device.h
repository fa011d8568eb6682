// A Vulkan device, and memory on it that the host can reach.
#pragma once
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "compiler/gpu/compile_spirv.h"
#include "ir/launch.h"
#include "runtime/gpu/api.h"

namespace heddle::gpu {

struct Description {
    std::string name;
    std::string_view kind;  // such as "discrete GPU"
    uint32_t version = 0;   // of Vulkan
};

std::vector<Description> list_devices();

class Memory;

class Device {
public:
    // By its place in list_devices(). It stays open until the process ends. Throws an Error if it cannot be used.
    static Device& open(size_t number);

    // Throws an Error that names what the code needs and the device lacks.
    void require_support(const DeviceCode& code) const;
    spirv::FloatTraits float_traits() const;  // as far as Vulkan tells them
    bool has_doubles() const { return features_.shaderFloat64 != 0; }

    // The allocation that holds all of the range, or null.
    const Memory* find(const BufferRange& range);

    // Runs the commands that `record` adds, and waits until the host can see what they wrote.
    void run(const std::function<void(VkCommandBuffer)>& record);

    std::string name;
    VkDevice handle = nullptr;
    VkPhysicalDeviceLimits limits{};

private:
    friend class Memory;

    explicit Device(VkPhysicalDevice physical);
    void create(VkPhysicalDevice physical);
    const char* missing_feature(spv::Capability capability) const;

    VkPhysicalDeviceFeatures features_{};
    VkPhysicalDeviceVulkan11Features features11_{};
    VkPhysicalDeviceVulkan12Features features12_{};
    VkPhysicalDeviceVulkan11Properties properties11_{};
    VkPhysicalDeviceVulkan12Properties properties12_{};
    VkPhysicalDeviceMemoryProperties memory_types_{};

    std::mutex running_;
    VkQueue queue_ = nullptr;
    VkCommandPool pool_ = nullptr;
    VkCommandBuffer commands_ = nullptr;

    std::mutex listing_;
    std::map<const void*, const Memory*> allocations_;
};

// Its contents start unspecified. It has a few bytes more than were asked for, so that none is empty.
class Memory {
public:
    static constexpr size_t padding = 8;

    Memory(Device& device, size_t bytes);
    ~Memory();
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;

    std::byte* data() const { return static_cast<std::byte*>(mapped_); }
    size_t size() const { return size_; }
    VkBuffer buffer() const { return buffer_; }

private:
    void allocate();
    void release();

    Device& device_;
    size_t size_;
    VkBuffer buffer_ = nullptr;
    VkDeviceMemory memory_ = nullptr;
    void* mapped_ = nullptr;
};

}  // namespace heddle::gpu
