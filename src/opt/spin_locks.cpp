#include "opt/spin_locks.h"

#include <algorithm>
#include <vector>

#include "opt/passes.h"

namespace heddle {
namespace {

bool can_lock(const Program& p, const Inst& inst) {
    return inst.op == Op::atomic_cas || inst.op == Op::atomic_swap ||
           (inst.op == Op::atomic_or && !p.is_constant(inst.args[2], 0));
}

// It has no inner loop, and does nothing but try the same atomics until one gives what it wants.
bool only_takes_a_lock(const Program& p, Value loop) {
    constexpr uint8_t carried = 1, loaded = 2;  // it depends on an earlier iteration; on a load
    std::vector<uint8_t> sources(p[loop].end() - loop);
    const auto sources_of = [&](Value v) { return v > loop ? sources[v - loop] : 0; };
    bool tries = false;
    for (Value v = loop + 1; v < p[loop].end(); ++v) {
        const Inst& inst = p[v];
        uint8_t& own = sources[v - loop];
        for (const Value operand : p.operands(v)) own |= sources_of(operand);
        if (inst.op == Op::phi && inst.construct() == loop) own |= carried;
        if (inst.op == Op::load && !p.accesses(inst, Space::constants)) own |= loaded;
        const bool locks = can_lock(p, inst);
        const bool updates = locks && (sources_of(inst.args[2]) | sources_of(inst.args[3])) != 0;
        if (inst.op == Op::loop || updates || ((locks || inst.op == Op::if_) && (own & carried) != 0)) return false;
        if (!locks && inst.op != Op::fence && has(inst.op, property::effect)) return false;
        tries |= locks;
    }
    return tries;
}

}  // namespace

bool spins_on_a_lock(const Program& p) {
    if (std::ranges::none_of(p.insts, [&](const Inst& inst) { return can_lock(p, inst); })) return false;
    if (p.subgroup_size > 1 || p.uses(Op::barrier) || p.uses(Op::quad_swap)) return false;
    if (p.uses(Op::var)) {
        Program in_ssa = p;
        build_ssa(in_ssa);
        return spins_on_a_lock(in_ssa);
    }
    for (Value v = 1; v < p.size(); ++v) {
        if (p[v].op == Op::loop && only_takes_a_lock(p, v)) return true;
    }
    return false;
}

}  // namespace heddle
