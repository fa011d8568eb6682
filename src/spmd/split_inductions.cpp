// A uniform counter stays in a scalar register, and so do the addresses that follow it.
#include <algorithm>

#include "opt/analysis.h"
#include "opt/rewriter.h"
#include "spmd/passes.h"
#include "spmd/uniformity.h"

namespace heddle {
namespace {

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
