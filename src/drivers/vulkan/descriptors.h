// Descriptor sets. A set is one flat array in binding order, so an update that runs past a binding reaches the next.
#pragma once
#include <optional>
#include <vector>

#include "drivers/vulkan/image.h"
#include "drivers/vulkan/pool.h"

namespace heddle::vulkan {

struct Descriptor {
    Bytes rest;  // from its offset to the end of its buffer, since a dynamic offset moves the range
    VkDeviceSize range = 0;
    ImageBinding image;
};

// Where one descriptor of a set is.
struct DescriptorPlace {
    uint32_t index = 0;
    std::optional<uint32_t> dynamic_index;   // among the set's dynamic offsets
    std::optional<heddle::Sampler> sampler;  // an immutable one
};

// Sets and pipeline layouts outlive the handle that they were made from, so they share this.
class SetShape {
public:
    explicit SetShape(std::span<const VkDescriptorSetLayoutBinding> bindings);

    uint32_t size() const { return size_; }
    uint32_t dynamic_offsets() const { return dynamic_offsets_; }
    std::optional<DescriptorPlace> find(uint32_t binding, uint32_t element) const;
    uint32_t first_index(uint32_t binding) const;  // size() if there is no such binding

private:
    struct Run {
        uint32_t binding, count;
        DescriptorPlace first;
        std::vector<heddle::Sampler> samplers;  // immutable ones
    };
    const Run* find_run(uint32_t binding) const;

    std::vector<Run> runs_;  // by binding
    uint32_t size_ = 0, dynamic_offsets_ = 0;
};

struct DescriptorSetLayout {
    explicit DescriptorSetLayout(const VkDescriptorSetLayoutCreateInfo& info);

    std::shared_ptr<const SetShape> shape;
};

struct DescriptorSet {
    explicit DescriptorSet(const DescriptorSetLayout& layout) : shape(layout.shape), descriptors(shape->size()) {}

    // As many of these descriptors as the set has.
    std::span<Descriptor> run(uint32_t binding, uint32_t element, uint32_t count);

    std::shared_ptr<const SetShape> shape;
    std::vector<Descriptor> descriptors;
};

struct DescriptorPool : Pool<DescriptorSet> {
    explicit DescriptorPool(const VkDescriptorPoolCreateInfo&) {}
};

struct DescriptorUpdateTemplate {
    explicit DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info)
        : entries(info.pDescriptorUpdateEntries, info.pDescriptorUpdateEntries + info.descriptorUpdateEntryCount) {}

    std::vector<VkDescriptorUpdateTemplateEntry> entries;
};

}  // namespace heddle::vulkan
