// A work-item that walks along memory is better served by lanes that are the iterations of its loop than by lanes that
// are its neighbours. That is right if no iteration can see what another does.
#include <algorithm>

#include "opt/analysis.h"
#include "opt/rewriter.h"
#include "spmd/counted_loops.h"
#include "spmd/passes.h"

namespace heddle {
namespace {

constexpr Value longest_body = 600;
constexpr size_t most_accesses = 32;                           // to a memory that the loop writes
constexpr int64_t most_iterations = 16 * most_loop_registers;  // that run together

// Whether two accesses that move by `stride` bytes can meet in different iterations that run together.
bool may_meet(const Program& p, const Inst& x, const Inst& y, int64_t stride) {
    const std::optional<int64_t> distance = find_distance(p, x, y);
    if (!distance) return true;
    for (int64_t apart = 1 - most_iterations; apart < most_iterations; ++apart) {
        if (apart != 0 && overlap_at(*distance + (apart * stride), x, y)) return true;
    }
    return false;
}

bool are_independent(const Program& p, Value loop, std::span<const Value> accesses) {
    for (const Value v : accesses) {
        if (p[v].op != Op::store) continue;
        const int64_t stride = rise(p, loop, p[v].args[0]).value_or(0) * p[v].scale();
        const auto meets = [&](Value other) { return may_meet(p, p[v], p[other], stride); };
        if (accesses.size() > most_accesses || std::ranges::any_of(accesses, meets)) return false;
    }
    return true;
}

bool is_parallel(const Program& p, Value loop) {
    if (p[loop].op != Op::loop || p[loop].end() - loop > longest_body) return false;
    const CountedLoop counted = find_counted_loop(p, loop);
    if (counted.exit == 0 || rise(p, loop, counted.counter) != 1) return false;
    // An inclusive loop up to the greatest number never ends.
    if (counted.is_inclusive && (!p.is_constant(counted.limit) || p[counted.limit].imm >= INT32_MAX)) return false;
    for (Value phi = loop + 1, last = p.after_phis(loop); phi < last; ++phi) {
        if (find_induction(p, phi).step == 0) return false;
    }
    const Value body = p[counted.exit].end();
    bool walks = false;
    for (Value v = body; v < p[loop].end(); ++v) {
        const Inst& inst = p[v];
        if (inst.op == Op::fence || (inst.flags & flag::volatile_) != 0 || p.accesses(inst, Space::raw)) return false;
        walks |= is_access(inst.op) && rise(p, loop, inst.args[0]).value_or(0) * inst.scale() == inst.bytes;
    }
    return walks && std::ranges::all_of(find_stored_memories(p, body, p[loop].end()), [&](const StoredMemory& memory) {
               return memory.is_alone && are_independent(p, loop, memory.accesses);
           });
}

class LoopSpreader final : public Rewriter {
public:
    LoopSpreader(const Program& source, uint32_t width) : Rewriter(source), width_(width) {}

private:
    void start_iteration(Value loop, Value number) {
        for (Value phi = loop + 1, last = in.after_phis(loop); phi < last; ++phi) {
            if (live[phi] != 0) map[phi] = induction_after(b, in, phi, number, map);
        }
        for (Value v = in.after_phis(loop); v < exit_; ++v) visit_if_live(v);
    }

    void run_body(Value loop, Value first_iteration) {
        start_iteration(loop, b.op(Op::add, first_iteration, b.id(Op::gang_lane)));
        visit_region(in.next(exit_));
    }

    // Whole gangs of iterations, the rest under a mask, and then the way out.
    void spread(Value loop) {
        const CountedLoop counted = find_counted_loop(in, loop);
        exit_ = counted.exit;
        const Value trips = count_trips(b, in, loop, counted, map), whole = b.op_imm(Op::and_, trips, 0 - width_),
                    zero = b.i32(0);
        const Label gangs = b.begin_loop({&zero, 1});
        const Value done = b.parameter(gangs, 0);
        b.break_if(b.op(Op::ule, whole, done), gangs);
        run_body(loop, done);
        const Value next = b.op_imm(Op::add, done, width_);
        b.end({&next, 1});
        const Value rest = b.op_imm(Op::and_, trips, width_ - 1);
        b.begin_if(b.op_imm(Op::ne, rest, 0));
        b.begin_if(b.op(Op::ult, b.id(Op::gang_lane), rest));
        run_body(loop, whole);
        b.end();
        b.end();
        name(loop, b.begin_block());
        start_iteration(loop, trips);
        visit_region(exit_ + 1);
        receive(in[loop].end(), b.end());
        exit_ = 0;
    }

    void visit(Value v) override { exit_ == 0 && is_parallel(in, v) ? spread(v) : copy(v); }

    const uint32_t width_;
    Value exit_ = 0;  // of the loop being spread
};

}  // namespace

bool can_spread_loops(const Program& p) {
    bool found = false;
    for (Value v = 1; v < p.size(); ++v) {
        const Inst& inst = p[v];
        if (p.accesses(inst, Space::private_) || (has(inst.op, property::varying) && inst.op != Op::global_id))
            return false;
        found = found || is_parallel(p, v);
    }
    return found;
}

void spread_loops(Program& p, uint32_t width) { p = LoopSpreader(p, width).run(); }

}  // namespace heddle
