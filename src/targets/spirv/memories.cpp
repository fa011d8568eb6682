// A buffer has a variable for each width that it is accessed in. Any other memory is an array of words.
#include "targets/spirv/memories.h"

#include <algorithm>
#include <numeric>

#include "builtins/bounds.h"
#include "ir/error.h"
#include "ir/slots.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using lang::UInt;
using spv::Decoration;
using spv::StorageClass;

// The widest pieces of an access that are all aligned.
uint32_t alignment(const Inst& inst) { return std::gcd(std::gcd(inst.scale(), inst.offset()), uint32_t{inst.bytes}); }

}  // namespace

Memories::Memories(const Program& source, Instructions& instructions, DeviceLayout& layout)
    : in_(source),
      s(instructions),
      b(s.b),
      layout_(layout),
      is_coherent_(source.uses(Op::barrier) || source.uses(Op::fence)),
      arrays_(source.memories.size()) {
    layout.slots = count_slots(source);
    layout.is_written.resize(layout.slots);
    layout.constants_word = sizes_word + layout.slots;
    std::vector<uint8_t> narrowest(arrays_.size());
    for (const Inst& inst : source.insts) {
        if (!is_access(inst.op)) continue;
        const Memory& memory = source.memories[inst.memory];
        if (inst.op != Op::load && memory.space == Space::buffer) layout.is_written[memory.slot] = true;
        uint8_t& bytes = narrowest[inst.memory];
        bytes = std::min<uint8_t>(bytes != 0 ? bytes : 8, alignment(inst));
    }
    layout.constant_bytes = count_constant_bytes(source);
    layout.block.resize(layout.constants_word + (layout.constant_bytes / 4) + 2);
    for (size_t i = 0; i < arrays_.size(); ++i) {
        const Memory& memory = source.memories[i];
        if (narrowest[i] == 0 || has_slot(memory.space)) continue;
        if (memory.space == Space::raw) throw Error("a device cannot follow a pointer into the host's memory");
        if (memory.space == Space::shared || memory.space == Space::private_) {
            const uint32_t bytes = std::max<uint32_t>(narrowest[i], 4),
                           length = (std::max(memory.size, 8U) + bytes - 1) / bytes;
            arrays_[i] = declare(memory.space == Space::shared ? StorageClass::Workgroup : StorageClass::Function,
                                 bytes, length);
            if (memory.space == Space::shared) layout.shared_bytes += bytes * length;
            continue;
        }
        arrays_[i] = buffer(layout.slots, 4);
        arrays_[i].first = memory.space == Space::table ? layout.block.size() : layout.constants_word;
        if (memory.space != Space::table) continue;
        layout.block.resize(layout.block.size() + (memory.data.size() / 4) + 2);
        std::ranges::copy(memory.data, reinterpret_cast<uint8_t*>(&layout.block[arrays_[i].first]));
    }
    push_ = declare(StorageClass::PushConstant, 4, 3);
}

// A length of 0 is the bound buffer's.
Memories::Array Memories::declare(StorageClass storage, uint32_t bytes, uint32_t length) {
    if (bytes == 1) s.out.require(spv::Capability::StorageBuffer8BitAccess, "SPV_KHR_8bit_storage");
    if (bytes == 2) s.out.require(spv::Capability::StorageBuffer16BitAccess);
    if (bytes == 8) s.out.require(spv::Capability::Int64);
    const Id element = s.type(int_type(8 * bytes));
    Id type = length == 0 ? s.out.declare_new(OpTypeRuntimeArray, 0, {element})
                          : s.out.declare_new(OpTypeArray, 0, {element, s.out.constant(s.type(Type::i32), length)});
    if (storage == StorageClass::StorageBuffer || storage == StorageClass::PushConstant) {
        s.out.add(OpDecorate, {type, word(Decoration::ArrayStride), bytes});
        type = s.out.declare_new(OpTypeStruct, 0, {type});
        s.out.add(OpDecorate, {type, word(Decoration::Block)});
        s.out.add(OpMemberDecorate, {type, 0, word(Decoration::Offset), 0});
    }
    return {s.out.declare_new(OpVariable, s.pointer(storage, type), {word(storage)}), storage, element, bytes};
}

