// SSA register allocation in one walk over the blocks. Spilling follows Braun and Hack, "Register Spilling and
// Live-Range Splitting for SSA-Form Programs" (2009): evict what is needed furthest ahead, and decide at a loop's head
// what stays in registers throughout. Coalescing is by preference, after Braun, Mallon and Hack, "Preference-Guided
// Register Assignment" (2010).
//
// Invariants: a live value is in at most one register. If it is in none it is at home, because a value that is ever
// read from home is stored there once, where it is defined. A constant is always at home, and is never stored.
#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "codegen/lifetimes.h"
#include "codegen/parallel_copy.h"
#include "codegen/runs.h"
#include "codegen/spill_slots.h"

namespace heddle::codegen {
namespace {

using State = std::array<Reg, location_count>;  // what each register holds

constexpr RegisterSet only(Location at) { return at == home ? 0 : RegisterSet{1} << at; }
Location lowest(RegisterSet set) { return static_cast<Location>(std::countr_zero(set)); }

template <class Visit>
void for_each_in(RegisterSet set, const Visit& visit) {
    for (; set != 0; set &= set - 1) visit(lowest(set));
}

class Allocator {
public:
    Allocator(Function& f, const Registers& registers, std::vector<bool> homebound)
        : f_(f),
          registers_(registers),
          homebound_(std::move(homebound)),
          copier_(f),
          lifetimes_(f),
          values_(f.virtuals.size()),
          runs_(f),
          slots_(f, registers),
          exits_(f.blocks.size()),
          bodies_(f.blocks.size()),
          edges_(f.blocks.size()) {
        out_.reserve(f.code.size() + (f.code.size() / 2));
        find_destinations();
    }

    void walk() {
        values_[scratch_pointer].at = registers_.scratch_pointer;
        hold(f_.argument, registers_.first_argument);
        values_[f_.argument].born_at = registers_.first_argument;
        for (uint32_t number = 0; number < f_.blocks.size(); ++number) {
            const Block& block = f_.blocks[number];
            position_ = block.first;
            while (!open_.empty() && open_.back().loop->last < position_) open_.pop_back();
            if (number > 0) enter(number);
            bodies_[number].first = static_cast<uint32_t>(out_.size());
            for (; position_ <= block.last; ++position_) allocate_instruction(f_.code[position_]);
            bodies_[number].second = static_cast<uint32_t>(out_.size());
            exits_[number] = state_;
            if (f_.code[block.last].op == op_jump && block.successors[0] <= number) connect(number, open_.back().entry);
        }
    }

    // The loop phis that were pushed out of their registers, and so pass through memory twice in each iteration.
    std::vector<bool> find_displaced() const {
        std::vector<bool> displaced;
        for (uint32_t number = 0; number < f_.blocks.size(); ++number) {
            const Block& foot = f_.blocks[number];
            for (size_t i = 0; i < foot.arguments.size() && foot.successors[0] <= number; ++i) {
                const Reg phi = f_.blocks[foot.successors[0]].phis[i];
                if (!values_[phi].spilled || values_[phi].born_at == home) continue;
                displaced.resize(f_.virtuals.size());
                displaced[phi] = lifetimes_.use_count(phi) == 1 || values_[foot.arguments[i]].spilled;
            }
        }
        return displaced;
    }

    void assemble();

private:
    struct ValueState {
        Location at = home;
        Location born_at = home;
        Location preferred = home;  // of a phi
        bool spilled = false;
        Reg destination = 0;  // the phi that it ends up in
    };
    struct OpenLoop {
        const Loop* loop;
        State entry;
        RegisterSet carried;  // by its phis
    };

    void find_destinations() {
        for (size_t number = f_.blocks.size(); number-- > 0;) {
            const Block& block = f_.blocks[number];
            for (size_t i = 0; i < block.arguments.size(); ++i) {
                const Reg argument = block.arguments[i], phi = f_.blocks[block.successors[0]].phis[i];
                const bool repeats = block.successors[0] <= number;
                if (repeats || values_[argument].destination == 0) values_[argument].destination = phi;
            }
        }
    }

