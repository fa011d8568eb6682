#include "runtime/gpu/device.h"

#include <fmt/core.h>

#include <algorithm>

#include "heddle/error.h"

namespace heddle::gpu {
namespace {

VkPhysicalDeviceProperties properties_of(VkPhysicalDevice physical, void* more = nullptr) {
    auto all = make<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, more);
    vk().GetPhysicalDeviceProperties2(physical, &all);
    return all.properties;
}

uint32_t compute_family(VkPhysicalDevice physical) {
    uint32_t count = 0;
    vk().GetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vk().GetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    for (uint32_t i = 0; i < count; ++i) {
        if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return i;
    }
    throw Error("the device has no compute queue");
}

}  // namespace

std::vector<Description> list_devices() {
    constexpr std::string_view kinds[] = {"other", "integrated GPU", "discrete GPU", "virtual GPU", "CPU"};
    std::vector<Description> found;
    for (VkPhysicalDevice physical : vk().devices) {
        const VkPhysicalDeviceProperties properties = properties_of(physical);
        const size_t kind = properties.deviceType;
        found.push_back({properties.deviceName, kinds[kind < std::size(kinds) ? kind : 0], properties.apiVersion});
    }
    return found;
}

Device& Device::open(size_t number) {
    const std::vector<VkPhysicalDevice>& all = vk().devices;
    if (all.empty()) throw Error("there is no Vulkan device: that needs libvulkan.so.1 and a driver");
    if (number >= all.size())
        throw Error(fmt::format("there is no Vulkan device {}; they go from 0 to {}", number, all.size() - 1));
    static std::mutex opening;
    static auto& opened = *new std::vector<Device*>(all.size());
    const std::scoped_lock lock(opening);
    if (opened[number] == nullptr) opened[number] = new Device(all[number]);
    return *opened[number];
}

Device::Device(VkPhysicalDevice physical) {
    const VkPhysicalDeviceProperties properties = properties_of(physical);
    name = properties.deviceName;
    limits = properties.limits;
    if (properties.apiVersion < VK_API_VERSION_1_2) throw Error(name + " does not have Vulkan 1.2");
    properties12_.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
    properties11_ =
        make<decltype(properties11_)>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, &properties12_);
    properties_of(physical, &properties11_);
    vk().GetPhysicalDeviceMemoryProperties(physical, &memory_types_);
    create(physical);
}

void Device::create(VkPhysicalDevice physical) {
    auto all12 = features12_ = make<decltype(features12_)>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    auto all11 = make<decltype(features11_)>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &all12);
    auto all = make<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &all11);
    vk().GetPhysicalDeviceFeatures2(physical, &all);
    features11_ = make<decltype(features11_)>(all11.sType, &features12_);
    features_.shaderInt64 = all.features.shaderInt64;
    features_.shaderFloat64 = all.features.shaderFloat64;
    features11_.storageBuffer16BitAccess = all11.storageBuffer16BitAccess;
    features12_.storageBuffer8BitAccess = all12.storageBuffer8BitAccess;
    features12_.shaderBufferInt64Atomics = all12.shaderBufferInt64Atomics;
    features12_.shaderSharedInt64Atomics = all12.shaderSharedInt64Atomics;

    const float priority = 1;
    auto queue = make<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue.queueFamilyIndex = compute_family(physical);
    queue.queueCount = 1;
    queue.pQueuePriorities = &priority;
    auto info = make<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features11_);
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    info.pEnabledFeatures = &features_;
    require(vk().CreateDevice(physical, &info, nullptr, &handle), "open the device");
    vk().GetDeviceQueue(handle, queue.queueFamilyIndex, 0, &queue_);

    auto pool = make<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    pool.queueFamilyIndex = queue.queueFamilyIndex;
    require(vk().CreateCommandPool(handle, &pool, nullptr, &pool_), "open the device");
    auto buffers = make<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    buffers.commandPool = pool_;
    buffers.commandBufferCount = 1;
    require(vk().AllocateCommandBuffers(handle, &buffers, &commands_), "open the device");
}

const char* Device::missing_feature(spv::Capability capability) const {
    const auto unless = [](uint32_t is_there, const char* feature) { return is_there != 0 ? nullptr : feature; };
    const uint32_t operations = properties11_.subgroupSupportedOperations;
    using enum spv::Capability;
    switch (capability) {
    case Int64: return unless(features_.shaderInt64, "shaderInt64");
    case Float64: return unless(features_.shaderFloat64, "shaderFloat64");
    case StorageBuffer8BitAccess: return unless(features12_.storageBuffer8BitAccess, "storageBuffer8BitAccess");
    case StorageBuffer16BitAccess: return unless(features11_.storageBuffer16BitAccess, "storageBuffer16BitAccess");
    case Int64Atomics: return unless(features12_.shaderBufferInt64Atomics, "shaderBufferInt64Atomics");
    case GroupNonUniformBallot: return unless(operations & VK_SUBGROUP_FEATURE_BALLOT_BIT, "subgroup ballots");
    case GroupNonUniformShuffle: return unless(operations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "subgroup shuffles");
    default: return nullptr;
    }
}

