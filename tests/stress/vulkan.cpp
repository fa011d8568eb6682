#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <mutex>

#include "frontend/glsl/compile.h"
#include "stress/client.h"

#define VK(command) reinterpret_cast<PFN_##command>(find_(instance_, #command))

namespace heddle::test {
namespace {

constexpr const char* source = R"(#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Words { uint xs[]; };
    layout(push_constant) uniform Constants { uint factor; };
    void main() {
        xs[gl_GlobalInvocationID.x] *= factor;
        atomicAdd(xs[xs.length() - 1], 1);
    })";

constexpr VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
constexpr VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
constexpr VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

void check(VkResult result) {
    if (result != VK_SUCCESS) throw std::runtime_error("a Vulkan command returned " + std::to_string(result));
}

class Device {
public:
    explicit Device(Route route) : library_(load(route == Route::loader ? "libvulkan.so.1" : VULKAN_DRIVER)) {
        find_ = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
            dlsym(library_.get(), route == Route::loader ? "vkGetInstanceProcAddr" : "vk_icdGetInstanceProcAddr"));
        const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                            .apiVersion = VK_API_VERSION_1_3};
        const VkInstanceCreateInfo instance{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application};
        check(VK(vkCreateInstance)(&instance, nullptr, &instance_));
        uint32_t count = 1;
        VkPhysicalDevice physical{};
        check(VK(vkEnumeratePhysicalDevices)(instance_, &count, &physical));
        const float priority = 1;
        const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
        const char* extension = VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
        const VkDeviceCreateInfo device{
            VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue, 0, nullptr, 1, &extension};
        check(VK(vkCreateDevice)(physical, &device, nullptr, &device_));
        VK(vkGetDeviceQueue)(device_, 0, 0, &queue_);

        const VkDescriptorSetLayoutBinding binding{0, storage, 1, stage};
        set_layout_ = make(VK(vkCreateDescriptorSetLayout), VK(vkDestroyDescriptorSetLayout),
                           {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                            VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 1, &binding});
        VkDescriptorSetLayout set = set_layout_.get();
        const VkPushConstantRange constants{stage, 0, sizeof(uint32_t)};
        layout_ = make(VK(vkCreatePipelineLayout), VK(vkDestroyPipelineLayout),
                       {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &constants});
    }

    ~Device() {
        layout_.reset();
        set_layout_.reset();
        VK(vkDestroyDevice)(device_, nullptr);
        VK(vkDestroyInstance)(instance_, nullptr);
    }
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    std::shared_ptr<VkPipeline_T> compile() const {
        static const std::vector<uint32_t> code = glsl::compile(source);
        const auto module =
            make(VK(vkCreateShaderModule), VK(vkDestroyShaderModule),
                 {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * code.size(), code.data()});
        const VkComputePipelineCreateInfo info{
            .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
            .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, module.get(), "main"},
            .layout = layout_.get()};
        VkPipeline pipeline{};
        check(VK(vkCreateComputePipelines)(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
        return own(pipeline, VK(vkDestroyPipeline));
    }

    void launch(VkPipeline pipeline, std::span<uint32_t> words, uint32_t factor) const {
        const auto memory = make(VK(vkAllocateMemory), VK(vkFreeMemory),
                                 {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, words.size_bytes() + 64});
        const auto buffer = make(
            VK(vkCreateBuffer), VK(vkDestroyBuffer),
            {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, words.size_bytes(), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
        check(VK(vkBindBufferMemory)(device_, buffer.get(), memory.get(), 0));
        void* mapped = nullptr;
        check(VK(vkMapMemory)(device_, memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped));
        std::ranges::copy(words, static_cast<uint32_t*>(mapped));
        run([&](VkCommandBuffer commands) {
            const VkDescriptorBufferInfo range{buffer.get(), 0, VK_WHOLE_SIZE};
            const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                             .descriptorCount = 1,
                                             .descriptorType = storage,
                                             .pBufferInfo = &range};
            VK(vkCmdBindPipeline)(commands, compute, pipeline);
            VK(vkCmdPushDescriptorSetKHR)(commands, compute, layout_.get(), 0, 1, &write);
            VK(vkCmdPushConstants)(commands, layout_.get(), stage, 0, sizeof factor, &factor);
            VK(vkCmdDispatch)(commands, words.size() / group_size, 1, 1);
        });
        std::copy_n(static_cast<uint32_t*>(mapped), words.size(), words.begin());
    }

private:
    template <class Object>
    using Destroy = void (*)(VkDevice, Object*, const VkAllocationCallbacks*);

    template <class Object>
    std::shared_ptr<Object> own(Object* object, Destroy<Object> destroy) const {
        return {object, [=, this](Object* gone) { destroy(device_, gone, nullptr); }};
    }

    template <class Info, class Object>
    std::shared_ptr<Object> make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Object**),
                                 Destroy<Object> destroy, const std::type_identity_t<Info>& info) const {
        Object* object = nullptr;
        check(create(device_, &info, nullptr, &object));
        return own(object, destroy);
    }

    void run(const std::function<void(VkCommandBuffer)>& record) const {
        const auto pool =
            make(VK(vkCreateCommandPool), VK(vkDestroyCommandPool), {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
        const VkCommandBufferAllocateInfo wanted{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool.get(),
                                                 VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        VkCommandBuffer commands{};
        check(VK(vkAllocateCommandBuffers)(device_, &wanted, &commands));
        const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        check(VK(vkBeginCommandBuffer)(commands, &begin));
        record(commands);
        check(VK(vkEndCommandBuffer)(commands));

        const auto fence = make(VK(vkCreateFence), VK(vkDestroyFence), {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
        VkFence done = fence.get();
        const VkSubmitInfo submission{
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
        std::unique_lock lock(submitting_);
        check(VK(vkQueueSubmit)(queue_, 1, &submission, done));
        lock.unlock();
        check(VK(vkWaitForFences)(device_, 1, &done, VK_TRUE, UINT64_MAX));
    }

    std::shared_ptr<void> library_;
    PFN_vkGetInstanceProcAddr find_ = nullptr;
    VkInstance instance_{};
    VkDevice device_{};
    VkQueue queue_{};
    mutable std::mutex submitting_;
    std::shared_ptr<VkDescriptorSetLayout_T> set_layout_;
    std::shared_ptr<VkPipelineLayout_T> layout_;
};

}  // namespace

Compile open_vulkan(Route route) {
    return [device = std::make_shared<const Device>(route)]() -> Launch {
        // The members of a pair end in a known order, and a lambda's captures do not.
        return [owned = std::pair(device, device->compile())](std::span<uint32_t> words, uint32_t factor) {
            owned.first->launch(owned.second.get(), words, factor);
        };
    };
}

}  // namespace heddle::test
