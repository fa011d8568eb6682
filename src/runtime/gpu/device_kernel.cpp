#include "runtime/gpu/device_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>
#include <spirv-tools/libspirv.hpp>

#include "heddle/error.h"
#include "lang/value.h"
#include "runtime/check_launch.h"
#include "runtime/gpu/device.h"
#include "runtime/print_buffer.h"

namespace heddle::gpu {
namespace {

// Where the buffers of one launch are on the device.
class Placement {
public:
    Placement(Device& device, std::span<const BufferRange> buffers, const std::vector<bool>& is_written)
        : places(buffers.size()), device_(device), buffers_(buffers), is_written_(is_written) {
        std::vector<size_t> order(buffers.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](size_t slot) { return start(slot); });
        // Buffers that overlap share one copy, as they share the host's memory.
        for (size_t first = 0, last = 0; first < order.size(); first = last) {
            uintptr_t end = start(order[first]) + buffers[order[first]].size;
            for (last = first + 1; last < order.size() && start(order[last]) < end; ++last)
                end = std::max(end, start(order[last]) + buffers[order[last]].size);
            place(std::span(order).subspan(first, last - first), end);
        }
    }

    void copy_back() const {
        for (const auto& [slot, from] : written_) std::memcpy(buffers_[slot].data, from, buffers_[slot].size);
    }

    std::vector<VkDescriptorBufferInfo> places;

private:
    uintptr_t start(size_t slot) const { return reinterpret_cast<uintptr_t>(buffers_[slot].data); }

    void place(std::span<const size_t> slots, uintptr_t end) {
        const BufferRange whole{buffers_[slots[0]].data, end - start(slots[0])};
        const auto suits = [&](const void* base) {
            return std::ranges::all_of(slots, [&](size_t slot) {
                return (start(slot) - reinterpret_cast<uintptr_t>(base)) %
                           device_.limits.minStorageBufferOffsetAlignment ==
                       0;
            });
        };
        const Memory* memory = device_.find(whole);
        const bool is_copy = memory == nullptr || !suits(memory->data());
        if (is_copy && !suits(whole.data)) return place_apart(slots);
        if (is_copy) memory = &copies_.emplace_back(device_, whole.size);
        if (is_copy && whole.size != 0) std::memcpy(memory->data(), whole.data, whole.size);
        for (const size_t slot : slots) {
            const size_t offset = start(slot) - reinterpret_cast<uintptr_t>(is_copy ? whole.data : memory->data());
            places[slot] = {memory->buffer(), offset, std::max(buffers_[slot].size, Memory::padding)};
            if (is_copy && is_written_[slot] && buffers_[slot].size != 0)
                written_.emplace_back(slot, memory->data() + offset);
        }
    }

    void place_apart(std::span<const size_t> slots) {
        for (const size_t& slot : slots) {
            if (is_written_[slot]) {
                throw Error(fmt::format("on {}, a written buffer may overlap another only at a multiple of {} bytes",
                                        device_.name, device_.limits.minStorageBufferOffsetAlignment));
            }
            place({&slot, 1}, start(slot) + buffers_[slot].size);
        }
    }

    Device& device_;
    std::span<const BufferRange> buffers_;
    const std::vector<bool>& is_written_;
    std::deque<Memory> copies_;
    std::vector<std::pair<size_t, const std::byte*>> written_;
};

}  // namespace

struct DeviceKernel::State {
    State(Module module, const CompileOptions& options, Device& on, spirv::FloatTraits floats)
        : interface(std::move(module.interface)),
          group_size(module.program.group_size),
          prints(lower_print(module.program)),
          device(on),
          code(compile_spirv(std::move(module.program), options, floats)),
          block(device, code.layout.block.size() * sizeof(uint32_t)) {
        device.require_support(code);
        std::memcpy(block.data(), code.layout.block.data(), block.size());
    }
    State(const State&) = delete;
    State& operator=(const State&) = delete;

    ~State() {
        vk().DestroyPipeline(device.handle, pipeline, nullptr);
        vk().DestroyShaderModule(device.handle, shader, nullptr);
        vk().DestroyDescriptorPool(device.handle, pool, nullptr);
        vk().DestroyPipelineLayout(device.handle, pipeline_layout, nullptr);
        vk().DestroyDescriptorSetLayout(device.handle, set_layout, nullptr);
    }

