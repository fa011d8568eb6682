#include "runtime/workers.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "compiler/floating_point.h"
#include "runtime/settings.h"

#ifdef HEDDLE_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace heddle {
namespace {

// An order between threads that oneTBB keeps, stated for ThreadSanitizer: what comes before a leave() happens before
// what comes after a later arrive().
struct Handover {
#ifdef HEDDLE_TSAN
    void leave() { __tsan_release(this); }
    void arrive() { __tsan_acquire(this); }
#else
    void leave() {}
    void arrive() {}
#endif
};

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

// Null if the system refuses the threads or their memory. oneTBB may hang if it is used again after that.
tbb::task_arena* start_arena() try {
    // oneTBB would not start more threads than there are cores, and would print a warning.
    auto* arena = new tbb::task_arena(std::min(static_cast<int>(settings().threads), tbb::info::default_concurrency()));
    arena->enqueue([] {});
    return arena;
} catch (const std::exception&) {
    return nullptr;
}

// Null if the caller must work alone. A forked child has none of its parent's threads, and may have inherited their
// locks held.
tbb::task_arena* workers() {
    static const pid_t owner = getpid();
    if (getpid() != owner || settings().threads == 1) return nullptr;
    static tbb::task_arena* const arena = start_arena();
    return arena;
}

}  // namespace

void start_workers() { workers(); }

void run_on_workers(uint32_t count, const std::function<void(const NextJob&)>& work) {
    tbb::task_arena* const arena = workers();
    const uint32_t threads = arena != nullptr ? std::min(settings().threads, count) : 1;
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
    Handover start, finish;
    const auto run_task = [&](uint32_t own) {
        start.arrive();
        run_share(own);
        finish.leave();
    };
    start.leave();
    arena->execute([&] { tbb::parallel_for(0U, threads, run_task, tbb::static_partitioner()); });
    finish.arrive();
}

}  // namespace heddle
