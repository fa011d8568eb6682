// The order in which blocks are emitted.
#pragma once
#include <optional>
#include <vector>

#include "codegen/machine.h"

namespace heddle::codegen {

// Blocks that only jump are left out, and edges go straight past them. Cold blocks come last.
std::vector<uint32_t> lay_out_blocks(Function& f);

// What follows a block's other instructions, in this order.
struct Exit {
    const Block* copied = nullptr;  // its instructions, but for the terminator
    const Instruction* terminator = nullptr;
    std::optional<uint32_t> branch{};  // the block to go to if the terminator's condition holds,
    bool inverts = false;              // or if it does not
    std::optional<uint32_t> jump{};
};

// `next` is the block that is laid out after it, or 0.
Exit plan_exit(const Function& f, uint32_t number, uint32_t next);

}  // namespace heddle::codegen
