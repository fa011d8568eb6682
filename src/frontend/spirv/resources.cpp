// What a launch binds: buffers, images, samplers and push constants, and the interface that describes them.
#include <algorithm>
#include <utility>

#include "builtins/descriptor_table.h"
#include "frontend/spirv/translator.h"

namespace heddle::spirv {
namespace {

constexpr size_t max_parameters = 4096, max_name_length = 1024;
constexpr uint32_t most_separate_descriptors = 16;  // each of them costs a branch at every access

Pointer block_pointer(const DataType& type, MemoryId memory) {
    return {.type = &type, .storage = Pointer::decorated, .memory = memory};
}

std::string binding_name(const Binary& binary, Id variable, const DataType& block) {
    std::string_view name = binary.decorations(variable).name;
    if (name.empty() && block.count == 1) name = block.member_decorations[0].name;
    if (name.empty()) name = binary.decorations(block.id).name;
    return std::string(name.substr(0, max_name_length));
}

}  // namespace

struct Translator::Resource {
    std::pair<uint32_t, uint32_t> set_and_binding;
    Instruction variable;
    const DataType* type;
    const DataType* block;
    uint32_t descriptors;
    bool is_storage, is_restrict;
};

Translator::Resource Translator::describe_resource(const Instruction& variable) {
    const DataType& type = pointee(variable.type);
    if (type.kind == DataType::runtime_array && !options_.descriptor_count)
        unsupported("an array of descriptors without a length");
    const DataType& block = type.is_array() ? *type.element : type;
    if (block.is_array()) unsupported("an array of arrays of descriptors");
    const bool is_handle = variable.as<spv::StorageClass>(0) == spv::StorageClass::UniformConstant;
    check(block.kind == (is_handle ? DataType::handle : DataType::structure), "a resource has the wrong type");
    const Decorations& decorations = binary_.decorations(variable.result);
    const auto is_restrict = [](const Decorations& of) { return of.has(Decorations::restrict); };
    arena_.spend(block.count);
    const uint32_t set = decorations[Decorations::set], binding = decorations[Decorations::binding];
    uint32_t descriptors = type.is_array() ? type.count : 1;
    if (type.kind == DataType::runtime_array) descriptors = std::max(options_.descriptor_count(set, binding), 1U);
    return {.set_and_binding = {set, binding},
            .variable = variable,
            .type = &type,
            .block = &block,
            .descriptors = descriptors,
            .is_storage = is_handle || variable.as<spv::StorageClass>(0) == spv::StorageClass::StorageBuffer ||
                          binary_.decorations(block.id).has(Decorations::buffer_block),
            .is_restrict =
                is_restrict(decorations) || (!is_handle && std::ranges::all_of(block.member_decorations, is_restrict))};
}

// Slots go in the order of set, binding and array element.
void Translator::bind_resources(std::span<const Instruction> variables) {
    std::vector<Resource> resources;
    for (const Instruction& variable : variables) {
        binary_.visit(binary_.position(variable.result));
        const auto storage = variable.as<spv::StorageClass>(0);
        if (storage == spv::StorageClass::PushConstant) bind_push_constants(variable);
        if (storage == spv::StorageClass::Uniform || storage == spv::StorageClass::StorageBuffer ||
            storage == spv::StorageClass::UniformConstant) {
            resources.push_back(describe_resource(variable));
        }
    }
    std::ranges::sort(resources, {}, [](const Resource& r) { return std::pair(r.set_and_binding, r.variable.next); });
    for (size_t first = 0, end = 0; first < resources.size(); first = end) {
        while (end < resources.size() && resources[end].set_and_binding == resources[first].set_and_binding) ++end;
        bind_aliases(std::span(resources).subspan(first, end - first));
    }
}

// Variables with one set and binding share their slots and memories.
void Translator::bind_aliases(std::span<const Resource> aliases) {
    const Resource& first = aliases[0];
    binary_.visit(binary_.position(first.variable.result));
    Binding binding{.name = binding_name(binary_, first.variable.result, *first.block),
                    .set = first.set_and_binding.first,
                    .binding = first.set_and_binding.second,
                    .element = first.block->only,
                    .is_signed = first.block->is_signed};
    Memory memory{.space = Space::uniform};
    uint32_t descriptors = 0;
    for (const Resource& alias : aliases) {
        if (alias.is_storage) memory.space = Space::buffer;
        if (alias.block->only != binding.element) binding.element = Type::none;
        descriptors = std::max(descriptors, alias.descriptors);
    }
    // A variable pointer knows its buffer only by the number of a memory.
    const bool is_table = descriptors > most_separate_descriptors && options_.descriptor_count &&
                          (first.block->kind == DataType::handle || !binary_.has_variable_pointers());
    memory.disjoint =
        is_table ? first.block->kind != DataType::handle : aliases.size() == 1 && first.is_storage && first.is_restrict;
    const auto first_memory = static_cast<MemoryId>(b.program().memories.size());
    const auto first_slot = static_cast<int32_t>(interface_.bindings.size());
    for (uint32_t element = 0; element < (is_table ? 1 : descriptors); ++element) {
        binding.array_element = is_table ? lang::whole_array : element;
        memory.slot = static_cast<uint32_t>(interface_.bindings.size());
        b.add_memory(memory);
        interface_.bindings.push_back(binding);
    }
    for (const Resource& alias : aliases) {
        Pointer at = block_pointer(*alias.type, first_memory);
        at.at_descriptors = alias.type->is_array();
        at.descriptors = at.at_descriptors ? alias.descriptors : 0;
        at.in_table = is_table;
        if (is_table || at.at_descriptors) at.descriptor = b.i32(0);
        define_pointer(alias.variable, at);
        std::string path;
        if (memory.space == Space::uniform && !at.at_descriptors && !is_table) list_parameters(at, path, first_slot);
    }
}

void Translator::bind_push_constants(const Instruction& variable) {
    const DataType& type = pointee(variable.type);
    const auto is_constants = [](const Memory& memory) { return memory.space == Space::constants; };
    check(std::ranges::none_of(b.program().memories, is_constants),
          "the entry point uses two blocks of push constants");
    const Pointer at = block_pointer(type, b.add_memory({.space = Space::constants}));
    const uint32_t size = extent(at);
    if (size > limits::constant_bytes) past_limit("the size of the push constants in bytes", limits::constant_bytes);
    b.memory(at.memory).size = size;
    define_pointer(variable, at);
    std::string path;
    list_parameters(at, path, -1);
}

// The offset of the byte after its last.
uint32_t Translator::extent(const Pointer& at) {
    const DataType& type = *at.type;
    if (type.kind == DataType::runtime_array) return far;
    if (!type.is_composite()) return saturate(uint64_t{at.offset} + type.natural_size);
    uint32_t end = at.offset;
    for (uint32_t i = type.kind == DataType::structure ? 0 : type.count - 1; i < type.count; ++i) {
        end = std::max(end, extent(part(at, i)));
    }
    return end;
}

// Large arrays are left out: naming each element would take longer than the rest of the compile.
void Translator::list_parameters(const Pointer& at, std::string& path, int32_t slot) {
    const DataType& type = *at.type;
    if (type.scalars == 0 || (type.is_array() && type.is_large())) return;
    if (interface_.parameters.size() >= max_parameters || path.size() > max_name_length) return;
    if (!type.is_composite()) {
        interface_.parameters.push_back({path, stored_type(type.only), type.is_signed, slot, at.offset});
        return;
    }
    const size_t length = path.size();
    for (uint32_t i = 0; i < type.count; ++i) {
        if (type.kind == DataType::structure) {
            const std::string_view name = type.member_decorations[i].name.substr(0, max_name_length);
            if (length != 0) path += '.';
            path += name.empty() ? "_" + std::to_string(i) : std::string(name);
        } else if (type.kind == DataType::vector) {
            path += type.count <= 4 ? std::string{'.', "xyzw"[i]} : std::string{'.', 's', "0123456789abcdef"[i]};
        } else {
            path += '[' + std::to_string(i) + ']';
        }
        list_parameters(part(at, i), path, slot);
        path.resize(length);
    }
}

void Translator::array_length(const Instruction& inst) {
    const Pointer array = part(pointer(inst[0]), inst[1]);
    check(array.type->kind == DataType::runtime_array && array.type->array_stride != 0,
          "the array has no run-time length");
    if (array.storage == Pointer::nowhere) return define(inst, b.i32(0));
    define(inst, on_memory(array, [&](MemoryId memory) {
               const Space space = b.memory(memory).space;
               check(has_slot(space), "the array is not in a buffer");
               const Value size = array.in_table ? lang::TableRow(b, memory, array.descriptor).bytes().value
                                                 : b.id(Op::buffer_size, memory);
               const Value bytes = b.op_imm(Op::umax, size, array.offset);
               return Values(
                   arena_.keep(b.op_imm(Op::udiv, b.op_imm(Op::sub, bytes, array.offset), array.type->array_stride)),
                   1);
           }));
}

}  // namespace heddle::spirv
