#include "spmd/neighbours.h"

#include <algorithm>
#include <cstdlib>

#include "opt/analysis.h"

namespace heddle {
namespace {

constexpr Value lookahead = 512;
constexpr size_t most_neighbours = 32;
constexpr int64_t farthest = 256;  // bytes

// Whether control always arrives at the construct's end, and nothing in it can tell that `access` has moved.
bool can_pass(const Program& p, Value construct, const Inst& access) {
    if (p[construct].op == Op::each || p[construct].end() > construct + lookahead || p.last_break(construct) == 0)
        return false;
    for (Value v = construct; v < p[construct].end(); ++v) {
        const Inst& inst = p[v];
        const bool conflicts = is_access(inst.op) && may_alias(p, inst.memory, access.memory) &&
                               (inst.op != Op::load || access.op != Op::load);
        const bool escapes = inst.op == Op::break_ && inst.construct() < construct;
        if (conflicts || escapes || inst.op == Op::fence || is_atomic(inst.op)) return false;
    }
    return true;
}

}  // namespace

std::vector<Value> find_neighbours(const Program& p, Value first) {
    const Inst& leader = p[first];
    const auto overlaps = [&](const std::vector<Value>& others, Value v) {
        return !std::ranges::all_of(others, [&](Value other) { return are_apart(p, p[other], p[v]); });
    };
    std::vector<Value> found{first}, passed_stores;
    for (Value v = first + 1; v < std::min(p.size(), first + lookahead) && found.size() < most_neighbours; ++v) {
        const Inst& inst = p[v];
        if (is_construct(inst.op) && can_pass(p, v, leader)) {
            v = p.next(v) - 1;
            continue;
        }
        if (info(inst.op).imm == Imm::structure || inst.op == Op::fence || is_atomic(inst.op)) break;
        if (!is_access(inst.op) || !may_alias(p, inst.memory, leader.memory)) continue;
        const bool related =
            inst.memory == leader.memory && std::abs(find_distance(p, leader, inst).value_or(farthest)) < farthest;
        const bool alike =
            inst.op == leader.op && inst.args[1] == leader.args[1] && (inst.bytes < 4) == (leader.bytes < 4);
        if (related && alike && ((inst.flags | leader.flags) & flag::volatile_) == 0) {
            if (!overlaps(passed_stores, v)) found.push_back(v);
        } else if (leader.op == Op::store) {
            if (!related || overlaps(found, v)) break;
        } else if (inst.op == Op::store) {
            if (!related) break;
            passed_stores.push_back(v);
        }
    }
    return found;
}

}  // namespace heddle
