// For CPUs whose vector accesses cannot leave lanes out. An idle lane may read whatever is in bounds, but must not
// write: other threads may be using what lies there.
#include <cstddef>
#include <utility>

#include "spmd/accesses.h"
#include "spmd/frame.h"

namespace heddle {

// One whole vector if that is harmless, and otherwise each lane that is on.
Part AccessBuilder::contiguous_unmasked(const Access& access) {
    const Inst& inst = access.inst;
    const bool loads = inst.op == Op::load, all_on = PartBuilder::is_true(access.mask);
    Value harmless = loads ? b.boolean(true) : parts_.all(access.mask);
    if (needs_check(access) || (loads && !all_on && (inst.flags & flag::movable) == 0)) {
        const Value first = parts_.scalar({.value = access.index.value, .offset = access.index.offset}, Type::i32);
        const Value limit = index_limit(inst, uint64_t{inst.offset()} + (uint64_t{inst.bytes} * parts_.width));
        harmless = b.op(Op::and_, harmless, b.op(Op::ult, first, limit));
    }
    const Emitter whole = [&] { return std::vector{move_contiguous(access, {.offset = 1})}; };
    const Emitter partial = [&] {
        const bool thorough = std::exchange(thorough_, thorough_ && b.program().is_constant(harmless));
        const Part result = move_by_lane(access);
        thorough_ = thorough;
        return std::vector{result};
    };
    return choose(harmless, {&access, 1}, whole, partial, loads || all_on ? flag::likely : 0)[0];
}

// The lanes that must not read take the first element, or a word of the scratch area if there is none.
Part AccessBuilder::gather_unmasked(const Access& access) {
    const Inst& inst = access.inst;
    const Part mask = checked_mask(access);
    Place place = vector_place(inst, parts_.select(Type::i32, mask, access.index, {}));
    if (!PartBuilder::is_true(mask)) {
        const Value has_element = b.op_imm(Op::ne, index_limit(inst, uint64_t{inst.offset()} + inst.bytes), 0);
        const Value spare = b.op_imm(Op::add, pointer(1), offsetof(frame::Scratch, zero) - place.displacement);
        place.base = b.select(has_element, place.base, spare);
    }
    const Part loaded = gather_from(place, access, {.offset = 1});
    return needs_check(access) ? parts_.select(access.type, mask, loaded, parts_.of(b.constant(access.type, 0)))
                               : loaded;
}

}  // namespace heddle
