// Reductions and scans become rounds of shuffles, in the order that the opcode table gives. A gang computes pure
// operations in all of its lanes, so an inactive lane can carry partial results once it has been given the identity.
#include <algorithm>

#include "ir/evaluate.h"
#include "opt/rewriter.h"
#include "spmd/passes.h"

namespace heddle {
namespace {

class SubgroupLowering final : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Value active() { return b.append({.op = Op::is_active, .type = Type::b1}); }
    // Not the local index, whose range the optimiser may narrow to that of the active lanes.
    Value lane() { return b.op_imm(Op::and_, b.id(Op::gang_lane), in.subgroup_size - 1); }
    Value from(Value x, Op op, uint32_t bits) { return b.op(Op::subgroup_shuffle, x, b.op_imm(op, lane(), bits)); }
    Value lane_lacks(uint32_t bits) { return b.op_imm(Op::eq, b.op_imm(Op::and_, lane(), bits), 0); }

    Value reduce(Op op, Value x, uint32_t cluster) {
        for (uint32_t d = cluster / 2; d > 0; d /= 2) {
            const Value left = has(op, property::commutative) ? x : from(x, Op::and_, ~d);
            x = b.op(op, left, from(x, has(op, property::commutative) ? Op::xor_ : Op::or_, d));
        }
        return x;
    }

    Value scan(Op op, Value x, uint32_t cluster) {
        for (uint32_t d = 1; d < cluster; d *= 2) {
            const Value last_of_lower_half = b.op_imm(Op::or_, b.op_imm(Op::and_, lane(), ~d), d - 1);
            const Value combined = b.op(op, b.op(Op::subgroup_shuffle, x, last_of_lower_half), x);
            x = b.select(lane_lacks(d), x, combined);
        }
        return x;
    }

    Value lower_reduction(const Inst& inst) {
        const Op op = inst.combiner();
        const uint32_t cluster = inst.low();
        const Value nothing = b.constant(inst.type, identity(op, inst.type).value_or(0));
        if (cluster == 1) return inst.op == Op::subgroup_prefix ? nothing : inst.args[0];
        Value x = b.select(active(), inst.args[0], nothing);
        if (inst.op == Op::subgroup_reduce) return reduce(op, x, cluster);
        x = scan(op, x, cluster);
        if (inst.op == Op::subgroup_scan) return x;
        x = from(x, Op::sub, 1);
        return b.select(lane_lacks(cluster - 1), nothing, x);
    }

    Value lower(Inst inst) {
        if (info(inst.op).imm == Imm::reduction) return lower_reduction(inst);
        Value& x = inst.args[0];
        if (in.subgroup_size == 1) return inst.op == Op::ballot ? b.select(x, b.i32(1), b.i32(0)) : x;
        x = inst.op == Op::ballot ? b.op(Op::and_, x, active()) : b.select(active(), x, b.constant(inst.type, 0));
        return b.append(inst);
    }

    void visit(Value v) override {
        if (is_subgroup_operation(in[v].op)) {
            map[v] = lower(mapped(v));
        } else {
            copy(v);
        }
    }
};

}  // namespace

void lower_subgroups(Program& p) {
    if (std::ranges::any_of(p.insts, is_subgroup_operation, &Inst::op)) p = SubgroupLowering(p).run();
}

}  // namespace heddle
