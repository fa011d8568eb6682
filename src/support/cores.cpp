// The files are those of Linux's cgroup-v2 and sched-bwc documents.
#include "support/cores.h"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

namespace heddle {
namespace {

// No limit is written as "max" or -1.
std::optional<double> quota_in(const std::filesystem::path& folder) {
    double quota = 0, period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
        std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
        std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const std::string& membership, const std::string& root) {
    std::optional<double> least;
    std::ifstream file(membership);
    for (std::string number, controllers, path;
         std::getline(std::getline(std::getline(file, number, ':'), controllers, ':'), path);) {
        if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
        // In a container, the root may be the group itself.
        for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
            const std::optional<double> quota = quota_in(std::filesystem::path(root) / controllers / group);
            if (quota && (!least || *quota < *least)) least = quota;
            if (group.empty()) break;
        }
    }
    return least;
}

unsigned usable_cores() {
    const double cores = tbb::info::default_concurrency();
    return static_cast<unsigned>(std::min(cores, std::ceil(cpu_quota().value_or(cores))));
}

}  // namespace heddle
