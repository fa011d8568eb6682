// Which routine runs which part of a launch.
#pragma once
#include "runtime/accumulators.h"
#include "runtime/routine.h"

namespace heddle {

// Boxes count what their routines do: work-items or groups.
struct Plan {
    Box whole{};
    const Routine* interior = nullptr;
    Box box{};  // a whole number of the interior's gangs; all zeros if it is empty
    // The rest of `whole` is slabs: those before and after the box along z, then along y in what is left, then x.
    std::array<const Routine*, 3> borders{};
    // What is left over when `whole` is a line of work-items, folded into rows.
    const Routine* unfolded = nullptr;
    Box tail{};
    std::span<const Accumulator> accumulators{};  // of which each thread needs its own copy
    uint32_t argument_bytes = 0;
    double expected_ns = 0;  // summed over the threads
};

// Gives the time that it took, summed over the threads.
double run_plan(const Plan& plan, const std::byte* arguments);

// On the calling thread, and without reading the clock.
void run_plan_here(const Plan& plan, const std::byte* arguments);

}  // namespace heddle
