// A symbolic run of the allocated code, in the manner of regalloc2's checker: each place holds a set of virtual
// registers, and where paths meet, only what all of them agree on. It shares nothing with the allocator.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "codegen/machine.h"
#include "ir/error.h"

namespace heddle::codegen {
namespace {

// A place is a register's number, or a spill slot's negative offset.
using Contents = std::map<int32_t, std::vector<Reg>>;

class Checker {
public:
    Checker(const Function& f, const Registers& registers) : f_(f), registers_(registers), entries_(f.blocks.size()) {}

    void run() {
        entries_[0] = {{registers_.first_argument, {f_.argument}}, {registers_.scratch_pointer, {scratch_pointer}}};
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

    std::vector<Reg> read(const Instruction& instruction, unsigned s, Contents& contents) const {
        if (instruction.at[s] == home && f_.is_constant(instruction.regs[s])) return {instruction.regs[s]};
        return contents[place(instruction, s)];
    }

    static bool holds(const std::vector<Reg>& regs, Reg reg) { return std::ranges::find(regs, reg) != regs.end(); }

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
    }

    void step(const Instruction& instruction, Contents& contents) const {
        if (instruction.op == op_move) {
            std::vector<Reg> moved = read(instruction, slot::first, contents);
            const bool through_register = instruction.at[slot::result] == home && instruction.at[slot::first] == home;
            if (through_register) contents.erase(instruction.at[slot::temporary]);
            contents[place(instruction, slot::result)] = std::move(moved);
            return;
        }
        check_constraints(instruction);
        for (unsigned s = slot::first; s < slot::count; ++s) {
            if (instruction.regs[s] != 0)
                require(holds(read(instruction, s, contents), instruction.regs[s]),
                        "an operand is not where it is read");
        }
        // A value from an earlier iteration cannot be mistaken for this one: the path into the loop does not have it.
        for (const unsigned s : {slot::temporary, slot::result}) {
            if (instruction.regs[s] != 0) contents[place(instruction, s)] = {instruction.regs[s]};
        }
    }

    void pass_arguments(const Block& block, Contents& contents) const {
        const std::vector<Reg>& phis = f_.blocks[block.successors[0]].phis;
        std::multimap<Reg, Reg> becomes;
        for (size_t i = 0; i < phis.size(); ++i) becomes.emplace(block.arguments[i], phis[i]);
        for (auto& [where, regs] : contents) {
            std::vector<Reg> after;
            for (const Reg reg : regs) {
                if (!std::ranges::binary_search(phis, reg)) after.push_back(reg);
                for (auto [entry, last] = becomes.equal_range(reg); entry != last; ++entry)
                    after.push_back(entry->second);
            }
            regs = std::move(after);
        }
    }

    void arrive(uint32_t number, const Contents& contents) {
        std::optional<Contents>& entry = entries_[number];
        if (!entry) {
            entry = contents;
            pending_.insert(number);
            return;
        }
        for (auto& [where, regs] : *entry) {
            const auto other = contents.find(where);
            const auto is_lost = [&](Reg reg) { return other == contents.end() || !holds(other->second, reg); };
            if (std::erase_if(regs, is_lost) != 0) pending_.insert(number);
        }
    }

    const Function& f_;
    const Registers& registers_;
    std::vector<std::optional<Contents>> entries_;
    std::set<uint32_t> pending_;
    uint32_t position_ = 0;
};

}  // namespace

void check_allocation(const Function& f, const Registers& registers) { Checker(f, registers).run(); }

}  // namespace heddle::codegen
