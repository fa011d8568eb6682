// heddle run
#include <algorithm>
#include <limits>

#include "cli/buffers.h"
#include "cli/fail.h"
#include "cli/launcher.h"
#include "frontend/spirv/kernel_constants.h"

namespace heddle::cli {
namespace {

constexpr uint32_t most_items = std::numeric_limits<int32_t>::max();  // on one axis

struct Grid {
    Extent items, groups;
};

// How many axes the kernel works along. An OpenCL kernel need not state its groups, so its ids count too.
unsigned count_axes(const Source& source) {
    const Program& p = source.module.program;
    unsigned axes = p.group_size[2] > 1 ? 3 : p.group_size[1] > 1 ? 2 : 1;
    for (const Inst& inst : p.insts) {
        if (source.opencl && (inst.op == Op::global_id || inst.op == Op::group_id))
            axes = std::max(axes, inst.low() + 1);
    }
    return axes;
}

// One work-item for each element. A kernel with more than one axis takes the array's last axis as x.
Extent items_for(const Array& array, unsigned axes) {
    if (axes == 1 || array.count() == 0) return {static_cast<uint32_t>(array.count()), 1, 1};
    if (array.shape.size() != axes) return {};
    Extent items{1, 1, 1};
    std::copy(array.shape.rbegin(), array.shape.rend(), items.begin());
    return items;
}

Grid choose_grid(const RunFlags& flags, const Array* model, const Extent& group_size, unsigned axes) {
    Extent items{};
    if (!flags.items.empty()) {
        items = at("--items", [&] { return parse_extent(flags.items, 3, most_items); });
    } else if (!flags.groups.empty()) {
        const Extent groups = at("--groups", [&] { return parse_extent(flags.groups, 3, most_items); });
        std::ranges::transform(groups, group_size, items.begin(), [](uint64_t count, uint32_t size) {
            if (count * size > most_items) fail("--groups: that is more than {} work-items on one axis", most_items);
            return count * size;
        });
    } else if (model != nullptr) {
        items = items_for(*model, axes);
    }
    if (items == Extent{}) fail("the grid does not follow from the buffers; give --items or --groups");
    return {items, groups_for(items, group_size)};
}

// An output is shaped like the model if the grid covers just that. With no model it has an element per work-item.
Shape default_shape(const Buffer& buffer, const Array* model, const Grid& grid, const Extent& group_size,
                    unsigned axes) {
    if (model == nullptr) {
        Shape shape(grid.items.rbegin(), grid.items.rend());
        while (shape.size() > 1 && shape[0] == 1) shape.erase(shape.begin());
        return shape;
    }
    if (groups_for(items_for(*model, axes), group_size) == grid.groups ||
        Box{{}, grid.items}.volume() == static_cast<double>(model->count())) {
        return model->shape;
    }
    fail("the size of '{}' does not follow from the grid; add a shape to its file's name, such as :480x640",
         buffer.label());
}

// Gives the launch's constants. A uniform block that no file fills is made from its members' values.
std::vector<std::byte> set_parameters(const Source& source, std::vector<Buffer>& buffers) {
    const Interface& interface = source.module.interface;
    const std::vector<ParameterValue> values = resolve_parameters(interface, source.values);
    std::vector<bool> is_set(interface.parameters.size());
    for (const ParameterValue& value : values) is_set[value.parameter - interface.parameters.data()] = true;

    std::vector<std::string_view> unset;
    for (size_t i = 0; i < is_set.size(); ++i) {
        const Parameter& parameter = interface.parameters[i];
        Buffer* block = parameter.slot < 0 ? nullptr : &buffers.at(parameter.slot);
        if (block != nullptr && !block->array) block->array = Array{dtype_of(Type::i8, false), {0}, Bytes()};
        if (!is_set[i] && (block == nullptr || !block->input)) unset.push_back(parameter.name);
    }
    if (!unset.empty()) {
        const auto shown = std::span(unset).first(std::min<size_t>(unset.size(), 8));
        warn("no --set for {}{}; using zero", fmt::join(shown, ", "), shown.size() < unset.size() ? " and others" : "");
    }

    std::vector<std::byte> constants;
    for (const ParameterValue& value : values) {
        const int32_t slot = value.parameter->slot;
        if (slot >= 0 && buffers[slot].output) fail("--set: '{}' is in a block that is saved", value.parameter->name);
        if (slot < 0)
            value.write_to(constants);
        else
            value.write_to(buffers[slot].array.value().bytes);
    }
    return constants;
}

// A vec3 or float3 in an array takes the room of four numbers.
bool lacks_padding(const Array& array, uint32_t slot, const Program& p) {
    if (array.shape.size() < 2 || array.shape.back() != 3) return false;
    return std::ranges::any_of(p.insts, [&](const Inst& inst) {
        return is_access(inst.op) && p.memories[inst.memory].space == Space::buffer &&
               p.memories[inst.memory].slot == slot && inst.scale() == 4U * array.dtype.bytes;
    });
}

void warn_of_mistakes(const Buffer& buffer, uint32_t slot, const Program& p) {
    if (buffer.output && !buffer.input && !buffer.binding.written)
        warn("the kernel never writes to '{}', so it is saved as zeros", buffer.label());
    if (lacks_padding(buffer.array.value(), slot, p))
        warn("the rows of '{}' have 3 numbers, but the kernel steps through it by 4; pad them", buffer.label());
}

}  // namespace

void run(const KernelFlags& kernel_flags, const RunFlags& flags, const TimingFlags& timing) {
    Source source = load_source(kernel_flags);
    const Extent group_size = source.module.program.group_size;
    Buffers buffers = open_buffers(source.module.interface, flags);
    std::vector<std::byte> constants = set_parameters(source, buffers.by_slot);
    for (const Buffer& buffer : buffers.by_slot) {
        if (buffer.array || buffer.output) continue;
        if (source.draws) fail("{} is a mainImage shader; draw it with `heddle render`", kernel_flags.file);
        fail("the buffer '{0}' has no file; add --{1} {0}=FILE", buffer.label(), buffer.binding.written ? "out" : "in");
    }

    const unsigned axes = count_axes(source);
    const Grid grid = choose_grid(flags, buffers.model, group_size, axes);
    std::vector<BufferRange> ranges;
    for (Buffer& buffer : buffers.by_slot) {
        if (!buffer.array) allocate_output(buffer, default_shape(buffer, buffers.model, grid, group_size, axes));
        const Bytes& bytes = buffer.array.value().bytes;
        warn_of_mistakes(buffer, ranges.size(), source.module.program);
        ranges.push_back({bytes.data(), bytes.size()});
    }
    if (source.opencl) {
        if (source.variables.bytes != 0) ranges.push_back({source.variables.lines.get(), source.variables.bytes});
        constants.resize(source.opencl->constant_bytes);
        const unsigned dimensions = grid.items[2] > 1 ? 3 : std::max(axes, grid.items[1] > 1 ? 2U : 1U);
        spirv::complete_constants(*source.opencl, {.dimensions = dimensions}, ranges, constants);
    }
    const Launch launch{.groups = grid.groups, .buffers = ranges, .constants = constants};
    compile_and_launch(std::move(source), launch, kernel_flags, timing);
    save_outputs(buffers);
}

}  // namespace heddle::cli