    void create_set() {
        const uint32_t count = code.layout.slots + 1;
        std::vector<VkDescriptorSetLayoutBinding> bindings(count);
        for (uint32_t i = 0; i < count; ++i)
            bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
        auto shape = make<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
        shape.bindingCount = count;
        shape.pBindings = bindings.data();
        require(vk().CreateDescriptorSetLayout(device.handle, &shape, nullptr, &set_layout), "make a pipeline");
        const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count};
        auto room = make<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
        room.maxSets = room.poolSizeCount = 1;
        room.pPoolSizes = &size;
        require(vk().CreateDescriptorPool(device.handle, &room, nullptr, &pool), "make a pipeline");
        auto request = make<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
        request.descriptorPool = pool;
        request.descriptorSetCount = 1;
        request.pSetLayouts = &set_layout;
        require(vk().AllocateDescriptorSets(device.handle, &request, &set), "make a pipeline");
    }

    void create_pipeline() {
        const VkPushConstantRange first_group{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Extent)};
        auto shape = make<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
        shape.setLayoutCount = shape.pushConstantRangeCount = 1;
        shape.pSetLayouts = &set_layout;
        shape.pPushConstantRanges = &first_group;
        require(vk().CreatePipelineLayout(device.handle, &shape, nullptr, &pipeline_layout), "make a pipeline");
        auto source = make<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        source.codeSize = code.words.size() * sizeof(uint32_t);
        source.pCode = code.words.data();
        require(vk().CreateShaderModule(device.handle, &source, nullptr, &shader), "make a pipeline");
        auto info = make<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
        info.stage = make<VkPipelineShaderStageCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
        info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
        info.stage.module = shader;
        info.stage.pName = "main";
        info.layout = pipeline_layout;
        require(vk().CreateComputePipelines(device.handle, nullptr, 1, &info, nullptr, &pipeline), "make a pipeline");
    }

    void check(const Launch& launch) const {
        check_launch(launch, prints.slot, group_size);
        if (launch.first_group != Extent{}) throw Error("a launch on a device starts at group 0");
        const size_t most = std::min(device.limits.maxStorageBufferRange, limits::buffer_bytes);
        for (const BufferRange& buffer : launch.buffers) {
            if (buffer.size > most)
                throw Error(fmt::format("a buffer on {} has at most {} bytes, not {}", device.name, most, buffer.size));
        }
    }

    void bind(const Launch& launch, std::span<const BufferRange> buffers,
              std::vector<VkDescriptorBufferInfo> places) const {
        const spirv::DeviceLayout& layout = code.layout;
        auto* const words = reinterpret_cast<uint32_t*>(block.data());
        std::ranges::copy(launch.groups, words);
        for (uint32_t slot = 0; slot < layout.slots; ++slot) words[spirv::sizes_word + slot] = buffers[slot].size;
        std::byte* const constants = block.data() + (sizeof(uint32_t) * layout.constants_word);
        std::fill_n(constants, layout.constant_bytes, std::byte{});
        std::copy_n(launch.constants.begin(), std::min<size_t>(launch.constants.size(), layout.constant_bytes),
                    constants);

        places.push_back({block.buffer(), 0, block.size()});
        std::vector writes(places.size(), make<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET));
        for (uint32_t i = 0; i < writes.size(); ++i) {
            writes[i].dstSet = set;
            writes[i].dstBinding = i;
            writes[i].descriptorCount = 1;
            writes[i].descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
            writes[i].pBufferInfo = &places[i];
        }
        vk().UpdateDescriptorSets(device.handle, writes.size(), writes.data(), 0, nullptr);
    }

    void dispatch(VkCommandBuffer commands, Extent groups) const {
        vk().CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        vk().CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_layout, 0, 1, &set, 0, nullptr);
        groups[0] = ((groups[0] - 1) / code.layout.groups_merged) + 1;
        const auto piece = [&](unsigned axis, uint32_t first) {
            return std::min(groups[axis] - first, device.limits.maxComputeWorkGroupCount[axis]);
        };
        for (uint32_t z = 0; z < groups[2]; z += piece(2, z)) {
            for (uint32_t y = 0; y < groups[1]; y += piece(1, y)) {
                for (uint32_t x = 0; x < groups[0]; x += piece(0, x)) {
                    const Extent first{x, y, z};
                    vk().CmdPushConstants(commands, pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof first,
                                          first.data());
                    vk().CmdDispatch(commands, piece(0, x), piece(1, y), piece(2, z));
                }
            }
        }
    }

    const Interface interface;
    const Extent group_size;
    const PrintTable prints;
    Device& device;
    const DeviceCode code;
    const Memory block;
    std::mutex launching;  // there is one block and one set
    VkDescriptorSetLayout set_layout = nullptr;
    VkDescriptorPool pool = nullptr;
    VkDescriptorSet set = nullptr;
    VkPipelineLayout pipeline_layout = nullptr;
    VkShaderModule shader = nullptr;
    VkPipeline pipeline = nullptr;
};

