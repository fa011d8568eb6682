// What the processor is, and what it can run.
#pragma once
#include <string>
#include <string_view>

#include "heddle/target.h"

namespace heddle {

TargetKind best_target();
bool cpu_can_run(TargetKind target);

// The first value of a field of /proc/cpuinfo, or "unknown".
std::string cpu_field(std::string_view name);

}  // namespace heddle
