#include "runtime/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <span>

#include "ir/error.h"
#include "runtime/executable.h"
#include "support/cores.h"
#include "support/cpu.h"

namespace heddle {
namespace {

using Names = std::span<const std::string_view>;  // indexed by an enum's values

constexpr std::array<std::string_view, 4> target_names{"interpreter", "avx2", "avx512", "neon"};
constexpr std::array<std::string_view, 4> level_names{"none", "less", "default", "aggressive"};
constexpr std::array<std::string_view, 3> specialise_names{"never", "auto", "always"};
constexpr std::array<std::string_view, 4> gang_names{"1", "2", "4", "8"};
constexpr std::array<std::string_view, 2> switch_names{"off", "on"};
constexpr std::array<std::string_view, 3> checking_names{"off", "on", "fail"};
constexpr std::array<std::string_view, 3> device_type_names{"cpu", "integrated", "discrete"};
constexpr unsigned max_threads = 1024;

TargetKind default_target() {
    if (best_target() == TargetKind::interpreter || Executable::is_allowed()) return best_target();
    fmt::print(stderr, "heddle: executable memory is denied, so kernels run in the interpreter, which is far slower\n");
    return TargetKind::interpreter;
}

template <class Enum>
std::optional<Enum> find_name(Names names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) return std::nullopt;
    return static_cast<Enum>(found - names.begin());
}

unsigned choose(std::string_view setting, Names names, std::string_view value) {
    if (const auto index = find_name<unsigned>(names, value)) return *index;
    std::string choices;
    for (const std::string_view name : names) choices.append(choices.empty() ? "" : ", ").append(name);
    throw Error(fmt::format("{}: '{}' is not one of {}", setting, value, choices));
}

TargetKind parse_target(std::string_view value) {
    const auto target = static_cast<TargetKind>(choose("HEDDLE_TARGET", target_names, value));
    if (!cpu_can_run(target))
        throw Error(fmt::format("HEDDLE_TARGET: this CPU and system cannot run {}; their best is {}", value,
                                target_name(best_target())));
    return target;
}

uint32_t parse_number(std::string_view setting, std::string_view value, uint32_t least, uint32_t most = UINT32_MAX) {
    uint32_t number = 0;
    const char* end = std::to_address(value.end());
    const auto [rest, error] = std::from_chars(std::to_address(value.begin()), end, number);
    if (rest != end || error != std::errc() || number < least || number > most)
        throw Error(fmt::format("{}: '{}' is not a number from {} to {}", setting, value, least, most));
    return number;
}

// N, N-M or N-.
ShaderRange parse_range(std::string_view setting, std::string_view value) {
    const size_t dash = value.find('-');
    const uint32_t first = parse_number(setting, value.substr(0, dash), 1);
    if (dash == std::string_view::npos) return {first, first};
    return {first, dash + 1 == value.size() ? UINT32_MAX : parse_number(setting, value.substr(dash + 1), first)};
}

void apply_debug_item(std::string_view item, Settings& result) {
    const size_t equals = item.find('=');
    const std::string_view value = equals == std::string_view::npos ? "" : item.substr(equals + 1);
    const auto sets = [&](std::string_view key) { return !value.empty() && item.substr(0, equals) == key; };
    CompileOptions& options = result.compile;
    if (item == "validate")
        options.validate = true;
    else if (item == "perf")
        result.perf = true;
    else if (item == "log")
        result.log = true;
    else if (item == "log-passes")
        result.log = options.log_passes = true;
    else if (sets("only"))
        result.only = parse_range("HEDDLE_DEBUG: only", value);
    else if (sets("skip"))
        result.skip = parse_range("HEDDLE_DEBUG: skip", value);
    else if (sets("passes"))
        options.pass_limit = parse_number("HEDDLE_DEBUG: passes", value, 0);
    else if (sets("fail"))
        options.failing_pass = value;
    else if (sets("dump"))
        options.dump.emplace_back(value);
    else if (sets("time"))
        options.time.emplace_back(value);
    else if (sets("disable"))
        options.disable.emplace_back(value);
    else if (sets("gang"))
        options.gang_registers = 1U << choose("HEDDLE_DEBUG: gang", gang_names, value);
    else if (sets("specialise"))
        options.specialise = static_cast<Specialise>(choose("HEDDLE_DEBUG: specialise", specialise_names, value));
    else
        throw Error(fmt::format(
            "HEDDLE_DEBUG: '{}' is not one of validate, perf, dump=PASS, time=PASS, disable=PASS, gang=REGISTERS, "
            "specialise=WHEN, log, log-passes, only=RANGE, skip=RANGE, passes=COUNT, fail=PASS",
            item));
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return trim(value ? value : "");
}

std::string cache_folder() {
    const std::string_view chosen = variable("HEDDLE_CACHE");
    if (!chosen.empty()) return std::string(chosen == "off" ? "" : chosen);
    // The XDG Base Directory Specification says to ignore a relative path.
    if (const auto base = variable("XDG_CACHE_HOME"); base.starts_with('/')) return fmt::format("{}/heddle", base);
    const std::string_view home = variable("HOME");
    return home.empty() ? "" : fmt::format("{}/.cache/heddle", home);
}

}  // namespace

Settings read_settings() {
    Settings result;
    const std::string_view target = variable("HEDDLE_TARGET");
    result.compile.target = target.empty() ? default_target() : parse_target(target);
    if (const std::string_view level = variable("HEDDLE_OPT"); !level.empty())
        result.compile.level = static_cast<Level>(choose("HEDDLE_OPT", level_names, level));
    const std::string_view threads = variable("HEDDLE_THREADS");
    result.threads = threads.empty() ? std::min(usable_cores(), max_threads)
                                     : parse_number("HEDDLE_THREADS", threads, 1, max_threads);
    result.save = variable("HEDDLE_SAVE");
    if (const std::string_view fallback = variable("HEDDLE_FALLBACK"); !fallback.empty())
        result.fallback = choose("HEDDLE_FALLBACK", switch_names, fallback) != 0;
    if (const std::string_view checking = variable("HEDDLE_CHECK"); !checking.empty())
        result.compile.checking = static_cast<Checking>(choose("HEDDLE_CHECK", checking_names, checking));
    result.fallback &= result.compile.checking != Checking::fail;  // it would run a faulty launch twice
    result.cache = cache_folder();
    if (const std::string_view type = variable("HEDDLE_DEVICE_TYPE"); !type.empty())
        result.device_type = static_cast<DeviceType>(choose("HEDDLE_DEVICE_TYPE", device_type_names, type));
    for (std::string_view rest = variable("HEDDLE_DEBUG"); !rest.empty();) {
        const std::string_view item = rest.substr(0, rest.find(','));
        rest.remove_prefix(std::min(item.size() + 1, rest.size()));
        if (!trim(item).empty()) apply_debug_item(trim(item), result);
    }
    return result;
}

const Settings& settings() {
    static const Settings value = read_settings();
    return value;
}

std::string_view target_name(TargetKind target) { return target_names[static_cast<size_t>(target)]; }
std::string_view level_name(Level level) { return level_names[static_cast<size_t>(level)]; }
std::optional<TargetKind> target_named(std::string_view name) { return find_name<TargetKind>(target_names, name); }
std::optional<Level> level_named(std::string_view name) { return find_name<Level>(level_names, name); }

}  // namespace heddle
