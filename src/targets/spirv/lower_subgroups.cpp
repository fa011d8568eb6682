// A program's subgroup is an aligned run of the lanes of the device's.
#include "ir/evaluate.h"
#include "targets/spirv/instructions.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using lang::UInt;

class Subgroup {
public:
    Subgroup(Instructions& instructions, UInt lane, uint32_t size)
        : s(instructions), b(s.b), lane_(lane), first_(lane & ~(size - 1)), size_(size) {
        s.out.require(spv::Capability::GroupNonUniform);
        s.out.require(spv::Capability::GroupNonUniformBallot);
    }

    UInt ballot(Value condition) {
        const Id words = s.vector(Type::i32, 4);
        const Value all = s.effect(OpGroupNonUniformBallot, words, {s.constant(spv::Scope::Subgroup), condition});
        const Value own = s.pure(OpVectorExtractDynamic, s.type(Type::i32), {{all, words}, first_ >> 5});
        return shifted(s.uint(own), first_ & 31) & ((1ULL << size_) - 1);
    }

    Value shuffle(Value x, UInt from, Value if_inactive) {
        from = from & (size_ - 1);
        const UInt active = ballot(b.boolean(true));
        return b.select(((shifted(active, from) & 1) != 0).value, fetch(x, first_ + from), if_inactive);
    }

private:
    UInt shifted(UInt x, UInt count) { return s.uint(s.pure(OpShiftRightLogical, s.type(Type::i32), {x, count})); }

    // Wider integers would need a further feature.
    Value fetch(Value x, UInt from) {
        s.out.require(spv::Capability::GroupNonUniformShuffle);
        const Type type = b.type(x);
        if (type != Type::i64)
            return s.effect(OpGroupNonUniformShuffle, s.type(type), {s.constant(spv::Scope::Subgroup), x, from});
        const UInt low = s.uint(fetch(s.low(s.uint(x)).value, from));
        return s.join(low, s.uint(fetch(s.high(s.uint(x)).value, from))).value;
    }

    Instructions& s;
    Builder& b;
    const UInt lane_, first_;
    const uint32_t size_;
};

}  // namespace

Value lower_subgroup_operation(Instructions& s, const Inst& inst, UInt lane) {
    const Value x = inst.args[0];
    if (inst.op == Op::quad_swap) return Subgroup(s, lane, 4).shuffle(x, lane ^ inst.imm, x);
    Subgroup subgroup(s, lane, s.b.program().subgroup_size);
    if (inst.op == Op::ballot) return subgroup.ballot(x).value;
    return subgroup.shuffle(x, s.uint(inst.args[1]), s.b.constant(inst.type, 0));
}

// An inactive lane of a GPU cannot carry partial results, so each lane fetches its whole cluster and combines that in
// the order that the opcode table gives.
Value expand_combination(Builder& b, const Inst& inst) {
    const uint32_t cluster = inst.low();
    const Value nothing = b.constant(inst.type, identity(inst.combiner(), inst.type).value_or(0));
    const UInt lane = UInt(b, b.id(Op::local_index)) & (b.program().subgroup_size - 1);
    const UInt active(b, b.append({.op = Op::ballot, .type = Type::i32, .args = {b.boolean(true)}}));
    std::vector<Value> x(cluster);
    for (uint32_t l = 0; l < cluster; ++l) {
        const UInt from = (lane & ~(cluster - 1)) + l;
        x[l] = b.select((((active >> from) & 1) != 0).value, b.op(Op::subgroup_shuffle, inst.args[0], from.value),
                        nothing);
    }
    if (inst.op == Op::subgroup_reduce) {
        for (uint32_t d = cluster / 2; d > 0; d /= 2) {
            for (uint32_t l = 0; l < d; ++l) x[l] = b.op(inst.combiner(), x[l], x[l | d]);
        }
        return x[0];
    }
    for (uint32_t d = 1; d < cluster; d *= 2) {
        for (uint32_t l = d; l < cluster; l = (l + 1) | d) x[l] = b.op(inst.combiner(), x[(l & -d) - 1], x[l]);
    }
    Value own = nothing;
    for (uint32_t l = 0, lag = inst.op == Op::subgroup_prefix ? 1 : 0; l + lag < cluster; ++l)
        own = b.select(((lane & (cluster - 1)) == l + lag).value, x[l], own);
    return own;
}

}  // namespace heddle::spirv
