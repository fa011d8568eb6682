#include "support/configurations.h"

#include <cstdlib>

#include "runtime/settings.h"
#include "support/cpu.h"
#include "targets/arm64/simulator.h"

namespace heddle::test {
namespace {

std::vector<CompileOptions> list_configurations() {
    const bool simulates = std::getenv("HEDDLE_TEST_SIMULATOR") != nullptr;  // NOLINT(concurrency-mt-unsafe)
    std::vector<CompileOptions> list;
    const auto add = [&](TargetKind target, Level level, unsigned gang_registers, bool specialised) {
        list.push_back({.target = target,
                        .level = level,
                        .specialise = specialised ? Specialise::always : Specialise::never,
                        .gang_registers = gang_registers,
                        .back_end = simulates ? &arm64::simulated_neon() : nullptr,
                        .validate = true});
    };
    add(TargetKind::interpreter, Level::none, 0, false);
    const bool chosen = std::getenv("HEDDLE_TARGET") != nullptr;  // NOLINT(concurrency-mt-unsafe)
    const auto wanted = [&](TargetKind target) {
        if (simulates) return target == TargetKind::neon;
        return chosen ? target == settings().compile.target : cpu_can_run(target);
    };
    if (wanted(TargetKind::interpreter)) add(TargetKind::interpreter, Level::default_, 0, false);
    for (const TargetKind target : {TargetKind::avx2, TargetKind::avx512, TargetKind::neon}) {
        if (!wanted(target)) continue;
        // Each level meets each width once. Specialisation alternates, so that it meets every level and width too.
        bool specialised = false;
        for (const Level level : {Level::none, Level::less, Level::default_, Level::aggressive}) {
            for (const unsigned gang_registers : {1, 2, 4}) {
                add(target, level, gang_registers, specialised);
                specialised = !specialised;
            }
        }
        add(target, Level::default_, 0, false);
        add(target, Level::default_, 0, true);
        add(target, Level::aggressive, 0, true);
        for (const unsigned steps : {1, 3}) {
            add(target, Level::default_, 0, true);
            list.back().tuning_steps = steps;
        }
    }
    return list;
}

}  // namespace

const std::vector<CompileOptions>& configurations() {
    static const std::vector<CompileOptions> list = list_configurations();
    return list;
}

std::string describe(const CompileOptions& options) {
    std::string text = std::string(target_name(options.target)) + "/" + std::string(level_name(options.level));
    if (options.target == TargetKind::interpreter) return text;
    return text + "/gang" + std::to_string(options.gang_registers) +
           (options.specialise == Specialise::always ? "/specialised" : "/general") +
           (options.tuning_steps != 0 ? "/tuned" + std::to_string(options.tuning_steps) : "");
}

}  // namespace heddle::test
