// Where memories are, their bounds checks, and accesses that are uniform, contiguous or gathers.
#include "spmd/accesses.h"

#include <algorithm>
#include <bit>

#include <cstddef>
#include <utility>

#include "ir/error.h"
#include "ir/slots.h"
#include "spmd/frame.h"

namespace heddle {
namespace {

constexpr int64_t largest_displacement = int64_t{1} << 29;

uint32_t hardware_scale(uint32_t scale) { return std::min(scale & (0 - scale), 8U); }
unsigned halves(Type type) { return bit_width(type) == 64 ? 2 : 1; }

}  // namespace

AccessBuilder::AccessBuilder(PartBuilder& parts, const Program& source, const Gang& gang)
    : parts_(parts),
      b(parts.b),
      thorough_(gang.thorough),
      guesses_(gang.guesses),
      branches_(gang.scalar && gang.thorough),
      constant_bytes_(count_constant_bytes(source)),
      arguments_(b.add_memory({.space = Space::constants})),
      scratch_(b.add_memory({.space = Space::shared})),
      offsets_(source.memories.size()) {
    std::vector<bool> placed(source.memories.size());
    // A register's worth of room around each shared array lets a vector overhang it.
    uint64_t end = sizeof(frame::Scratch) + frame::alignment;
    for (const Inst& inst : source.insts) {
        if (!is_access(inst.op) || placed[inst.memory]) continue;
        placed[inst.memory] = true;
        const Memory& memory = source.memories[inst.memory];
        if (memory.space == Space::shared) {
            offsets_[inst.memory] = static_cast<uint32_t>(end);
            end += (uint64_t{memory.size} + (2 * frame::alignment) - 1) & ~uint64_t{frame::alignment - 1};
        } else if (memory.space == Space::table) {
            offsets_[inst.memory] = static_cast<uint32_t>(tables_.size());
            tables_.insert(tables_.end(), memory.data.begin(), memory.data.end());
            tables_.resize((tables_.size() + sizeof(Lanes) - 1) & ~(sizeof(Lanes) - 1));
        }
    }
    if (end > 1U << 30) throw Error("the kernel needs more than 1 GiB of memory for one group");
    scratch_bytes_ = static_cast<uint32_t>(end);
}

Value AccessBuilder::pointer(unsigned which) { return b.append({.op = Op::pointer, .type = Type::i64, .imm = which}); }

AccessBuilder::Place AccessBuilder::scratch(size_t offset) {
    return {.memory = scratch_, .base = pointer(1), .displacement = static_cast<int64_t>(offset)};
}

Value AccessBuilder::argument(uint32_t offset, Type type) {
    const Place place{.memory = arguments_, .base = pointer(0), .displacement = offset};
    return machine_access(Op::read, type, byte_width(type), place, 0, 0, flag::movable);
}

Value AccessBuilder::box_bound(uint32_t offset) {
    Place place = scratch(offsetof(frame::Scratch, box) + offset);
    place.memory = arguments_;
    return machine_access(Op::read, Type::i32, 4, place, 0, 0, flag::movable);
}

Value AccessBuilder::size_of(MemoryId id) {
    const Memory& memory = b.memory(id);
    if (!has_slot(memory.space)) return b.i32(memory.size);
    return argument(frame::slot_offset(constant_bytes_, memory.slot) + offsetof(frame::Slot, size));
}

AccessBuilder::Place AccessBuilder::origin(MemoryId id) {
    switch (b.memory(id).space) {
    case Space::shared: return {.memory = id, .base = pointer(1), .displacement = offsets_[id]};
    case Space::constants: return {.memory = id, .base = pointer(0), .displacement = sizeof(frame::Arguments)};
    case Space::table:
        return {.memory = id,
                .base = b.constant(Type::i64, reinterpret_cast<uintptr_t>(tables_.data()) + offsets_[id])};
    default: return {.memory = id, .base = argument(frame::slot_offset(constant_bytes_, b.memory(id).slot), Type::i64)};
    }
}

// The place of index root + addend. It is right if that index, or one a little above it, is in bounds: the root is
// then the index less a small constant, which cannot have wrapped.
AccessBuilder::Place AccessBuilder::place_of(const Inst& inst, Value root, uint32_t addend, Op extend) {
    if (b.memory(inst.memory).space == Space::raw) {
        const Value address = b.op_imm(Op::add, b.op_imm(Op::mul, root, inst.scale()), inst.offset());
        return {.memory = inst.memory, .base = address};
    }
    Place place = origin(inst.memory);
    int64_t bytes = static_cast<int32_t>(addend) * int64_t{inst.scale()};
    if (bytes > largest_displacement || bytes < (inst.scale() == 1 ? 0 : -largest_displacement)) {
        root = root != 0 ? b.op_imm(Op::add, root, addend) : b.i32(addend);
        bytes = 0;
    }
    const bool far = inst.offset() > largest_displacement / 2;
    if (far) place.base = b.op_imm(Op::add, place.base, inst.offset());
    place.displacement += bytes + (far ? 0 : inst.offset());
    if (root == 0) return place;
    place.index = b.convert(extend, Type::i64, root);
    place.scale = hardware_scale(inst.scale());
    place.index = b.op_imm(Op::mul, place.index, inst.scale() / place.scale);
    return place;
}

// Its index is a vector.
AccessBuilder::Place AccessBuilder::vector_place(const Inst& inst, const Part& index) {
    Place place = place_of(inst, 0, 0);
    place.scale = hardware_scale(inst.scale());
    place.index =
        parts_.vector(parts_.apply(Op::mul, Type::i32, index, {.offset = inst.scale() / place.scale}), Type::i32);
    return place;
}

bool AccessBuilder::are_in_bounds(std::span<const Access> accesses) const {
    return std::ranges::none_of(accesses, [&](const Access& access) { return needs_check(access); });
}

// 1 for each lane that may be on.
Lanes AccessBuilder::known_lanes(const Part& mask) const {
    return parts_.constants_of(mask.value == 0 ? mask : Part{.offset = 1});
}

bool AccessBuilder::needs_check(const Access& access) const {
    return (access.inst.flags & flag::in_bounds) == 0 && space(access) != Space::raw;
}

// How many indices leave `reach` bytes of the memory from index * scale on.
Value AccessBuilder::index_limit(const Inst& inst, uint64_t reach) {
    if (reach > limits::buffer_bytes) return b.i32(0);
    const Value spare = b.op_imm(Op::sub, size_of(inst.memory), reach);
    const uint32_t scale = inst.scale();
    if (std::has_single_bit(scale)) {
        return b.op_imm(Op::smax, b.op_imm(Op::add, b.op_imm(Op::ashr, spare, std::countr_zero(scale)), 1), 0);
    }
    // A 32-bit multiplier is exact for a dividend below 2^31.
    const unsigned log = std::bit_width(scale) - 1;
    const Value last = b.op_imm(Op::lshr, b.op_imm(Op::umulhi, spare, ((uint64_t{1} << (32 + log)) / scale) + 1), log);
    return b.select(b.op_imm(Op::slt, spare, 0), b.i32(0), b.op_imm(Op::add, last, 1));
}

Part AccessBuilder::checked_mask(const Access& access) {
    if (!needs_check(access)) return access.mask;
    const Part limit = parts_.of(index_limit(access.inst, uint64_t{access.inst.offset()} + access.inst.bytes));
    return parts_.apply(Op::and_, Type::b1, access.mask, parts_.apply(Op::ult, Type::i32, access.index, limit));
}

Value AccessBuilder::machine_access(Op op, Type type, unsigned bytes, const Place& place, Value third, Value value,
                                    uint8_t flags) {
    return b.append({.op = op,
                     .type = type,
                     .flags = flags,
                     .bytes = static_cast<uint8_t>(bytes),
                     .memory = place.memory,
                     .args = {place.base, place.index, third, value},
                     .imm = Inst::pair(static_cast<uint32_t>(place.displacement), place.scale)});
}

// The place of a uniform access, or a harmless one in the scratch area if it must not happen.
AccessBuilder::Place AccessBuilder::safe_place(const Access& access, size_t otherwise) {
    Access unmasked = access;
    unmasked.mask = {.offset = 1};
    const bool ignores_mask = access.inst.op == Op::load && needs_check(access);
    const Value wanted = ignores_mask ? b.boolean(true) : parts_.any(access.mask);
    const Value allowed = b.op(Op::and_, wanted, parts_.any(checked_mask(unmasked)));
    const Place place = place_of(access.inst, access.index.value, access.index.offset,
                                 branches_ && access.index.offset == 0 ? Op::zext : Op::sext);
    if (b.program().is_true(allowed)) return place;
    Value address = place.base;
    if (place.index != 0) address = b.op(Op::add, address, b.op_imm(Op::mul, place.index, place.scale));
    // What a load gives under a false mask does not matter, so its neighbours can share its address.
    const bool anywhere = access.inst.op == Op::load && !needs_check(access);
    const int64_t lead = anywhere ? place.displacement & -int64_t{sizeof(frame::Scratch::lanes)} : place.displacement;
    const Value harmless = b.op_imm(Op::add, pointer(1), otherwise - lead);
    return {.memory = place.memory, .base = b.select(allowed, address, harmless), .displacement = place.displacement};
}

bool AccessBuilder::is_contiguous(const Access& access) const {
    if (parts_.is_varying(access.index) || access.inst.scale() != access.inst.bytes) return false;
    const Lanes indices = parts_.constants_of(access.index);
    for (unsigned l = 0; l < parts_.width; ++l) {
        if (indices[l] != indices[0] + l) return false;
    }
    return true;
}

bool AccessBuilder::is_strided(const Access& access) const {
    // Another thread must not see a part of a word, and on Arm only some kinds of vector access promise that.
    if ((access.inst.flags & flag::volatile_) != 0 && !parts_.machine.masked_accesses) return false;
    return thorough_ && space(access) != Space::raw && !parts_.is_uniform(access.index) && !is_contiguous(access);
}

Value AccessBuilder::register_mask(const Part& mask, Type type, unsigned half) {
    if (PartBuilder::is_true(mask)) return 0;
    return halves(type) == 2 ? parts_.half_mask(mask, half) : parts_.vector(mask, Type::b1);
}

void AccessBuilder::write_masked(const Place& place, unsigned bytes, Value mask, Value value, bool cannot_fault) {
    // A load cannot take its value from a masked store that is still on its way.
    const bool masks_well = parts_.machine.mask_registers != 0 && (b[mask].op != Op::lanes || bytes < 4);
    if (mask == 0 || masks_well || b.memory(place.memory).space != Space::shared) {
        machine_access(Op::write, Type::none, bytes, place, mask, value);
        return;
    }
    // One thread owns shared memory, so it may write back what it does not change.
    b.begin_if(cannot_fault || b[mask].op == Op::lanes ? b.boolean(true) : b.op(Op::any, mask));
    const Value old = machine_access(Op::read, b.type(value), bytes, place, 0, 0);
    machine_access(Op::write, Type::none, bytes, place, 0, b.select(mask, value, old));
    b.end();
}

// A branch between two ways to do the same accesses.
std::vector<Part> AccessBuilder::choose(Value condition, std::span<const Access> accesses, const Emitter& fast,
                                        const Emitter& slow, uint8_t flags) {
    if (b.program().is_constant(condition)) return b.program().is_true(condition) ? fast() : slow();
    const auto flatten = [&](const std::vector<Part>& results) {
        std::vector<Value> values;
        for (size_t i = 0; i < accesses.size() && accesses[i].inst.type != Type::none; ++i) {
            for (unsigned half = 0; half < halves(accesses[i].type); ++half)
                values.push_back(parts_.vector(results[i], accesses[i].type, half));
        }
        return values;
    };
    b.begin_if(condition, flags);
    b.begin_else(flatten(fast()));
    const Values values = b.end(flatten(slow()));
    std::vector<Part> results(accesses.size());
    for (size_t i = 0, taken = 0; taken < values.size(); ++i) {
        results[i].value = values[taken++];
        if (halves(accesses[i].type) == 2) results[i].upper = values[taken++];
    }
    return results;
}

std::vector<Part> AccessBuilder::choose_likely(Value condition, std::span<const Access> accesses, const Emitter& fast) {
    const Emitter compactly = [&] {
        const bool thorough = std::exchange(thorough_, false);
        std::vector<Part> results = move_singly(accesses);
        thorough_ = thorough;
        return results;
    };
    return choose(condition, accesses, fast, compactly, flag::likely);
}

Part AccessBuilder::move_contiguous(const Access& access, const Part& mask) {
    const Inst& inst = access.inst;
    const Place place = place_of(inst, access.index.value, access.index.offset);
    std::array<Value, 2> loaded{};
    for (unsigned half = 0; half < halves(access.type); ++half) {
        const Place at = place + (int64_t{half} * 4 * parts_.width);
        const Value lanes = register_mask(mask, access.type, half);
        if (inst.op == Op::load) {
            loaded[half] = machine_access(Op::read, vector_of(access.type), inst.bytes, at, lanes, 0,
                                          inst.flags & flag::volatile_);
        } else if (lanes == 0) {
            machine_access(Op::write, Type::none, inst.bytes, at, 0, parts_.vector(access.value, access.type, half),
                           inst.flags & flag::volatile_);
        } else {
            write_masked(at, inst.bytes, lanes, parts_.vector(access.value, access.type, half),
                         (inst.flags & flag::movable) != 0);
        }
    }
    return {.value = loaded[0], .upper = loaded[1]};
}

Part AccessBuilder::contiguous(const Access& access) {
    const bool narrow = access.inst.bytes < 4, blends = access.inst.op == Op::store && space(access) == Space::shared;
    if (!parts_.machine.masked_accesses && !blends) return contiguous_unmasked(access);
    const Part mask = checked_mask(access);
    const bool masks_well = parts_.machine.mask_registers != 0 || blends || (access.inst.op == Op::load && !narrow);
    if (masks_well) return move_contiguous(access, mask);
    const auto whole = [&] { return std::vector{move_contiguous(access, {.offset = 1})}; };
    const auto partial = [&] { return std::vector{narrow ? move_by_lane(access) : move_contiguous(access, mask)}; };
    return choose(parts_.all(mask), {&access, 1}, whole, partial)[0];
}

Part AccessBuilder::gather_from(Place place, const Access& access, const Part& mask) {
    const Inst& inst = access.inst;
    const Value indices = place.index;
    std::array<Value, 2> loaded{};
    for (unsigned half = 0; half < halves(access.type); ++half) {
        place.index =
            half == 0 ? indices : b.append({.op = Op::half_of, .type = Type::vi32, .args = {indices}, .imm = 1});
        const Value lanes = register_mask(mask, access.type, half);
        loaded[half] = machine_access(Op::gather, vector_of(access.type), inst.bytes, place, lanes, 0,
                                      inst.flags & flag::volatile_);
    }
    return {.value = loaded[0], .upper = loaded[1]};
}

Part AccessBuilder::gather(const Access& access) {
    if (!parts_.machine.masked_accesses) return gather_unmasked(access);
    const Part mask = checked_mask(access);
    return gather_from(vector_place(access.inst, access.index), access, mask);
}

Part AccessBuilder::load_if_inside(const Access& access) {
    const Inst& inst = access.inst;
    b.begin_if(parts_.any(checked_mask(access)), flag::likely);
    const Place place = place_of(inst, parts_.scalar(access.index, Type::i32), 0, Op::zext);
    const Value loaded = machine_access(Op::read, access.type, inst.bytes, place, 0, 0, inst.flags & flag::volatile_);
    const Value zero = b.constant(access.type, 0);
    b.begin_else({&loaded, 1});
    const Values result = b.end({&zero, 1});
    return parts_.of(result.empty() ? zero : result[0]);
}

Part AccessBuilder::load_one(const Access& access) {
    if (branches_ && needs_check(access) && parts_.is_uniform(access.index)) return load_if_inside(access);
    if (parts_.is_uniform(access.index)) {
        const Inst& inst = access.inst;
        const Place place = safe_place(access, offsetof(frame::Scratch, zero));
        const bool cannot_fault = needs_check(access) || (access.index.value == 0 && space(access) == Space::constants);
        const auto flags = static_cast<uint8_t>((inst.flags & flag::volatile_) | (cannot_fault ? flag::movable : 0));
        return parts_.of(machine_access(Op::read, access.type, inst.bytes, place, 0, 0, flags));
    }
    if (is_contiguous(access)) return contiguous(access);
    const bool gathers = access.inst.bytes >= 4 || !parts_.machine.masked_accesses;
    return gathers && space(access) != Space::raw ? gather(access) : move_by_lane(access);
}

void AccessBuilder::store_one(const Access& access) {
    if (parts_.is_uniform(access.index) && parts_.is_uniform(access.value)) {
        const bool branches = branches_ && needs_check(access);
        if (branches) b.begin_if(parts_.any(checked_mask(access)), flag::likely);
        const Place place = branches ? place_of(access.inst, parts_.scalar(access.index, Type::i32), 0, Op::zext)
                                     : safe_place(access, offsetof(frame::Scratch, discarded));
        machine_access(Op::write, Type::none, access.inst.bytes, place, 0, parts_.scalar(access.value, access.type));
        if (branches) b.end();
    } else if (is_contiguous(access)) {
        contiguous(access);
    } else {
        move_by_lane(access);
    }
}

std::vector<Part> AccessBuilder::move_singly(std::span<const Access> accesses) {
    std::vector<Part> results(accesses.size());
    for (size_t i = 0; i < accesses.size(); ++i) {
        if (accesses[i].inst.op == Op::load) {
            results[i] = load_one(accesses[i]);
        } else {
            store_one(accesses[i]);
        }
    }
    return results;
}

std::vector<Part> AccessBuilder::move(std::span<const Access> accesses) {
    if (!is_strided(accesses[0])) return move_singly(accesses);
    if (accesses[0].inst.bytes < 4) return move_narrow(accesses);
    return parts_.is_varying(accesses[0].index) ? move_anywhere(accesses) : move_strided(accesses);
}

}  // namespace heddle
