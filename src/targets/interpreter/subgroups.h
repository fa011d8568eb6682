// The meaning of the subgroup operations.
#pragma once
#include "ir/program.h"

namespace heddle {

using SubgroupWords = std::array<uint64_t, limits::subgroup_size>;

// The result in each lane, from the operands in each lane. `active` has a bit for each lane that runs it.
SubgroupWords run_in_subgroup(const Inst& inst, uint32_t size, uint32_t active, SubgroupWords x,
                              const SubgroupWords& y);

}  // namespace heddle
