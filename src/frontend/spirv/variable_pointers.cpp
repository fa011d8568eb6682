// SPV_KHR_variable_pointers. In a module that has them, a pointer into a storage buffer or shared memory has two more
// scalars, which are all that is left of it after a select, a phi or a variable: its byte, and its memory plus one.
#include <algorithm>

#include "frontend/spirv/translator.h"

namespace heddle::spirv {

void Translator::write_place(const Pointer& to, std::span<Value> place) {
    place[0] = b.op_imm(Op::add, to.scale != 0 ? b.op_imm(Op::mul, to.index, to.scale) : b.i32(0), to.offset);
    place[1] = b.i32(to.in_memory() ? to.memory + 1 : 0);
    if (to.descriptors != 0) place[1] = b.op(Op::add, to.descriptor, place[1]);
}

// It may reach any memory of its space. The builder drops the tests for those that it is known not to.
Pointer Translator::pointer_at(const DataType& type, Values place) {
    const bool is_shared = type.storage == spv::StorageClass::Workgroup;
    const std::vector<Memory>& memories = b.program().memories;
    const auto first = std::ranges::find(memories, is_shared ? Space::shared : Space::buffer, &Memory::space);
    if (first == memories.end()) return {.type = &pointee(type.id)};
    const auto memory = static_cast<MemoryId>(first - memories.begin());
    const auto count = static_cast<uint32_t>(memories.end() - first);
    return {.type = &pointee(type.id),
            .storage = is_shared ? Pointer::natural : Pointer::decorated,
            .memory = memory,
            .index = place[0],
            .scale = 1,
            .descriptor = b.op_imm(Op::sub, place[1], memory + 1),
            .descriptors = count};
}

// A step may go backwards, so the offset moves into the index, where it can be taken back.
void Translator::step_sideways(Pointer& at, const DataType& type, Value steps) {
    if (!type.is_variable_pointer()) unsupported("OpPtrAccessChain on this kind of pointer");
    std::array<Value, 2> place{};
    write_place(at, place);
    at.index = place[0];
    at.scale = 1;
    at.offset = 0;
    advance(at, steps, at.storage == Pointer::natural ? at.type->natural_size : type.array_stride);
}

void Translator::compare_pointers(const Instruction& inst) {
    const Object x = operand(inst[0]), y = operand(inst[1]);
    if (x.type != y.type || !x.type->is_variable_pointer()) unsupported(name_of(inst.op) + " on this kind of pointer");
    const Value distance = b.op(Op::sub, x.scalars[2], y.scalars[2]);
    if (inst.op == spv::Op::OpPtrDiff) {
        const bool is_shared = x.type->storage == spv::StorageClass::Workgroup;
        const Value steps =
            b.op_imm(Op::sdiv, distance, is_shared ? pointee(x.type->id).natural_size : x.type->array_stride);
        return define(inst, lang::Int(b, steps).resize(bit_width(result_type(inst).only)).value);
    }
    const Value equal = b.op_imm(Op::eq, b.op(Op::or_, distance, b.op(Op::xor_, x.scalars[3], y.scalars[3])), 0);
    define(inst, inst.op == spv::Op::OpPtrEqual ? equal : b.invert(equal));
}

}  // namespace heddle::spirv
