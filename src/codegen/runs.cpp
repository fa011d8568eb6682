#include "codegen/runs.h"

#include <algorithm>
#include <ranges>

#include "ir/error.h"

namespace heddle::codegen {
namespace {

constexpr unsigned longest_run = 4;

}  // namespace

Location find_run(const Instruction& instruction, RegisterSet usable, RegisterSet occupied) {
    constexpr unsigned impossible = 100;
    const bool reads = instruction.regs[slot::result] == 0;
    std::pair<unsigned, Location> best{impossible, 0};
    for (unsigned start = 0; start + instruction.run <= location_count; ++start) {
        unsigned moves = 0;
        for (unsigned i = 0, at = start; i < instruction.run; ++i, ++at) {
            if (reads && instruction.at[slot::first + i] == at) continue;
            moves += (usable >> at & 1) == 0 ? impossible : 1 + (2 * (occupied >> at & 1));
        }
        best = std::min(best, {moves, start});
    }
    ensure(best.first < impossible, "the target has too few registers for a run");
    return best.second;
}

Runs::Runs(const Function& f) {
    for (const Instruction& instruction : std::views::reverse(f.code)) {
        const Reg result = instruction.regs[slot::result];
        if (result == 0 && instruction.run > 1) {
            members_.resize(f.virtuals.size());
            for (uint8_t i = 0; i < instruction.run; ++i)
                members_[instruction.regs[slot::first + i]] = {static_cast<uint32_t>(starts_.size()), i};
            starts_.push_back(home);
        } else if ((instruction.tied & slot::bit(slot::third)) != 0 && is_bound(result)) {
            members_[instruction.regs[slot::third]] = members_[result];
        }
    }
}

// Other values take the lowest register that is free. Aligned runs stay clear of one another while they fill.
Location Runs::preference(Reg bound, RegisterSet free) const {
    const auto [run, place] = members_[bound];
    if (starts_[run] != home) return starts_[run] + place;
    for (unsigned start = location_count; start >= longest_run;) {
        start -= longest_run;
        if ((run_of(start, longest_run) & ~free) == 0) return start + place;
    }
    return home;
}

void Runs::settle(Reg bound, Location at) {
    const auto [run, place] = members_[bound];
    if (starts_[run] == home && at >= place)
        starts_[run] = std::min<Location>(at - place, location_count - longest_run);
}

}  // namespace heddle::codegen
