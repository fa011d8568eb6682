// List scheduling. The CPU reorders too, so a new order is not worth a spill: instructions move up from a base order
// only to fill stalls, and only while registers are to spare. The base is the source's order, unless that needs far
// more registers than finishing one result at a time does, as when many independent chains are written side by side.
#include <algorithm>
#include <bit>
#include <numeric>

#include "codegen/dependences.h"

namespace heddle::codegen {
namespace {

constexpr uint32_t window = 64;  // how far an instruction moves up from the source's order
constexpr size_t most_considered = 16;
constexpr uint32_t issue_width = 4;
constexpr auto vectors = static_cast<unsigned>(File::vector);

class Scheduler {
public:
    Scheduler(Function& f, const Registers& registers, bool may_untangle)
        : f_(f),
          may_untangle_(may_untangle),
          dependences_(f),
          uses_(f.virtuals.size()),
          uses_left_(f.virtuals.size()),
          held_(f.virtuals.size()),
          is_phi_(f.virtuals.size()) {
        for (unsigned file = 0; file < file_count; ++file) counts_[file] = std::popcount(registers.allocatable[file]);
        for (const Instruction& instruction : f.code) for_each_source(instruction, [&](Reg reg) { ++uses_[reg]; });
        for (const Block& block : f.blocks) {
            for (const Reg argument : block.arguments) ++uses_[argument];
            for (const Reg phi : block.phis) is_phi_[phi] = true;
        }
    }

    bool run() {
        bool tangled = false;
        for (const Block& block : f_.blocks) {
            if (block.last - block.first < 4 || block.rare) continue;
            code_.assign(f_.code.begin() + block.first, f_.code.begin() + block.last);
            dependences_.connect(block);
            order_.resize(code_.size());
            std::iota(order_.begin(), order_.end(), 0);
            std::vector<uint32_t> untangled = untangle();
            tangled |= !untangled.empty();
            crowded_ = may_untangle_ && !untangled.empty();
            if (crowded_) order_ = std::move(untangled);
            reorder(block);
        }
        return tangled;
    }

private:
    struct Node {
        uint32_t rank = 0, waits_for = 0, ready = 0;
    };

    template <class Visit>
    void for_each_source(const Instruction& instruction, const Visit& visit) const {
        for (unsigned s = slot::first; s < slot::count; ++s) {
            if (instruction.regs[s] != 0 && !f_.is_constant(instruction.regs[s])) visit(instruction.regs[s]);
        }
    }

    void hold(Reg reg, bool held) {
        live_[f_.file_of(reg)] += (held ? 1 : 0) - held_[reg];
        held_[reg] = held ? 1 : 0;
    }

    // In a crowded block, a value needs a register only between its first and last mention there. In any other, phis
    // and the block's results keep theirs until their last use, and a lower limit allows for the rest.
    void start_counting() {
        live_ = {};
        const auto forget = [&](Reg reg) { held_[reg] = 0, uses_left_[reg] = crowded_ ? 0 : uses_[reg]; };
        for (const Instruction& instruction : code_) {
            for_each_source(instruction, forget);
            instruction.for_each_result(forget);
        }
        for (const Instruction& instruction : code_) {
            if (crowded_) for_each_source(instruction, [&](Reg reg) { ++uses_left_[reg]; });
        }
    }

    void issue(const Instruction& instruction) {
        for_each_source(instruction,
                        [&](Reg reg) { hold(reg, --uses_left_[reg] != 0 && (crowded_ || held_[reg] != 0)); });
        instruction.for_each_result([&](Reg result) { hold(result, uses_left_[result] != 0); });
    }

    // Roughly, the spills and fills that an order needs.
    uint32_t count_excess(const std::vector<uint32_t>& order) {
        crowded_ = true;
        start_counting();
        uint32_t excess = 0;
        for (const uint32_t i : order) {
            issue(code_[i]);
            const int over = live_[vectors] - counts_[vectors];
            if (over > 0) excess += 100 * over / live_[vectors];
        }
        return excess / 100;
    }

    // The depth-first order, if it saves many spills; else nothing.
    std::vector<uint32_t> untangle() {
        if (std::ssize(code_) < 2 * counts_[vectors]) return {};
        const uint32_t excess = count_excess(order_);
        if (16 * excess < code_.size()) return {};
        std::vector<uint32_t> other = dependences_.depth_first();
        if (2 * count_excess(other) > excess) other.clear();
        return other;
    }

    bool has_room_for(const Instruction& instruction) const {
        const Reg result = instruction.regs[slot::result];
        if (result == 0) return true;
        const unsigned file = f_.file_of(result);
        int rise = instruction.run;
        for_each_source(instruction, [&](Reg reg) {
            if (f_.file_of(reg) == file)
                rise += (uses_left_[reg] > 1 && crowded_ ? 1 : 0) - (crowded_ || uses_left_[reg] == 1 ? held_[reg] : 0);
        });
        return rise <= 0 || live_[file] + rise <= (crowded_ ? 3 * counts_[file] / 4 : counts_[file] / 2);
    }

    // The first in the base order, unless it would stall and a later one would not.
    size_t pick(uint32_t cycle) const {
        for (size_t n = 0; n < std::min(free_.size(), most_considered); ++n) {
            const uint32_t rank = free_[free_.size() - 1 - n], i = order_[rank];
            if (!crowded_ && rank > free_.back() + window) break;
            if (nodes_[i].ready <= cycle && (n == 0 || has_room_for(code_[i]))) return free_.size() - 1 - n;
        }
        return free_.size() - 1;
    }

    void reorder(const Block& block) {
        start_counting();
        for (const Instruction& instruction : code_) {
            for_each_source(instruction, [&](Reg reg) { hold(reg, !crowded_ && is_phi_[reg]); });
        }
        nodes_.resize(code_.size());
        for (auto rank = static_cast<uint32_t>(code_.size()); rank-- > 0;) {
            const uint32_t i = order_[rank];
            nodes_[i] = {.rank = rank, .waits_for = static_cast<uint32_t>(dependences_.before(i).size())};
            if (nodes_[i].waits_for == 0) free_.push_back(rank);
        }
        for (uint32_t position = block.first, slots = 0; !free_.empty(); ++position) {
            const auto chosen = free_.begin() + static_cast<std::ptrdiff_t>(pick(slots / issue_width));
            const uint32_t i = order_[*chosen];
            free_.erase(chosen);
            slots = std::max(slots, nodes_[i].ready * issue_width) + 1;
            issue(f_.code[position] = code_[i]);
            for (const uint32_t user : dependences_.after(i)) {
                Node& node = nodes_[user];
                node.ready = std::max(node.ready, (slots / issue_width) + code_[i].latency);
                if (--node.waits_for == 0)
                    free_.insert(std::ranges::upper_bound(free_, node.rank, std::greater()), node.rank);
            }
        }
    }

    Function& f_;
    const bool may_untangle_;
    Dependences dependences_;
    std::vector<uint32_t> uses_, uses_left_;
    std::vector<uint8_t> held_;
    std::vector<bool> is_phi_;
    std::array<int, file_count> counts_{}, live_{};
    bool crowded_ = false;
    std::vector<Instruction> code_;
    std::vector<uint32_t> order_;
    std::vector<Node> nodes_;
    std::vector<uint32_t> free_;  // the ranks of what waits for nothing, the first last
};

}  // namespace

bool schedule(Function& f, const Registers& registers, bool may_untangle) {
    return Scheduler(f, registers, may_untangle).run();
}

}  // namespace heddle::codegen
