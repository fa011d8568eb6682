#include "spmd/counted_loops.h"

#include "opt/analysis.h"

namespace heddle {
namespace {

bool is_bare(const Program& p, Value exit) {
    for (Value v = p[exit].else_() + 1; v < p[exit].end(); ++v) {
        if (p[v].op != Op::nop && !p.is_constant(v) && (p[v].op != Op::break_ || p[v].construct() != exit))
            return false;
    }
    return p.next(exit) == p[exit].end() + 1;
}

}  // namespace

CountedLoop find_counted_loop(const Program& p, Value loop) {
    Value exit = p.after_phis(loop);
    while (has(p[exit].op, property::pure) || p[exit].op == Op::nop) ++exit;
    if (p.repeat(loop) == 0 || !is_exit(p, loop, exit) || !is_bare(p, exit)) return {};
    for (Value v = p[exit].end(); v < p[loop].end(); ++v) {
        if (p[v].op == Op::break_ && p[v].construct() <= loop) return {};
    }
    const Inst& test = p[p[exit].args[0]];
    const Value limit = test.args[0], counter = test.args[1];
    const bool is_inclusive = test.op == Op::slt || test.op == Op::ult;
    if ((!is_inclusive && test.op != Op::sle && test.op != Op::ule) || p[counter].type != Type::i32) return {};
    if (p[counter].op != Op::phi || p[counter].construct() != loop || (limit > loop && !p.is_constant(limit)))
        return {};
    return {exit, counter, limit, is_inclusive};
}

Value count_trips(Builder& b, const Program& p, Value loop, const CountedLoop& counted, Values map) {
    const Value start = map[p.operands(loop)[p[counted.counter].position()]], limit = map[counted.limit];
    const Value trips = b.op_imm(Op::add, b.op(Op::sub, limit, start), counted.is_inclusive ? 1 : 0);
    return b.select(b.op(p[p[counted.exit].args[0]].op, limit, start), b.i32(0), trips);
}

Value induction_after(Builder& b, const Program& p, Value phi, Value iterations, Values map) {
    const Induction induction = find_induction(p, phi);
    const Value moved = b.op(Op::mul, b.convert(Op::zext, p[phi].type, iterations), map[induction.step]);
    return b.op(induction.subtracts ? Op::sub : Op::add, map[p.operands(p[phi].construct())[p[phi].position()]], moved);
}

std::optional<int64_t> rise(const Program& p, Value loop, Value v, unsigned depth) {
    if (v < loop || p.is_constant(v)) return 0;
    const Inst& inst = p[v];
    const auto if_small = [](int64_t n) { return std::abs(n) < 1 << 16 ? std::optional(n) : std::nullopt; };
    if (inst.op == Op::phi && inst.construct() == loop) {
        const Induction induction = find_induction(p, v);
        if (induction.step == 0 || induction.subtracts || !p.is_constant(induction.step)) return {};
        return if_small(static_cast<int32_t>(p[induction.step].imm));
    }
    const bool scales = (inst.op == Op::mul || inst.op == Op::shl) && p.is_constant(inst.args[1]);
    if (depth > 5 || (!scales && inst.op != Op::add && inst.op != Op::sub)) return {};
    const std::optional<int64_t> x = rise(p, loop, inst.args[0], depth + 1), y = rise(p, loop, inst.args[1], depth + 1);
    if (!x || !y) return {};
    const uint32_t k = p[inst.args[1]].low();
    if (!scales) return if_small(inst.op == Op::add ? *x + *y : *x - *y);
    return if_small(*x * (inst.op == Op::mul ? static_cast<int32_t>(k) : int64_t{1} << k % 32));
}

}  // namespace heddle