    RegisterSet file(Reg reg) const { return registers_.allocatable[f_.file_of(reg)]; }
    uint32_t next_use(Reg reg) { return lifetimes_.next_use(reg, position_); }
    bool dies_here(Reg reg) const { return lifetimes_.last_use(reg) <= position_; }

    void hold(Reg reg, Location at) {
        state_[at] = reg;
        values_[reg].at = at;
        occupied_ |= only(at);
    }

    void release(Location at) {
        if (at >= location_count || (occupied_ & only(at)) == 0) return;
        values_[std::exchange(state_[at], 0)].at = home;
        occupied_ &= ~only(at);
    }

    void load_state(const State& state) {
        for_each_in(occupied_, [&](Location at) { release(at); });
        for (Location at = 0; at < location_count; ++at) {
            if (state[at] != 0 && next_use(state[at]) != never) hold(state[at], at);
        }
    }

    // The register whose value can best be done without. One that needs no store counts as further away.
    Location furthest(RegisterSet among) {
        std::pair<uint64_t, Location> best{0, lowest(among)};
        for_each_in(among, [&](Location at) {
            const Reg reg = state_[at];
            const uint64_t distance = next_use(reg) - position_ + uint64_t{1};
            best = std::max(best, {f_.is_constant(reg) || values_[reg].spilled ? 2 * distance : distance, at});
        });
        return best.second;
    }

    // The register of the phi that a value is bound for, or of the one that this phi is bound for.
    Location preference(Reg reg) const {
        if (runs_.is_bound(reg) && values_[reg].destination == 0) return runs_.preference(reg, file(reg) & ~occupied_);
        for (int step = 0; step < 3 && reg != 0; ++step) {
            reg = values_[reg].destination;
            if (values_[reg].preferred != home) return values_[reg].preferred;
        }
        return home;
    }

    Location find_register(Reg reg, RegisterSet locked) {
        const RegisterSet free = file(reg) & ~occupied_ & ~locked;
        if ((free & only(preference(reg))) != 0) return preference(reg);
        const RegisterSet unclaimed = free & ~(open_.empty() ? 0 : open_.back().carried);
        if (free != 0) return lowest(unclaimed != 0 ? unclaimed : free);
        const Location victim = furthest(file(reg) & ~locked);
        release(victim);
        return victim;
    }

    void define(Reg reg, Location at) {
        values_[reg].born_at = at;
        Location& preferred = values_[values_[reg].destination].preferred;
        if (values_[reg].destination != 0 && preferred == home) preferred = at;
        if (at != home) hold(reg, at);
        if (at != home && runs_.is_bound(reg)) runs_.settle(reg, at);
    }

    // A value that will soon be read again is worth a register that nothing else wants.
    bool is_worth_loading(Reg reg) {
        constexpr uint32_t soon = 8;
        return std::popcount(file(reg) & ~occupied_) > 2 && lifetimes_.next_use(reg, position_ + 1) - position_ <= soon;
    }

    // Gives the slots whose values it had to fetch.
    uint8_t fetch_operands(Instruction& instruction, RegisterSet& locked) {
        auto& regs = instruction.regs;
        const bool first_is_away = values_[regs[slot::first]].at == home && values_[regs[slot::second]].at != home;
        if (instruction.commutes && regs[slot::second] != 0 && first_is_away)
            std::swap(regs[slot::first], regs[slot::second]);
        for (unsigned s = slot::first; s < slot::count; ++s) locked |= only(values_[regs[s]].at);
        uint8_t fetched = 0, foldable = instruction.foldable;
        for (unsigned s = slot::first; s < slot::count; ++s) {
            const Reg reg = regs[s];
            if (reg == 0) continue;
            if (values_[reg].at == home) {
                values_[reg].spilled = true;
                if ((foldable & slot::bit(s)) != 0 && !is_worth_loading(reg)) {
                    foldable = 0;
                } else {
                    hold(reg, find_register(reg, locked));
                    out_.push_back(make_move(reg, values_[reg].at, reg, home));
                    locked |= only(values_[reg].at);
                    fetched |= slot::bit(s);
                }
            }
            instruction.at[s] = values_[reg].at;
        }
        return fetched;
    }

