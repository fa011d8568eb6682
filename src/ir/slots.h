// How much a launch must give a program.
#pragma once
#include <algorithm>

#include "ir/program.h"

namespace heddle {

inline uint32_t count_slots(const Program& p) {
    uint32_t slots = 0;
    for (const Memory& memory : p.memories) {
        if (has_slot(memory.space)) slots = std::max(slots, memory.slot + 1);
    }
    return slots;
}

inline uint32_t count_constant_bytes(const Program& p) {
    uint32_t bytes = 0;
    for (const Memory& memory : p.memories) bytes = std::max(bytes, memory.space == Space::constants ? memory.size : 0);
    return bytes;
}

}  // namespace heddle
