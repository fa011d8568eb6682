// The HEDDLE_* environment variables, read in this one place. docs/settings.md describes them.
#pragma once
#include <optional>
#include <string_view>

#include "compiler/options.h"

namespace heddle {

// Shaders by their numbers, from `first` to `last`.
struct ShaderRange {
    uint32_t first = 1, last = 0;

    bool holds(uint32_t number) const { return number >= first && number <= last; }
};

// What the drivers say that they are. The last two are GPUs.
enum class DeviceType : uint8_t { cpu, integrated, discrete };

struct Settings {
    CompileOptions compile;  // HEDDLE_TARGET, HEDDLE_OPT and HEDDLE_DEBUG; by default, the best target for this CPU
    unsigned threads = 1;    // HEDDLE_THREADS; by default, the cores that the process may use
    bool perf = false;       // HEDDLE_DEBUG=perf
    std::string cache{};     // HEDDLE_CACHE: a folder, or empty for no cache
    DeviceType device_type = DeviceType::cpu;  // HEDDLE_DEVICE_TYPE

    // See docs/bisecting.md.
    ShaderRange only{1, UINT32_MAX}, skip{};  // HEDDLE_DEBUG=only= and skip=
    bool log = false;                         // HEDDLE_DEBUG=log
    std::string save{};                       // HEDDLE_SAVE: a folder, or empty
    bool fallback = true;                     // HEDDLE_FALLBACK
};

// From the environment as it is now. Throws an Error that names a variable whose value is bad.
Settings read_settings();

// The result of read_settings() on first use.
const Settings& settings();

std::string_view target_name(TargetKind target);
std::string_view level_name(Level level);
std::optional<TargetKind> target_named(std::string_view name);
std::optional<Level> level_named(std::string_view name);

}  // namespace heddle
