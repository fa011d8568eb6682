#pragma once
#include "ir/program.h"

namespace heddle {

// Relaxed arithmetic on f16 computes in f32, and is rounded only where something else uses the result. That changes
// results, so it runs once, before a kernel is compiled into variants that must agree.
void widen_halves(Program& p);

}  // namespace heddle
