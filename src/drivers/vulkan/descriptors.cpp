#include "drivers/vulkan/descriptors.h"

#include <cstring>
#include <numeric>
#include <utility>

#include "builtins/descriptor_table.h"
#include "drivers/vulkan/properties.h"
#include "ir/error.h"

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

bool is_inline(VkDescriptorType type) { return type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK; }

VkDescriptorBindingFlags flags_of(const VkDescriptorSetLayoutCreateInfo& info, uint32_t position) {
    const auto* flags = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
        info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    return flags && position < flags->bindingCount ? flags->pBindingFlags[position] : 0;
}

// How many more descriptors a set could have; negative if it has too many.
int64_t spare_descriptors(const VkDescriptorSetLayoutCreateInfo& info) {
    int64_t spare = max_set_descriptors;
    for (const auto& binding : std::span(info.pBindings, info.bindingCount)) spare -= binding.descriptorCount;
    return spare;
}

template <class T>
T read_as(const std::byte* data) {
    T value;
    std::memcpy(&value, data, sizeof(T));  // NOLINT(bugprone-sizeof-expression): a handle is a pointer
    return value;
}

Descriptor describe(const Texels* texels) {
    return texels ? Descriptor{*texels, VK_WHOLE_SIZE, texels->view} : Descriptor{};
}

// A handle that the type has no use for, or that an immutable sampler overrides, may be garbage: it is never followed.
Descriptor read_descriptor(VkDescriptorType type, const std::byte* data, bool has_immutable_sampler) {
    if (is_texel_buffer(type)) return describe(from(read_as<VkBufferView>(data)));
    if (is_buffer(type)) {
        const auto info = read_as<VkDescriptorBufferInfo>(data);
        const Buffer* buffer = from(info.buffer);
        return buffer ? Descriptor{{slice(buffer->bytes, info.offset), buffer->owner}, info.range} : Descriptor{};
    }
    const auto info = read_as<VkDescriptorImageInfo>(data);
    Descriptor descriptor = describe(type != VK_DESCRIPTOR_TYPE_SAMPLER ? from(info.imageView) : nullptr);
    if (has_sampler(type) && !has_immutable_sampler && info.sampler) descriptor.sampler = from(info.sampler)->state;
    return descriptor;
}

// The array of a write, and its stride.
std::pair<const void*, size_t> items_of(const VkWriteDescriptorSet& update) {
    if (is_inline(update.descriptorType)) {
        const auto* block = find_in_chain<VkWriteDescriptorSetInlineUniformBlock>(
            update.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK);
        if (!block || block->dataSize < update.descriptorCount) throw Error("a write lacks its inline data");
        return {block->pData, 1};
    }
    if (is_texel_buffer(update.descriptorType)) return {update.pTexelBufferView, sizeof(VkBufferView)};
    if (is_buffer(update.descriptorType)) return {update.pBufferInfo, sizeof(VkDescriptorBufferInfo)};
    return {update.pImageInfo, sizeof(VkDescriptorImageInfo)};
}

}  // namespace

SetShape::SetShape(const VkDescriptorSetLayoutCreateInfo& info) {
    if (spare_descriptors(info) < 0) throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    std::vector<uint32_t> order(info.bindingCount);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint32_t position) { return info.pBindings[position].binding; });
    for (const uint32_t position : order) {
        const auto& [binding, type, count, stages, immutable] = info.pBindings[position];
        const VkDescriptorBindingFlags flags = flags_of(info, position);
        ends_open = flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
        is_live |= flags != 0;
        uint32_t& total = is_inline(type) ? inline_bytes : descriptors;
        Run& run = runs.emplace_back(Run{binding, is_inline(type), total, count});
        total += count;
        if (is_dynamic(type)) run.first_dynamic = std::exchange(dynamic_offsets, dynamic_offsets + count);
        if (!has_sampler(type) || !immutable) continue;
        for (VkSampler sampler : std::span(immutable, count)) run.samplers.push_back(from(sampler)->state);
    }
}

const SetShape::Run* SetShape::find(uint32_t binding) const {
    const auto found = std::ranges::lower_bound(runs, binding, {}, &Run::binding);
    return found != runs.end() && found->binding == binding ? &*found : nullptr;
}

