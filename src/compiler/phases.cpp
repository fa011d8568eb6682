#include "compiler/phases.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/compile.h"
#include "ir/error.h"
#include "ir/text.h"
#include "ir/validate.h"

namespace heddle {
namespace {

struct PassInfo {
    std::string_view name;
    bool optional;
    bool changes_ir = true;
};

constexpr PassInfo passes[] = {
    {"build_ssa", false},         {"split_arrays", true},     {"simplify", true},
    {"convert_ifs", true},        {"fuse_multiplies", true},  {"lower_math", false},
    {"lower_subgroups", false},   {"lower_types", false},     {"detach_groups", false},
    {"fix_parameters", true},     {"fold_grid", true},        {"select_elements", true},
    {"unroll_rows", true},        {"merge_stores", true},     {"unroll_loops", true},
    {"move_code", true},          {"apply_facts", true},      {"split_inductions", true},
    {"lower_operations", false},  {"lower_private", false},   {"lower_masks", false},
    {"split_at_barriers", false}, {"widen", false},           {"select", false, false},
    {"schedule", true, false},    {"allocate", false, false}, {"encode", false, false},
    {"promote_cells", true},      {"spread_loops", true},     {"tune", true, false},
    {"fold_foreign", true},       {"widen_halves", true},
};

const PassInfo& find_pass(std::string_view name) {
    const PassInfo* found = std::ranges::find(passes, name, &PassInfo::name);
    if (found == std::end(passes)) {
        throw Error(fmt::format("there is no pass named '{}'; the passes are {}", name, fmt::join(pass_names(), ", ")));
    }
    return *found;
}

bool names(const std::vector<std::string>& list, std::string_view name) {
    return std::ranges::any_of(list, [&](const std::string& entry) { return entry == name || entry == "all"; });
}

}  // namespace

std::vector<std::string_view> pass_names() {
    std::vector<std::string_view> all;
    for (const PassInfo& pass : passes) all.push_back(pass.name);
    return all;
}

Phases::Phases(const CompileOptions& options)
    : options_(options),
      watched_(options.validate || !options.dump.empty() || !options.time.empty() || !options.disable.empty() ||
               options.pass_limit != UINT32_MAX || options.log_passes || !options.failing_pass.empty()) {
    if (!options.failing_pass.empty()) find_pass(options.failing_pass);
    for (const std::vector<std::string>* list : {&options.dump, &options.time, &options.disable}) {
        for (const std::string& name : *list) {
            if (name != "all" && !find_pass(name).optional && list == &options.disable) {
                throw Error(fmt::format("the pass '{}' cannot be switched off: machine code needs it", name));
            }
        }
    }
}

bool Phases::is_enabled(std::string_view name) const {
    return (!names(options_.disable, name) && turns_ < options_.pass_limit) || !find_pass(name).optional;
}

bool Phases::take_turn(std::string_view name) const {
    if (!is_enabled(name)) return false;
    if (find_pass(name).optional) {
        const uint32_t turn = ++turns_;
        if (options_.log_passes) fmt::print(stderr, "heddle:   pass {}: {}\n", turn, name);
    }
    if (name == options_.failing_pass) throw Error(fmt::format("{} failed, as HEDDLE_DEBUG asks", name));
    return true;
}

bool Phases::is_dumped(std::string_view name) const { return names(options_.dump, name); }

void Phases::report(std::string_view name, const Program& program,
                    std::chrono::duration<double, std::micro> time) const {
    if (names(options_.time, name))
        fmt::print(stderr, "{:<18} {:9.1f} us {:8} instructions\n", name, time.count(), program.size());
    if (!find_pass(name).changes_ir) return;
    if (is_dumped(name)) fmt::print(stderr, "; after {}\n{}\n", name, print(program));
    if (!options_.validate) return;
    try {
        validate(program);
    } catch (const Error& error) {
        throw Error(fmt::format("internal error: after {}: {}", name, error.what()));
    }
}

}  // namespace heddle
