// OpenCL's variables. Each is a memory, and every access to one goes through its address, as opt/addresses.h has it.
#include <algorithm>

#include "frontend/spirv/translator.h"
#include "opt/analysis.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using Storage = spv::StorageClass;

// A private pointer may stand for an argument or a constant that nothing writes.
uint32_t spaces_of(Storage storage) {
    constexpr uint32_t real = space_bit(Space::raw), table = space_bit(Space::table);
    constexpr uint32_t private_ = space_bit(Space::private_) | space_bit(Space::constants) | table;
    switch (storage) {
    case Storage::Function: return private_;
    case Storage::Workgroup: return space_bit(Space::shared);
    case Storage::UniformConstant: return table | real;
    case Storage::Generic: return private_ | space_bit(Space::shared) | real;
    default: return real;
    }
}

// The memory and offset of an address that is the same in every run.
std::optional<std::pair<MemoryId, uint64_t>> known_place(const Builder& b, Value address) {
    const auto [root, addend] = split_offset(b.program(), address);
    if (b[root].op != Op::pointer) return {};
    return std::pair(static_cast<MemoryId>(b[root].imm), addend);
}

Value points_into(Builder& b, Value address, Storage storage) {
    using enum AddressTag;
    const AddressTag tag = storage == Storage::Function ? private_ : storage == Storage::Workgroup ? shared : real;
    return b.op_imm(Op::eq, b.op_imm(Op::lshr, address, address_tag_shift), static_cast<uint64_t>(tag));
}

}  // namespace

Pointer Translator::addressed(Value address, Storage storage, const DataType& to) {
    std::vector<Reach>& reaches = addresses_.reaches;
    auto reach = std::ranges::find(reaches, spaces_of(storage), &Reach::spaces);
    if (reach == reaches.end())
        reach = reaches.insert(reach, {b.add_memory({.space = Space::raw}), spaces_of(storage)});
    return {.type = &to,
            .storage = binary_.is_opencl() ? Pointer::natural : Pointer::decorated,
            .memory = reach->raw,
            .index = address,
            .scale = 1};
}

Pointer Translator::address(Id id, const DataType* to) {
    const Object object = operand(id);
    check(object.type->is_address(), "an operand is not a pointer");
    return addressed(object.scalars[0], object.type->storage, to != nullptr ? *to : pointee(object.type->id));
}

// A global gets its size and contents only if the kernel turns out to use it.
void Translator::declare_addressed(const Instruction& variable) {
    const bool is_local = variable.as<Storage>(0) == Storage::Workgroup;
    if (calls_.empty()) {
        if (variable.as<Storage>(0) == Storage::CrossWorkgroup) return declare_program_variable(variable);
        const MemoryId memory =
            name_after(variable.result, b.add_memory({.space = is_local ? Space::shared : Space::table}));
        globals_.resize(memory + 1);
        globals_[memory] = variable.result;
        return define(variable, address_of(b, memory));
    }
    check(variable.as<Storage>(0) == Storage::Function, "a variable's storage class does not fit its scope");
    const Usage& usage = analysis_.usage(variable.result);
    if (!usage.written && usage.constant != 0) return define(variable, operand(usage.constant).scalars);
    const MemoryId memory = private_memory(entries_[variable.result].home, pointee(variable.type)).memory;
    define(variable, address_of(b, name_after(variable.result, memory)));
    if (variable.size() > 1) store(pointer(variable.result), operand(variable[1]));
}

void Translator::fill_global(MemoryId memory) {
    if (memory >= globals_.size() || globals_[memory] == 0 || b.memory(memory).size != 0) return;
    const Instruction variable = binary_.definition(globals_[memory]);
    if (b.memory(memory).space != Space::table) return allocate(memory, pointee(variable.type).natural_size);
    if (variable.size() < 2)
        unsupported("the constant " + std::string(binary_.decorations(variable.result).name) +
                    ", which is not defined,");
    fill_initial_value(memory, variable);
}

void Translator::fill_initial_value(MemoryId table, const Instruction& variable) {
    const DataType& type = pointee(variable.type);
    allocate(table, type.natural_size);
    check(binary_.is_constant(variable[1]) || binary_.definition(variable[1]).op == OpUndef || type.is_address(),
          "an initialiser is not a constant");
    check(entries_[variable[1]].object.type == &type, "an initialiser has the wrong type");
    fill_table({.type = &type, .storage = Pointer::natural, .memory = table}, variable[1]);
}

void Translator::fill_used_globals() {
    const std::vector<bool> taken = find_taken_addresses(b.program());
    for (size_t i = 0; i < taken.size(); ++i) {
        if (taken[i]) fill_global(static_cast<MemoryId>(i));
        if (taken[i] && holds_variables(i)) use_every_constant();
    }
    // The list grows meanwhile.
    for (size_t i = 0; i < addresses_.in_tables.size(); ++i) fill_global(addresses_.in_tables[i]);
}

uint64_t Translator::table_bits(Value constant) {
    if (const auto place = known_place(b, constant)) {
        if (holds_variables(place->first)) {
            if (kernel_ != nullptr) use_every_constant();
            return block_.address + place->second;
        }
        addresses_.in_tables.push_back(place->first);
        return pretended_address(b.program(), place->first) + place->second;
    }
    check(is_leaf(b[constant].op), "a constant's part is not constant");
    return b[constant].imm;
}