DescriptorSet::DescriptorSet(std::shared_ptr<const SetShape> of, uint32_t last_count)
    : shape(std::move(of)), size_(shape->descriptors) {
    uint32_t inline_bytes = shape->inline_bytes;
    if (shape->ends_open) {
        const SetShape::Run& last = shape->runs.back();
        (last.is_inline ? inline_bytes : size_) = last.first + std::min(last_count, last.count);
    }
    descriptors_.reserve(size_);  // an update cannot fail
    inline_data_.resize(inline_bytes);
}

std::span<Descriptor> DescriptorSet::to_write(const SetShape::Run& run, uint32_t element, uint32_t count) {
    const size_t first = size_t{run.first} + element, end = std::min<size_t>(first + count, size_);
    if (end > descriptors_.size()) descriptors_.resize(end);
    std::erase_if(tables_, [&](const Table& t) { return t.run->first < end && first < t.run->first + t.run->count; });
    return slice(std::span(descriptors_), first, count);
}

void DescriptorSet::write(const VkDescriptorUpdateTemplateEntry& entry, const void* data) {
    const SetShape::Run* run = shape->find(entry.dstBinding);
    if (!run || run->is_inline != is_inline(entry.descriptorType)) return;
    const std::scoped_lock lock(mutex_);
    const std::byte* item = static_cast<const std::byte*>(data) + entry.offset;
    if (run->is_inline)
        return copy_common({item, entry.descriptorCount},
                           slice(Bytes(inline_data_), size_t{run->first} + entry.dstArrayElement));
    for (Descriptor& descriptor : to_write(*run, entry.dstArrayElement, entry.descriptorCount)) {
        descriptor = read_descriptor(entry.descriptorType, item, !run->samplers.empty());
        item += entry.stride;
    }
}

// A plain write is a template entry whose data is an array.
void DescriptorSet::write(const VkWriteDescriptorSet& update) {
    const auto [items, stride] = items_of(update);
    write({update.dstBinding, update.dstArrayElement, update.descriptorCount, update.descriptorType, 0, stride}, items);
}

void DescriptorSet::copy(const DescriptorSet& source, const VkCopyDescriptorSet& part) {
    const SetShape::Run *from_run = source.shape->find(part.srcBinding), *run = shape->find(part.dstBinding);
    if (!from_run || !run || from_run->is_inline != run->is_inline) return;
    std::unique_lock own(mutex_, std::defer_lock), other(source.mutex_, std::defer_lock);
    &source == this ? own.lock() : std::lock(own, other);
    const size_t first = size_t{from_run->first} + part.srcArrayElement;
    if (run->is_inline)
        return copy_common(slice(std::span(source.inline_data_), first, part.descriptorCount),
                           slice(Bytes(inline_data_), size_t{run->first} + part.dstArrayElement));
    size_t next = first;
    for (Descriptor& descriptor : to_write(*run, part.dstArrayElement, part.descriptorCount)) {
        descriptor = next < source.descriptors_.size() ? source.descriptors_[next] : Descriptor{};
        // The copy of a combined descriptor keeps its sampler, even one that was immutable.
        const size_t element = next++ - from_run->first;
        if (element < from_run->samplers.size()) descriptor.sampler = from_run->samplers[element];
    }
}

void DescriptorSet::inherit(const DescriptorSet& earlier) {
    if (earlier.size_ == size_) descriptors_ = earlier.descriptors_;
}

BoundSlot DescriptorSet::resolve(const SetShape::Run& run, uint32_t element,
                                 std::span<const uint32_t> dynamic_offsets) const {
    const heddle::Sampler* immutable = run.samplers.empty() ? nullptr : &run.samplers[element];
    if (run.first + element >= descriptors_.size()) return {{}, {.sampler = immutable}};
    const auto& [rest, range, view, sampler] = descriptors_[run.first + element];
    const ImageBinding how{.sampler = immutable || !sampler ? immutable : &*sampler};
    if (rest.owner.expired()) return {{}, how};
    const bool moved = run.first_dynamic && *run.first_dynamic + element < dynamic_offsets.size();
    const Bytes bytes = slice(rest.bytes, moved ? dynamic_offsets[*run.first_dynamic + element] : 0, range);
    return {{bytes.data(), bytes.size()}, {view.get(), how.sampler}};
}

