// A kernel that splits a flat index by division is really one of two or three dimensions. Run as such, its quotients
// and remainders are ids: uniform or consecutive across a gang, and with ranges that make an interior.
#pragma once
#include "ir/launch.h"

namespace heddle {

// The flat index is x + row * y + plane * z.
struct Fold {
    uint32_t row = 0;    // 0 if it is not folded
    uint32_t plane = 0;  // a multiple of the row, or 0 if there is no z

    uint32_t outgrown = ~0U;  // a launch of this many work-items could be folded further

    bool suits(uint32_t items) const { return items < outgrown && (row == 0 || 2 * box_for(items).volume() > items); }
    // The box that holds as many as it can of the first `items` work-items.
    Box box_for(uint32_t items) const;
};

// For a launch of `items` work-items along x alone, of a kernel that cannot observe its groups.
Fold find_fold(const Program& p, uint32_t items);

void fold_grid(Program& p, const Fold& fold);

}  // namespace heddle
