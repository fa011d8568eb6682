// What the vector unit cannot do is done for each lane in turn: scatters, narrow gathers, raw pointers and atomics.
#include <algorithm>
#include <cstddef>
#include <utility>

#include "ir/evaluate.h"
#include "spmd/accesses.h"
#include "spmd/frame.h"

namespace heddle {

// Sends the lanes that must not write to the room past the end of a shared array, which saves branching on each.
Access AccessBuilder::unmasked(Access access) {
    const Inst inst = access.inst;
    const uint32_t size = b.memory(inst.memory).size;
    const bool has_room =
        space(access) == Space::shared && inst.scale() <= frame::alignment / 2 && inst.offset() <= size;
    if (!thorough_ || !has_room || inst.type != Type::none || !parts_.is_varying(access.index)) return access;
    const uint32_t past_end = (size - inst.offset() + inst.scale() - 1) / inst.scale();
    access.index = parts_.select(Type::i32, checked_mask(access), access.index, {.offset = past_end});
    access.mask = {.offset = 1};
    access.inst.flags |= flag::in_bounds;
    return access;
}

// Runs `body` for each lane that is on and in bounds, lowest first. Other lanes give zero.
Part AccessBuilder::by_lane(const Access& access, const LaneBody& body) {
    const unsigned width = parts_.width;
    const Part mask = checked_mask(access);
    const bool gives = access.inst.type != Type::none;
    const std::array<Part, 4> parts{access.index, access.value, access.expected, {.value = b.constant(access.type, 0)}};
    const std::array<Type, 4> types{space(access) == Space::raw ? Type::i64 : Type::i32, access.type, access.type,
                                    access.type};
    const auto cells = [&](unsigned which) {
        return scratch(offsetof(frame::Scratch, lanes) + (which * sizeof(frame::Scratch::lanes[0])));
    };
    const auto cell = [&](unsigned which, Value lane) {
        Place place = cells(which);
        if (b.program().is_constant(lane)) return place + static_cast<int64_t>(b[lane].imm * byte_width(types[which]));
        place.index = b.convert(Op::zext, Type::i64, lane);
        place.scale = byte_width(types[which]);
        return place;
    };
    for (unsigned which = 0; which < 4; ++which) {
        if (which == 3 ? !gives || PartBuilder::is_true(mask) : parts_.is_uniform(parts[which])) continue;
        for (unsigned half = 0; half < byte_width(types[which]) / 4; ++half) {
            const Value lanes = parts_.vector(parts[which], types[which], half);
            machine_access(Op::write, Type::none, byte_width(types[which]), cells(which) + (int64_t{half} * 4 * width),
                           0, lanes);
        }
    }
    const auto operand = [&](unsigned which, Value lane) {
        if (parts_.is_uniform(parts[which])) return parts_.scalar(parts[which], types[which]);
        return machine_access(Op::read, types[which], byte_width(types[which]), cell(which, lane), 0, 0);
    };
    const auto run = [&](Value lane) {
        const bool known = b.program().is_constant(lane) && types[0] == Type::i32 && !parts_.is_varying(access.index);
        const Place place =
            known ? place_of(access.inst, access.index.value, parts_.constants_of(access.index)[b[lane].imm])
                  : place_of(access.inst, operand(0, lane), 0, Op::zext);
        const Value value = operand(1, lane);
        const Value result = body(place, value, operand(2, lane));
        if (gives) machine_access(Op::write, Type::none, byte_width(access.type), cell(3, lane), 0, result);
    };
    const bool known_mask = mask.value == 0 && thorough_;
    const Lanes on = parts_.constants_of(known_mask ? mask : Part{.offset = 1});
    b.begin_if(known_mask ? b.boolean(true) : thorough_ ? parts_.all(mask) : b.boolean(false));
    for (unsigned l = 0; l < width && b.reachable(); ++l) {
        if (on[l] != 0) run(b.i32(l));
    }
    b.begin_else();
    const Value bits = b.convert(Op::mask_bits, Type::i32, parts_.vector(mask, Type::b1));
    const Label loop = b.begin_loop({&bits, 1});
    const Value left = b.parameter(loop, 0);
    b.break_if(b.op_imm(Op::eq, left, 0), loop);
    run(b.op(Op::ctz, left));
    const Value rest = b.op(Op::and_, left, b.op_imm(Op::sub, left, 1));
    b.end({&rest, 1});
    b.end();
    const auto result = [&](unsigned half) {
        return machine_access(Op::read, vector_of(access.type), byte_width(access.type),
                              cells(3) + (int64_t{half} * 4 * width), 0, 0);
    };
    return gives ? Part{.value = result(0), .upper = byte_width(access.type) == 8 ? result(1) : 0} : Part{};
}

Part AccessBuilder::move_by_lane(Access access) {
    const Inst& inst = access.inst;
    // Scalar registers have more ports to memory.
    if (inst.op == Op::store && is_float(access.type)) {
        const Type bits = int_type(bit_width(access.type));
        access.value =
            parts_.apply({.op = Op::bitcast, .type = bits}, std::exchange(access.type, bits), {access.value});
    }
    return by_lane(unmasked(access), [&](const Place& place, Value value, Value /*expected*/) {
        if (inst.op == Op::load)
            return machine_access(Op::read, access.type, inst.bytes, place, 0, 0, inst.flags & flag::volatile_);
        return machine_access(Op::write, Type::none, inst.bytes, place, 0, value);
    });
}

bool AccessBuilder::needs_lock(const Access& access) const {
    return space(access) != Space::shared && (access.inst.flags & flag::owned) == 0;
}

// One atomic operation.
Value AccessBuilder::update(const Access& access, const Place& place, Value value, Value expected, bool locked) {
    const Op op = access.inst.op;
    const unsigned bytes = access.inst.bytes;
    const Type bits = int_type(8 * bytes);
    const auto cast = [&](Type to, Value v) {
        return parts_.scalar(parts_.apply({.op = Op::bitcast, .type = to}, b.type(v), {parts_.of(v)}), to);
    };
    const auto updated = [&](Value old) {
        if (op == Op::atomic_cas) return b.select(b.op(Op::eq, old, expected), value, old);
        return op == Op::atomic_swap ? value : b.op(atomic_operation(op), old, value);
    };
    if (!locked) {
        const Value old = machine_access(Op::read, access.type, bytes, place, 0, 0);
        machine_access(Op::write, Type::none, bytes, place, 0, updated(old));
        return old;
    }
    if (op == Op::atomic_add) return machine_access(Op::fetch_add, bits, bytes, place, 0, value);
    if (op == Op::atomic_cas) return machine_access(Op::compare_swap, bits, bytes, place, expected, value);
    const Value first = machine_access(Op::read, bits, bytes, place, 0, 0, flag::volatile_);
    const Label retry = b.begin_loop({&first, 1});
    const Value old = b.parameter(retry, 0), wanted = cast(bits, updated(cast(access.type, old)));
    b.break_if(b.op(Op::eq, old, wanted), retry, {&old, 1});
    const Value found = machine_access(Op::compare_swap, bits, bytes, place, old, wanted);
    b.break_if(b.op(Op::eq, found, old), retry, {&found, 1});
    const Values result = b.end({&found, 1});
    return result.empty() ? b.undef(access.type) : cast(access.type, result[0]);
}

Value AccessBuilder::reduce(Op op, Type type, Part part) {
    for (unsigned distance = parts_.width / 2; distance > 0; distance /= 2) {
        Lanes sources{};
        for (unsigned l = 0; l < parts_.width; ++l) sources[l] = l ^ distance;
        part = parts_.apply(op, type, part, parts_.permute(part, type, sources));
    }
    return b.convert(Op::first_lane, type, parts_.vector(part, type));
}

// The whole gang updates one place: its lanes combine their operands, and one of them goes to memory.
std::vector<Part> AccessBuilder::combine_atomics(std::span<const Access> accesses, bool result_is_used) {
    const Access& leader = accesses[0];
    const Type type = leader.type;
    const Op op = atomic_operation(leader.inst.op);
    const Value neutral = b.constant(type, op == Op::fadd ? sign_bit(type) : identity(op, type).value_or(0));
    const Place running = scratch(offsetof(frame::Scratch, total));
    std::vector<Part> results;
    Part combined = parts_.of(neutral), anyone;
    if (result_is_used) machine_access(Op::write, Type::none, leader.inst.bytes, running, 0, neutral);
    for (const Access& access : accesses) {
        const Part mask = checked_mask(access);
        anyone = parts_.apply(Op::or_, Type::b1, anyone, mask);
        if (result_is_used) {
            results.push_back(by_lane(
                access, [&](const Place&, Value value, Value) { return update(access, running, value, 0, false); }));
        } else {
            combined = parts_.apply(op, type, combined, parts_.select(type, mask, access.value, parts_.of(neutral)));
        }
    }
    b.begin_if(parts_.any(anyone));
    const Value total =
        result_is_used ? machine_access(Op::read, type, leader.inst.bytes, running, 0, 0) : reduce(op, type, combined);
    const Place place = place_of(leader.inst, leader.index.value, leader.index.offset);
    const Value found = update(leader, place, total, 0, needs_lock(leader)), nothing = b.constant(type, 0);
    b.begin_else({&found, 1});
    const Values old = b.end({&nothing, 1});
    const Part before = parts_.of(old.empty() ? nothing : old[0]);
    for (size_t i = 0; i < results.size(); ++i) {
        results[i] = parts_.select(type, checked_mask(accesses[i]), parts_.apply(op, type, before, results[i]),
                                   parts_.of(nothing));
    }
    results.resize(accesses.size());
    return results;
}

Part AccessBuilder::scalar_atomic(const Access& access) {
    const Place place = safe_place(access, offsetof(frame::Scratch, discarded));
    const Value value = parts_.scalar(access.value, access.type);
    const Value old = update(access, place, value, parts_.scalar(access.expected, access.type), needs_lock(access));
    return parts_.select(access.type, checked_mask(access), parts_.of(old), parts_.of(b.constant(access.type, 0)));
}

std::vector<Part> AccessBuilder::atomic(std::span<const Access> accesses, bool result_is_used) {
    const Access& leader = accesses[0];
    const bool one_place = parts_.is_uniform(leader.index) && std::ranges::all_of(accesses, [&](const Access& access) {
                               return access.index == leader.index;
                           });
    const bool combines = atomic_operation(leader.inst.op) != Op::nop && !(result_is_used && is_float(leader.type));
    if (one_place && combines && thorough_) return combine_atomics(accesses, result_is_used);
    std::vector<Part> results;
    for (Access access : accesses) {
        if (!result_is_used) access.inst.type = Type::none;
        results.push_back(by_lane(unmasked(access), [&](const Place& place, Value value, Value expected) {
            return update(access, place, value, expected, needs_lock(access));
        }));
    }
    return results;
}

}  // namespace heddle