std::shared_ptr<const DescriptorTable> DescriptorSet::table(const SetShape::Run& run,
                                                            std::span<const uint32_t> dynamic_offsets) const {
    if (const auto known = std::ranges::find(tables_, &run, &Table::run); known != tables_.end()) return known->entries;
    const size_t written = slice(std::span(descriptors_), run.first, run.count).size();
    const auto count = static_cast<uint32_t>(std::max(written, run.samplers.size()));
    auto entries = std::make_shared<DescriptorTable>(count);
    for (uint32_t element = 0; element < count; ++element) {
        const auto [bytes, image] = resolve(run, element, dynamic_offsets);
        entries->set(element, bytes, image);
    }
    if (!run.first_dynamic) tables_.push_back({&run, entries});
    return entries;
}

BoundSlot DescriptorSet::resolve(const Binding& slot, std::span<const uint32_t> dynamic_offsets, Held& held) const {
    const SetShape::Run* run = shape->find(slot.binding);
    if (!run) return {};
    const bool is_table = slot.array_element == lang::whole_array;
    if (run->is_inline) {
        const std::span bytes = slice(std::span(inline_data_), run->first, is_table ? 0 : run->count);
        return {{const_cast<std::byte*>(bytes.data()), bytes.size()}, {}};
    }
    std::unique_lock lock(mutex_, std::defer_lock);
    if (is_table || shape->is_live) lock.lock();
    if (is_table) {
        const std::shared_ptr<const DescriptorTable> entries = table(*run, dynamic_offsets);
        held.push_back(entries);
        return {entries->bytes(), entries->images()};
    }
    if (slot.array_element >= run->count) return {};
    const size_t index = size_t{run->first} + slot.array_element;
    if (!shape->is_live || index >= descriptors_.size()) return resolve(*run, slot.array_element, dynamic_offsets);
    held.insert(held.end(), {descriptors_[index].rest.owner.lock(), descriptors_[index].view});
    BoundSlot bound = resolve(*run, slot.array_element, dynamic_offsets);
    if (bound.second.sampler) {
        const auto sampler = std::make_shared<const heddle::Sampler>(*bound.second.sampler);
        held.push_back(sampler);
        bound.second.sampler = sampler.get();
    }
    return bound;
}

void get_descriptor_set_layout_support(Device&, const VkDescriptorSetLayoutCreateInfo& info,
                                       VkDescriptorSetLayoutSupport& support) {
    const int64_t spare = spare_descriptors(info);
    support.supported = spare >= 0;
    auto* variable = find_in_chain<VkDescriptorSetVariableDescriptorCountLayoutSupport>(
        support.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT);
    if (!variable) return;
    variable->maxVariableDescriptorCount = 0;
    for (uint32_t i = 0; i < info.bindingCount && spare >= 0; ++i) {
        if (!(flags_of(info, i) & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT)) continue;
        const int64_t most = is_inline(info.pBindings[i].descriptorType) ? max_inline_bytes : max_bindless_descriptors;
        variable->maxVariableDescriptorCount = std::min(spare + info.pBindings[i].descriptorCount, most);
    }
}

VkResult allocate_descriptor_sets(Device&, const VkDescriptorSetAllocateInfo& info, std::span<VkDescriptorSet> sets) {
    const auto* variable = find_in_chain<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
        info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
    from(info.descriptorPool)->allocate(sets, [&](size_t i) {
        const uint32_t count = variable && i < variable->descriptorSetCount ? variable->pDescriptorCounts[i] : 0;
        return std::make_unique<DescriptorSet>(from(info.pSetLayouts[i])->shape, count);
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
    for (const VkWriteDescriptorSet& update : writes) from(update.dstSet)->write(update);
    for (const VkCopyDescriptorSet& copy : copies) from(copy.dstSet)->copy(*from(copy.srcSet), copy);
}

void update_descriptor_set_with_template(Device&, DescriptorSet& set, DescriptorUpdateTemplate& update,
                                         const void* data) {
    for (const VkDescriptorUpdateTemplateEntry& entry : update.entries) set.write(entry, data);
}

}  // namespace heddle::vulkan
