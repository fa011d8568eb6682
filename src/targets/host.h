// The back end for the architecture that Heddle is built for. It is the only one that the core library holds.
#pragma once
#if defined(__aarch64__)
#include "targets/arm64/arm64.h"
#else
#include "targets/x86/x86.h"
#endif

namespace heddle {

#if defined(__aarch64__)
namespace host = arm64;
#else
namespace host = x86;
#endif

}  // namespace heddle
