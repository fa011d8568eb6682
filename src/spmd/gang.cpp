#include "spmd/gang.h"

#include <algorithm>

namespace heddle {

Box whole_gangs_in(Box box, const Gang& gang) {
    for (unsigned axis = 0; axis < 3 && gang.spans_groups; ++axis) {
        box.begin[axis] = std::min((box.begin[axis] + gang.lanes[axis] - 1) & (0 - gang.lanes[axis]), box.end[axis]);
        box.end[axis] -= box.length(axis) % gang.length(axis);
    }
    return box.empty() ? Box{} : box;
}

unsigned varying_axes(const Program& p, const Gang& gang) {
    unsigned axes = 0;
    // Between barriers, a value is uniform only if the whole group shares it.
    const uint32_t together = p.uses(Op::barrier) ? p.group_items() : gang.width();
    for (uint32_t axis = 0, run = 1; axis < 3; run *= p.group_size[axis++]) {
        const bool varies = gang.spans_groups ? gang.length(axis) > 1 : p.group_size[axis] > 1 && run % together != 0;
        axes |= varies ? 1U << axis : 0;
    }
    return axes;
}

}  // namespace heddle
