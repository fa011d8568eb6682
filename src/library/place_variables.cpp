#include <utility>

#include "library/passes.h"
#include "opt/rewriter.h"

namespace heddle::detail {
namespace {

class VariablePlacer final : public Rewriter {
public:
    VariablePlacer(const Program& source, std::span<const Declaration> declarations)
        : Rewriter(source), is_set_(source.size()), first_waiting_(source.size()), next_waiting_(source.size()) {
        for (Value v = 1; v < in.size(); ++v) {
            live[v] = in[v].op != Op::nop ? 1 : 0;
            if (in[v].op == Op::set) is_set_[in[v].args[0]] = true;
        }
        for (auto [var, before] : declarations) {
            // The builder may have dissolved the construct.
            while (in[before].op == Op::nop || is_leaf(in[before].op)) ++before;
            next_waiting_[var] = std::exchange(first_waiting_[before], var);
        }
    }

private:
    void visit(Value v) override {
        for (Value var = first_waiting_[v]; var != 0; var = next_waiting_[var])
            map[var] = is_set_[var] ? b.var(map[in[var].args[0]]) : map[in[var].args[0]];
        if (in[v].op == Op::get && !is_set_[in[v].args[0]]) {
            map[v] = map[in[v].args[0]];
        } else if (in[v].op != Op::var) {
            copy(v);
        }
    }

    std::vector<bool> is_set_;
    std::vector<Value> first_waiting_, next_waiting_;
};

}  // namespace

void place_variables(Program& p, std::span<const Declaration> declarations) {
    if (!declarations.empty()) p = VariablePlacer(p, declarations).run();
}

void drop_unused(Program& p, std::span<const std::pair<Value, Value>> runs) {
    std::vector<bool> used(p.size());
    for (Value v = p.size() - 1; v > 0; --v) {
        while (!runs.empty() && runs.back().first > v) runs = runs.first(runs.size() - 1);
        const bool in_run = !runs.empty() && v < runs.back().second;
        if (in_run && !used[v] && p[v].op != Op::constant && p[v].op != Op::var) p.insts[v] = {};
        for (const Value operand : p.operands(v)) used[operand] = true;
    }
}

}  // namespace heddle::detail
