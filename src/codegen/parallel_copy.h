// Orders the moves on an edge, which all happen at once, so that none overwrites what another has yet to read.
#pragma once
#include <span>
#include <vector>

#include "codegen/machine.h"

namespace heddle::codegen {

inline Instruction make_move(Reg to, Location to_at, Reg from, Location from_at) {
    return {.regs = {to, 0, from}, .at = {to_at, 0, from_at}};
}

class ParallelCopier {
public:
    // Adds a virtual register for each file, whose home breaks cycles.
    explicit ParallelCopier(Function& f);

    // No two moves may have one destination. `idle` registers hold nothing on either side of the edge.
    void sequence(std::span<Instruction> moves, const Registers& registers, RegisterSet idle,
                  std::vector<Instruction>& out);

    std::array<Reg, file_count> spares{};
    std::array<bool, file_count> spare_is_used{};

private:
    const Function& f_;
    std::vector<uint32_t> readers_, writer_;  // by place: the registers, then the homes
};

}  // namespace heddle::codegen
