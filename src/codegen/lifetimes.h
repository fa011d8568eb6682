// Where each virtual register is defined and used, by position in the code.
#pragma once
#include <span>
#include <vector>

#include "codegen/machine.h"

namespace heddle::codegen {

inline constexpr uint32_t never = ~0U;

struct Loop {
    uint32_t first = 0, last = 0;                     // positions
    std::array<uint32_t, file_count> pressure{};      // the most values defined in it that are live at once
    std::vector<std::pair<float, Reg>> invariants{};  // used in it, defined before it; the most valuable first
};

// Structured control flow makes a lifetime one interval: from the definition to the last use, where a use in a loop
// that the definition is outside of counts again at that loop's end. So there are no live sets to compute.
class Lifetimes {
public:
    explicit Lifetimes(const Function& f);

    uint32_t definition(Reg reg) const { return definitions_[reg]; }
    uint32_t use_count(Reg reg) const { return starts_[reg + 1] - starts_[reg]; }
    uint32_t last_use(Reg reg) const {
        return starts_[reg] == starts_[reg + 1] ? definitions_[reg] : uses_[starts_[reg + 1] - 1];
    }

    // The first use at or after `position`, or never. For each register, positions must not go backwards.
    uint32_t next_use(Reg reg, uint32_t position) {
        uint32_t& cursor = cursors_[reg];
        while (cursor < starts_[reg + 1] && uses_[cursor] < position) ++cursor;
        return cursor < starts_[reg + 1] ? uses_[cursor] : never;
    }

    std::vector<Loop> loops;  // in the order of their heads

private:
    void measure_pressure(const Function& f);

    std::vector<uint32_t> definitions_, starts_, cursors_, uses_;
};

}  // namespace heddle::codegen
