// The small rewrites that come before masks.
#include <algorithm>

#include "opt/analysis.h"
#include "opt/rewriter.h"
#include "spmd/passes.h"
#include "spmd/uniformity.h"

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

// Each new counter is a variable, so build_ssa has to follow.
class InductionSplitter final : public Rewriter {
public:
    InductionSplitter(const Program& source, const std::vector<bool>& chosen)
        : Rewriter(source), chosen_(chosen), counters_(source.size()) {}

private:
    template <class Visit>
    void for_each_chosen(Value loop, const Visit& visit) {
        if (in[loop].op != Op::loop) return;
        for (Value phi = loop + 1, last = in.after_phis(loop); phi < last; ++phi) {
            if (chosen_[phi] && live[phi] != 0) visit(phi);
        }
    }

    void take_carried(Value to, Values /*values*/) override {
        for_each_chosen(to, [&](Value phi) {
            const Induction induction = find_induction(in, phi);
            const Value counted = b.get(counters_[phi]);
            map[phi] = b.op(Op::add, map[in.operands(to)[in[phi].position()]], counted);
            b.set(counters_[phi], b.op(induction.subtracts ? Op::sub : Op::add, counted, map[induction.step]));
        });
    }

    void visit(Value v) override {
        for_each_chosen(v, [&](Value phi) { counters_[phi] = b.var(b.i32(0)); });
        copy(v);
    }

    const std::vector<bool>& chosen_;
    std::vector<Value> counters_;
};

}  // namespace

bool should_span_groups(const Program& p, const Machine& machine) {
    constexpr uint32_t small_group = 16;
    const auto cooperates = [&](const Inst& inst) {
        return inst.op == Op::barrier || inst.op == Op::quad_swap ||
               (is_access(inst.op) && p.memories[inst.memory].space == Space::shared);
    };
    if (std::ranges::any_of(p.insts, cooperates)) return false;
    if (p.subgroup_size > 1) return p.group_items() < machine.lanes && p.group_size[0] % p.subgroup_size == 0;
    return p.group_items() < small_group || std::ranges::none_of(p.insts, observes_group);
}

void detach_groups(Program& p) {
    if (std::ranges::any_of(p.insts, observes_group)) p = GroupDetacher(p).run();
}

void split_inductions(Program& p) {
    if (!p.uses(Op::loop)) return;
    const Uniformity uniformity(p);
    std::vector<bool> chosen(p.size());
    for (Value v = 1; v < p.size(); ++v) {
        if (p[v].op != Op::phi || p[v].type != Type::i32 || !p.contains(p[v].construct(), v)) continue;
        const Value step = find_induction(p, v).step;
        chosen[v] = step != 0 && uniformity.varies(v) && !uniformity.varies(step);
    }
    if (std::ranges::find(chosen, true) == chosen.end()) return;
    p = InductionSplitter(p, chosen).run();
    build_ssa(p);
}

}  // namespace heddle
