// NEON code on a CPU that is not Arm's.
#pragma once
#include "codegen/target.h"

namespace heddle::test {

// For CompileOptions::back_end. Its code runs in VIXL's simulator, on one thread at a time.
const codegen::Target& simulated_neon();

}  // namespace heddle::test
