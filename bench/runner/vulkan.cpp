#include <vulkan/vulkan.h>

#include <cstring>
#include <span>
#include <stdexcept>

#include "device.h"

namespace bench {
namespace {

void check(VkResult result, const char* step) {
    if (result < VK_SUCCESS) throw std::runtime_error(std::string(step) + ": Vulkan error " + std::to_string(result));
}

template <class Parent, class Info, class Object>
Object create(const char* step, VkResult (*function)(Parent, const Info*, const VkAllocationCallbacks*, Object*),
              Parent parent, const std::type_identity_t<Info>& info) {
    Object object{};
    check(function(parent, &info, nullptr, &object), step);
    return object;
}

uint32_t count_of(const auto& list) { return static_cast<uint32_t>(list.size()); }

VkPhysicalDevice first_device() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance{};
    check(vkCreateInstance(&info, nullptr, &instance), "create an instance");
    VkPhysicalDevice device{};
    uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance, &count, &device), "find a device");
    if (count == 0) throw std::runtime_error("the driver has no device");
    return device;
}

uint32_t compute_family(VkPhysicalDevice device) {
    std::array<VkQueueFamilyProperties, 16> families{};
    uint32_t count = families.size();
    vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
    for (uint32_t i = 0; i < count; ++i) {
        if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return i;
    }
    throw std::runtime_error("the device has no compute queue");
}

// Memory that the host can map, and that is the device's own if there is any such.
uint32_t memory_type(VkPhysicalDevice device, uint32_t allowed) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(device, &memory);
    constexpr VkFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    for (const VkFlags wanted : {mappable | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, mappable}) {
        for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
            if ((allowed >> i & 1) != 0 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
        }
    }
    throw std::runtime_error("the device has no memory that the host can map");
}

constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

VkDescriptorType descriptor_type(const Picture& picture) {
    if (picture.width == 0) return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    return picture.is_output ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

class Vulkan final : public Device {
public:
    explicit Vulkan(const Signature& signature) : scalars_(signature.scalars) {
        create_device();
        create_descriptors(signature.pictures);
        for (size_t i = 0; i < signature.pictures.size(); ++i)
            add_buffer(signature.buffer_sizes[i], signature.pictures[i]);
    }

    std::string name() override {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(physical_, &properties);
        return properties.deviceName;
    }

    void write(size_t buffer, const std::string& contents) override {
        contents.copy(buffers_[buffer].mapped.data(), contents.size());
        transfer(buffers_[buffer], true);
    }
    std::string read(size_t buffer) override {
        transfer(buffers_[buffer], false);
        return {buffers_[buffer].mapped.data(), buffers_[buffer].mapped.size()};
    }

    void compile(const std::string& code) override {
        std::vector<uint32_t> words(code.size() / sizeof(uint32_t));
        std::memcpy(words.data(), code.data(), words.size() * sizeof(uint32_t));
        VkShaderModule shader = create("create a shader", vkCreateShaderModule, device_,
                                       {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = words.size() * sizeof(uint32_t),
                                        .pCode = words.data()});
        const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                               .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                         .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                         .module = shader,
                                                         .pName = "main"},
                                               .layout = layout_};
        check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_), "compile");
    }

    void set_grid(const Extent& groups) override {
        begin(commands_);
        vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
        vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &descriptors_, 0, nullptr);
        if (!scalars_.empty())
            vkCmdPushConstants(commands_, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, scalar_bytes(), scalars_.data());
        vkCmdDispatch(commands_, groups[0], groups[1], groups[2]);
        const VkMemoryBarrier to_host{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                      .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
        vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                             &to_host, 0, nullptr, 0, nullptr);
        check(vkEndCommandBuffer(commands_), "record");
    }

    void launch() override { run(commands_); }

