// Contraction changes results, so it runs once, before a kernel is compiled into variants that must agree.
#include <algorithm>
#include <utility>

#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

bool is_relaxed(const Inst& inst, Op op) { return inst.op == op && (inst.flags & flag::relaxed) != 0; }

class Fuser final : public Rewriter {
public:
    explicit Fuser(const Program& source) : Rewriter(source), uses_(source.size()), needed_anyway_(source.size()) {
        for (Value v = 1; v < in.size(); ++v) {
            if (live[v] == 0) continue;
            for (const Value operand : in.operands(v)) {
                ++uses_[operand];
                if (!is_sum(v)) needed_anyway_[operand] = true;
            }
        }
    }

private:
    bool is_sum(Value v) const { return is_relaxed(in[v], Op::fadd) || is_relaxed(in[v], Op::fsub); }
    bool can_fuse(Value v) const { return is_relaxed(in[v], Op::fmul) && !needed_anyway_[v]; }

    bool is_sum_of_products(Value v, unsigned depth = 0) const {
        if (depth > 0 && can_fuse(v)) return true;
        return is_sum(v) && uses_[v] == 1 && depth < 4 && is_sum_of_products(in[v].args[0], depth + 1) &&
               is_sum_of_products(in[v].args[1], depth + 1);
    }

    Value accumulate(Value v, Value total, bool negated = false) {
        const Value left = in[v].args[0], right = in[v].args[1];
        if (!can_fuse(v)) return accumulate(right, accumulate(left, total, negated), negated != (in[v].op == Op::fsub));
        return b.op(Op::fma, negated ? b.op(Op::fneg, map[left]) : map[left], map[right], total, flag::relaxed);
    }

    void visit(Value v) override {
        if (in[v].op == Op::loop) {
            const Value outer = std::exchange(loop_, v);
            copy(v);
            loop_ = outer;
            return;
        }
        if (!is_sum(v)) return copy(v);
        const Value left = in[v].args[0], right = in[v].args[1];
        // A term that is ready long before goes first, where the first product has nothing to add to.
        for (const auto& [products, early] : {std::pair(left, right), std::pair(right, left)}) {
            if (in[v].op != Op::fadd || (early > loop_ && !in.is_constant(early)) || !is_sum_of_products(products))
                continue;
            map[v] = accumulate(products, map[early]);
            return;
        }
        // Of two products, the one with fewer uses is the likelier to disappear.
        const bool first = can_fuse(left) && (!can_fuse(right) || uses_[left] < uses_[right]);
        if (!first && !can_fuse(right)) return copy(v);
        const Inst& product = in[first ? left : right];
        Value factor = map[product.args[0]], addend = map[first ? right : left];
        if (in[v].op == Op::fsub) (first ? addend : factor) = b.op(Op::fneg, first ? addend : factor);
        map[v] = b.op(Op::fma, factor, map[product.args[1]], addend, flag::relaxed);
    }

    std::vector<uint32_t> uses_;
    std::vector<bool> needed_anyway_;
    Value loop_ = 0;  // the innermost open one
};

}  // namespace

void fuse_multiplies(Program& p) {
    if (std::ranges::any_of(p.insts, [](const Inst& inst) { return is_relaxed(inst, Op::fmul); })) p = Fuser(p).run();
}

}  // namespace heddle
