// The runs of passes that the pipelines for CPUs and for GPUs share.
#pragma once
#include "compiler/phases.h"
#include "opt/passes.h"

namespace heddle {

inline void promote_arrays(const Phases& phases, Program& p) {
    if (phases.changes("split_arrays", p, [&] { return split_arrays(p); })) phases.run("build_ssa", p, build_ssa);
}

// Calls `tidy` after each level of a nest. Says whether it unrolled anything.
template <class Tidy>
bool unroll_nests(const Phases& phases, Program& p, uint32_t budget, const Tidy& tidy) {
    constexpr unsigned deepest = 6;
    unsigned levels = 0;
    for (; levels < deepest && phases.changes("unroll_loops", p, [&] { return unroll_loops(p, budget); }); ++levels)
        tidy();
    return levels != 0;
}

}  // namespace heddle
