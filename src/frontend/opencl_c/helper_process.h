// Runs clang in other processes, so that LLVM never enters the host. They stay alive between builds.
#pragma once
#include <filesystem>

#include "frontend/opencl_c/protocol.h"

namespace heddle::opencl_c {

// In libexec, beside the folder of the library or program that holds this code.
const std::filesystem::path& helper_path();

// Threads that ask at once get a helper each. Throws an Error if the helper cannot start, or dies.
Record ask_helper(const Record& request);

// Ends the helpers that are idle.
void stop_helpers();

}  // namespace heddle::opencl_c
