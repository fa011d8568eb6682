// Math operations become the formulas in builtins/.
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

void lower_math(Program& p, const MathTarget& target) {
    const auto is_math = [](const Inst& inst) { return has(inst.op, property::math); };
    if (std::ranges::any_of(p.insts, is_math)) p = MathLowering(p, target).run();
}

}  // namespace heddle
