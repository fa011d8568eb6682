#include <bit>

#include "opt/ranges.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

Op cheaper_form(Op op) {
    switch (op) {
    case Op::sdiv: return Op::udiv;
    case Op::srem: return Op::urem;
    case Op::ashr: return Op::lshr;
    case Op::utof: return Op::stof;
    default: return op;
    }
}

class FactApplier final : public Rewriter {
public:
    FactApplier(const Program& source, const Facts& facts) : Rewriter(source), facts_(facts) {}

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

    void visit(Value v) override {
        const Fact fact = facts_[v];
        if (fact.kind == Fact::Kind::none || fact.kind == Fact::Kind::unreachable) return copy(v);
        Inst inst = mapped(v);
        inst.op = cheaper_form(inst.op);
        switch (fact.kind) {
        case Fact::Kind::constant: map[v] = b.constant(inst.type, fact.number); break;
        case Fact::Kind::first: map[v] = inst.args[0]; break;
        case Fact::Kind::second: map[v] = inst.args[1]; break;
        case Fact::Kind::first_plus: map[v] = b.op_imm(Op::add, inst.args[0], fact.number); break;
        case Fact::Kind::sixteen_bits: map[v] = divide_short(inst); break;
        case Fact::Kind::in_bounds: inst.flags |= flag::in_bounds; [[fallthrough]];
        default: map[v] = b.append(inst);
        }
    }

    const Facts& facts_;
};

}  // namespace

void apply_facts(Program& p, const Facts& facts) { p = FactApplier(p, facts).run(); }

}  // namespace heddle
