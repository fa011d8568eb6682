// Where every way out of a construct ends with a store to the same place, one store after it will do. It needs no
// mask, so `if (c) out[i] = x; else out[i] = y;` becomes a select and a plain store.
#include <algorithm>

#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

constexpr unsigned deepest_index = 5;

class StoreMerger final : public Rewriter {
public:
    explicit StoreMerger(const Program& source) : Rewriter(source), sunk_(source.size()), carried_(source.size()) {}

    bool find_stores() {
        bool found = false;
        for (Value v = in.size() - 1, next_wait = in.size(); v > 0; --v) {
            if (in[v].op == Op::barrier || in[v].op == Op::fence) next_wait = v;
            // After a barrier, the others may read what a work-item stored as it left.
            const bool merges = is_construct(in[v].op) && !in.contains(v, next_wait) && in.last_break(v) != 0 &&
                                in.earlier_break(in.last_break(v)) != 0;
            while (merges && live[v] != 0 && sink_one(v)) found = true;
        }
        return found;
    }

private:
    // The last store before a jump that is not yet sunk, if only arithmetic and sunk stores follow it.
    Value store_before(Value jump) const {
        Value v = jump - 1;
        while (has(in[v].op, property::pure) || (in[v].op == Op::nop && v > 0) || sunk_[v]) --v;
        return in[v].op == Op::store && in[v].flags == 0 && in.is_true(in[v].args[1]) ? v : 0;
    }

    // Whether two values are one formula of values from before the construct.
    bool are_same(Value x, Value y, Value construct, unsigned depth = 0) const {
        if (x < construct || in.is_constant(x)) return x == y;
        const Inst &p = in[x], &q = in[y];
        if (depth > deepest_index || !has(p.op, property::pure) || p.op != q.op || p.type != q.type || p.imm != q.imm ||
            p.flags != q.flags)
            return false;
        return std::ranges::equal(p.args, q.args,
                                  [&](Value a, Value c) { return are_same(a, c, construct, depth + 1); });
    }

    bool sink_one(Value construct) {
        const Value model = store_before(in.last_break(construct));
        for (Value jump = in.last_break(construct); jump != 0; jump = in.earlier_break(jump)) {
            const Inst &x = in[model], &y = in[store_before(jump)];
            const bool alike = y.op == Op::store && x.memory == y.memory && x.imm == y.imm && x.bytes == y.bytes &&
                               in[x.args[2]].type == in[y.args[2]].type;
            if (!alike || !are_same(x.args[0], y.args[0], construct)) return false;
        }
        for (Value jump = in.last_break(construct); jump != 0; jump = in.earlier_break(jump)) {
            carried_[jump].insert(carried_[jump].begin(), store_before(jump));
            sunk_[carried_[jump].front()] = true;
        }
        return true;
    }

    Value rebuild(Value v, Value construct) {
        if (v < construct || in.is_constant(v)) return map[v];
        Inst inst = in[v];
        for (Value& arg : inst.args) arg = rebuild(arg, construct);
        return b.append(inst);
    }

    void add_carried(Value to, std::vector<Value>& values) override {
        if (in[to].op != Op::end) return;
        for (const Value store : carried_[jump_]) values.push_back(map[in[store].args[2]]);
    }

    void take_carried(Value to, Values values) override {
        if (in[to].op != Op::end) return;
        const Value construct = in[to].construct();
        for (size_t i = 0; i < values.size(); ++i) {
            Inst store = in[carried_[in.last_break(construct)][i]];
            store.args = {rebuild(store.args[0], construct), b.boolean(true), values[i]};
            b.append(store);
        }
    }

    void visit(Value v) override {
        jump_ = v;
        if (!sunk_[v]) copy(v);
    }

    std::vector<bool> sunk_;
    std::vector<std::vector<Value>> carried_;  // by break: the stores whose values it takes along
    Value jump_ = 0;
};

}  // namespace

void merge_stores(Program& p) {
    const auto is_store = [](const Inst& inst) { return inst.op == Op::store; };
    if (!p.uses(Op::break_) || std::ranges::count_if(p.insts, is_store) < 2) return;
    StoreMerger merger(p);
    if (merger.find_stores()) p = merger.run();
}

}  // namespace heddle
