// A loop in which each work-item walks along a row of its own touches lanes that are far apart, one word at a time.
// Unrolled by four, its accesses are neighbours, and each lane takes one 128-bit access.
#include <algorithm>
#include <optional>

#include "ir/evaluate.h"
#include "opt/analysis.h"
#include "opt/rewriter.h"
#include "spmd/counted_loops.h"
#include "spmd/passes.h"
#include "spmd/steps.h"

namespace heddle {
namespace {

constexpr uint32_t copies = 4;
constexpr Value longest_body = 120;

struct Counted {
    CountedLoop loop{};
    uint32_t trips = 0;  // 0 if they are not a constant
};

// Work-items with different trip counts would meet in different iterations, once the fours have a loop of their own.
bool can_split(const Program& p, Value loop) {
    return std::none_of(&p[loop], &p[p[loop].end()], [](const Inst& inst) {
        return is_subgroup_operation(inst.op) || inst.op == Op::quad_swap || inst.op == Op::barrier;
    });
}

Counted find_trips(const Program& p, Value loop) {
    const CountedLoop counted = find_counted_loop(p, loop);
    if (counted.exit == 0) return {};
    const Value start = p.operands(loop)[p[counted.counter].position()];
    const int64_t step = rise(p, loop, counted.counter).value_or(0);
    if (!p.is_constant(start) || !p.is_constant(counted.limit))
        return step == 1 && can_split(p, loop) ? Counted{counted} : Counted{};
    const int64_t end = int64_t{p[counted.limit].low()} + (counted.is_inclusive ? 1 : 0);
    if (step <= 0 || end + step > INT32_MAX || p[start].low() > end) return {};
    const auto trips = static_cast<uint32_t>((end - p[start].low() + step - 1) / step);
    return trips >= copies ? Counted{counted, trips} : Counted{};
}

bool walks_rows(const Program& p, Value loop, const Steps& steps) {
    bool walks = false;
    for (Value v = p.after_phis(loop); v < p[loop].end(); v = p.next(v)) {
        const Inst& inst = p[v];
        if (inst.op == Op::barrier || inst.op == Op::loop) return false;
        if (!is_access(inst.op) || is_atomic(inst.op) || inst.bytes > 4) continue;
        const int64_t across = steps(inst.args[0]).steps[0],
                      along = rise(p, loop, inst.args[0]).value_or(0) * inst.scale();
        const bool far_apart = across == irregular || std::abs(across) * inst.scale() >= 16;
        walks |= far_apart && along > 0 && along <= 8 && p.memories[inst.memory].space != Space::private_;
    }
    return walks;
}

class RowUnroller final : public Rewriter {
public:
    RowUnroller(const Program& source, const std::vector<Counted>& loops) : Rewriter(source), loops_(loops) {}

private:
    void run_body(Value loop, bool tests) {
        receive(loop, repeated);
        skipped_ = tests ? 0 : loops_[loop].loop.exit;
        visit_region(in.after_phis(loop));
    }

    // Sets the inductions among the loop's parameters, which then need no results of their own.
    void count_up(Value loop, Value iterations) {
        for (Value phi = loop + 1, i = 0, last = in.after_phis(loop); phi < last; i += live[phi++]) {
            if (live[phi] != 0 && find_induction(in, phi).step != 0)
                repeated[i] = induction_after(b, in, phi, iterations, map);
        }
    }

    // Fours first, and then the loop as it was.
    void unroll_some(Value loop) {
        const Value whole = b.op_imm(Op::and_, count_trips(b, in, loop, loops_[loop].loop, map), 0 - copies);
        repeated = passed_values(loop);
        repeated.push_back(b.i32(0));
        const Label fours = b.begin_loop(repeated);
        for (uint32_t i = 0; i < repeated.size(); ++i) repeated[i] = b.parameter(fours, i);
        const Value done = repeated.back();
        b.break_if(b.op(Op::ule, whole, done), fours, repeated);
        count_up(loop, done);
        for (uint32_t i = 0; i < copies; ++i) run_body(loop, false);
        repeated.push_back(b.op_imm(Op::add, done, copies));
        const Values results = b.end(repeated);
        repeated.assign(results.begin(), results.end() - 1);
        count_up(loop, whole);
        close_loop(loop, 1);
    }

    void close_loop(Value loop, uint32_t count) {
        name(loop, b.begin_loop(repeated));
        for (uint32_t i = 0; i < repeated.size(); ++i) repeated[i] = b.parameter(label(loop), i);
        for (uint32_t i = 0; i < count; ++i) run_body(loop, i == 0);
        receive(in[loop].end(), b.end(repeated));
    }

    // The odd iterations go first, so that only the first of each four needs the test.
    void visit(Value v) override {
        if (v == skipped_) return;
        if (loops_[v].loop.exit == 0) return copy(v);
        if (loops_[v].trips == 0) return unroll_some(v);
        repeated = passed_values(v);
        for (uint32_t i = 0; i < loops_[v].trips % copies; ++i) run_body(v, false);
        close_loop(v, copies);
    }

    const std::vector<Counted>& loops_;
    Value skipped_ = 0;
};

}  // namespace

void unroll_rows(Program& p) {
    if (!p.uses(Op::loop)) return;
    const Steps steps(p, 1, p.size());
    std::vector<Counted> loops;
    for (Value v = 1; v < p.size(); ++v) {
        if (p[v].op != Op::loop || p.repeat(v) == 0 || p[v].end() - v > longest_body) continue;
        const Counted counted = find_trips(p, v);
        if (counted.loop.exit == 0 || !walks_rows(p, v, steps)) continue;
        loops.resize(p.size());
        loops[v] = counted;
        v = p[v].end();
    }
    if (!loops.empty()) p = RowUnroller(p, loops).run();
}

}  // namespace heddle
