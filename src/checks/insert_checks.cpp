#include "builtins/bounds.h"
#include "checks/checks.h"
#include "checks/races.h"
#include "ir/slots.h"
#include "opt/analysis.h"
#include "opt/passes.h"
#include "opt/rewriter.h"
#include "spmd/uniformity.h"

namespace heddle {
namespace {

using lang::Bool;
using lang::UInt;

// The barriers that some work-items might miss.
std::vector<bool> find_doubtful_barriers(const Program& p) {
    const Uniformity uniformity(p);
    const std::vector<Value> parents = find_parents(p);
    std::vector<bool> doubtful(p.size());
    for (Value v = 1; v < p.size(); ++v) doubtful[v] = doubtful[parents[v]] || uniformity.is_masked(parents[v]);
    for (Value v = 1; v < p.size(); ++v) doubtful[v] = doubtful[v] && p[v].op == Op::barrier && p.group_items() > 1;
    return doubtful;
}

class Checker final : public Rewriter {
public:
    Checker(const Program& source, CheckTable& table)
        : Rewriter(source),
          recorder_(b, table),
          races_(source, b, recorder_),
          doubtful_(find_doubtful_barriers(source)),
          is_used_(source.size()) {
        for (Value v = 1; v < in.size(); ++v) {
            for (const Value operand : in.operands(v)) is_used_[operand] = is_used_[operand] || live[v] != 0;
        }
        if (std::ranges::find(doubtful_, true) == doubtful_.end()) return;
        arrivals_.memory = b.add_memory({.space = Space::shared, .size = 4});
        b.store(arrivals_, b.i32(0));
        b.barrier();
    }

private:
    UInt size_of(MemoryId id) {
        const Memory& memory = in.memories[id];
        return {b, has_slot(memory.space) ? b.id(Op::buffer_size, id) : b.i32(memory.size)};
    }

    void check_access(Value v) {
        const Inst access = mapped(v);
        const Memory& memory = in.memories[access.memory];
        if (memory.space == Space::raw || memory.shape != ImageShape::none) return;
        const Action action = access.op == Op::load  ? Action::reads
                              : is_atomic(access.op) ? Action::updates
                                                     : Action::writes;
        const Bool is_on(b, access.args[1]), fits = is_in_bounds(access, size_of(access.memory));
        recorder_.record_if(is_on & !fits, {Fault::out_of_bounds, action, access.memory, in.lines[v]}, {&access});
        if (!races_.watches(access.memory)) return;
        b.begin_if((is_on & fits).value);
        races_.check(access, action, in.lines[v]);
        b.end();
    }

    // The count is back at zero before anyone reads it again.
    void count_arrivals(Value v) {
        b.atomic(Op::atomic_add, arrivals_, b.i32(1));
        b.barrier();
        const UInt arrived(b, b.load(Type::i32, arrivals_));
        b.barrier();
        b.atomic(Op::atomic_add, arrivals_, b.i32(~0U));
        recorder_.record_if(arrived != in.group_items(), {.fault = Fault::partial_barrier, .line = in.lines[v]},
                            {.other = arrived.value});
    }

    void visit(Value v) override {
        const Inst& inst = in[v];
        if (is_access(inst.op)) check_access(v);
        doubtful_[v] ? count_arrivals(v) : copy(v);
        if (inst.op == Op::barrier) races_.pass_barrier();
        if (inst.op == Op::fence) races_.pass_fence();
        if (is_used_[v] && (is_atomic(inst.op) || (inst.flags & flag::atomic) != 0)) races_.pass_atomic_read();
    }

    Recorder recorder_;
    RaceFinder races_;
    const std::vector<bool> doubtful_;
    std::vector<bool> is_used_;
    Address arrivals_;
};

}  // namespace

CheckTable insert_checks(Program& p) {
    CheckTable table{.slot = count_slots(p)};
    build_ssa(p);
    p = Checker(p, table).run();
    return table;
}

}  // namespace heddle
