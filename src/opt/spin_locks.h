// Work-items in lockstep leave a loop together, so one that has won a lock would wait for ever for those that still
// spin on it.
#pragma once
#include "ir/program.h"

namespace heddle {

// Whether its work-items must, and can, run one at a time: it takes a lock in one loop and works under it afterwards,
// and no work-item looks to another otherwise.
bool spins_on_a_lock(const Program& p);

}  // namespace heddle
