// Spreads a launch over the cores.
#pragma once
#include <cstdint>
#include <functional>

namespace heddle {

// Starts the threads in the background, which takes about a millisecond, so that no launch has to wait for them.
void start_workers();

// Gives a thread its next job, or says that none is left.
using NextJob = std::function<bool(uint32_t& job)>;

// Shares the jobs 0 to count - 1 between up to settings().threads calls of `work`, each on a thread, the caller's among
// them. Each starts on its own share, the same from one launch to the next so that its data is still in its cache, and
// then helps the others.
void run_on_workers(uint32_t count, const std::function<void(const NextJob&)>& work);

}  // namespace heddle
