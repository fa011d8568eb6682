// Guess and guard. Indices that could be anything are often equal, consecutive or close: the nodes that neighbouring
// rays visit, the tops of their stacks, clamped or scaled coordinates. A test of a few instructions tells.
#include <cstddef>

#include "spmd/accesses.h"
#include "spmd/frame.h"

namespace heddle {

// The index of the first lane that is on, less `step` times its number.
Value AccessBuilder::leading_index(const Access& access, uint32_t step) {
    if (PartBuilder::is_true(access.mask)) return b.convert(Op::first_lane, Type::i32, access.index.value);
    Place cells = scratch(offsetof(frame::Scratch, lanes));
    machine_access(Op::write, Type::none, 4, cells, 0, access.index.value);
    const Value on = b.convert(Op::mask_bits, Type::i32, parts_.vector(access.mask, Type::b1));
    const Value lane = b.op(Op::ctz, b.op_imm(Op::or_, on, 1U << (parts_.width - 1)));
    cells.index = b.convert(Op::zext, Type::i64, lane);
    cells.scale = 4;
    return b.op(Op::sub, machine_access(Op::read, Type::i32, 4, cells, 0, 0), b.op_imm(Op::mul, lane, step));
}

Value AccessBuilder::holds_where_on(const Access& access, const Part& condition) {
    const Part fails = parts_.apply(Op::xor_, Type::b1, condition, {.offset = 1});
    return b.invert(parts_.any(parts_.apply(Op::and_, Type::b1, access.mask, fails)));
}

// All the words are in one vector.
std::vector<Part> AccessBuilder::guess_close(const Access& access, const Emitter& otherwise) {
    const Value start = leading_index(access, 1);
    const Part distance = parts_.apply(Op::sub, Type::i32, access.index, parts_.of(start));
    const Part within = parts_.apply(Op::and_, Type::i32, distance, {.offset = parts_.width - 1});
    const Value fits =
        b.op(Op::ult, start, index_limit(access.inst, uint64_t{access.inst.offset()} + (4 * parts_.width)));
    const Value close = holds_where_on(access, parts_.apply(Op::eq, Type::i32, distance, within));
    const Emitter permuted = [&] {
        const Value window = machine_access(Op::read, vector_of(access.type), 4, place_of(access.inst, start, 0), 0, 0);
        return std::vector{Part{.value = b.op(Op::permute, window, parts_.vector(within, Type::i32))}};
    };
    return choose(b.op(Op::and_, fits, close), {&access, 1}, permuted, otherwise);
}

// The index rises by `step` from lane to lane.
std::vector<Part> AccessBuilder::guess_step(std::span<const Access> accesses, uint32_t step, const Emitter& otherwise) {
    Lanes steps{};
    for (unsigned l = 0; l < parts_.width; ++l) steps[l] = l * step;
    const Part guess = parts_.of_lanes(steps, leading_index(accesses[0], step));
    const Emitter guessed = [&] {
        std::vector<Access> shaped(accesses.begin(), accesses.end());
        for (Access& access : shaped) {
            access.index = guess;
            access.index.offset += access.addend;
        }
        return move_singly(shaped);
    };
    const Value right = holds_where_on(accesses[0], parts_.apply(Op::eq, Type::i32, accesses[0].index, guess));
    return choose(right, accesses, guessed, otherwise);
}

std::vector<Part> AccessBuilder::move_anywhere(std::span<const Access> accesses) {
    if (suits_registers(accesses)) {
        std::vector<Part> results;
        for (const Access& access : accesses) results.push_back(permute_table(access));
        return results;
    }
    const Access& leader = accesses[0];
    const Emitter in_general = [&] { return suits_rows(accesses) ? move_rows(accesses) : move_singly(accesses); };
    const bool loads = leader.inst.op == Op::load;
    const bool packed = accesses.size() == 1 && leader.inst.scale() == leader.inst.bytes;
    if ((!loads && !packed) || (leader.inst.flags & flag::volatile_) != 0) return in_general();
    could_guess_ = true;
    if (!guesses_) return in_general();
    if (!loads) return guess_step(accesses, 1, in_general);
    return packed && leader.inst.bytes == 4 ? guess_close(leader, in_general) : guess_step(accesses, 0, in_general);
}

}  // namespace heddle
