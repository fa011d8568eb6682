// If-conversion. Pure operations never fault, so both arms of a cheap `if` can simply run.
#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

constexpr uint32_t cost_limit = 14;
constexpr uint32_t too_costly = cost_limit + 1;

// The cost of running both arms of each `if`, or too_costly.
std::vector<uint8_t> flattened_costs(const Program& p) {
    std::vector<uint8_t> costs(p.size(), too_costly);
    for (Value v = p.size() - 1; v > 0; --v) {
        if (p[v].op != Op::if_) continue;
        uint32_t cost = 0;
        for (Value u = v + 1; u < p[v].end() && cost <= cost_limit; u = p.next(u)) {
            const Inst& inst = p[u];
            const bool own_jump = inst.op == Op::break_ && inst.construct() == v;
            if (inst.op == Op::if_) {
                cost += costs[u] + 1;
            } else if (has(inst.op, property::pure)) {
                cost += info(inst.op).cost;
            } else if (!own_jump && inst.op != Op::else_ && inst.op != Op::nop) {
                cost = too_costly;
            }
        }
        if (cost <= cost_limit) costs[v] = static_cast<uint8_t>(cost);
    }
    return costs;
}

class IfConverter final : public Rewriter {
public:
    IfConverter(const Program& source, const std::vector<uint8_t>& costs) : Rewriter(source), costs_(costs) {}

private:
    bool is_cheap(Value v) const { return costs_[v] <= cost_limit; }

    void visit(Value v) override {
        if (in[v].op == Op::break_ && is_cheap(in[v].construct())) return;
        if (!is_cheap(v)) return copy(v);
        visit_region(v + 1);
        visit_region(in[v].else_() + 1);
        const Value second = in.last_break(v);
        std::vector<Value> results = passed_values(in.earlier_break(second));
        const std::vector<Value> others = passed_values(second);
        for (size_t i = 0; i < results.size(); ++i) results[i] = b.select(map[in[v].args[0]], results[i], others[i]);
        receive(in[v].end(), results);
    }

    const std::vector<uint8_t>& costs_;
};

}  // namespace

void convert_ifs(Program& p) {
    const std::vector<uint8_t> costs = flattened_costs(p);
    for (const uint8_t cost : costs) {
        if (cost > cost_limit) continue;
        p = IfConverter(p, costs).run();
        return;
    }
}

}  // namespace heddle
