// Subgroups on a CPU. A gang is a whole number of them, so all that they exchange is in its registers.
#pragma once
#include <span>

#include "spmd/parts.h"

namespace heddle {

// These give one register of a result. They take the operand in each register of its subgroup; a register that is
// wider than a subgroup holds several.
Part ballot_of(PartBuilder& parts, uint32_t subgroup_size, std::span<const Part> conditions);
Part shuffle_of(PartBuilder& parts, uint32_t subgroup_size, Type type, std::span<const Part> sources, const Part& lane);

}  // namespace heddle