DeviceKernel::DeviceKernel(const Module& module, const CompileOptions& options, size_t device)
    : DeviceKernel(module, options, Device::open(device), measure_floats(Device::open(device))) {}

// Only a launch can tell whether a device fuses: (1 + e) * (1 - e) - 1 is -e * e if it does, and 0 if not.
spirv::FloatTraits DeviceKernel::measure_floats(Device& device) {
    static std::mutex measuring;
    static auto& known = *new std::map<const Device*, spirv::FloatTraits>;
    const std::scoped_lock lock(measuring);
    if (const auto found = known.find(&device); found != known.end()) return found->second;
    Builder b;
    const MemoryId memory = b.add_memory({});
    const auto fuses = [&](Type type) {
        const lang::Float e = lang::Float(b, b.load(Type::f32, {memory})).resize(bit_width(type));
        const lang::Float small = type == Type::f64 ? e * e : e;
        return fma(1 + small, 1 - small, -1) < 0;
    };
    const lang::Bool all = device.has_doubles() ? fuses(Type::f32) & fuses(Type::f64) : fuses(Type::f32);
    b.store({memory}, b.select(all.value, b.floating(Type::f32, 1), b.floating(Type::f32, 0)));
    float cell = 0x1p-15F;
    const BufferRange range{&cell, sizeof cell};
    spirv::FloatTraits floats = device.float_traits();
    DeviceKernel({{}, b.finish()}, {}, device, floats).launch({.buffers = {&range, 1}});
    floats.fuses = cell != 0;
    return known[&device] = floats;
}

DeviceKernel::DeviceKernel(const Module& module, const CompileOptions& options, Device& device,
                           spirv::FloatTraits floats)
    : state_(std::make_unique<State>(module, options, device, floats)) {
    state_->create_set();
    state_->create_pipeline();
}

DeviceKernel::~DeviceKernel() = default;

const Interface& DeviceKernel::interface() const { return state_->interface; }
uint32_t DeviceKernel::constant_bytes() const { return state_->code.layout.constant_bytes; }

std::string DeviceKernel::assembly() const {
    std::string text;
    spvtools::SpirvTools(SPV_ENV_VULKAN_1_2).Disassemble(state_->code.words, &text);
    return text;
}

void DeviceKernel::launch(const Launch& launch) const {
    State& state = *state_;
    state.check(launch);
    if (std::ranges::find(launch.groups, 0U) != launch.groups.end()) return;
    std::vector<BufferRange> buffers(launch.buffers.begin(), launch.buffers.begin() + state.prints.slot);
    std::optional<PrintBuffer> printed;
    if (state.code.layout.slots > buffers.size()) buffers.push_back(printed.emplace(launch.print_bytes).range());
    const Placement placement(state.device, buffers, state.code.layout.is_written);
    const std::scoped_lock lock(state.launching);
    state.bind(launch, buffers, placement.places);
    state.device.run([&](VkCommandBuffer commands) { state.dispatch(commands, launch.groups); });
    placement.copy_back();
    if (printed) printed->flush(state.prints, launch.printed);
}

}  // namespace heddle::gpu
