// Gangs that span groups: which kernels have them, and their ids.
#include <algorithm>

#include "opt/rewriter.h"
#include "opt/spin_locks.h"
#include "spmd/passes.h"

namespace heddle {
namespace {

bool observes_group(const Inst& inst) {
    return inst.op == Op::local_id || inst.op == Op::local_index || inst.op == Op::group_id;
}

class GroupDetacher final : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Value along(Op op, unsigned axis) { return b.op_imm(op, b.id(Op::global_id, axis), in.group_size[axis]); }

    void visit(Value v) override {
        if (!observes_group(in[v])) return copy(v);
        if (in[v].op != Op::local_index) {
            map[v] = along(in[v].op == Op::group_id ? Op::udiv : Op::urem, in[v].low());
            return;
        }
        map[v] = b.i32(0);
        for (unsigned axis = 3; axis-- > 0;) {
            map[v] = b.op(Op::add, b.op_imm(Op::mul, map[v], in.group_size[axis]), along(Op::urem, axis));
        }
    }
};

}  // namespace

bool should_span_groups(const Program& p, const Machine& machine) {
    constexpr uint32_t small_group = 16;
    const auto cooperates = [&](const Inst& inst) {
        return inst.op == Op::barrier || inst.op == Op::quad_swap || p.accesses(inst, Space::shared);
    };
    if (std::ranges::any_of(p.insts, cooperates)) return false;
    if (p.subgroup_size > 1) return p.group_items() < machine.lanes && p.group_size[0] % p.subgroup_size == 0;
    return p.group_items() < small_group || std::ranges::none_of(p.insts, observes_group) || spins_on_a_lock(p);
}

void detach_groups(Program& p) {
    if (std::ranges::any_of(p.insts, observes_group)) p = GroupDetacher(p).run();
}

}  // namespace heddle
