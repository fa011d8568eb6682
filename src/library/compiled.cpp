#include "library/compiled.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "compiler/compile.h"
#include "ir/text.h"
#include "opt/analysis.h"
#include "runtime/settings.h"
#include "support/cpu.h"

namespace heddle {
namespace detail {
namespace {

CompileOptions resolve(const Options& options) {
    CompileOptions resolved = settings().compile;
    resolved.level = options.level.value_or(resolved.level);
    resolved.target = options.target.value_or(resolved.target);
    if (options.target && !cpu_can_run(resolved.target))
        throw Error(fmt::format("this CPU cannot run {} code", target_name(resolved.target)));
    return resolved;
}

// The values that are the same all through a launch, which code motion takes out of the loop over work-items.
std::vector<bool> find_hoisted(const Program& p) {
    std::vector<bool> hoisted(p.size());
    for (Value v = 1; v < p.size(); ++v) {
        const Inst& inst = p[v];
        const bool is_steady = inst.op == Op::load ? p.memories[inst.memory].invariant
                                                   : has(inst.op, property::pure) && inst.op != Op::group_id;
        hoisted[v] = is_steady && !has(inst.op, property::varying) &&
                     std::ranges::all_of(p.operands(v), [&](Value operand) { return hoisted[operand]; });
    }
    return hoisted;
}

}  // namespace

Compiled::Compiled(Module source, const Options& options) : source_(std::move(source)), options_(resolve(options)) {}

std::string Compiled::ir() const {
    constexpr size_t note_column = 48;
    const Program& p = source_.program;
    const std::vector<uint32_t> names = number_values(p);
    const std::vector<uint8_t> live = find_live(p);
    const std::vector<bool> hoisted = find_hoisted(p);
    const bool hoists = has_work_items() && options_.level != Level::none;
    std::vector<std::string_view> notes(p.size());
    for (Value v = 1; v < p.size(); ++v) {
        if (names[v] != 0) notes[names[v]] = live[v] == 0 ? "dead" : hoists && hoisted[v] ? "hoisted" : "";
    }
    std::string text;
    std::istringstream lines(print(p, source_.interface));
    for (std::string line; std::getline(lines, line);) {
        const size_t start = line.find_first_not_of(' ');
        const bool defines = start != std::string::npos && line[start] == '%';
        const std::string_view note = defines ? notes[std::strtoul(&line[start + 1], nullptr, 10)] : "";
        text += note.empty() ? line + '\n' : fmt::format("{:<{}} # {}\n", line, note_column, note);
    }
    return text;
}

std::string Compiled::assembly() const {
    if (options_.target != TargetKind::interpreter) return machine_code();
    return print(compile_listing(source_.program, options_).optimised, source_.interface);
}

}  // namespace detail

bool can_run(TargetKind target) { return cpu_can_run(target); }

const std::string& Code::name() const { return compiled_->name(); }
std::string Code::ir() const { return compiled_->ir(); }
std::string Code::assembly() const { return compiled_->assembly(); }

}  // namespace heddle
