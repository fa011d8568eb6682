// The steps that a search for the best gang can take.
#pragma once
#include <vector>

#include "spmd/gang.h"

namespace heddle {

// The gangs that differ from this one in one respect, the likeliest to be faster first. `room` is as in GangRequest.
std::vector<Gang> nearby_gangs(const Program& p, const Machine& machine, const Gang& gang, const Box& room,
                               const CodeTraits& traits);

}  // namespace heddle
