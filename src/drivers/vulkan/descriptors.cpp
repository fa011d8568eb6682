#include "drivers/vulkan/descriptors.h"

#include <cstring>

#include "drivers/vulkan/properties.h"

namespace heddle::vulkan {
namespace {

bool is_dynamic(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

bool is_buffer(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || is_dynamic(type);
}

bool is_texel_buffer(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

bool has_sampler(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

bool fits_in_a_set(std::span<const VkDescriptorSetLayoutBinding> bindings) {
    uint64_t total = 0;
    for (const VkDescriptorSetLayoutBinding& binding : bindings) total += binding.descriptorCount;
    return total <= max_set_descriptors;
}

template <class T>
T read_as(const std::byte* data) {
    T value;
    std::memcpy(&value, data, sizeof(T));  // NOLINT(bugprone-sizeof-expression): a handle is a pointer
    return value;
}

Descriptor describe(const Texels* texels) {
    return texels ? Descriptor{texels->bytes, VK_WHOLE_SIZE, {&texels->view}} : Descriptor{};
}

// A handle that the type has no use for, or that an immutable sampler overrides, may be garbage: it is never followed.
Descriptor read_descriptor(VkDescriptorType type, const std::byte* data) {
    if (is_texel_buffer(type)) return describe(from(read_as<VkBufferView>(data)));
    if (is_buffer(type)) {
        const auto info = read_as<VkDescriptorBufferInfo>(data);
        return info.buffer ? Descriptor{slice(from(info.buffer)->bytes, info.offset), info.range} : Descriptor{};
    }
    const auto info = read_as<VkDescriptorImageInfo>(data);
    Descriptor descriptor = describe(type != VK_DESCRIPTOR_TYPE_SAMPLER ? from(info.imageView) : nullptr);
    if (has_sampler(type)) descriptor.image.sampler = from(info.sampler);
    return descriptor;
}

// A plain write is a template entry whose data is an array.
void write(DescriptorSet& set, const VkDescriptorUpdateTemplateEntry& entry, const void* data) {
    size_t offset = entry.offset;
    for (Descriptor& descriptor : set.run(entry.dstBinding, entry.dstArrayElement, entry.descriptorCount)) {
        descriptor = read_descriptor(entry.descriptorType, static_cast<const std::byte*>(data) + offset);
        offset += entry.stride;
    }
}

// The array of a write, and its stride.
std::pair<const void*, size_t> items_of(const VkWriteDescriptorSet& update) {
    if (is_texel_buffer(update.descriptorType)) return {update.pTexelBufferView, sizeof(VkBufferView)};
    if (is_buffer(update.descriptorType)) return {update.pBufferInfo, sizeof(VkDescriptorBufferInfo)};
    return {update.pImageInfo, sizeof(VkDescriptorImageInfo)};
}

}  // namespace

SetShape::SetShape(std::span<const VkDescriptorSetLayoutBinding> bindings) {
    if (!fits_in_a_set(bindings)) throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    std::vector<VkDescriptorSetLayoutBinding> sorted(bindings.begin(), bindings.end());
    std::ranges::sort(sorted, {}, &VkDescriptorSetLayoutBinding::binding);
    for (const VkDescriptorSetLayoutBinding& binding : sorted) {
        DescriptorPlace first{.index = size_};
        size_ += binding.descriptorCount;
        if (is_dynamic(binding.descriptorType)) {
            first.dynamic_index = dynamic_offsets_;
            dynamic_offsets_ += binding.descriptorCount;
        }
        Run& run = runs_.emplace_back(Run{binding.binding, binding.descriptorCount, first});
        if (!has_sampler(binding.descriptorType) || !binding.pImmutableSamplers) continue;
        for (VkSampler sampler : std::span(binding.pImmutableSamplers, run.count))
            run.samplers.push_back(*from(sampler));
    }
}

const SetShape::Run* SetShape::find_run(uint32_t binding) const {
    const auto found = std::ranges::lower_bound(runs_, binding, {}, &Run::binding);
    return found != runs_.end() && found->binding == binding ? &*found : nullptr;
}

std::optional<DescriptorPlace> SetShape::find(uint32_t binding, uint32_t element) const {
    const Run* run = find_run(binding);
    if (!run || element >= run->count) return std::nullopt;
    DescriptorPlace place = run->first;
    place.index += element;
    if (place.dynamic_index) *place.dynamic_index += element;
    if (!run->samplers.empty()) place.sampler = run->samplers[element];
    return place;
}

uint32_t SetShape::first_index(uint32_t binding) const {
    const Run* run = find_run(binding);
    return run ? run->first.index : size_;
}

DescriptorSetLayout::DescriptorSetLayout(const VkDescriptorSetLayoutCreateInfo& info)
    : shape(std::make_shared<SetShape>(std::span(info.pBindings, info.bindingCount))) {}

std::span<Descriptor> DescriptorSet::run(uint32_t binding, uint32_t element, uint32_t count) {
    return slice(std::span(descriptors), size_t{shape->first_index(binding)} + element, count);
}

void get_descriptor_set_layout_support(Device&, const VkDescriptorSetLayoutCreateInfo& info,
                                       VkDescriptorSetLayoutSupport& support) {
    support.supported = fits_in_a_set({info.pBindings, info.bindingCount});
}

VkResult allocate_descriptor_sets(Device&, const VkDescriptorSetAllocateInfo& info, std::span<VkDescriptorSet> sets) {
    from(info.descriptorPool)->allocate(sets, [&](size_t i) {
        return std::make_unique<DescriptorSet>(*from(info.pSetLayouts[i]));
    });
    return VK_SUCCESS;
}

VkResult free_descriptor_sets(Device&, DescriptorPool& pool, std::span<const VkDescriptorSet> sets) {
    pool.free(sets);
    return VK_SUCCESS;
}

VkResult reset_descriptor_pool(Device&, DescriptorPool& pool, VkDescriptorPoolResetFlags) {
    pool.objects.clear();
    return VK_SUCCESS;
}

void update_descriptor_sets(Device&, std::span<const VkWriteDescriptorSet> writes,
                            std::span<const VkCopyDescriptorSet> copies) {
    for (const VkWriteDescriptorSet& update : writes) {
        const auto [items, stride] = items_of(update);
        const VkDescriptorUpdateTemplateEntry entry{.dstBinding = update.dstBinding,
                                                    .dstArrayElement = update.dstArrayElement,
                                                    .descriptorCount = update.descriptorCount,
                                                    .descriptorType = update.descriptorType,
                                                    .stride = stride};
        write(*from(update.dstSet), entry, items);
    }
    for (const VkCopyDescriptorSet& copy : copies)
        copy_common<Descriptor>(from(copy.srcSet)->run(copy.srcBinding, copy.srcArrayElement, copy.descriptorCount),
                                from(copy.dstSet)->run(copy.dstBinding, copy.dstArrayElement, copy.descriptorCount));
}

void update_descriptor_set_with_template(Device&, DescriptorSet& set, DescriptorUpdateTemplate& update,
                                         const void* data) {
    for (const VkDescriptorUpdateTemplateEntry& entry : update.entries) write(set, entry, data);
}

}  // namespace heddle::vulkan
