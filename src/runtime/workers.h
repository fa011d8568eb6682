// Spreads a launch over the cores.
#pragma once
#include <cstdint>
#include <functional>

namespace heddle {

// Starts the threads in the background, which takes about a millisecond, so that no launch has to wait for them.
void start_workers();

// Runs job(0) to job(count - 1) on settings().threads threads, the caller's among them. Each thread starts on its own
// share, the same from one launch to the next so that its data is still in its cache, and then helps the others.
void run_on_workers(uint32_t count, const std::function<void(uint32_t)>& job);

}  // namespace heddle