Memories::Array Memories::buffer(uint32_t slot, uint32_t bytes) {
    Array& array = buffers_[{slot, bytes}];
    if (array.variable != 0) return array;
    array = declare(StorageClass::StorageBuffer, bytes, 0);
    const auto decorate = [&](Decoration with) { s.out.add(OpDecorate, {array.variable, word(with)}); };
    s.out.add(OpDecorate, {array.variable, word(Decoration::DescriptorSet), 0});
    s.out.add(OpDecorate, {array.variable, word(Decoration::Binding), slot});
    const auto changes = [&](const Memory& memory) {
        return memory.space == Space::buffer && memory.slot == slot && !memory.invariant;
    };
    const bool is_written = std::ranges::any_of(in_.memories, changes);
    decorate(is_written ? Decoration::Aliased : Decoration::NonWritable);
    if (is_written && is_coherent_) decorate(Decoration::Coherent);
    return array;
}

Memories::Array Memories::array_for(MemoryId memory, uint32_t bytes) {
    return has_slot(in_.memories[memory].space) ? buffer(in_.memories[memory].slot, bytes) : arrays_[memory];
}

Operand Memories::point(const Array& array, UInt index) {
    std::vector<Operand> chain{{s.forms.global(b, array.variable), s.out.definition(array.variable).type}};
    if (array.storage == StorageClass::StorageBuffer || array.storage == StorageClass::PushConstant)
        chain.emplace_back(b.i32(0));
    chain.emplace_back(index + array.first);
    const Id type = s.pointer(array.storage, array.element);
    return {s.pure(OpAccessChain, type, chain), type};
}

UInt Memories::load(const Array& array, UInt index, Op carrier) {
    const Value element = s.append({OpLoad, array.element, {}, carrier}, {point(array, index)});
    return s.uint(array.bytes < 4 ? s.pure(OpUConvert, s.type(Type::i32), {{element, array.element}}) : element);
}

UInt Memories::atomic(spv::Op op, const Array& array, UInt index, const std::vector<Operand>& values) {
    const bool is_shared = array.storage == StorageClass::Workgroup;
    if (array.bytes == 8) s.out.require(spv::Capability::Int64Atomics);
    layout_.has_shared_atomic64 |= array.bytes == 8 && is_shared;
    std::vector<Operand> operands{point(array, index),
                                  s.constant(is_shared ? spv::Scope::Workgroup : spv::Scope::Device)};
    operands.insert(operands.end(), op == OpAtomicCompareExchange ? 2 : 1, b.i32(0));  // relaxed
    operands.insert(operands.end(), values.begin(), values.end());
    return s.uint(s.effect(op, op == OpAtomicStore ? 0 : array.element, operands));
}

UInt Memories::shift(spv::Op op, UInt x, UInt count) {
    const Id type = s.type(Type::i32);
    return s.uint(
        s.forms.append(b, {op, type, {{Slot::value, type}, {Slot::value, type}}}, std::array{x.value, count.value}));
}

UInt Memories::block_word(uint32_t index) { return load(buffer(layout_.slots, 4), s.uint(b.i32(index)), Op::foreign); }
UInt Memories::first_group(unsigned axis) { return load(push_, s.uint(b.i32(axis)), Op::foreign); }

UInt Memories::size(MemoryId memory) {
    const Memory& declared = in_.memories[memory];
    if (has_slot(declared.space)) return block_word(sizes_word + declared.slot);
    return s.uint(b.i32(declared.space == Space::table ? declared.data.size() : declared.size));
}

// In elements of `unit` bytes, of the byte this far into the access.
UInt Memories::index_of(const Inst& inst, UInt index, uint32_t offset, uint32_t unit) {
    offset += inst.offset();
    if (inst.scale() % unit == 0) return (index * (inst.scale() / unit)) + (offset / unit);
    return ((index * inst.scale()) + offset) / unit;
}

Value Memories::read(const Inst& inst, UInt index, uint32_t piece) {
    const Array array = array_for(inst.memory, piece);
    const bool is_volatile = (inst.flags & flag::volatile_) != 0;
    const Op carrier = is_volatile                           ? Op::foreign_effect
                       : in_.memories[inst.memory].invariant ? Op::foreign
                                                             : Op::foreign_read;
    UInt whole = s.uint(b.constant(int_type(bit_width(inst.type)), 0));
    for (uint32_t at = 0; at < inst.bytes; at += std::min(piece, array.bytes)) {
        const UInt element = index_of(inst, index, at, array.bytes);
        const bool is_atomic = is_volatile && array.bytes >= 4 && array.storage != StorageClass::Function;
        UInt part = is_atomic ? atomic(OpAtomicLoad, array, element, {}) : load(array, element, carrier);
        if (piece < array.bytes)
            part = shift(OpShiftRightLogical, part, (index_of(inst, index, at, 1) & 3) * 8) &
                   all_ones(int_type(8 * piece));
        whole = whole | (part.resize(whole.width()) << (8 * at));
    }
    return whole.value;
}

