// Clang recurses once for each operator of an expression, and has no limit of its own.
#pragma once
#include <functional>

namespace heddle::opencl_c {

// Runs the work on a large stack, whatever the host's limit is. If even that overflows, the process says so and ends.
void run_on_large_stack(const std::function<void()>& work);

}  // namespace heddle::opencl_c
