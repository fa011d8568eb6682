// SSA construction for structured programs. A construct passes on each variable that it sets and that may be read
// later, so no dominance frontiers are needed. The cost is the number of sets times their depth.
#include <algorithm>
#include <utility>

#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

class SsaBuilder final : public Rewriter {
public:
    explicit SsaBuilder(const Program& source) : Rewriter(source), last_read_(source.size()), lists_(source.size()) {
        find_reads_and_sets();
    }

private:
    struct Run {
        uint32_t start = 0, count = 0;
    };

    void find_reads_and_sets() {
        std::vector<Value> loops, pending, seen_in(in.size());
        for (Value v = 1; v < in.size(); ++v) {
            const Inst& inst = in[v];
            if (inst.op == Op::get && live[v] != 0) {
                // A read in a loop may follow any set in that loop.
                const auto outermost = std::ranges::upper_bound(loops, inst.args[0]);
                last_read_[inst.args[0]] = outermost == loops.end() ? v : in[*outermost].end();
            } else if (inst.op == Op::set) {
                pending.push_back(inst.args[0]);
            } else if (is_construct(inst.op)) {
                lists_[v].start = static_cast<uint32_t>(pending.size());
                if (inst.op == Op::loop) loops.push_back(v);
            } else if (inst.op == Op::end) {
                close(inst.construct(), pending, seen_in);
                if (in[inst.construct()].op == Op::loop) loops.pop_back();
            }
        }
    }

    // Records the outside variables that the construct sets, and leaves them pending for the one around it.
    void close(Value construct, std::vector<Value>& pending, std::vector<Value>& seen_in) {
        const uint32_t first = lists_[construct].start;
        const auto start = static_cast<uint32_t>(set_.size());
        for (size_t i = first; i < pending.size(); ++i) {
            const Value var = pending[i];
            if (var < construct && std::exchange(seen_in[var], construct) != construct) set_.push_back(var);
        }
        lists_[construct] = {.start = start, .count = static_cast<uint32_t>(set_.size() - start)};
        pending.resize(first);
        pending.insert(pending.end(), set_.begin() + start, set_.end());
    }

    Values set_in(Value construct) const { return {set_.data() + lists_[construct].start, lists_[construct].count}; }
    Values set_before(Value to) const { return set_in(in[to].op == Op::loop ? to : in[to].construct()); }

    void add_carried(Value to, std::vector<Value>& values) override {
        for (const Value var : set_before(to)) {
            if (last_read_[var] > to) values.push_back(map[var]);
        }
    }

    void take_carried(Value to, Values values) override {
        size_t taken = 0;
        for (const Value var : set_before(to)) {
            if (last_read_[var] > to) map[var] = values[taken++];
        }
    }

    void between_arms(Value if_) override {
        const Values vars = set_in(if_);
        const size_t first = saved_.size() - vars.size();
        for (size_t i = 0; i < vars.size(); ++i) map[vars[i]] = saved_[first + i];
        saved_.resize(first);
    }

    // Front ends wrap a whole loop body in a block for the sake of `continue`, which would hide the loop's exit.
    void copy_narrowed(Value block) {
        Value first_break = block + 1, v = block + 1;
        for (Value jump = in.last_break(block); jump != 0; jump = in.earlier_break(jump)) first_break = jump;
        for (; in.next(v) <= first_break && b.reachable(); v = in.next(v)) visit_if_live(v);
        name(block, b.begin_block());
        visit_region(v);
        receive(in[block].end(), b.end());
    }

    // A variable maps to the value that it holds now.
    void visit(Value v) override {
        const Inst& inst = in[v];
        if (inst.op == Op::var || inst.op == Op::get) {
            map[v] = map[inst.args[0]];
        } else if (inst.op == Op::set) {
            map[inst.args[0]] = map[inst.args[1]];
        } else if (inst.op == Op::block) {
            copy_narrowed(v);
        } else {
            if (inst.op == Op::if_) {
                for (const Value var : set_in(v)) saved_.push_back(map[var]);
            }
            copy(v);
        }
    }

    std::vector<Value> last_read_;  // by variable
    std::vector<Run> lists_;        // by construct, into set_
    std::vector<Value> set_;
    std::vector<Value> saved_;  // what variables held on entering each open `if`
};

}  // namespace

void build_ssa(Program& p) { p = SsaBuilder(p).run(); }

}  // namespace heddle
