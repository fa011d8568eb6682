// The slots that a launch must bind.
#pragma once
#include <algorithm>

#include "ir/program.h"

namespace heddle {

inline uint32_t count_slots(const Program& p) {
    uint32_t slots = 0;
    for (const Memory& memory : p.memories) {
        if (memory.space == Space::buffer || memory.space == Space::uniform) slots = std::max(slots, memory.slot + 1);
    }
    return slots;
}

}  // namespace heddle
