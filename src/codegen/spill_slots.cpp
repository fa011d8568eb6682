#include "codegen/spill_slots.h"

#include <algorithm>
#include <queue>

namespace heddle::codegen {

void SpillSlots::reserve(Reg reg, uint32_t position) {
    needs_[reg].first = std::min(needs_[reg].first, position);
    needs_[reg].last = std::max(needs_[reg].last, position);
}

bool SpillSlots::share(Reg guest, Reg owner) {
    if (needs_[guest].owner != 0) return false;
    needs_[guest].owner = owner;
    return true;
}

void SpillSlots::assign() {
    std::vector<std::pair<uint32_t, Reg>> order;
    for (Reg reg = 0; reg < needs_.size(); ++reg) {
        if (needs_[reg].first <= needs_[reg].last && needs_[reg].owner == 0) order.emplace_back(needs_[reg].first, reg);
    }
    std::ranges::sort(order);
    uint32_t bytes = 0;
    // Vectors go first, which keeps them aligned.
    for (const bool vectors : {true, false}) {
        using Lease = std::pair<uint32_t, int32_t>;  // its end, and the slot
        std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
        for (const auto& [first, reg] : order) {
            if ((f_.virtuals[reg].file == File::vector) != vectors) continue;
            int32_t& slot = f_.virtuals[reg].spill;
            if (!leases.empty() && leases.top().first < first) {
                slot = leases.top().second;
                leases.pop();
            } else {
                bytes += vectors ? vector_bytes_ : 8;
                slot = -static_cast<int32_t>(bytes);
            }
            leases.emplace(needs_[reg].last, slot);
        }
    }
    for (Reg reg = 0; reg < needs_.size(); ++reg) {
        if (needs_[reg].owner != 0) f_.virtuals[reg].spill = f_.virtuals[needs_[reg].owner].spill;
    }
    f_.spill_bytes = bytes;
}

}  // namespace heddle::codegen
