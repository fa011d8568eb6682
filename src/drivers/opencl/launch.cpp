// The commands that run kernels.
#include <algorithm>
#include <cstring>

#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"
#include "drivers/opencl/kernel.h"
#include "drivers/opencl/memory.h"
#include "frontend/spirv/kernel_constants.h"
#include "ir/error.h"
#include "runtime/settings.h"

namespace heddle::opencl {
namespace {

using Kind = spirv::Argument::Kind;

// A launch with the arguments that its kernel had when it was enqueued.
struct Command {
    // Groups of one size. A grid that the size does not divide has up to eight parts.
    struct Part {
        std::shared_ptr<const Shader> code;
        Extent groups;
    };

    Ref<KernelObject> kernel;  // so that its program keeps its variables
    std::vector<Part> parts;
    std::vector<std::byte> constants;
    std::vector<BufferRange> buffers;
    std::vector<ImageBinding> images;
    std::vector<Ref<Memory>> kept;

    void operator()() const {
        for (const auto& [code, groups] : parts)
            code->launch({.groups = groups, .buffers = buffers, .constants = constants, .images = images});
    }
};

void bind_arguments(const KernelObject& kernel, Command& command) {
    const spirv::KernelInfo& info = kernel.function.info;
    command.constants = kernel.constants;
    command.buffers.resize(info.slots + 1);
    command.buffers.back() = {kernel.program->variables.lines.get(), kernel.program->variables.bytes};
    command.kept.reserve(info.slots);
    for (size_t i = 0; i < info.arguments.size(); ++i) {
        const spirv::Argument& argument = info.arguments[i];
        const KernelObject::Value& value = kernel.values[i];
        require(value.is_set, CL_INVALID_KERNEL_ARGS);
        if (argument.kind != Kind::global && argument.kind != Kind::constant && argument.kind != Kind::image) continue;
        BufferRange& range = command.buffers[argument.slot] = value.shared;
        if (value.memory) {
            const Memory& memory = *command.kept.emplace_back(Memory::from(value.memory));
            require(memory.is_buffer() == (argument.kind != Kind::image), CL_INVALID_MEM_OBJECT);
            range = {memory.bytes.data(), memory.bytes.size()};
        }
        if (argument.kind == Kind::image) {
            command.images.resize(info.slots);
            command.images[argument.slot].view = &command.kept.back()->view;
        }
    }
}

constexpr uint32_t least_items = 64, most_items = 256;  // the widest gang, and a few of them
constexpr uint32_t register_lanes = 8;

// Each size is a compile of its own, so a power of two is best if it fills a register.
uint32_t best_divisor(uint32_t count, uint32_t most) {
    most = std::min(most, count);
    uint32_t power = 1;
    while (power * 2 <= most && count % (power * 2) == 0) power *= 2;
    if (power >= register_lanes && most != count) return power;
    while (count % most != 0) --most;
    return most;
}

// For a program that states none. It is wide along x, to fill gangs with neighbours.
Extent choose_group_size(const Extent& items) {
    const double share = Box{{}, items}.volume() / settings().threads;
    auto room = static_cast<uint32_t>(std::clamp<double>(share, least_items, most_items));
    Extent size{};
    for (unsigned axis = 0; axis < 3; ++axis) room /= size[axis] = best_divisor(items[axis], room);
    return size;
}

Extent checked_group_size(const KernelObject& kernel, const Extent& items, std::span<const size_t> given) {
    const spirv::KernelInfo& info = kernel.function.info;
    const bool may_be_uneven = kernel.program->binary.uneven_groups;
    const bool is_required = info.required_size != Extent{};
    if (given.empty() && !is_required) return info.sees_group ? choose_group_size(items) : Extent{1, 1, 1};
    Extent size = given.empty() ? info.required_size : Extent{1, 1, 1};
    for (size_t axis = 0; axis < given.size(); ++axis) {
        require(given[axis] <= limits::group_size, CL_INVALID_WORK_ITEM_SIZE);
        size[axis] = given[axis];
    }
    require(!is_required || size == info.required_size, CL_INVALID_WORK_GROUP_SIZE);
    require(Box{{}, size}.volume() <= limits::group_size, CL_INVALID_WORK_GROUP_SIZE);
    for (size_t axis = 0; axis < 3; ++axis)
        require(size[axis] != 0 && (may_be_uneven || items[axis] % size[axis] == 0), CL_INVALID_WORK_GROUP_SIZE);
    return info.sees_group ? size : Extent{1, 1, 1};  // so that one compile serves every size
}

// Along each axis, a part has either the whole groups or the one that is left over.
void add_parts(Command& command, Function& function, Variant variant, const Extent& items) {
    const Extent size = variant.group_size;
    Extent whole{}, rest{};
    std::ranges::transform(items, size, whole.begin(), std::divides());
    std::ranges::transform(items, size, rest.begin(), std::modulus());
    if (rest == Extent{}) return command.parts.push_back({function.code_for(std::move(variant)), whole});
    variant.enqueued_size = size;
    for (unsigned last_axes = 0; last_axes < 8; ++last_axes) {
        Extent groups{};
        for (unsigned axis = 0; axis < 3; ++axis) {
            const bool is_last = (last_axes >> axis & 1) != 0;
            variant.group_size[axis] = is_last ? rest[axis] : size[axis];
            groups[axis] = is_last ? std::min(rest[axis], 1U) : whole[axis];
        }
        if (!Box{{}, groups}.empty()) command.parts.push_back({function.code_for(variant), groups});
    }
}

void enqueue_kernel(Order& order, cl_command_type type, KernelObject& kernel, cl_uint dimensions, const size_t* offset,
                    const size_t* global, const size_t* local) {
    order.require_same(kernel.program->context);
    require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
    Command command;
    command.kernel = kernel;
    bind_arguments(kernel, command);
    spirv::GridConstants grid{.dimensions = dimensions};
    Extent& items = grid.items = {1, 1, 1};
    for (cl_uint axis = 0; axis < dimensions; ++axis) {
        const size_t count = global ? global[axis] : 0;
        require(count <= limits::grid_items, CL_INVALID_GLOBAL_WORK_SIZE);
        items[axis] = count;
        grid.global_offset[axis] = offset ? offset[axis] : 0;
        require(grid.global_offset[axis] <= SIZE_MAX - count, CL_INVALID_GLOBAL_OFFSET);
    }
    if (Box{{}, items}.empty()) return order.submit(type, {});
    spirv::complete_constants(kernel.function.info, grid, command.buffers, command.constants);

    Variant variant{checked_group_size(kernel, items, {local, local ? dimensions : 0}),
                    grid.global_offset != spirv::GridConstants().global_offset, kernel.settings,
                    find_small_sizes(kernel.function.info, command.constants, items)};
    // Each size is a compile of its own, so sizes that are close share one.
    for (spirv::ArgumentSetting& setting : variant.arguments)
        setting.local_bytes += -setting.local_bytes % memory_alignment;
    try {
        if (kernel.local_bytes() > most_local_bytes)
            throw Error("the size of local memory in bytes is past the limit of " + std::to_string(most_local_bytes));
        add_parts(command, kernel.function, std::move(variant), items);
    } catch (const Error& error) {
        order.context().report(("kernel " + kernel.function.info.name + ": " + error.what()).c_str());
        throw Failure(CL_OUT_OF_RESOURCES);
    }
    order.submit(type, std::move(command));
}

void enqueue_range(Order& order, KernelObject& kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
                   const size_t* local) {
    enqueue_kernel(order, CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions, offset, global, local);
}

void enqueue_task(Order& order, KernelObject& kernel) {
    const size_t one = 1;
    enqueue_kernel(order, CL_COMMAND_TASK, kernel, 1, nullptr, &one, &one);
}

void enqueue_native(Order& order, void (*function)(void*), void* arguments, size_t size, cl_uint count,
                    const cl_mem* buffers, const void** places) {
    require(function && (arguments != nullptr) == (size != 0), CL_INVALID_VALUE);
    require((count != 0) == (buffers != nullptr) && (count != 0) == (places != nullptr), CL_INVALID_VALUE);
    const auto* first = static_cast<const std::byte*>(arguments);
    std::vector<std::byte> copy(first, first + size);
    std::vector<Ref<Memory>> kept;
    for (cl_uint i = 0; i < count; ++i) {
        const Place place = buffer_place(order, Memory::from(buffers[i]), 0, 0);
        const size_t at = static_cast<const std::byte*>(places[i]) - first;
        require(at < size && size - at >= sizeof(void*), CL_INVALID_VALUE);
        std::memcpy(&copy[at], static_cast<const void*>(&place.rows.first), sizeof(void*));
        kept.push_back(place.memory);
    }
    order.submit(CL_COMMAND_NATIVE_KERNEL, [function, copy, kept]() mutable { function(copy.data()); });
}

}  // namespace

void add_launch_entries(cl_icd_dispatch& table) {
    table.clEnqueueNDRangeKernel = entry<enqueue_range>;
    table.clEnqueueTask = entry<enqueue_task>;
    table.clEnqueueNativeKernel = entry<enqueue_native>;
}

}  // namespace heddle::opencl
