#include "runtime/tiles.h"

#include <algorithm>
#include <utility>

#include "runtime/settings.h"
#include "runtime/workers.h"

namespace heddle {
namespace {

constexpr double shortest_shared_ns = 16e3;  // waking a worker takes about this long
constexpr double shortest_tile_ns = 4e3;
constexpr double most_tiles_per_thread = 48;

}  // namespace

unsigned threads_for(double expected_ns) {
    if (expected_ns < shortest_shared_ns) return 1;
    return static_cast<unsigned>(std::min<double>(expected_ns / shortest_tile_ns, settings().threads));
}

Tiles::Tiles(const Box& whole, const Box& inner, const Extent& step, double expected_ns)
    : whole_(whole), inner_(inner), step_(step) {
    if (threads_for(expected_ns) == 1) return;
    auto wanted =
        static_cast<uint32_t>(std::min(expected_ns / shortest_tile_ns, most_tiles_per_thread * settings().threads));
    for (unsigned axis = 3; axis-- > 0;) {
        counts_[axis] = std::clamp(inner.length(axis) / step[axis], 1U, wanted);
        wanted /= counts_[axis];
    }
}

uint32_t Tiles::cut(unsigned axis, uint32_t i) const {
    if (i == 0 || i == counts_[axis]) return (i == 0 ? whole_.begin : whole_.end)[axis];
    const uint64_t steps = inner_.length(axis) / step_[axis];
    return inner_.begin[axis] + (static_cast<uint32_t>(steps * i / counts_[axis]) * step_[axis]);
}

Box Tiles::tile(uint32_t number) const {
    Box box;
    for (unsigned axis = 0; axis < 3; number /= counts_[axis++]) {
        box.begin[axis] = cut(axis, number % counts_[axis]);
        box.end[axis] = cut(axis, (number % counts_[axis]) + 1);
    }
    return box;
}

unsigned Tiles::run(const std::function<void(const Next&)>& work) const {
    const uint32_t count = counts_[0] * counts_[1] * counts_[2];
    const auto take_tiles = [this, &work](const NextJob& next_job) {
        work([this, &next_job](Box& taken) {
            uint32_t number = 0;
            if (!next_job(number)) return false;
            taken = tile(number);
            return true;
        });
    };
    if (count == 1) {
        take_tiles([left = true](uint32_t&) mutable { return std::exchange(left, false); });
    } else {
        run_on_workers(count, take_tiles);
    }
    return std::min(count, settings().threads);
}

}  // namespace heddle
