// A CPU converts to f32 and back around each f16 operation, which costs several times as much as the operation.
// Vulkan lets a shader that is not `precise` have "a different number of rounding steps".
// That changes results, so it runs once, before a kernel is compiled into variants that must agree.
#include <algorithm>
#include <utility>

#include "opt/companions.h"
#include "opt/passes.h"

namespace heddle {
namespace {

bool is_relaxed_half(const Inst& inst) {
    return inst.type == Type::f16 && info(inst.op).signature == Signature::floating &&
           (inst.flags & flag::relaxed) != 0;
}

// Rounding before it or after it gives the same.
bool only_picks(Op op) {
    return op == Op::select || op == Op::fneg || op == Op::fabs || op == Op::fmin || op == Op::fmax;
}

// The results of relaxed arithmetic, and whatever may pass them on.
std::vector<bool> find_wide(const Program& p) {
    std::vector<bool> wide(p.size());
    for (bool again = true; std::exchange(again, false);) {
        for (Value v = 1; v < p.size(); ++v) {
            const Values operands = p.operands(v);
            if (!has(p[v].op, property::list)) {
                wide[v] = wide[v] || is_relaxed_half(p[v]) ||
                          (only_picks(p[v].op) && std::ranges::any_of(operands, [&](Value x) { return wide[x]; }));
                continue;
            }
            for (uint32_t i = 0; i < operands.size(); ++i) {
                const Value phi = p.receiver(v) + i;
                if (!wide[operands[i]] || wide[phi]) continue;
                wide[phi] = true;
                again |= phi < v;
            }
        }
    }
    return wide;
}

class HalfWidener final : public CompanionRewriter {
public:
    explicit HalfWidener(const Program& source)
        : CompanionRewriter(source), is_wide_(find_wide(source)), wide_(source.size()) {}

private:
    Value widened(Value v) {
        if (in[v].type != Type::f16) return map[v];
        return is_wide_[v] ? wide_[v] : b.convert(Op::fconvert, Type::f32, map[v]);
    }

    // The rounding is dead code unless something needs it.
    void define(Value v, Value wide) {
        wide_[v] = wide;
        map[v] = b.convert(Op::fconvert, Type::f16, wide);
    }

    bool is_kept(Value phi) const override { return live[phi] != 0 && !is_wide_[phi]; }

    void pass_companions(Value phi, Value operand, std::vector<Value>& values) override {
        if (live[phi] != 0 && is_wide_[phi]) values.push_back(widened(operand));
    }

    void take_companions(Value phi, Values& values) override {
        if (live[phi] != 0 && is_wide_[phi]) define(phi, take(values));
    }

    void visit_value(Value v) override {
        if (!is_wide_[v]) return copy(v);
        Inst inst = in[v];
        inst.type = Type::f32;
        for (Value& operand : inst.args) operand = widened(operand);
        define(v, b.append(inst));
    }

    std::vector<bool> is_wide_;
    std::vector<Value> wide_;
};

}  // namespace

void widen_halves(Program& p) {
    if (std::ranges::any_of(p.insts, is_relaxed_half)) p = HalfWidener(p).run();
}

}  // namespace heddle
