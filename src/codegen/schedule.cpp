// List scheduling by critical path, in windows of 64 instructions, which keeps it linear and its sets in one word.
// The CPU reorders too, so a new order is not worth a spill: near the register limit the old order stands.
#include <algorithm>
#include <bit>

#include "codegen/machine.h"

namespace heddle::codegen {
namespace {

constexpr uint32_t window = 64;
constexpr uint32_t issue_width = 4;

class Scheduler {
public:
    Scheduler(Function& f, const Registers& registers)
        : f_(f), uses_left_(f.virtuals.size()), defined_at_(f.virtuals.size(), ~0U) {
        for (unsigned file = 0; file < file_count; ++file)
            limits_[file] = std::popcount(registers.allocatable[file]) / 2;
        for (const Instruction& instruction : f.code) {
            for (unsigned s = slot::first; s < slot::count; ++s) ++uses_left_[instruction.regs[s]];
        }
        for (const Block& block : f.blocks) {
            for (const Reg argument : block.arguments) ++uses_left_[argument];
        }
    }

    void run() {
        for (const Block& block : f_.blocks) {
            live_ = {};
            block_first_ = block.first;
            for (const Reg phi : block.phis) {
                defined_at_[phi] = block.first;
                ++live_[f_.file_of(phi)];
            }
            for (uint32_t first = block.first; first < block.last; first += window)
                reorder(first, std::min(window, block.last - first));
        }
    }

private:
    struct Node {
        uint64_t waits_for = 0, uses = 0;
        uint32_t height = 0, ready = 0;
    };

    void connect(uint32_t first, uint32_t count) {
        uint64_t reads = 0, writes = 0;
        for (uint32_t i = 0; i < count; ++i) {
            const Instruction& instruction = f_.code[first + i];
            Node& node = nodes_[i] = {};
            for (unsigned s = slot::first; s < slot::count; ++s) {
                const uint32_t producer = defined_at_[instruction.regs[s]] - first;
                if (instruction.regs[s] != 0 && producer < i) node.uses |= uint64_t{1} << producer;
            }
            node.waits_for = node.uses | (instruction.touches == Touches::writes  ? reads | writes
                                          : instruction.touches == Touches::reads ? writes
                                                                                  : 0);
            if (instruction.touches != Touches::nothing)
                (instruction.touches == Touches::reads ? reads : writes) |= uint64_t{1} << i;
            defined_at_[instruction.regs[slot::result]] = first + i;
        }
        for (uint32_t i = count; i-- > 0;) {
            nodes_[i].height += f_.code[first + i].latency;
            for (uint64_t set = nodes_[i].uses; set != 0; set &= set - 1) {
                uint32_t& height = nodes_[std::countr_zero(set)].height;
                height = std::max(height, nodes_[i].height);
            }
        }
    }

    bool is_local(Reg reg) const { return defined_at_[reg] != ~0U && defined_at_[reg] >= block_first_; }

    void issue(const Instruction& instruction) {
        for (unsigned s = slot::first; s < slot::count; ++s) {
            const Reg reg = instruction.regs[s];
            if (reg != 0 && --uses_left_[reg] == 0 && is_local(reg)) --live_[f_.file_of(reg)];
        }
        if (instruction.regs[slot::result] != 0) ++live_[f_.file_of(instruction.regs[slot::result])];
    }

    bool has_room_for(const Instruction& instruction) const {
        const Reg result = instruction.regs[slot::result];
        if (result == 0 || live_[f_.file_of(result)] < limits_[f_.file_of(result)]) return true;
        return std::any_of(instruction.regs.begin() + slot::first, instruction.regs.end(), [&](Reg reg) {
            return reg != 0 && uses_left_[reg] == 1 && is_local(reg) && f_.file_of(reg) == f_.file_of(result);
        });
    }

    // The oldest instruction, unless it would stall and a later one, with registers to spare, would not.
    uint32_t pick(uint32_t first, uint64_t waiting, uint32_t cycle) const {
        const auto oldest = static_cast<uint32_t>(std::countr_zero(waiting));
        uint32_t best = oldest;
        for (uint64_t set = waiting & (waiting - 1); set != 0 && nodes_[oldest].ready > cycle; set &= set - 1) {
            const auto i = static_cast<uint32_t>(std::countr_zero(set));
            if ((nodes_[i].waits_for & waiting) != 0 || nodes_[i].ready > cycle) continue;
            if (!has_room_for(f_.code[first + i])) continue;
            if (best == oldest || nodes_[i].height > nodes_[best].height) best = i;
        }
        return best;
    }

    void reorder(uint32_t first, uint32_t count) {
        connect(first, count);
        order_.clear();
        uint32_t slots = 0;
        for (uint64_t waiting = count == window ? ~uint64_t{0} : (uint64_t{1} << count) - 1; waiting != 0;) {
            const uint32_t i = pick(first, waiting, slots / issue_width);
            slots = std::max(slots, nodes_[i].ready * issue_width) + 1;
            waiting &= ~(uint64_t{1} << i);
            issue(order_.emplace_back(f_.code[first + i]));
            for (uint64_t set = waiting; set != 0; set &= set - 1) {
                Node& user = nodes_[std::countr_zero(set)];
                if ((user.uses >> i & 1) != 0)
                    user.ready = std::max(user.ready, (slots / issue_width) + order_.back().latency);
            }
        }
        std::ranges::copy(order_, f_.code.begin() + first);
    }

    Function& f_;
    std::vector<uint32_t> uses_left_, defined_at_;
    std::array<int, file_count> limits_{}, live_{};  // of the values that the block defines
    uint32_t block_first_ = 0;
    std::array<Node, window> nodes_{};
    std::vector<Instruction> order_;
};

}  // namespace

void schedule(Function& f, const Registers& registers) { Scheduler(f, registers).run(); }

}  // namespace heddle::codegen
