#include "spmd/steps.h"

namespace heddle {

Steps::Steps(const Program& p, Value first, Value last) : p_(p), first_(first), shapes_(last - first) {
    // The second round sees what loops carry.
    for (int round = 0; round < 2; ++round) {
        for (Value v = first; v < last; ++v) find_shape(v);
    }
}

void Steps::merge(Value phi, const Shape& arriving, bool first) {
    if (!inside(phi)) return;
    for (unsigned axis = 0; axis < 3; ++axis) {
        int64_t& step = shapes_[phi - first_].steps[axis];
        step = (first && step == 0) || step == arriving.steps[axis] ? arriving.steps[axis] : irregular;
    }
}

void Steps::find_shape(Value v) {
    const Inst& inst = p_[v];
    if (has(inst.op, property::list)) {
        for (Value phi = p_.receiver(v); const Value operand : p_.operands(v))
            merge(phi++, (*this)(operand), inst.op == Op::loop);
        return;
    }
    if (inst.op == Op::phi) return;
    Shape& result = shapes_[v - first_] = {};
    if (inst.op == Op::global_id || inst.op == Op::local_id) {
        result.steps[inst.imm] = 1;
    } else if (inst.op == Op::local_index) {
        result.steps = {1, p_.group_size[0], int64_t{p_.group_size[0]} * p_.group_size[1]};
    } else if (has(inst.op, property::varying) ||
               (inst.op == Op::load && p_.memories[inst.memory].space == Space::private_)) {
        result.steps.fill(irregular);
    } else {
        for (unsigned axis = 0; axis < 3; ++axis) result.steps[axis] = step_of(v, axis);
    }
}

int64_t Steps::step_of(Value v, unsigned axis) const {
    const Inst& inst = p_[v];
    const int64_t x = (*this)(inst.args[0]).steps[axis],
                  y = inst.op == Op::load ? 0 : (*this)(inst.args[1]).steps[axis];
    if (inst.op == Op::any || (x == 0 && y == 0 && (*this)(inst.args[2]).steps[axis] == 0)) return 0;
    if (x == irregular || y == irregular || inst.type != Type::i32) return irregular;
    const bool known = p_.is_constant(inst.args[1]);
    const auto constant = static_cast<int32_t>(p_[inst.args[1]].imm);
    switch (inst.op) {
    case Op::add: return static_cast<int32_t>(x + y);
    case Op::sub: return static_cast<int32_t>(x - y);
    case Op::mul: return known ? static_cast<int32_t>(x * constant) : irregular;
    case Op::shl: return known ? static_cast<int32_t>(x << (constant & 31)) : irregular;
    default: return irregular;
    }
}

}  // namespace heddle
