// heddle info
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "cli/commands.h"
#include "compiler/compile.h"
#include "runtime/gpu/device.h"
#include "runtime/settings.h"
#include "support/cpu.h"

namespace heddle::cli {
namespace {

std::vector<std::string> vector_features() {
    std::vector<std::string> features;
    std::istringstream flags(cpu_field("flags") + " " + cpu_field("Features"));
    for (std::string flag; flags >> flag;) {
        if (flag.starts_with("avx") || flag.starts_with("bmi") || flag.starts_with("asimd") || flag == "fma" ||
            flag == "f16c") {
            features.push_back(flag);
        }
    }
    std::ranges::sort(features);
    return features;
}

}  // namespace

void devices() {
    const std::vector<gpu::Description> all = gpu::list_devices();
    if (all.empty()) fmt::print(stderr, "heddle: there is no Vulkan device: that needs libvulkan.so.1 and a driver\n");
    for (size_t i = 0; i < all.size(); ++i) {
        fmt::print("{}  {} ({}, Vulkan {}.{})\n", i, all[i].name, all[i].kind, VK_API_VERSION_MAJOR(all[i].version),
                   VK_API_VERSION_MINOR(all[i].version));
    }
}

void info() {
    const Settings& current = settings();
    std::vector<std::string> targets;
    for (const TargetKind target : {TargetKind::interpreter, TargetKind::avx2, TargetKind::avx512, TargetKind::neon}) {
        targets.push_back(fmt::format("{}{}", target_name(target), cpu_can_run(target) ? "" : " (not on this CPU)"));
    }
    const auto row = [](std::string_view name, const auto& value) { fmt::print("{:<10}{}\n", name, value); };
    row("version", HEDDLE_VERSION);
    row("cpu", cpu_field("model name"));
    row("features", fmt::format("{}", fmt::join(vector_features(), " ")));
    row("threads", current.threads);
    row("target", target_name(current.compile.target));
    row("level", level_name(current.compile.level));
    row("targets", fmt::format("{}", fmt::join(targets, ", ")));
    row("passes", fmt::format("{}", fmt::join(pass_names(), ", ")));
}

}  // namespace heddle::cli
