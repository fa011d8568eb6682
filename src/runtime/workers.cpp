#include "runtime/workers.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "compiler/floating_point.h"
#include "runtime/settings.h"

namespace heddle {
namespace {

// The owner takes jobs from the front and helpers from the back.
class alignas(64) Share {
public:
    void reset(uint32_t first, uint32_t end) { range_ = uint64_t{end} << 32 | first; }

    bool take(bool from_front, uint32_t& job) {
        uint64_t range = range_.load(std::memory_order_relaxed);
        while (static_cast<uint32_t>(range) != range >> 32) {
            job = static_cast<uint32_t>(from_front ? range : (range >> 32) - 1);
            if (range_.compare_exchange_weak(range, from_front ? range + 1 : range - (uint64_t{1} << 32))) return true;
        }
        return false;
    }

private:
    std::atomic<uint64_t> range_;
};

tbb::task_arena& arena() {
    static tbb::task_arena threads(static_cast<int>(settings().threads));
    return threads;
}

// A forked child has none of its parent's threads, and may have inherited their locks held.
unsigned usable_threads() {
    static const pid_t owner = getpid();
    return getpid() == owner ? settings().threads : 1;
}

}  // namespace

void start_workers() {
    if (usable_threads() > 1) arena().enqueue([] {});
}

void run_on_workers(uint32_t count, const std::function<void(const NextJob&)>& work) {
    const uint32_t threads = std::min(usable_threads(), count);
    std::vector<Share> shares(threads);
    for (uint32_t i = 0; i < threads; ++i) shares[i].reset(count * i / threads, count * (i + 1) / threads);
    const auto run_share = [&](uint32_t own) {
        const DefaultFloatingPoint scope;
        uint32_t emptied = 0;
        const auto next = [&](uint32_t& job) {
            while (emptied < threads && !shares[(own + emptied) % threads].take(emptied == 0, job)) ++emptied;
            return emptied < threads;
        };
        work(std::cref(next));
    };
    if (threads == 1) return run_share(0);
    arena().execute([&] { tbb::parallel_for(0U, threads, run_share, tbb::static_partitioner()); });
}

}  // namespace heddle
