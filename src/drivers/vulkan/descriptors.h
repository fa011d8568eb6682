// Descriptor sets. A set is one flat array in binding order, so an update that runs past a binding reaches the next.
#pragma once
#include <mutex>
#include <optional>
#include <vector>

#include "drivers/vulkan/image.h"
#include "drivers/vulkan/pool.h"
#include "runtime/descriptor_table.h"

namespace heddle::vulkan {

// A descriptor that no shader reads may outlive what it was made from, so it holds no plain pointer to an object.
struct Descriptor {
    Storage rest;  // from its offset to the end of its buffer, since a dynamic offset moves the range
    VkDeviceSize range = 0;
    std::shared_ptr<const heddle::ImageView> view;
    std::optional<heddle::Sampler> sampler;
};

// Sets and pipeline layouts outlive the handle that they were made from, so they share this.
struct SetShape {
    struct Run {
        uint32_t binding = 0;
        bool is_inline = false;  // then `first` and `count` are in bytes of the set's inline data
        uint32_t first = 0, count = 0;
        std::optional<uint32_t> first_dynamic;  // among the set's dynamic offsets
        std::vector<heddle::Sampler> samplers;  // immutable ones
    };

    explicit SetShape(const VkDescriptorSetLayoutCreateInfo& info);
    const Run* find(uint32_t binding) const;

    std::vector<Run> runs;  // by binding
    uint32_t descriptors = 0, inline_bytes = 0, dynamic_offsets = 0;
    bool ends_open = false;  // each set chooses the count of the last binding
    bool is_live = false;    // the host may change or destroy parts of a set while a dispatch uses others
};

struct DescriptorSetLayout {
    explicit DescriptorSetLayout(const VkDescriptorSetLayoutCreateInfo& info)
        : shape(std::make_shared<SetShape>(info)) {}

    std::shared_ptr<const SetShape> shape;
};

// What a launch binds to a slot, and what it must keep alive.
using BoundSlot = std::pair<BufferRange, ImageBinding>;
using Held = std::vector<std::shared_ptr<const void>>;

struct DescriptorSet {
    explicit DescriptorSet(std::shared_ptr<const SetShape> of, uint32_t last_count = 0);

    // Each of these leaves out what lies beyond the set.
    void write(const VkDescriptorUpdateTemplateEntry& entry, const void* data);
    void write(const VkWriteDescriptorSet& update);
    void copy(const DescriptorSet& source, const VkCopyDescriptorSet& part);
    void inherit(const DescriptorSet& earlier);  // for pushed descriptors, which add to those pushed before

    BoundSlot resolve(const Binding& slot, std::span<const uint32_t> dynamic_offsets, Held& held) const;

    const std::shared_ptr<const SetShape> shape;

private:
    struct Table {
        const SetShape::Run* run;
        std::shared_ptr<const DescriptorTable> entries;
    };

    std::span<Descriptor> to_write(const SetShape::Run& run, uint32_t element, uint32_t count);
    BoundSlot resolve(const SetShape::Run& run, uint32_t element, std::span<const uint32_t> dynamic_offsets) const;
    std::shared_ptr<const DescriptorTable> table(const SetShape::Run& run,
                                                 std::span<const uint32_t> dynamic_offsets) const;

    mutable std::mutex mutex_;
    uint32_t size_ = 0;
    std::vector<Descriptor> descriptors_;  // up to the last that was written, so that a large set costs what it uses
    std::vector<std::byte> inline_data_;
    mutable std::vector<Table> tables_;  // of the bindings that have not changed since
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