    // The result takes over the register of a tied operand that can be spared, or else of a copy of one.
    Location tie(Instruction& instruction, uint8_t fetched, RegisterSet locked) {
        const Reg result = instruction.regs[slot::result];
        std::pair<int, unsigned> best{-1, 0};
        for (unsigned s = slot::first; s < slot::count; ++s) {
            if ((instruction.tied & slot::bit(s)) == 0 || instruction.at[s] == home || instruction.regs[s] == 0)
                continue;
            const bool dies = dies_here(instruction.regs[s]) && instruction.regs[s] != scratch_pointer;
            const int merit = dies ? (instruction.at[s] == preference(result) ? 3 : 2) : (fetched >> s & 1);
            best = std::max(best, {merit, s});
        }
        const auto [merit, s] = best;
        if (merit > 0) {
            release(instruction.at[s]);
            return instruction.at[s];
        }
        const Location copy = find_register(result, locked);
        out_.push_back(make_move(instruction.regs[s], copy, instruction.regs[s], instruction.at[s]));
        return instruction.at[s] = copy;
    }

    // Empties consecutive registers, moving what they held where there is room, and copies a run of operands there.
    Location make_run(Instruction& instruction, RegisterSet locked) {
        const Reg result = instruction.regs[slot::result];
        const RegisterSet usable = file(result != 0 ? result : instruction.regs[slot::first]) & ~locked;
        const Location start = find_run(instruction, usable, occupied_);
        const RegisterSet run = run_of(start, instruction.run);
        for_each_in(run & usable & occupied_, [&](Location from) {
            const Reg reg = state_[from];
            const RegisterSet free = usable & ~occupied_ & ~run;
            release(from);
            if (free == 0) return;
            out_.push_back(make_move(reg, lowest(free), reg, from));
            hold(reg, lowest(free));
        });
        for (unsigned s = slot::first, to = start; result == 0 && to < start + instruction.run; ++s, ++to) {
            const Location from = std::exchange(instruction.at[s], to);
            if (from != to) out_.push_back(make_move(instruction.regs[s], to, instruction.regs[s], from));
        }
        return start;
    }

    void allocate_instruction(Instruction instruction) {
        RegisterSet locked = 0;
        const uint8_t fetched = fetch_operands(instruction, locked);
        const Reg result = instruction.regs[slot::result], temporary = instruction.regs[slot::temporary];
        if (temporary != 0) locked |= only(instruction.at[slot::temporary] = find_register(temporary, locked));
        Location at = home;
        if (instruction.tied != 0) at = tie(instruction, fetched, locked);
        if (instruction.run > 1) at = make_run(instruction, locked);
        if (instruction.writes_early) at = find_register(result, locked);
        for (unsigned s = slot::first; s < slot::count; ++s) {
            const Reg reg = instruction.regs[s];
            if (reg > scratch_pointer && dies_here(reg)) release(values_[reg].at);
        }
        if (instruction.calls)
            for_each_in(occupied_ & ~registers_.kept_by_calls, [&](Location lost) { release(lost); });
        if (result != 0) {
            ++position_;
            at = instruction.at[slot::result] = at != home ? at : find_register(result, 0);
            --position_;
        }
        instruction.for_each_result([&](Reg reg) {
            define(reg, at++);
            if (dies_here(reg)) release(values_[reg].at);
        });
        out_.push_back(instruction);
    }

