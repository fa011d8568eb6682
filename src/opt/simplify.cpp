// The passes that are hardly more than a copy.
#include <algorithm>

#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

class MathLowering final : public Rewriter {
public:
    MathLowering(const Program& source, const MathTarget& target) : Rewriter(source), target_(target) {}

private:
    void visit(Value v) override {
        if (has(in[v].op, property::math)) {
            map[v] = expand_math(b, mapped(v), target_);
        } else {
            copy(v);
        }
    }

    const MathTarget& target_;
};

}  // namespace

void simplify(Program& p) { p = Rewriter(p).run(); }

void lower_math(Program& p, const MathTarget& target) {
    const auto is_math = [](const Inst& inst) { return has(inst.op, property::math); };
    if (std::ranges::any_of(p.insts, is_math)) p = MathLowering(p, target).run();
}

void mark_invariant_memories(Program& p) {
    std::vector<bool> changes(p.memories.size());
    bool overlapping_changes = false;
    for (const Inst& inst : p.insts) {
        if (!is_access(inst.op) || (inst.op == Op::load && (inst.flags & flag::volatile_) == 0)) continue;
        changes[inst.memory] = true;
        overlapping_changes |= p.memories[inst.memory].may_overlap();
    }
    for (size_t i = 0; i < p.memories.size(); ++i) {
        Memory& memory = p.memories[i];
        if (memory.space != Space::buffer) continue;
        memory.invariant = !changes[i] && !(memory.may_overlap() && overlapping_changes);
    }
}

}  // namespace heddle
