// Runs code on a stack of a chosen size.
#pragma once
#include <cstddef>
#include <functional>

namespace heddle {

// Waits for the work, which runs on a new thread, and passes on what it throws.
void run_with_stack(size_t bytes, const std::function<void()>& work);

}  // namespace heddle