void Device::require_support(const DeviceCode& code) const {
    const spirv::DeviceLayout& layout = code.layout;
    for (const spv::Capability capability : code.capabilities) {
        if (const char* feature = missing_feature(capability))
            throw Error(fmt::format("the kernel needs {}, which {} lacks", feature, name));
    }
    if (layout.has_shared_atomic64 && features12_.shaderSharedInt64Atomics == 0)
        throw Error(fmt::format("the kernel needs shaderSharedInt64Atomics, which {} lacks", name));
    const auto within = [&](uint32_t needed, uint32_t limit, const char* what) {
        if (needed > limit)
            throw Error(fmt::format("the kernel needs {} {}, and {} has {}", needed, what, name, limit));
    };
    within(layout.group_items, std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
           "work-items in a group");
    within(layout.shared_bytes, limits.maxComputeSharedMemorySize, "bytes of shared memory");
    within(layout.slots + 1, limits.maxPerStageDescriptorStorageBuffers, "storage buffers");
    within(layout.subgroup_size, properties11_.subgroupSize, "lanes in a subgroup");
}

spirv::FloatTraits Device::float_traits() const {
    const VkPhysicalDeviceVulkan12Properties& p = properties12_;
    const auto both = [&](VkBool32 single, VkBool32 twice) {
        return single != 0 && (twice != 0 || features_.shaderFloat64 == 0);
    };
    return {both(p.shaderSignedZeroInfNanPreserveFloat32, p.shaderSignedZeroInfNanPreserveFloat64),
            both(p.shaderDenormPreserveFloat32, p.shaderDenormPreserveFloat64),
            both(p.shaderRoundingModeRTEFloat32, p.shaderRoundingModeRTEFloat64)};
}

const Memory* Device::find(const BufferRange& range) {
    const std::scoped_lock lock(listing_);
    const auto after = allocations_.upper_bound(range.data);
    if (after == allocations_.begin()) return nullptr;
    const Memory* memory = std::prev(after)->second;
    const size_t offset = reinterpret_cast<uintptr_t>(range.data) - reinterpret_cast<uintptr_t>(memory->data());
    return offset <= memory->size() && range.size <= memory->size() - offset ? memory : nullptr;
}

void Device::run(const std::function<void(VkCommandBuffer)>& record) {
    const std::scoped_lock lock(running_);
    require(vk().ResetCommandPool(handle, pool_, 0), "launch");
    auto begin = make<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    begin.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    require(vk().BeginCommandBuffer(commands_, &begin), "launch");
    record(commands_);
    auto barrier = make<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
    barrier.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT;
    barrier.dstAccessMask = VK_ACCESS_HOST_READ_BIT | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
    vk().CmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                            VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &barrier, 0,
                            nullptr, 0, nullptr);
    require(vk().EndCommandBuffer(commands_), "launch");
    auto submission = make<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    submission.commandBufferCount = 1;
    submission.pCommandBuffers = &commands_;
    require(vk().QueueSubmit(queue_, 1, &submission, nullptr), "launch");
    require(vk().QueueWaitIdle(queue_), "finish a launch");
}

Memory::Memory(Device& device, size_t bytes) : device_(device), size_(bytes) {
    if (bytes > device.properties11_.maxMemoryAllocationSize - padding) {
        throw Error(fmt::format("{} bytes are more than {} can allocate at once", bytes, device.name));
    }
    try {
        allocate();
        const std::scoped_lock lock(device.listing_);
        device.allocations_[mapped_] = this;
    } catch (...) {
        release();
        throw;
    }
}

// The device's own memory comes first, where the host can map it. That heap may be small, so it may not be the last.
void Memory::allocate() {
    auto info = make<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = size_ + padding;
    info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    require(vk().CreateBuffer(device_.handle, &info, nullptr, &buffer_), "make a buffer");
    VkMemoryRequirements needs{};
    vk().GetBufferMemoryRequirements(device_.handle, buffer_, &needs);
    auto request = make<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    request.allocationSize = needs.size;
    constexpr uint32_t mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (const uint32_t wanted : {mappable | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, mappable}) {
        for (uint32_t i = 0; i < device_.memory_types_.memoryTypeCount && result != VK_SUCCESS; ++i) {
            const uint32_t flags = device_.memory_types_.memoryTypes[i].propertyFlags;
            if ((needs.memoryTypeBits >> i & 1) == 0 || (flags & wanted) != wanted) continue;
            if ((flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD) != 0) continue;  // needs a feature
            request.memoryTypeIndex = i;
            VkDeviceMemory memory = nullptr;
            result = vk().AllocateMemory(device_.handle, &request, nullptr, &memory);
            if (result == VK_SUCCESS) memory_ = memory;
        }
    }
    require(result, "make a buffer");
    require(vk().BindBufferMemory(device_.handle, buffer_, memory_, 0), "make a buffer");
    require(vk().MapMemory(device_.handle, memory_, 0, VK_WHOLE_SIZE, 0, &mapped_), "map a buffer");
}

void Memory::release() {
    vk().DestroyBuffer(device_.handle, buffer_, nullptr);
    vk().FreeMemory(device_.handle, memory_, nullptr);
}

Memory::~Memory() {
    const std::scoped_lock lock(device_.listing_);
    device_.allocations_.erase(mapped_);
    release();
}

}  // namespace heddle::gpu
