// What Linux says about the processor.
#pragma once
#include <string>
#include <string_view>

namespace heddle {

// The first value of a field of /proc/cpuinfo, or "unknown".
std::string cpu_field(std::string_view name);

}  // namespace heddle
