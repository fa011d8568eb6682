#include "spmd/uniformity.h"

#include "opt/analysis.h"
#include "opt/links.h"

namespace heddle {
namespace {

// For each value, the values that vary if it does, and the `if`s that it decides.
Links find_dependents(const Program& p) {
    Links dependents(p.size(), 2 * size_t{p.size()});
    for (Value v = 1; v < p.size(); ++v) {
        const Op op = p[v].op;
        const std::span<const Value> operands = p.operands(v);
        // What a load gives does not depend on its mask.
        const size_t count = op == Op::any ? 0 : op == Op::load ? 1 : operands.size();
        for (uint32_t i = 0; i < count; ++i)
            dependents.add(operands[i], has(op, property::list) ? p.receiver(v) + i : v);
    }
    return dependents;
}

// In a kernel with barriers, the loads whose memory is also written between the same two. A work-item that is alone in
// a branch may write what it reads, and gangs that it is not in would then read something else.
std::vector<bool> find_unsteady_loads(const Program& p) {
    std::vector<bool> unsteady(p.size());
    if (!p.uses(Op::barrier)) return unsteady;
    std::vector<Value> written_from(p.memories.size() + 1);  // the start of the last stretch that writes it
    const auto kind = [&](Value v) { return p.overlap_class(p[v].memory); };
    for (Value first = 1, last = 1; first < p.size(); first = ++last) {
        for (; last < p.size() && p[last].op != Op::barrier; ++last) {
            if (is_access(p[last].op) && p[last].op != Op::load) written_from[kind(last)] = first;
        }
        for (Value v = first; v < last; ++v) unsteady[v] = p[v].op == Op::load && written_from[kind(v)] == first;
    }
    return unsteady;
}

}  // namespace

Uniformity::Uniformity(const Program& p, unsigned axes, std::span<const Value> also_varying) : marks_(p.size()) {
    const Links dependents = find_dependents(p);
    const std::vector<Value> parents = find_parents(p);
    std::vector<bool> unsteady;
    std::vector<Value> work;
    Value swept = 0;  // as in find_live, but forwards
    const auto mark = [&](Value v) {
        const uint8_t bit = is_construct(p[v].op) ? masked : varying;
        if ((marks_[v] & bit) == 0 && v <= swept) work.push_back(v);
        marks_[v] |= bit;
    };
    for (const Value v : also_varying) mark(v);
    for (Value v = 1; v < p.size(); ++v) {
        const bool reads_private = p[v].op == Op::load && p.memories[p[v].memory].space == Space::private_;
        const bool is_level = (p[v].op == Op::global_id || p[v].op == Op::local_id) && (axes >> p[v].imm & 1) == 0;
        if ((has(p[v].op, property::varying) && !is_level) || reads_private || (p[v].flags & flag::unsteady) != 0)
            mark(v);
    }
    while (swept + 1 < p.size() || !work.empty()) {
        const Value v = work.empty() ? ++swept : work.back();
        if (!work.empty()) work.pop_back();
        if ((marks_[v] & (varying | masked)) == 0) continue;
        dependents.each(v, mark);
        if (!is_construct(p[v].op)) continue;
        if (!diverges_) unsteady = find_unsteady_loads(p);
        diverges_ = true;
        const Value end = p[v].end();
        for (Value phi = end + 1, last = p.after_phis(end); phi < last; ++phi) mark(phi);
        for (Value jump = v + 1; jump < end; ++jump) {
            if (unsteady[jump]) mark(jump);
            if (p[jump].op != Op::break_ || p[jump].construct() >= v) continue;
            mark(p[jump].construct());
            for (Value crossed = v; crossed != p[jump].construct(); crossed = parents[crossed])
                marks_[crossed] |= leaking;
        }
    }
}

}  // namespace heddle
