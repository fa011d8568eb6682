#include <algorithm>
#include <bit>

#include "opt/passes.h"

#include "opt/ranges.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

// For operands that are not negative. Division by a constant is cheaper unsigned, but conversions to float are not.
Op cheaper_form(Op op, bool by_constant) {
    switch (op) {
    case Op::udiv:
    case Op::sdiv: return by_constant ? Op::udiv : Op::sdiv;
    case Op::urem:
    case Op::srem: return by_constant ? Op::urem : Op::srem;
    case Op::ashr: return Op::lshr;
    case Op::utof: return Op::stof;
    default: return op;
    }
}

class FactApplier final : public Rewriter {
public:
    FactApplier(const Program& source, const Facts& facts)
        : Rewriter(source), facts_(facts), counters_(source.size()) {}

private:
    // For x and d below 2^15, a 16-bit multiplier gives the exact quotient.
    Value divide_short(const Inst& inst) {
        const Value x = inst.args[0];
        const uint64_t d = b[inst.args[1]].imm;
        if (!b.program().is_constant(inst.args[1]) || d == 0 || std::has_single_bit(d)) return b.append(inst);
        const unsigned shift = 15 + std::bit_width(d);
        const Value quotient = b.op_imm(Op::lshr, b.op_imm(Op::mul, x, ((1ULL << shift) / d) + 1), shift);
        return inst.op == Op::udiv ? quotient : b.op(Op::sub, x, b.op_imm(Op::mul, quotient, d));
    }

    void start_counters(Value loop) {
        for (Value v = in.after_phis(loop); v < in[loop].end(); v = in.next(v)) {
            if (facts_[v].kind == Fact::Kind::trips) counters_[v] = b.var(b.i32(0));
        }
    }

    Value count_trip(Value counter, int32_t trips) {
        const Value done = b.get(counter);
        b.set(counter, b.op_imm(Op::add, done, 1));
        return b.op(Op::ule, b.i32(trips), done);
    }

    void visit(Value v) override {
        const Fact fact = facts_[v];
        if (in[v].op == Op::loop) start_counters(v);
        if (fact.kind == Fact::Kind::none || fact.kind == Fact::Kind::unreachable) return copy(v);
        Inst inst = mapped(v);
        inst.op = cheaper_form(inst.op, b.program().is_constant(inst.args[1]));
        switch (fact.kind) {
        case Fact::Kind::constant: map[v] = b.constant(inst.type, fact.number); break;
        case Fact::Kind::first: map[v] = inst.args[0]; break;
        case Fact::Kind::second: map[v] = inst.args[1]; break;
        case Fact::Kind::first_plus: map[v] = b.op_imm(Op::add, inst.args[0], fact.number); break;
        case Fact::Kind::trips: map[v] = count_trip(counters_[v], fact.number); break;
        case Fact::Kind::sixteen_bits: map[v] = divide_short(inst); break;
        case Fact::Kind::in_bounds:
            inst.flags |= flag::in_bounds;
            inst.lookup.bits = static_cast<uint16_t>(fact.number);
            [[fallthrough]];
        default: map[v] = b.append(inst);
        }
    }

    const Facts& facts_;
    std::vector<Value> counters_;  // variables, by exit test
};

}  // namespace

bool apply_facts(Program& p, const Facts& facts) {
    p = FactApplier(p, facts).run();
    const bool counts = std::ranges::find(facts, Fact::Kind::trips, &Fact::kind) != facts.end();
    if (counts) build_ssa(p);
    return counts;
}

}  // namespace heddle
