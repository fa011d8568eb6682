// An OpenCL kernel as a whole: its arguments, and the passes that turn its addresses into checked accesses.
#include <algorithm>
#include <cstring>

#include "frontend/spirv/translator.h"

namespace heddle::spirv {
namespace {

using Kind = Argument::Kind;

// SPIR-V's integers have no sign here, but the name of an argument's type does.
bool is_signed(const Argument& argument, Type type) { return is_int(type) && !argument.type_name.starts_with('u'); }

void mark_written_slots(Module& module, std::span<const BoundArgument> arguments) {
    const Program& p = module.program;
    bool writes_anywhere = false;
    for (const Inst& inst : p.insts) {
        if (!is_access(inst.op) || inst.op == Op::load) continue;
        const Memory& memory = p.memories[inst.memory];
        if (memory.space == Space::buffer && memory.slot < module.interface.bindings.size())
            module.interface.bindings[memory.slot].written = true;
        writes_anywhere |= memory.space == Space::raw;
    }
    for (const BoundArgument& argument : arguments) {
        if (writes_anywhere && argument.layout.kind == Kind::global)
            module.interface.bindings[argument.layout.slot].written = true;
    }
}

// Most variables have become values by now, and a raw memory that stayed would tell of pointers that are not there.
void drop_unused_memories(Program& p) {
    const auto names_memory = [](const Inst& inst) { return is_access(inst.op) || is_image_operation(inst.op); };
    std::vector<bool> used(p.memories.size());
    for (const Inst& inst : p.insts) {
        if (names_memory(inst)) used[inst.memory] = true;
    }
    std::vector<Memory> kept;
    std::vector<MemoryId> renamed(used.size());
    for (size_t i = 0; i < used.size(); ++i) {
        renamed[i] = static_cast<MemoryId>(kept.size());
        if (used[i] || p.memories[i].space <= Space::constants) kept.push_back(std::move(p.memories[i]));
    }
    p.memories = std::move(kept);
    for (Inst& inst : p.insts) {
        if (names_memory(inst)) inst.memory = renamed[inst.memory];
        if (inst.op == Op::buffer_size) inst.imm = renamed[inst.imm];
    }
}

// SmallSizes has a bit for the grid with its offset, and then one for each of the first arguments.
constexpr size_t most_small_arguments = 63;

SmallInputs small_inputs(const KernelInfo& kernel, SmallSizes sizes) {
    SmallInputs small{.grid = (sizes.bits & 1) != 0};
    for (uint32_t axis = 0; small.grid && axis < 3; ++axis) small.offsets.push_back(axis * sizeof(uint64_t));
    for (uint32_t axis = 0; small.grid && axis < 3; ++axis)
        small.offsets.push_back(offsetof(GridConstants, items) + (axis * sizeof(uint32_t)));
    for (size_t i = 0; i < std::min(kernel.arguments.size(), most_small_arguments); ++i) {
        if ((sizes.bits >> (i + 1) & 1) != 0) small.offsets.push_back(kernel.arguments[i].offset);
    }
    return small;
}

}  // namespace

SmallSizes find_small_sizes(const KernelInfo& kernel, std::span<const std::byte> constants, Extent items) {
    GridConstants grid;
    std::memcpy(&grid, constants.data(), sizeof grid);
    const uint64_t greatest = std::max<uint64_t>(std::ranges::max(items), std::ranges::max(grid.global_offset));
    SmallSizes sizes{greatest <= SmallInputs::limit ? 1U : 0U};
    for (size_t i = 0; i < std::min(kernel.arguments.size(), most_small_arguments); ++i) {
        const Argument& argument = kernel.arguments[i];
        if (!argument.is_word) continue;
        uint64_t value = 0;
        std::memcpy(&value, &constants[argument.offset], argument.size);
        if (value <= SmallInputs::limit) sizes.bits |= uint64_t{2} << i;
    }
    return sizes;
}

const BoundArgument& Translator::argument(Value position) const {
    check(b.program().is_constant(position) && b[position].imm < arguments_.size(),
          "an image is not an argument of its kernel");
    return arguments_[b[position].imm];
}

MemoryId Translator::bind_slot(const Argument& layout, Memory memory, Type element) {
    memory.slot = layout.slot;
    interface_.bindings.push_back(
        {.name = layout.name, .binding = layout.slot, .element = element, .is_signed = is_signed(layout, element)});
    return b.add_memory(std::move(memory));
}

Value Translator::bind_pointer(const Instruction& parameter, BoundArgument& argument) {
    const auto& [layout, setting, memory] = argument;
    if (layout.kind == Kind::local) {
        allocate(argument.memory = b.add_memory({.space = Space::shared, .name = layout.name}), setting.local_bytes);
        return address_of(b, memory);
    }
    if (layout.kind == Kind::value) {
        const Value given = b.op_imm(Op::add, address_of(b, constants_), layout.offset);
        if (!analysis_.usage(parameter.result).written) return given;
        define(parameter, given);
        return passed_by_value(parameter, parameter.result).scalars[0];
    }
    const bool is_global = layout.kind == Kind::global;
    argument.memory = bind_slot(
        layout, {.space = is_global ? Space::buffer : Space::uniform, .disjoint = is_global && layout.is_restrict},
        types_[result_type(parameter).pointee].only);
    return setting.unchecked ? addresses_.real_address(b, memory) : address_of(b, memory);
}

void Translator::bind_argument(const Instruction& parameter, BoundArgument& argument) {
    const Argument& layout = argument.layout;
    const DataType& type = result_type(parameter);
    if (layout.kind == Kind::value) {
        const Pointer at{.type = type.is_address() ? &pointee(type.id) : &type,
                         .storage = Pointer::natural,
                         .memory = constants_,
                         .offset = layout.offset};
        const size_t first = interface_.parameters.size();
        std::string path = layout.name;
        list_parameters(at, path, -1);
        for (Parameter& listed : std::span(interface_.parameters).subspan(first))
            listed.is_signed = is_signed(layout, listed.type);
        if (!type.is_address()) return load_into(parameter, at);
    }
    if (layout.kind == Kind::image) {
        argument.memory = bind_slot(layout, {}, Type::none);
        define(parameter, b.i32(static_cast<uint32_t>(&argument - arguments_.data())));
    } else {
        define(parameter,
               layout.kind == Kind::sampler ? b.i32(argument.setting.state) : bind_pointer(parameter, argument));
    }
}

Module Translator::run_kernel(const KernelInfo& info, const KernelOptions& options) {
    kernel_ = &options;
    set_group_size(options.group_size);
    constants_ = b.add_memory({.space = Space::constants, .size = info.constant_bytes});
    block_.address = reinterpret_cast<uintptr_t>(options.variables);
    if (!block_.places.empty()) b.memory(block_.memory).slot = info.slots;
    addresses_.real_address = [this](Builder& builder, MemoryId memory) {
        if (holds_variables(memory)) return builder.constant(Type::i64, block_.address);
        const BoundArgument& bound = *std::ranges::find(arguments_, memory, &BoundArgument::memory);
        return builder.load(Type::i64, {.memory = constants_, .offset = bound.layout.offset});
    };
    for (const Instruction& variable : variables_) declare_variable(binary_.visit(binary_.position(variable.result)));
    const std::vector<Id>& parameters = analysis_.function(entry_point_.function).plan.parameters;
    check(parameters.size() == info.arguments.size(), "a parameter is inside a block");
    arguments_.resize(parameters.size(), {.memory = constants_});
    for (size_t i = 0; i < parameters.size(); ++i) {
        arguments_[i].layout = info.arguments[i];
        if (i < options.arguments.size()) arguments_[i].setting = options.arguments[i];
        bind_argument(binary_.visit(binary_.position(parameters[i])), arguments_[i]);
    }
    run_entry_point();
    binary_.leave();
    fill_used_globals();
    Module module{std::move(interface_), b.finish()};
    resolve_addresses(module.program, addresses_);
    narrow_integers(module.program, small_inputs(info, options.small));
    mark_written_slots(module, arguments_);
    drop_unused_memories(module.program);
    return module;
}

}  // namespace heddle::spirv
