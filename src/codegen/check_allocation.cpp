// A symbolic run of the allocated code, in the manner of regalloc2's checker: each place holds a set of virtual
// registers, and where paths meet, only what all of them agree on. It shares nothing with the allocator.
#include <fmt/format.h>

#include <algorithm>

#include <optional>
#include <set>

#include "codegen/machine.h"
#include "ir/error.h"

namespace heddle::codegen {
namespace {

// A place is a register's number, or a spill slot's negative offset.
using Holding = std::pair<int32_t, Reg>;
using Contents = std::vector<Holding>;  // sorted

auto at_place(Contents& contents, int32_t place) {
    return std::ranges::equal_range(contents, place, {}, &Holding::first);
}

void overwrite(Contents& contents, int32_t place, std::span<const Reg> regs) {
    const auto old = at_place(contents, place);
    if (old.size() == 1 && regs.size() == 1) {
        old.front().second = regs[0];
        return;
    }
    auto next = contents.erase(old.begin(), old.end());
    for (const Reg reg : regs) next = contents.emplace(next, place, reg) + 1;
}

class Checker {
public:
    Checker(const Function& f, const Registers& registers) : f_(f), registers_(registers), entries_(f.blocks.size()) {}

    void run() {
        Contents& initial = entries_[0].emplace();
        overwrite(initial, registers_.first_argument, {&f_.argument, 1});
        overwrite(initial, registers_.scratch_pointer, {&scratch_pointer, 1});
        // Contents only shrink, so an operand that is wrong on any visit is wrong in the end.
        for (pending_ = {0}; !pending_.empty();) {
            const Block& block = f_.blocks[pending_.extract(pending_.begin()).value()];
            Contents contents = entries_[&block - f_.blocks.data()].value_or(Contents{});
            for (position_ = block.first; position_ <= block.last; ++position_) step(f_.code[position_], contents);
            if (f_.is_branch(block)) arrive(block.successors[1], contents);
            if (f_.code[block.last].op == op_jump) pass_arguments(block, contents);
            if (f_.code[block.last].op != op_return) arrive(block.successors[0], contents);
        }
    }

private:
    void require(bool holds, const char* problem) const {
        if (!holds)
            throw Error(fmt::format("internal error: register allocation, instruction {}: {}", position_, problem));
    }

    int32_t place(const Instruction& instruction, unsigned s) const {
        const Reg reg = instruction.regs[s];
        const Location at = instruction.at[s];
        if (at == home) {
            const int32_t offset = f_.virtuals[reg].spill;
            require(offset < 0 && -offset <= static_cast<int32_t>(f_.spill_bytes), "a value at home has no slot");
            return offset;
        }
        const bool is_pointer = reg == scratch_pointer && at == registers_.scratch_pointer && s >= slot::first;
        require(is_pointer || (registers_.allocatable[f_.file_of(reg)] >> at & 1) != 0,
                "a register is of the wrong file");
        return at;
    }

    bool is_pooled(const Instruction& instruction, unsigned s) const {
        return instruction.at[s] == home && f_.is_constant(instruction.regs[s]);
    }

    void check_constraints(const Instruction& instruction) const {
        unsigned at_home = 0;
        bool tied = instruction.tied == 0;
        const auto shares = [&](unsigned s, unsigned with) {
            return instruction.regs[with] != 0 && instruction.at[s] == instruction.at[with];
        };
        for (unsigned s = slot::first; s < slot::count; ++s) {
            if (instruction.regs[s] == 0) continue;
            if (instruction.at[s] == home)
                require(++at_home == 1 && (instruction.foldable & slot::bit(s)) != 0,
                        "an operand is not in a register");
            require(!shares(s, slot::temporary) && !(instruction.writes_early && shares(s, slot::result)),
                    "an operand is overwritten early");
            tied |= (instruction.tied & slot::bit(s)) != 0 && shares(s, slot::result);
        }
        require(tied, "the result is not in a tied operand's register");
        for (unsigned i = 1; i < instruction.run && instruction.regs[slot::result] == 0; ++i)
            require(instruction.at[slot::first + i] == instruction.at[slot::first] + i, "a run is not consecutive");
    }

    void move(const Instruction& instruction, Contents& contents) {
        moved_.clear();
        if (is_pooled(instruction, slot::first)) {
            moved_.push_back(instruction.regs[slot::first]);
        } else {
            for (const auto& [where, reg] : at_place(contents, place(instruction, slot::first))) moved_.push_back(reg);
        }
        const bool through_register = instruction.at[slot::result] == home && instruction.at[slot::first] == home;
        if (through_register) overwrite(contents, instruction.at[slot::temporary], {});
        overwrite(contents, place(instruction, slot::result), moved_);
    }

    void step(const Instruction& instruction, Contents& contents) {
        if (instruction.op == op_move) return move(instruction, contents);
        check_constraints(instruction);
        for (unsigned s = slot::first; s < slot::count; ++s) {
            if (instruction.regs[s] == 0 || is_pooled(instruction, s)) continue;
            require(std::ranges::binary_search(contents, Holding(place(instruction, s), instruction.regs[s])),
                    "an operand is not where it is read");
        }
        if (instruction.calls) {
            std::erase_if(contents, [&](const Holding& held) {
                return held.first >= 0 && (registers_.kept_by_calls >> held.first & 1) == 0;
            });
        }
        // A value from an earlier iteration cannot be mistaken for this one: the path into the loop does not have it.
        Instruction written = instruction;
        const auto write = [&](unsigned s) { overwrite(contents, place(written, s), {&written.regs[s], 1}); };
        if (written.regs[slot::temporary] != 0) write(slot::temporary);
        instruction.for_each_result([&](Reg result) {
            written.regs[slot::result] = result;
            write(slot::result);
            ++written.at[slot::result];
        });
    }

    void pass_arguments(const Block& block, Contents& contents) const {
        const std::vector<Reg>& phis = f_.blocks[block.successors[0]].phis;
        if (phis.empty()) return;
        std::vector<std::pair<Reg, Reg>> passed(phis.size());
        for (size_t i = 0; i < phis.size(); ++i) passed[i] = {block.arguments[i], phis[i]};
        std::ranges::sort(passed);
        Contents added;
        for (const auto& [where, reg] : contents) {
            if (reg < passed.front().first || reg > passed.back().first) continue;
            for (const auto& [argument, phi] : std::ranges::equal_range(passed, reg, {}, &std::pair<Reg, Reg>::first))
                added.emplace_back(where, phi);
        }
        std::erase_if(contents, [&](const Holding& held) {
            return held.second >= phis.front() && held.second <= phis.back() &&
                   std::ranges::binary_search(phis, held.second);
        });
        std::ranges::sort(added);
        Contents after(contents.size() + added.size());
        std::ranges::merge(contents, added, after.begin());
        contents = std::move(after);
    }

    void arrive(uint32_t number, const Contents& contents) {
        std::optional<Contents>& entry = entries_[number];
        if (entry && std::ranges::includes(contents, *entry)) return;
        pending_.insert(number);
        if (!entry) {
            entry = contents;
            return;
        }
        Contents agreed;
        agreed.reserve(entry->size());
        std::ranges::set_intersection(*entry, contents, std::back_inserter(agreed));
        entry = std::move(agreed);
    }

    const Function& f_;
    const Registers& registers_;
    std::vector<std::optional<Contents>> entries_;
    std::set<uint32_t> pending_;
    std::vector<Reg> moved_;
    uint32_t position_ = 0;
};

}  // namespace

void check_allocation(const Function& f, const Registers& registers) { Checker(f, registers).run(); }

}  // namespace heddle::codegen