private:
    struct Buffer {
        VkBuffer handle{};
        std::span<char> mapped;
        VkImage image{};  // then the buffer only carries its texels to and from the host
        VkExtent3D extent{};
    };

    static void begin(VkCommandBuffer commands) {
        const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        check(vkBeginCommandBuffer(commands, &info), "record");
    }

    void run(VkCommandBuffer commands) {
        const VkSubmitInfo info{
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
        check(vkQueueSubmit(queue_, 1, &info, VK_NULL_HANDLE), "launch");
        check(vkQueueWaitIdle(queue_), "wait");
    }

    void transfer(const Buffer& buffer, bool to_image) {
        if (buffer.image == VK_NULL_HANDLE) return;
        const auto barrier = [&](VkImageLayout before) {
            constexpr VkAccessFlags all = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
            const VkImageMemoryBarrier change{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                              nullptr,
                                              all,
                                              all,
                                              before,
                                              general,
                                              0,
                                              0,
                                              buffer.image,
                                              whole_image};
            vkCmdPipelineBarrier(transfers_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                                 0, nullptr, 0, nullptr, 1, &change);
        };
        const VkBufferImageCopy region{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                       .imageExtent = buffer.extent};
        begin(transfers_);
        barrier(to_image ? VK_IMAGE_LAYOUT_UNDEFINED : general);
        if (to_image)
            vkCmdCopyBufferToImage(transfers_, buffer.handle, buffer.image, general, 1, &region);
        else
            vkCmdCopyImageToBuffer(transfers_, buffer.image, general, buffer.handle, 1, &region);
        barrier(general);
        check(vkEndCommandBuffer(transfers_), "record");
        run(transfers_);
    }

    uint32_t scalar_bytes() const { return count_of(scalars_) * sizeof(uint32_t); }

    void create_device() {
        const uint32_t family = compute_family(physical_);
        const float priority = 1;
        const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                            .queueFamilyIndex = family,
                                            .queueCount = 1,
                                            .pQueuePriorities = &priority};
        device_ = create(
            "create a device", vkCreateDevice, physical_,
            {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue});
        vkGetDeviceQueue(device_, family, 0, &queue_);

        VkCommandPool pool = create("create a command pool", vkCreateCommandPool, device_,
                                    {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = family});
        const VkCommandBufferAllocateInfo info{
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
        for (VkCommandBuffer* commands : {&commands_, &transfers_})
            check(vkAllocateCommandBuffers(device_, &info, commands), "allocate a command buffer");
    }

    void create_descriptors(const std::vector<Picture>& pictures) {
        const uint32_t buffers = count_of(pictures);
        std::vector<VkDescriptorPoolSize> sizes;
        std::vector<VkDescriptorSetLayoutBinding> bindings;
        for (uint32_t i = 0; i < buffers; ++i) {
            bindings.push_back({i, descriptor_type(pictures[i]), 1, VK_SHADER_STAGE_COMPUTE_BIT});
            sizes.push_back({descriptor_type(pictures[i]), 1});
        }
        VkDescriptorSetLayout set_layout = create("create a set layout", vkCreateDescriptorSetLayout, device_,
                                                  {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                   .bindingCount = buffers,
                                                   .pBindings = bindings.data()});
        const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, scalar_bytes()};
        layout_ = create("create a pipeline layout", vkCreatePipelineLayout, device_,
                         {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                          .setLayoutCount = 1,
                          .pSetLayouts = &set_layout,
                          .pushConstantRangeCount = scalars_.empty() ? 0U : 1U,
                          .pPushConstantRanges = &range});

        VkDescriptorPool pool = create("create a descriptor pool", vkCreateDescriptorPool, device_,
                                       {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = 1,
                                        .poolSizeCount = buffers,
                                        .pPoolSizes = sizes.data()});
        const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                               .descriptorPool = pool,
                                               .descriptorSetCount = 1,
                                               .pSetLayouts = &set_layout};
        check(vkAllocateDescriptorSets(device_, &info, &descriptors_), "allocate descriptors");
    }

    VkDeviceMemory allocate(const VkMemoryRequirements& needs) {
        return create("allocate memory", vkAllocateMemory, device_,
                      {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                       .allocationSize = needs.size,
                       .memoryTypeIndex = memory_type(physical_, needs.memoryTypeBits)});
    }

    VkDescriptorImageInfo add_image(Buffer& buffer, const Picture& picture) {
        constexpr VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
        buffer.extent = {picture.width, count_of(buffer.mapped) / 4 / picture.width, 1};
        const VkImageUsageFlags use = picture.is_output ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
        buffer.image = create("create an image", vkCreateImage, device_,
                              {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format,
                               .extent = buffer.extent,
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = use | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
        VkMemoryRequirements needs;
        vkGetImageMemoryRequirements(device_, buffer.image, &needs);
        check(vkBindImageMemory(device_, buffer.image, allocate(needs), 0), "bind memory");
        constexpr VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
        return {create("create a sampler", vkCreateSampler, device_,
                       {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                        .magFilter = VK_FILTER_LINEAR,
                        .minFilter = VK_FILTER_LINEAR,
                        .addressModeU = clamp,
                        .addressModeV = clamp}),
                create("create a view", vkCreateImageView, device_,
                       {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                        .image = buffer.image,
                        .viewType = VK_IMAGE_VIEW_TYPE_2D,
                        .format = format,
                        .subresourceRange = whole_image}),
                general};
    }

    void add_buffer(size_t size, const Picture& picture) {
        VkBuffer handle = create("create a buffer", vkCreateBuffer, device_,
                                 {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = size,
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_DST_BIT});
        VkMemoryRequirements needs;
        vkGetBufferMemoryRequirements(device_, handle, &needs);
        VkDeviceMemory memory = allocate(needs);
        check(vkBindBufferMemory(device_, handle, memory, 0), "bind memory");
        void* data = nullptr;
        check(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &data), "map memory");
        Buffer& buffer = buffers_.emplace_back(Buffer{handle, {static_cast<char*>(data), size}});

        const VkDescriptorBufferInfo range{handle, 0, size};
        const VkDescriptorImageInfo image = picture.width != 0 ? add_image(buffer, picture) : VkDescriptorImageInfo{};
        const VkWriteDescriptorSet update{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                          .dstSet = descriptors_,
                                          .dstBinding = count_of(buffers_) - 1,
                                          .descriptorCount = 1,
                                          .descriptorType = descriptor_type(picture),
                                          .pImageInfo = &image,
                                          .pBufferInfo = &range};
        vkUpdateDescriptorSets(device_, 1, &update, 0, nullptr);
    }

    std::vector<uint32_t> scalars_;
    VkPhysicalDevice physical_ = first_device();
    VkDevice device_{};
    VkQueue queue_{};
    VkCommandBuffer commands_{}, transfers_{};
    VkPipelineLayout layout_{};
    VkDescriptorSet descriptors_{};
    VkPipeline pipeline_{};
    std::vector<Buffer> buffers_;
};

}  // namespace

std::unique_ptr<Device> open_vulkan(const Signature& signature) { return std::make_unique<Vulkan>(signature); }

}  // namespace bench
