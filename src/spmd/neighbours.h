// Finds the loads or stores that can be done together, such as the fields of one structure.
#pragma once
#include <vector>

#include "ir/program.h"

namespace heddle {

// `first`, and the later accesses of its kind that have its mask and, but for a constant, its index, as far as nothing
// between them could tell that they moved. Loads may then all run at the first one's place, and stores at the last's.
std::vector<Value> find_neighbours(const Program& p, Value first);

}  // namespace heddle
