#include "opt/analysis.h"

#include <algorithm>
#include <map>

#include "support/stack.h"

namespace heddle {

std::vector<Value> find_parents(const Program& p) {
    std::vector<Value> parents(p.size());
    Value open = 0;
    for (Value v = 1; v < p.size(); ++v) {
        if (p[v].op == Op::end) open = parents[open];
        parents[v] = open;
        if (is_construct(p[v].op)) open = v;
    }
    return parents;
}

std::vector<uint8_t> find_live(const Program& p) {
    const std::vector<Value> parents = find_parents(p);
    std::vector<uint8_t> live(p.size());
    std::vector<Value> work;
    live[0] = 1;
    // A sweep backwards stays in the cache. Only what it has already passed needs the list.
    Value swept = p.size();
    const auto mark = [&](Value v) {
        if (live[v] != 0) return;
        live[v] = 1;
        if (v >= swept) work.push_back(v);
    };
    for (Value v = 1; v < p.size(); ++v) {
        const bool endless = p[v].op == Op::loop && p.last_break(v) == 0;
        if (has(p[v].op, property::effect) || (p[v].flags & flag::volatile_) != 0 || endless) mark(v);
    }
    while (swept > 1 || !work.empty()) {
        const Value v = work.empty() ? --swept : work.back();
        const Inst& inst = p[v];
        if (!work.empty()) work.pop_back();
        if (live[v] == 0 || is_leaf(inst.op)) continue;
        mark(parents[v]);
        if (!has(inst.op, property::list)) {
            for (const Value operand : p.operands(v)) mark(operand);
        }
        if (is_construct(inst.op)) {
            for (Value jump = p.last_break(v); jump != 0; jump = p.earlier_break(jump)) mark(jump);
            mark(p.repeat(v));
        } else if (inst.op == Op::phi && p.contains(inst.construct(), v)) {
            mark(p.operands(inst.construct())[inst.position()]);
            if (const Value repeat = p.repeat(inst.construct())) mark(p.operands(repeat)[inst.position()]);
        } else if (inst.op == Op::phi) {
            mark(inst.construct());
            for (Value jump = p.last_break(inst.construct()); jump != 0; jump = p.earlier_break(jump)) {
                mark(p.operands(jump)[inst.position()]);
            }
        }
    }
    return live;
}

std::vector<uint32_t> running_costs(const Program& p) {
    std::vector<uint32_t> costs(p.size() + 1);
    for (Value v = 0; v < p.size(); ++v) costs[v + 1] = costs[v] + info(p[v].op).cost;
    return costs;
}

bool arm_arrives(const Program& p, Value if_, bool second) {
    for (Value jump = p.last_break(if_); jump != 0; jump = p.earlier_break(jump)) {
        if ((jump > p[if_].else_()) == second) return true;
    }
    return false;
}

bool is_exit(const Program& p, Value loop, Value v) {
    // Only the loop's own repeat goes round again, so an arm that misses the end of the `if` has left the loop.
    return p[v].op == Op::if_ && p.contains(loop, v) && !arm_arrives(p, v, false);
}

Induction find_induction(const Program& p, Value phi) {
    const Value loop = p[phi].construct(), repeat = p.repeat(loop);
    if (repeat == 0) return {};
    const Inst& next = p[p.operands(repeat)[p[phi].position()]];
    if (next.op != Op::add && next.op != Op::sub) return {};
    if (next.args[0] != phi && (next.op == Op::sub || next.args[1] != phi)) return {};
    const Value step = next.args[next.args[0] == phi ? 1 : 0];
    if (step > loop && !p.is_constant(step)) return {};
    return {.step = step, .subtracts = next.op == Op::sub};
}

void walk_with_room(const Program& p, const std::function<void()>& walk) {
    constexpr unsigned shallow = 48;
    unsigned depth = 0;
    for (const Inst& inst : p.insts) {
        if (inst.op == Op::end) --depth;
        if (is_construct(inst.op) && ++depth > shallow) return run_with_stack(8 << 20, walk);
    }
    walk();
}

Offset split_offset(const Program& p, Value v) {
    if (p[v].op != Op::add || !p.is_constant(p[v].args[1])) return {.root = v};
    return {.root = p[v].args[0], .addend = as_signed(p[v].type, p[p[v].args[1]].imm)};
}

std::optional<int64_t> find_distance(const Program& p, const Inst& x, const Inst& y) {
    constexpr int64_t farthest = 1 << 28;  // indices
    const Offset from = split_offset(p, x.args[0]), to = split_offset(p, y.args[0]);
    const auto steps = static_cast<int64_t>(static_cast<uint64_t>(to.addend) - from.addend);
    if (from.root != to.root || x.scale() != y.scale() || steps < -farthest || steps > farthest) return {};
    return (steps * x.scale()) + y.offset() - x.offset();
}

std::vector<StoredMemory> find_stored_memories(const Program& p, Value first, Value last) {
    std::map<MemoryId, std::vector<Value>> accesses;
    for (Value v = first; v < last; ++v) {
        if (is_access(p[v].op)) accesses[p[v].memory].push_back(v);
    }
    const auto overlapping =
        std::ranges::count_if(accesses, [&](const auto& entry) { return p.memories[entry.first].may_overlap(); });
    std::vector<StoredMemory> stored;
    for (auto& [memory, list] : accesses) {
        if (std::ranges::any_of(list, [&](Value v) { return p[v].op == Op::store; }))
            stored.push_back({std::move(list), overlapping == 1 || !p.memories[memory].may_overlap()});
    }
    return stored;
}

Interval find_nearby_range(const Program& p, Value v, unsigned depth) {
    const Inst& inst = p[v];
    if (inst.op == Op::constant) return Interval::exactly(static_cast<int32_t>(inst.imm));
    if (inst.op == Op::read && inst.bytes < 4) return {0, (1 << (8 * inst.bytes)) - 1};
    const Signature signature = info(inst.op).signature;
    if (depth == 0 || info(inst.op).operands != 2 ||
        (signature != Signature::integer && signature != Signature::bitwise))
        return {};
    return apply(inst.op, find_nearby_range(p, inst.args[0], depth - 1), find_nearby_range(p, inst.args[1], depth - 1));
}

}  // namespace heddle