    // Phis take over the registers of their arguments where they can, and stay at home if all others are needed sooner.
    void place_phis(const Block& block, const State& arriving, int keep_free) {
        const std::vector<Reg>& arguments = f_.blocks[block.predecessors[0]].arguments;
        std::vector<std::pair<uint32_t, size_t>> order;
        for (size_t i = 0; i < block.phis.size(); ++i) {
            if (homebound_.empty() || !homebound_[block.phis[i]]) order.emplace_back(next_use(block.phis[i]), i);
        }
        std::ranges::sort(order);
        std::array<int, file_count> placed{};
        std::erase_if(order, [&](const auto& entry) {
            const Reg phi = block.phis[entry.second];
            if (++placed[f_.file_of(phi)] + keep_free > std::popcount(file(phi))) return true;
            const auto at =
                static_cast<Location>(std::ranges::find(arriving, arguments[entry.second]) - arriving.begin());
            if (at == location_count || (occupied_ & only(at)) != 0) return false;
            define(phi, at);
            return true;
        });
        for (const auto& [needed, i] : order) {
            const Reg phi = block.phis[i];
            if ((file(phi) & ~occupied_) != 0 || next_use(state_[furthest(file(phi))]) > needed) {
                const Location at = find_register(phi, 0);
                define(phi, at);
            }
        }
        // A phi may have lost its register again to a later one.
        for (const Reg phi : block.phis) {
            values_[phi].preferred = values_[phi].born_at = values_[phi].at;
            if (values_[phi].at == home) values_[phi].spilled = true;
        }
    }

    void enter_merge(const Block& block) {
        const uint32_t loop_end = open_.empty() ? 0 : open_.back().loop->last;
        for_each_in(occupied_, [&](Location at) {
            const Reg reg = state_[at];
            const auto holds_it = [&](uint32_t from) {
                return std::ranges::find(exits_[from], reg) != exits_[from].end();
            };
            if (next_use(reg) > loop_end && !std::ranges::all_of(block.predecessors, holds_it)) release(at);
        });
        place_phis(block, exits_[block.predecessors[0]], 0);
    }

    // What the loop's own values leave over goes to its invariants, and then to values that only pass through.
    void enter_loop(const Block& block, const Loop& loop) {
        std::array<int, file_count> room{}, wanted{};
        for (const auto& [worth, reg] : loop.invariants) wanted[f_.file_of(reg)] += reg != scratch_pointer ? 1 : 0;
        for (unsigned i = 0; i < file_count; ++i) {
            room[i] = std::popcount(registers_.allocatable[i]) - static_cast<int>(loop.pressure[i]) - 1;
            if (wanted[i] > room[i] && i == static_cast<unsigned>(File::scalar)) --room[i];
        }
        RegisterSet kept = 0;
        std::vector<Reg> missing;
        for (const auto& [worth, reg] : loop.invariants) {
            if (reg == scratch_pointer || room[f_.file_of(reg)]-- <= 0) continue;
            kept |= only(values_[reg].at);
            if (values_[reg].at == home) missing.push_back(reg);
        }
        for (unsigned i = 0; i < file_count; ++i) {
            const auto others = [&] { return occupied_ & registers_.allocatable[i] & ~kept; };
            while (std::popcount(others()) > std::max(room[i], 0)) release(furthest(others()));
        }
        place_phis(block, exits_[block.predecessors[0]], 2);
        for (const Reg reg : missing) {
            if ((file(reg) & ~occupied_) != 0) hold(reg, lowest(file(reg) & ~occupied_));
        }
        RegisterSet carried = 0;
        for (const Reg phi : block.phis) carried |= only(values_[phi].at);
        open_.push_back({&loop, state_, carried});
    }

    void enter(uint32_t number) {
        const Block& block = f_.blocks[number];
        load_state(exits_[block.predecessors[0]]);
        if (f_.is_branch(f_.blocks[block.predecessors[0]])) return;
        if (block.loop_last != 0) {
            enter_loop(block, lifetimes_.loops[next_loop_++]);
        } else {
            enter_merge(block);
        }
        for (const uint32_t from : block.predecessors) {
            if (from < number) connect(from, state_);
        }
    }

    // A value that a loop repeats with can have the home of its phi, if the phi is dead by the time it is defined.
    bool share_home(Reg argument, Reg phi, uint32_t jump) {
        const ValueState& value = values_[argument];
        // An instruction writes its result after it reads, but a phi comes before the instruction at its position.
        const uint32_t born = lifetimes_.definition(argument);
        const bool is_result = f_.code[born].regs[slot::result] == argument;
        const bool shares = value.spilled && value.born_at != home && lifetimes_.last_use(argument) == jump &&
                            born > lifetimes_.definition(phi) && born + (is_result ? 1 : 0) > lifetimes_.last_use(phi);
        return shares && slots_.share(argument, phi);
    }