std::optional<std::string> Translator::string_at(Value address) {
    const auto place = known_place(b, address);
    if (!place || b.memory(place->first).space != Space::table) return {};
    fill_global(place->first);
    const std::vector<uint8_t>& data = b.memory(place->first).data;
    const auto first = data.begin() + static_cast<ptrdiff_t>(std::min(place->second, data.size()));
    arena_.spend(data.size() / 4);
    return std::string(first, std::find(first, data.end(), 0));
}

// A string that is chosen at run time is one of the module's arrays of characters.
Value Translator::string_number(Value address) {
    if (const std::optional<std::string> text = string_at(address)) return b.i32(b.add_string(*text));
    Value number = b.i32(b.add_string(""));
    arena_.spend(globals_.size());
    for (const Id global : globals_) {
        const Instruction variable = global != 0 ? binary_.definition(global) : Instruction{};
        if (variable.size() < 2 || variable.as<Storage>(0) != Storage::UniformConstant ||
            pointee(variable.type).only != Type::i8)
            continue;
        const Value candidate = operand(global).scalars[0];
        number = b.select(b.op(Op::eq, address, candidate), string_number(candidate), number);
    }
    return number;
}

// A callee gets a copy, unless it only reads the kernel's own argument, which nothing can change.
Object Translator::passed_by_value(const Instruction& parameter, Id argument) {
    const Pointer from = address(argument);
    const auto place = known_place(b, from.index);
    if (place && place->first == constants_ && !analysis_.usage(parameter.result).written) return operand(argument);
    const DataType& type = pointee(parameter.type);
    const Value copy = address_of(b, private_memory(entries_[parameter.result].home, type).memory);
    copy_bytes(addressed(copy, Storage::Function, type), from, type.natural_size);
    return {&result_type(parameter), Values(arena_.keep(copy), 1)};
}

// An image or sampler cannot be assigned, so its variable is given just one value.
bool Translator::access_handle(const Instruction& inst) {
    const DataType& pointer_type = *operand(inst[0]).type;
    if (!pointer_type.is_address() || types_[pointer_type.pointee].kind != DataType::handle) return false;
    Values& held = entries_[inst[0]].held;
    if (inst.op == OpStore) {
        held = operand(inst[1]).scalars;
        return true;
    }
    if (const Instruction variable = binary_.definition(inst[0]); held.empty() && variable.op == OpVariable)
        held = operand(variable[1]).scalars;
    if (held.empty() || !std::ranges::all_of(held, [&](Value v) { return b.program().is_constant(v); }))
        unsupported("an image or sampler that is chosen at run time");
    define(inst, held);
    return true;
}

bool Translator::translate_kernel_memory(const Instruction& inst) {
    switch (inst.op) {
    case OpVariable: declare_addressed(inst); break;
    case OpLoad:
        // Old translators put the built-in variables among the constants.
        if (!binary_.decorations(inst[0]).has(Decorations::built_in) || !operand(inst[0]).type->is_address())
            return access_handle(inst);
        load_into(inst, place_built_in(inst[0], result_type(inst)));
        break;
    case OpStore: return access_handle(inst);
    case OpCopyMemory:
    case OpCopyMemorySized: copy_memory(inst); break;
    case OpGroupAsyncCopy: copy_in_group(inst); break;
    case OpGroupWaitEvents: b.barrier(); break;
    case OpLifetimeStart:
    case OpLifetimeStop: break;
    default: return translate_address(inst);
    }
    return true;
}

bool Translator::translate_address(const Instruction& inst) {
    const auto given = [&](size_t i) { return address(inst[i], &result_type(inst)).index; };
    switch (inst.op) {
    case OpPtrCastToGeneric:
    case OpGenericCastToPtr: define(inst, given(0)); break;
    case OpGenericCastToPtrExplicit: {
        const Value fits = points_into(b, given(0), inst.as<Storage>(1));
        define(inst, b.select(fits, given(0), b.constant(Type::i64, 0)));
        break;
    }
    case OpGenericPtrMemSemantics: {
        const Value is_local = points_into(b, given(0), Storage::Workgroup);
        const Value local = b.i32(static_cast<uint32_t>(spv::MemorySemanticsMask::WorkgroupMemory));
        define(inst, b.select(is_local, local, b.op_imm(Op::shl, local, 1)));  // CrossWorkgroupMemory is the next bit
        break;
    }
    case OpPtrEqual:
    case OpPtrNotEqual: define(inst, b.op(inst.op == OpPtrEqual ? Op::eq : Op::ne, given(0), given(1))); break;
    case OpPtrDiff: {
        const Value elements =
            b.op_imm(Op::sdiv, b.op(Op::sub, given(0), given(1)), address(inst[0]).type->natural_size);
        check(is_int(result_type(inst).only), "a result has the wrong type");
        define(inst, b.convert(Op::trunc, result_type(inst).only, elements));
        break;
    }
    default: return false;
    }
    return true;
}

}  // namespace heddle::spirv
