#include "codegen/layout.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace heddle::codegen {

std::vector<uint32_t> lay_out_blocks(Function& f) {
    // A loop's head stays even if it is empty, so following forward jumps and then one backward jump always ends.
    std::vector<uint32_t> destination(f.blocks.size());
    std::vector<uint32_t> order;
    for (auto number = static_cast<uint32_t>(f.blocks.size()); number-- > 0;) {
        const Block& block = f.blocks[number];
        const uint32_t next = block.successors[0];
        const bool only_jumps =
            number > 0 && block.first == block.last && f.code[block.last].op == op_jump && block.loop_last == 0;
        destination[number] = !only_jumps ? number : next < number ? next : destination[next];
        if (!only_jumps) order.push_back(number);
    }
    std::ranges::reverse(order);
    for (const uint32_t number : order) {
        Block& block = f.blocks[number];
        for (uint32_t& successor : block.successors) successor = destination[successor];
        // The way out at the bottom of a loop is simply what follows the loop.
        if (f.is_branch(block) && block.successors[1] <= number) f.blocks[block.successors[0]].cold = false;
    }
    const auto is_hot = [&](uint32_t number) {
        const Block& block = f.blocks[number];
        return !block.rare && (!block.cold || f.is_branch(block));
    };
    std::vector<uint32_t> cold;
    std::ranges::remove_copy_if(order, std::back_inserter(cold), is_hot);
    std::ranges::copy(cold, std::ranges::remove_if(order, std::not_fn(is_hot)).begin());
    return order;
}

Exit plan_exit(const Function& f, uint32_t number, uint32_t next) {
    Exit exit;
    const Block* block = &f.blocks[number];
    // A loop's head that does little but test is copied to its foot, which saves a jump.
    const Block& target = f.blocks[block->successors[0]];
    const bool repeats = f.code[block->last].op == op_jump && block->successors[0] <= number;
    if (repeats && f.is_branch(target) && target.last - target.first <= 3) block = exit.copied = &target;
    exit.terminator = &f.code[block->last];
    auto [taken, other] = block->successors;
    if (f.is_branch(*block)) {
        exit.inverts = taken == next || (other != next && other <= number);
        exit.branch = exit.inverts ? other : std::exchange(taken, other);
    }
    if (taken != next && exit.terminator->op != op_return) exit.jump = taken;
    return exit;
}

}  // namespace heddle::codegen
