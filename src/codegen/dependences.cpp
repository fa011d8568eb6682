#include "codegen/dependences.h"

#include <algorithm>
#include <numeric>

namespace heddle::codegen {

void Dependences::connect(const Block& block) {
    const uint32_t count = block.last - block.first;
    before_.clear();
    before_starts_.assign(1, 0);
    reads_.clear();
    for (uint32_t i = 0, last_write = ~0U; i < count; ++i) {
        const Instruction& instruction = f_.code[block.first + i];
        for (unsigned s = slot::first; s < slot::count; ++s) {
            const uint32_t producer = defined_at_[instruction.regs[s]] - block.first;
            if (instruction.regs[s] != 0 && producer < i) before_.push_back(producer);
        }
        if (instruction.touches != Touches::nothing && last_write != ~0U) before_.push_back(last_write);
        if (instruction.touches == Touches::reads) reads_.push_back(i);
        if (instruction.touches == Touches::writes) {
            before_.insert(before_.end(), reads_.begin(), reads_.end());
            reads_.clear();
            last_write = i;
        }
        instruction.for_each_result([&](Reg result) { defined_at_[result] = block.first + i; });
        before_starts_.push_back(static_cast<uint32_t>(before_.size()));
    }
    after_starts_.assign(count + 1, 0);
    for (const uint32_t earlier : before_) ++after_starts_[earlier];
    std::partial_sum(after_starts_.begin(), after_starts_.end(), after_starts_.begin());
    after_.resize(before_.size());
    for (uint32_t i = count; i-- > 0;) {
        for (const uint32_t earlier : before(i)) after_[--after_starts_[earlier]] = i;
    }
}

// Of the things that an instruction waits for, the one with the longest history goes first.
std::vector<uint32_t> Dependences::depth_first() const {
    const auto count = static_cast<uint32_t>(before_starts_.size() - 1);
    std::vector<uint32_t> order, path, depths(count);
    std::vector<bool> placed(count);
    for (uint32_t i = 0; i < count; ++i) {
        for (const uint32_t earlier : before(i)) depths[i] = std::max(depths[i], depths[earlier] + 1);
    }
    for (uint32_t last = count; last-- > 0;) {
        if (after(last).empty()) path.push_back(last);
    }
    std::vector<bool> opened(count);
    while (!path.empty()) {
        const uint32_t i = path.back();
        if (opened[i]) {
            if (!placed[i]) order.push_back(i);
            placed[i] = true;
            path.pop_back();
            continue;
        }
        opened[i] = true;
        const auto first = std::ssize(path);
        std::ranges::copy_if(before(i), std::back_inserter(path), [&](uint32_t earlier) { return !placed[earlier]; });
        std::sort(path.begin() + first, path.end(),
                  [&](uint32_t x, uint32_t y) { return std::pair(depths[x], y) < std::pair(depths[y], x); });
    }
    return order;
}

}  // namespace heddle::codegen
