#include "runtime/plan.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "runtime/tiles.h"

namespace heddle {
namespace {

void run_tile(const Plan& plan, const std::byte* arguments, Box tile) {
    for (unsigned axis = 3; axis-- > 0 && !tile.empty();) {
        Box before = tile, after = tile;
        before.end[axis] = tile.begin[axis] = std::clamp(plan.box.begin[axis], before.begin[axis], after.end[axis]);
        after.begin[axis] = tile.end[axis] = std::clamp(plan.box.end[axis], tile.begin[axis], after.end[axis]);
        if (!before.empty()) plan.borders[axis]->run(arguments, before);
        if (!after.empty()) plan.borders[axis]->run(arguments, after);
    }
    if (!tile.empty()) plan.interior->run(arguments, tile);
}

template <class Work>
void with_own_copies(const Plan& plan, const std::byte* arguments, const Work& work) {
    if (plan.accumulators.empty()) return work(arguments);
    const OwnCopies copies(plan.accumulators, {arguments, plan.argument_bytes});
    work(copies.arguments());
    copies.merge();
}

}  // namespace

void run_plan_here(const Plan& plan, const std::byte* arguments) {
    with_own_copies(plan, arguments, [&](const std::byte* own) {
        // Box's own comparison would be a call.
        std::memcmp(&plan.box, &plan.whole, sizeof(Box)) == 0 ? plan.interior->run(own, plan.whole)
                                                              : run_tile(plan, own, plan.whole);
    });
    if (!plan.tail.empty()) plan.unfolded->run(arguments, plan.tail);
}

double run_plan(const Plan& plan, const std::byte* arguments) {
    const Gang& gang = (plan.box.empty() ? plan.borders[2] : plan.interior)->gang;
    const Tiles tiles(plan.whole, plan.box.empty() ? plan.whole : plan.box,
                      gang.spans_groups ? Extent{gang.length(0), gang.length(1), gang.length(2)} : Extent{1, 1, 1},
                      plan.expected_ns);
    const auto start = std::chrono::steady_clock::now();
    const unsigned threads = tiles.run([&plan, arguments](const Tiles::Next& next) {
        with_own_copies(plan, arguments, [&](const std::byte* own) {
            for (Box tile; next(tile);) run_tile(plan, own, tile);
        });
    });
    if (!plan.tail.empty()) plan.unfolded->run(arguments, plan.tail);
    return threads * std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace heddle
