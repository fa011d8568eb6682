#include "codegen/lifetimes.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace heddle::codegen {
namespace {

// Adds up the entries of each register, and puts the highest first.
void rank(std::vector<std::pair<float, Reg>>& invariants, std::vector<float>& totals) {
    size_t count = 0;
    for (const auto& [worth, reg] : invariants) {
        const bool is_new = totals[reg] == 0;
        totals[reg] += worth;
        if (is_new) invariants[count++].second = reg;
    }
    invariants.resize(count);
    for (auto& [worth, reg] : invariants) worth = std::exchange(totals[reg], 0);
    std::ranges::sort(invariants, std::greater());
}

}  // namespace

Lifetimes::Lifetimes(const Function& f) : definitions_(f.virtuals.size()), starts_(f.virtuals.size() + 1) {
    std::vector<std::pair<Reg, uint32_t>> uses;
    uses.reserve(3 * f.code.size());
    std::vector<size_t> open;
    std::vector<float> totals(f.virtuals.size());
    const auto use = [&](Reg reg, uint32_t position, float worth) {
        uses.emplace_back(reg, position);
        if (!open.empty() && definitions_[reg] < loops[open.back()].first)
            loops[open.back()].invariants.emplace_back(worth, reg);
    };
    for (const Block& block : f.blocks) {
        if (block.loop_last != 0) {
            open.push_back(loops.size());
            loops.push_back({.first = block.first, .last = f.blocks[block.loop_last].last});
        }
        for (const Reg phi : block.phis) definitions_[phi] = block.first;
        const float weight = block.cold ? 0.1F : 1.0F;
        for (uint32_t i = block.first; i <= block.last; ++i) {
            const Instruction& instruction = f.code[i];
            for (unsigned s = slot::first; s < slot::count; ++s) {
                const bool folds = (instruction.foldable & slot::bit(s)) != 0;
                if (instruction.regs[s] > scratch_pointer) use(instruction.regs[s], i, folds ? weight : 2 * weight);
            }
            instruction.for_each_result([&](Reg result) { definitions_[result] = i; });
            definitions_[instruction.regs[slot::temporary]] = i;
        }
        for (const Reg argument : block.arguments) use(argument, block.last, 0.01F);
        while (!open.empty() && loops[open.back()].last == block.last) {
            Loop& loop = loops[open.back()];
            open.pop_back();
            rank(loop.invariants, totals);
            for (const auto& [worth, reg] : loop.invariants) use(reg, block.last, std::min(8 * worth, 1e9F));
        }
    }
    for (const auto& [reg, position] : uses) ++starts_[reg + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    cursors_ = starts_;
    uses_.resize(uses.size());
    for (const auto& [reg, position] : uses) uses_[cursors_[reg]++] = position;
    cursors_ = starts_;
    measure_pressure(f);
}

void Lifetimes::measure_pressure(const Function& f) {
    using Counts = std::array<int32_t, file_count>;
    std::vector<Counts> live(f.code.size() + 1);
    for (Reg reg = scratch_pointer + 1; reg < f.virtuals.size(); ++reg) {
        if (f.is_constant(reg) || last_use(reg) == definitions_[reg]) continue;
        ++live[definitions_[reg]][f.file_of(reg)];
        --live[last_use(reg)][f.file_of(reg)];
    }
    for (size_t i = 1; i < live.size(); ++i) {
        for (unsigned file = 0; file < file_count; ++file) live[i][file] += live[i - 1][file];
    }
    // What is live on entering a loop is live all through it.
    for (Loop& loop : loops) {
        for (unsigned file = 0; file < file_count; ++file) {
            int32_t peak = 0;
            for (uint32_t i = loop.first; i < loop.last; ++i)
                peak = std::max(peak, live[i][file] - live[loop.first - 1][file]);
            loop.pressure[file] = peak;
        }
    }
}

}  // namespace heddle::codegen
