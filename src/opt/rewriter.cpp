#include "opt/rewriter.h"

#include "opt/analysis.h"
#include "opt/passes.h"

namespace heddle {

Rewriter::Rewriter(const Program& source) : in(source), b(source), live(find_live(source)), map(source.size()) {}

void Rewriter::map_constants() {
    for (Value v = 1; v < in.size(); ++v) {
        if (live[v] != 0 && is_leaf(in[v].op)) map[v] = b.append(mapped(v));
    }
}

Program Rewriter::run() {
    map_constants();
    visit_program();
    return b.finish();
}

void Rewriter::visit_program() {
    walk_with_room(in, [this] { visit_region(1); });
}

void Rewriter::visit_region(Value first) {
    for (Value v = first; v < in.size() && b.reachable(); v = in.next(v)) {
        const Op op = in[v].op;
        if (op == Op::else_ || op == Op::end) return;
        visit_if_live(v);
    }
}

void Rewriter::visit_if_live(Value v) {
    if (live[v] == 0 || is_leaf(in[v].op)) return;
    b.set_line(in.lines[v]);
    visit(v);
}

Inst Rewriter::mapped(Value v) const {
    Inst inst = in[v];
    inst.type = map_type(inst.type);
    for (Value& arg : inst.args) arg = map[arg];
    return inst;
}

std::vector<Value> Rewriter::passed_values(Value v) {
    std::vector<Value> values;
    const Values operands = in.operands(v);
    const Value first = in.receiver(v);
    values.reserve(operands.size());
    for (uint32_t i = 0; i < operands.size(); ++i) {
        if (is_kept(first + i)) values.push_back(map[operands[i]]);
    }
    add_carried(first - 1, values);
    return values;
}

void Rewriter::receive(Value to, Values values) {
    if (!b.reachable()) return;
    size_t taken = 0;
    for (Value phi = to + 1, last = in.after_phis(to); phi < last; ++phi) {
        if (is_kept(phi)) map[phi] = values[taken++];
    }
    take_carried(to, values.subspan(taken));
}

// An arm that jumps away goes first, so that the builder can move the other one out of the `if`.
void Rewriter::copy_if(Value v) {
    const bool swap = !arm_arrives(in, v, true) && arm_arrives(in, v, false);
    const Value condition = map[in[v].args[0]], second = in[v].else_();
    name(v, swap ? b.begin_if(b.invert(condition)) : b.begin_if(condition, in[v].flags));
    visit_region((swap ? second : v) + 1);
    b.begin_else();
    between_arms(v);
    visit_region((swap ? v : second) + 1);
    receive(in[v].end(), b.end());
}

void Rewriter::copy_loop(Value v) {
    const Value repeat = in.repeat(v);
    const Values initial = in.operands(v);
    // A parameter that never changes is its first value.
    std::vector<Value> unchanging;
    for (uint32_t i = 0; repeat != 0 && i < initial.size(); ++i) {
        const Value phi = v + 1 + i, next = in.operands(repeat)[i];
        if (!is_kept(phi) || (next != phi && next != initial[i])) continue;
        live[phi] = 0;
        unchanging.push_back(phi);
        map[phi] = map[initial[i]];
    }
    std::vector<Value> values = passed_values(v);
    name(v, repeat != 0 ? b.begin_loop(values) : b.begin_block());
    for (uint32_t i = 0; repeat != 0 && i < values.size(); ++i) values[i] = b.parameter(label(v), i);
    receive(v, values);
    visit_region(in.after_phis(v));
    receive(in[v].end(), b.end(repeated));
    for (const Value phi : unchanging) live[phi] = 1;  // the loop may be copied again
}

void Rewriter::copy(Value v) {
    switch (in[v].op) {
    case Op::if_: copy_if(v); break;
    case Op::loop: copy_loop(v); break;
    case Op::block:
    case Op::each:
        name(v, in[v].op == Op::block ? b.begin_block() : b.begin_each());
        visit_region(v + 1);
        receive(in[v].end(), b.end());
        break;
    case Op::break_: b.break_to(label(in[v].construct()), passed_values(v)); break;
    case Op::repeat: repeated = passed_values(v); break;
    default: map[v] = b.append(mapped(v));
    }
}

void simplify(Program& p) { p = Rewriter(p).run(); }

}  // namespace heddle