void Memories::write(const Inst& inst, uint32_t piece) {
    const Array array = array_for(inst.memory, piece);
    const UInt index = s.uint(inst.args[0]);
    const UInt whole = s.uint(b.convert(Op::bitcast, int_type(bit_width(b.type(inst.args[2]))), inst.args[2]));
    for (uint32_t at = 0; at < inst.bytes; at += std::min(piece, array.bytes)) {
        const UInt element = index_of(inst, index, at, array.bytes);
        UInt part = (whole >> (8 * at)).resize(std::max(32U, 8 * array.bytes));
        if (piece < array.bytes) {
            const UInt place = (index_of(inst, index, at, 1) & 3) * 8,
                       ones = part.constant(all_ones(int_type(8 * piece)));
            const UInt others = ~shift(OpShiftLeftLogical, ones, place);
            part = shift(OpShiftLeftLogical, part & ones, place);
            if (array.storage == StorageClass::Workgroup) {
                // Other work-items may be writing the rest of the word.
                atomic(OpAtomicAnd, array, element, {others});
                atomic(OpAtomicOr, array, element, {part});
                continue;
            }
            part = part | (load(array, element, Op::foreign_read) & others);
        }
        if ((inst.flags & flag::volatile_) != 0 && array.bytes >= 4 && array.storage != StorageClass::Function) {
            atomic(OpAtomicStore, array, element, {part});
        } else {
            const Value stored = array.bytes < 4 ? s.pure(OpUConvert, array.element, {part}) : part.value;
            s.effect(OpStore, 0, {point(array, element), {stored, array.element}});
        }
    }
}

Value Memories::update(const Inst& inst) {
    constexpr spv::Op ops[] = {OpAtomicIAdd,           OpAtomicAnd,  OpAtomicOr,   OpAtomicXor, OpAtomicSMin,
                               OpAtomicSMax,           OpAtomicUMin, OpAtomicUMax, OpNop,       OpAtomicExchange,
                               OpAtomicCompareExchange};
    const Array array = array_for(inst.memory, inst.bytes);
    if (alignment(inst) != inst.bytes || array.bytes != inst.bytes || array.storage == StorageClass::Function)
        throw Error("a device has no atomics that are unaligned, private, or in a shared array of mixed widths");
    const UInt element = index_of(inst, s.uint(inst.args[0]), 0, array.bytes);
    if (inst.op != Op::atomic_fadd) {
        std::vector<Operand> values{inst.args[2]};
        if (inst.op == Op::atomic_cas) values.emplace_back(inst.args[3]);
        return atomic(ops[word(inst.op) - word(Op::atomic_add)], array, element, values).value;
    }
    // Few devices add floats atomically.
    const lang::Float addend(b, inst.args[2]);
    const Value first = atomic(OpAtomicLoad, array, element, {}).value;
    const Label retry = b.begin_loop({&first, 1});
    const UInt seen = s.uint(b.parameter(retry, 0));
    const UInt found =
        atomic(OpAtomicCompareExchange, array, element, {(addend.with_bits(seen) + addend).bits(), seen});
    b.break_if((found == seen).value, retry, {&seen.value, 1});
    const Values old = b.end({&found.value, 1});
    return old.empty() ? b.undef(inst.type) : b.convert(Op::bitcast, inst.type, old[0]);
}

Value Memories::access(const Inst& inst) {
    const lang::Bool inside = lang::Bool(b, inst.args[1]) & is_in_bounds(inst, size(inst.memory));
    const Value zero = inst.op != Op::store ? b.constant(inst.type, 0) : 0;
    const uint32_t piece = alignment(inst);
    // Every array has room for this load at index 0, so it needs no branch.
    if (inst.op == Op::load && !b.program().is_constant(inst.args[0]) && inst.offset() + uint64_t{inst.bytes} <= 8) {
        const Value bits = read(inst, select(inside, s.uint(inst.args[0]), 0), piece);
        return b.select(inside.value, b.convert(Op::bitcast, inst.type, bits), zero);
    }
    b.begin_if(inside.value);
    if (inst.op == Op::store) {
        write(inst, piece);
        b.end();
        return 0;
    }
    const Value result =
        inst.op == Op::load ? b.convert(Op::bitcast, inst.type, read(inst, s.uint(inst.args[0]), piece)) : update(inst);
    b.begin_else({&result, 1});
    return b.end({&zero, 1})[0];
}

}  // namespace heddle::spirv
