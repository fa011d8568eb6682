// Access chains, loads and stores.
#include <algorithm>
#include <numeric>

#include "builtins/descriptor_table.h"
#include "frontend/spirv/translator.h"

namespace heddle::spirv {
namespace {

// Moves a pointer to an array, matrix or vector on to its first element, and gives the distance between elements.
uint32_t descend(Pointer& at) {
    const DataType& whole = *at.type;
    check(whole.element != nullptr, "an index goes into something that has no elements");
    at.type = whole.element;
    if (!at.in_memory()) return at.type->scalars;
    if (at.storage == Pointer::natural) return at.type->natural_size;
    if (whole.kind == DataType::vector) return at.component_stride != 0 ? at.component_stride : at.type->natural_size;
    if (whole.is_array()) {
        check(whole.array_stride != 0, "an array in a buffer has no ArrayStride");
        return whole.array_stride;
    }
    check(at.matrix_stride != 0, "a matrix in a buffer has no MatrixStride");
    if (!at.row_major) return at.matrix_stride;
    at.component_stride = at.matrix_stride;
    return at.type->element->natural_size;
}

void enter_member(Pointer& at, uint32_t index) {
    const DataType& whole = *at.type;
    at.type = &whole.part(index);
    uint32_t offset = at.in_memory() ? whole.members[index].natural_offset : whole.members[index].first_scalar;
    if (at.storage == Pointer::decorated) {
        const Decorations& decorations = whole.member_decorations[index];
        check(decorations.has(Decorations::offset), "a member in a buffer has no Offset");
        offset = decorations[Decorations::offset];
        at.matrix_stride = decorations[Decorations::matrix_stride];
        at.row_major = decorations.has(Decorations::row_major);
        if (decorations.has(Decorations::volatile_)) at.flags |= flag::volatile_;
    }
    at.offset = saturate(uint64_t{at.offset} + offset);
}

bool is_address(const Builder& b, const Pointer& at) {
    return at.in_memory() && b.program().memories[at.memory].space == Space::raw;
}

}  // namespace

void Translator::define_pointer(const Instruction& inst, Pointer to) {
    if (binary_.decorations(inst.result).has(Decorations::volatile_)) to.flags |= flag::volatile_;
    const DataType& type = result_type(inst);
    check(type.kind == DataType::pointer && type.is_address() == is_address(b, to), "a pointer has the wrong type");
    const std::span<Value> scalars = room(type.scalars);
    if (type.is_address()) {
        scalars[0] = b.op_imm(Op::add, to.index, to.offset);
    } else {
        scalars[0] = to.scale != 0 ? to.index : b.i32(0);
        scalars[1] = to.descriptors != 0 || to.in_table ? to.descriptor : scalars[0];
        if (type.is_variable_pointer()) write_place(to, scalars.subspan(2));
    }
    define(inst.result, {&type, scalars, arena_.keep(to)});
}

Pointer Translator::pointer(Id id) {
    const Object object = operand(id);
    check(object.type->kind == DataType::pointer, "an operand is not a pointer");
    if (!object.type->is_address()) {
        if (object.pointer == nullptr && object.type->is_variable_pointer())
            return pointer_at(*object.type, object.scalars.subspan(2));
        if (object.pointer == nullptr) unsupported("a pointer that is chosen at run time");
        Pointer to = *object.pointer;
        to.index = object.scalars[0];
        to.descriptor = object.scalars[1];
        return to;
    }
    if (object.pointer != nullptr && b.visible(object.pointer->index)) return *object.pointer;
    const Pointer fresh = addressed(object.scalars[0], object.type->storage, pointee(object.type->id));
    if (object.pointer == nullptr) return fresh;
    Pointer to = *object.pointer;
    to.index = fresh.index;
    to.offset = 0;
    return to;
}

Pointer Translator::part(const Pointer& whole, uint32_t index) {
    arena_.spend(1);
    Pointer at = whole;
    if (whole.type->kind == DataType::structure) {
        enter_member(at, index);
    } else if (whole.at_descriptors) {
        at.type = whole.type->element;
        at.at_descriptors = false;
        at.descriptors = 0;
        if (whole.in_table) {
            at.descriptor = b.i32(std::min(index, lang::whole_array - 1));
        } else {
            at.memory = static_cast<MemoryId>(whole.memory + index);
            if (index >= whole.descriptors) at = {.type = at.type};
        }
    } else {
        const uint32_t stride = descend(at);
        at.offset = saturate(at.offset + (uint64_t{index} * stride));
        if (!at.in_memory() && index >= whole.type->count) at.storage = Pointer::nowhere;
    }
    return at;
}

// Indices are signed. One that is negative or too wide becomes an i32 that is out of range.
Value Translator::narrow_index(Value index) {
    if (b.type(index) == Type::i64) return b.convert(Op::trunc, Type::i32, b.op_imm(Op::umin, index, UINT32_MAX));
    return b.type(index) == Type::i32 ? index : b.convert(Op::sext, Type::i32, index);
}

// A lone index stays as the shader wrote it, so that it cannot wrap into bounds.
void Translator::advance(Pointer& at, Value index, uint32_t stride) {
    if (at.storage == Pointer::nowhere || stride == 0) return;
    check(at.in_memory(), "a constant index is not constant");
    if (is_address(b, at)) {
        const Value wide = b.type(index) == Type::i64 ? index : b.convert(Op::sext, Type::i64, index);
        at.index = b.op(Op::add, at.index, b.op_imm(Op::mul, wide, stride));
        return;
    }
    index = narrow_index(index);
    const uint32_t scale = std::gcd(at.scale, stride);
    if (at.scale != 0) {
        const Value outer = b.op_imm(Op::mul, at.index, at.scale / scale);
        index = b.op(Op::add, outer, b.op_imm(Op::mul, index, stride / scale));
    }
    at.index = index;
    at.scale = scale;
}

Pointer Translator::element(const Pointer& whole, Value index) {
    if (b.program().is_constant(index)) {
        // An address may go backwards, and further than an offset.
        const auto known = static_cast<uint64_t>(as_signed(b.type(index), b[index].imm));
        const Pointer at = part(whole, saturate(known));
        if (at.offset != far || !is_address(b, at)) return at;
    }
    Pointer at = whole;
    if (whole.at_descriptors) {
        at = part(whole, 0);
        at.descriptor = narrow_index(index);
        at.descriptors = whole.in_table ? 0 : whole.descriptors;
        if (whole.in_table) at.descriptor = b.op_imm(Op::umin, at.descriptor, lang::whole_array - 1);
    } else {
        const uint32_t stride = descend(at);
        advance(at, index, stride);
    }
    return at;
}

void Translator::access_chain(const Instruction& inst) {
    Pointer at = pointer(inst[0]);
    const bool steps_sideways = inst.op == spv::Op::OpPtrAccessChain || inst.op == spv::Op::OpInBoundsPtrAccessChain;
    if (steps_sideways && !b.program().is_constant(number(inst[1], is_int), 0)) {
        const DataType& type = *operand(inst[0]).type;
        if (is_address(b, at)) {
            advance(at, number(inst[1], is_int), binary_.is_opencl() ? at.type->natural_size : type.array_stride);
        } else {
            step_sideways(at, type, number(inst[1], is_int));
        }
    }
    for (const Id index : inst.from(steps_sideways ? 2 : 1)) at = element(at, number(index, is_int));
    define_pointer(inst, at);
}

Pointer Translator::accessed(const Instruction& inst, size_t operand, size_t memory_operands) {
    Pointer at = pointer(inst[operand]);
    const uint32_t mask = inst.size() > memory_operands ? inst[memory_operands] : 0;
    if ((mask & static_cast<uint32_t>(spv::MemoryAccessMask::Volatile)) != 0) at.flags |= flag::volatile_;
    return at;
}

Values Translator::end_with_zeros(Values like) {
    const std::span<Value> scalars = room(like.size());
    std::ranges::transform(like, scalars.begin(), [&](Value v) { return b.constant(b.type(v), 0); });
    std::ranges::copy(b.end(scalars), scalars.begin());
    return scalars;
}

Value Translator::through_table(const Pointer& at, Type result, const std::function<Value(Address)>& access) {
    const Address address = at.address(at.memory);
    const lang::TableRow row(b, at.memory, at.descriptor);
    const lang::UInt index(b, address.index != 0 ? address.index : b.i32(0));
    const lang::UInt byte = (index.resize(64) * address.scale) + address.offset, start = row.address();
    const Pointer raw = addressed((start + byte).value, spv::StorageClass::PhysicalStorageBuffer, *at.type);
    const size_t results = result != Type::none ? 1 : 0;
    b.begin_if((byte + at.type->natural_size <= row.bytes().resize(64)).value);
    const Value inside = access(raw.address(raw.memory));
    b.begin_else({&inside, results});
    const Value outside = results != 0 ? b.constant(result, 0) : 0;
    const Values either = b.end({&outside, results});
    return either.empty() ? outside : either[0];
}

Value Translator::visible_cell(const Pointer& at, size_t i) const {
    const Value cell = at.cells[at.offset + i];
    check(b.visible(cell), "a variable is used outside its scope");
    return cell;
}

Values Translator::load(const Pointer& from) {
    if (from.type->kind == DataType::handle) return load_descriptor(from);
    if (from.storage == Pointer::nowhere) return leaves_of(*from.type, false);
    if (from.storage == Pointer::values) return {from.cells + from.offset, from.type->scalars};
    if (from.storage == Pointer::variables) {
        const std::span<Value> scalars = room(from.type->scalars);
        for (size_t i = 0; i < scalars.size(); ++i) scalars[i] = b.get(visible_cell(from, i));
        return scalars;
    }
    return on_memory(from, [&](MemoryId memory) {
        const std::span<Value> scalars = room(from.type->scalars);
        Value* next = scalars.data();
        each_scalar(from, [&](const Pointer& at) {
            const Type type = stored_type(at.type->only);
            const Value stored = on_address(at, memory, type, [&](Address in) { return b.load(type, in, at.flags); });
            *next++ = is_bool(at.type->only) ? b.op_imm(Op::ne, stored, 0) : stored;
        });
        return Values(scalars);
    });
}

void Translator::load_into(const Instruction& inst, const Pointer& from) {
    if (!from.type->is_large()) return define(inst, load(from));
    copy(define_large(inst), from);
}

void Translator::note_write(MemoryId memory) {
    const Memory& written = b.memory(memory);
    check(!written.invariant, "a uniform buffer or a constant is written");
    if (written.space == Space::buffer) interface_.bindings[written.slot].written = true;
}

void Translator::store(const Pointer& to, Values scalars) {
    const auto type_of = [&](Value v) { return b.type(v); };
    check(!to.type->is_large() && std::ranges::equal(scalars, to.type->leaves, {}, type_of),
          "a stored value has the wrong type");
    if (to.storage == Pointer::variables) {
        for (size_t i = 0; i < scalars.size(); ++i) b.set(visible_cell(to, i), scalars[i]);
    }
    if (!is_writable(to)) return;
    on_memory(to, [&](MemoryId memory) {
        note_write(memory);
        const Value* next = scalars.data();
        each_scalar(to, [&](const Pointer& at) {
            Value value = *next++;
            if (is_bool(at.type->only)) value = b.select(value, b.i32(1), b.i32(0));
            on_address(at, memory, Type::none, [&](Address in) {
                b.store(in, value, at.flags);
                return value;
            });
        });
        return Values();
    });
}

// A table stands for a variable that is only ever given what the table holds.
bool Translator::is_writable(const Pointer& to) const {
    return to.in_memory() && b.program().memories[to.memory].space != Space::table;
}

void Translator::store(const Pointer& to, const Object& object) {
    if (!object.type->is_large()) return store(to, object.scalars);
    copy(to, *object.pointer);
}

void Translator::copy(const Pointer& to, const Pointer& from) {
    const DataType& type = *from.type;
    if (!type.is_large()) return store(to, load(from));
    check(type.kind == to.type->kind && type.count == to.type->count && type.scalars == to.type->scalars &&
              type.kind != DataType::runtime_array,
          "a copied value has the wrong type");
    if (!is_writable(to)) return;
    if (type.kind == DataType::structure) {
        for (uint32_t i = 0; i < type.count; ++i) copy(part(to, i), part(from, i));
        return;
    }
    const Value first = b.i32(0);
    const Label loop = b.begin_loop({&first, 1});
    const Value index = b.parameter(loop, 0);
    const Pointer source = element(from, index);
    copy(element(to, index), source);
    const Value next = b.op_imm(Op::add, index, 1);
    b.break_if(b.op_imm(Op::eq, next, type.count), loop);
    b.end({&next, 1});
}

}  // namespace heddle::spirv
