// What the passes on private arrays share.
#pragma once
#include <algorithm>

#include "ir/program.h"

namespace heddle {

inline bool has_private(const Program& p) {
    return std::ranges::any_of(p.insts, [&](const Inst& inst) { return p.accesses(inst, Space::private_); });
}

// How many indices of a private access are in bounds.
inline uint64_t count_indices(const Program& p, const Inst& inst) {
    const uint64_t size = p.memories[inst.memory].size, reach = uint64_t{inst.offset()} + inst.bytes;
    return reach > size ? 0 : ((size - reach) / inst.scale()) + 1;
}

}  // namespace heddle
