// Shapes: what a value of the work-item program is, across the lanes of one register.
#pragma once
#include <array>
#include <vector>

#include "ir/builder.h"
#include "spmd/gang.h"

namespace heddle {

// A varying part is a vector; a 64-bit one has its upper lanes in a second vector. Any other is a scalar, the same in
// each lane. An i32 or bool adds constants to that scalar, or is nothing but constants: lane l holds
// value + offset + pattern[l]. That covers affine values, rows of a small group, and x / 2 or x ^ 1 alike.
struct Part {
    Value value = 0;
    Value upper = 0;
    uint32_t offset = 0;
    uint32_t pattern = 0;  // 0 is all zeros; every pattern starts with a zero

    bool operator==(const Part&) const = default;
};

// Does arithmetic on parts, keeping them out of vector registers for as long as it can.
class PartBuilder {
public:
    PartBuilder(Builder& builder, const Machine& target) : b(builder), machine(target), width(target.lanes) {}

    Part of(Value v) const;
    Part of_lanes(const Lanes& constants, Value scalar = 0);
    Lanes constants_of(const Part& part) const;

    bool is_varying(const Part& part) const { return is_vector(b.type(part.value)); }
    bool is_uniform(const Part& part) const { return part.pattern == 0 && !is_varying(part); }
    static bool is_true(const Part& mask) { return mask == Part{.offset = 1}; }
    static bool is_false(const Part& mask) { return mask == Part{}; }

    Value scalar(const Part& part, Type type);  // of a uniform part
    Value vector(const Part& part, Type type, unsigned half = 0);
    Value half_mask(const Part& mask, unsigned half);
    Value any(const Part& mask);
    Value all(const Part& mask) { return b.invert(any(apply(Op::xor_, Type::b1, mask, {.offset = 1}))); }

    // An operation from the table, on operands of type `from`.
    Part apply(const Inst& inst, Type from, const std::array<Part, 3>& operands);
    Part apply(Op op, Type type, const Part& x, const Part& y);
    Part select(Type type, const Part& mask, const Part& x, const Part& y);
    Part permute(const Part& part, Type type, const Lanes& sources);

    // Says that so many low bits of a loop's parameter are always zero. Parameters must come in order.
    void note_zeros(Value phi, unsigned zeros);
    unsigned low_zeros(const Part& uniform) const;

    Builder& b;
    const Machine& machine;
    const unsigned width;

private:
    unsigned low_zeros(Value v, unsigned depth = 0) const;
    Part fold(const Inst& inst, Type from, const std::array<Part, 3>& operands);
    bool try_linear(Op op, const Part& x, const Part& y, Part& result);
    bool try_bitwise(Op op, const Part& x, const Part& y, Part& result);
    bool try_shift(Op op, const Part& x, const Part& y, Part& result);
    Part apply_uniform(const Inst& inst, Type from, const std::array<Part, 3>& operands);
    Part apply_varying(const Inst& inst, Type from, const std::array<Part, 3>& operands);
    Value vector_op(Op op, Type type, Value x, Value y, Value z);

    std::vector<Lanes> patterns_{Lanes{}};
    std::vector<std::pair<Value, unsigned>> aligned_phis_;
};

}  // namespace heddle