    // Makes the moves that turn a block's last state into its successor's first.
    void connect(uint32_t from, const State& wanted) {
        const Block &source = f_.blocks[from], &target = f_.blocks[source.successors[0]];
        const State& have = exits_[from];
        std::vector<Instruction> moves;
        const auto move = [&](Reg to, Location at, Reg value) {
            auto found = static_cast<Location>(
                at != home && have[at] == value ? at : std::ranges::find(have, value) - have.begin());
            if (found == location_count) found = value == scratch_pointer ? registers_.scratch_pointer : home;
            if (found == home) values_[value].spilled = true;
            if (at == home && source.successors[0] <= from && share_home(value, to, source.last)) return;
            if (found != at || at == home) moves.push_back(make_move(to, at, value, found));
        };
        RegisterSet busy = 0, of_phis = 0;
        for (size_t i = 0; i < target.phis.size(); ++i) {
            const Reg phi = target.phis[i];
            move(phi, values_[phi].born_at, source.arguments[i]);
            of_phis |= only(values_[phi].born_at);
            if (values_[phi].born_at == home) slots_.reserve(phi, source.last);
        }
        for (Location at = 0; at < location_count; ++at) {
            if (wanted[at] != 0 && (of_phis & only(at)) == 0) move(wanted[at], at, wanted[at]);
            if (wanted[at] != 0 || have[at] != 0) busy |= only(at);
        }
        copier_.sequence(moves, registers_, ~busy, edges_[from]);
    }

    Function& f_;
    const Registers& registers_;
    const std::vector<bool> homebound_;  // phis that get no register; may be empty
    ParallelCopier copier_;
    Lifetimes lifetimes_;
    std::vector<ValueState> values_;
    Runs runs_;
    SpillSlots slots_;
    State state_{};
    RegisterSet occupied_ = 0;
    uint32_t position_ = 0;
    std::vector<OpenLoop> open_;
    size_t next_loop_ = 0;
    std::vector<State> exits_;
    std::vector<Instruction> out_;
    std::vector<std::pair<uint32_t, uint32_t>> bodies_;  // each block's part of out_
    std::vector<std::vector<Instruction>> edges_;
};

// Puts the code together, with each spill after its value's definition and each edge's moves before its jump.
void Allocator::assemble() {
    std::vector<Instruction> code;
    code.reserve(out_.size() + (out_.size() / 4));
    const auto spill = [&](Reg reg) {
        if (reg == 0 || !values_[reg].spilled) return;
        slots_.reserve(reg, lifetimes_.definition(reg));
        slots_.reserve(reg, lifetimes_.last_use(reg));
        if (values_[reg].born_at != home) code.push_back(make_move(reg, home, reg, values_[reg].born_at));
    };
    for (uint32_t number = 0; number < f_.blocks.size(); ++number) {
        Block& block = f_.blocks[number];
        block.first = static_cast<uint32_t>(code.size());
        if (number == 0) spill(f_.argument);
        for (const Reg phi : block.phis) spill(phi);
        for (uint32_t i = bodies_[number].first; i < bodies_[number].second; ++i) {
            if (i + 1 == bodies_[number].second) code.insert(code.end(), edges_[number].begin(), edges_[number].end());
            code.push_back(out_[i]);
            if (out_[i].op != op_move) out_[i].for_each_result(spill);
        }
        block.last = static_cast<uint32_t>(code.size() - 1);
    }
    for (unsigned i = 0; i < file_count; ++i) {
        if (!copier_.spare_is_used[i]) continue;
        slots_.reserve(copier_.spares[i], 0);
        slots_.reserve(copier_.spares[i], never - 1);
    }
    slots_.assign();
    f_.code = std::move(code);
}

}  // namespace

void allocate(Function& f, const Registers& registers, bool thorough) {
    std::optional<Allocator> allocator(std::in_place, f, registers, std::vector<bool>());
    allocator->walk();
    if (std::vector<bool> displaced = allocator->find_displaced(); thorough && !displaced.empty())
        allocator.emplace(f, registers, std::move(displaced)).walk();
    allocator->assemble();
}

}  // namespace heddle::codegen
