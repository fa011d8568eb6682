#include "codegen/parallel_copy.h"

#include <bit>
#include <utility>

namespace heddle::codegen {
namespace {

uint32_t place(const Instruction& move, unsigned s) {
    return move.at[s] == home ? location_count + move.regs[s] : move.at[s];
}

}  // namespace

ParallelCopier::ParallelCopier(Function& f) : f_(f) {
    for (unsigned file = 0; file < file_count; ++file) spares[file] = f.add_virtual(static_cast<File>(file));
    readers_.resize(location_count + f.virtuals.size());
    writer_.resize(readers_.size());
}

void ParallelCopier::sequence(std::span<Instruction> moves, const Registers& registers, RegisterSet idle,
                              std::vector<Instruction>& out) {
    const auto idle_register = [&](Reg like) {
        const RegisterSet usable = idle & registers.allocatable[f_.file_of(like)];
        return usable != 0 ? static_cast<Location>(std::countr_zero(usable)) : home;
    };
    const auto append = [&](Instruction move) {
        if (move.at[slot::result] == home && move.at[slot::first] == home)
            move.at[slot::temporary] = idle_register(move.regs[slot::first]);
        out.push_back(move);
    };
    for (uint32_t i = 0; i < moves.size(); ++i) {
        if (place(moves[i], slot::result) == place(moves[i], slot::first)) continue;
        ++readers_[place(moves[i], slot::first)];
        writer_[place(moves[i], slot::result)] = i + 1;
    }
    // Makes the move into `to`, then the one into the place that this frees, and so on.
    const auto run_chain = [&](uint32_t to) {
        while (writer_[to] != 0 && readers_[to] == 0) {
            const Instruction& move = moves[std::exchange(writer_[to], 0) - 1];
            append(move);
            to = place(move, slot::first);
            --readers_[to];
        }
    };
    for (const Instruction& move : moves) run_chain(place(move, slot::result));
    for (Instruction& move : moves) {
        const uint32_t from = place(move, slot::first);
        if (writer_[place(move, slot::result)] == 0 || from == place(move, slot::result)) continue;
        const unsigned file = f_.file_of(move.regs[slot::first]);
        append(make_move(spares[file], home, move.regs[slot::first], move.at[slot::first]));
        spare_is_used[file] = true;
        move.regs[slot::first] = spares[file];
        move.at[slot::first] = home;
        ++readers_[place(move, slot::first)];
        --readers_[from];
        run_chain(from);
    }
}

}  // namespace heddle::codegen
