// How many cores the process may keep busy.
#pragma once
#include <optional>
#include <string>

namespace heddle {

// The least of the CPU quotas, in cores, of the control groups that `membership` lists and of those above them.
std::optional<double> cpu_quota(const std::string& membership = "/proc/self/cgroup",
                                const std::string& root = "/sys/fs/cgroup");

// Those of its affinity mask, or fewer if a container's quota allows fewer.
unsigned usable_cores();

}  // namespace heddle
