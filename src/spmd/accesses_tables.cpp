// A look-up in a short table is quicker as permutations of the whole table than as a gather.
#include <bit>

#include "spmd/accesses.h"

namespace heddle {

Lookup AccessBuilder::lookup_of(const Access& access) const {
    const Inst& inst = access.inst;
    const bool is_word = inst.bytes == 4 && (inst.scale() | inst.offset()) % 4 == 0;
    if (inst.op != Op::load || !is_word || (inst.flags & flag::volatile_) != 0) return {};
    if (inst.lookup.words() != 0 && !needs_check(access)) return inst.lookup;
    const bool has_size = !has_slot(space(access)) && space(access) != Space::raw;
    const uint32_t words = has_size ? b.memory(inst.memory).size / 4 : 0;
    return words <= Lookup::most_words ? Lookup::of(0, words) : Lookup{};
}

bool AccessBuilder::suits_registers(std::span<const Access> accesses) const {
    uint32_t words = 0;
    for (const Access& access : accesses) {
        const uint32_t count = lookup_of(access).words();
        const bool overhangs = count % parts_.width != 0 && space(access) < Space::table;
        if (count == 0 || (overhangs && !parts_.machine.masked_accesses)) return false;
        words += count;
    }
    return words <= parts_.machine.access_costs.table_words;
}

// Shared arrays and tables have room for a vector to overhang them.
Part AccessBuilder::permute_table(const Access& access) {
    const Inst& inst = access.inst;
    const Lookup lookup = lookup_of(access);
    const uint32_t width = parts_.width;
    const auto apply = [&](Op op, const Part& x, uint32_t y) { return parts_.apply(op, Type::i32, x, {.offset = y}); };
    const Part word =
        apply(Op::add, apply(Op::mul, access.index, inst.scale() / 4), (inst.offset() / 4) - lookup.first());
    const auto read = [&](uint32_t first) {
        Lanes inside{};
        for (uint32_t l = 0; l < width; ++l) inside[l] = first + l < lookup.words() || space(access) >= Space::table;
        const Value mask = register_mask(parts_.of_lanes(inside), access.type, 0);
        const Place place = origin(inst.memory) + (int64_t{4} * (lookup.first() + first));
        return machine_access(Op::read, vector_of(access.type), 4, place, mask, 0);
    };
    const uint32_t leaf = parts_.machine.permutes_pairs ? 2 * width : width;
    const Value lanes = parts_.vector(apply(Op::and_, word, leaf - 1), Type::i32);
    const std::function<Part(uint32_t, uint32_t)> look_in = [&](uint32_t first, uint32_t count) -> Part {
        if (count <= width) return {.value = b.op(Op::permute, read(first), lanes)};
        if (count <= leaf) {
            const Value lower = read(first);
            return {.value = b.op(Op::shuffle, lower, read(first + width), lanes)};
        }
        const uint32_t half = std::bit_ceil(count) / 2;
        const Part lower = look_in(first, half), upper = look_in(first + half, count - half);
        return parts_.select(access.type, apply(Op::eq, apply(Op::and_, word, half), 0), lower, upper);
    };
    const Part found = look_in(0, lookup.words());
    if (!needs_check(access)) return found;
    return parts_.select(access.type, checked_mask(access), found, parts_.of(b.constant(access.type, 0)));
}

}  // namespace heddle
