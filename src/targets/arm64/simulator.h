// Runs NEON code on x86, for tests and estimates. It is VIXL's simulator, on one thread at a time.
#pragma once
#include "codegen/target.h"

namespace heddle::arm64 {

// For CompileOptions::back_end.
const codegen::Target& simulated_neon();

// Calls a function of two pointers. `steps`, unless it is null, gets the address of each instruction that runs.
void simulate(const void* code, const void* first, const void* second, std::vector<const uint8_t*>* steps);

}  // namespace heddle::arm64
