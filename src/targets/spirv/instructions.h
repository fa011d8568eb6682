// Appends foreign instructions whose integers are all unsigned, for programs that did not come with their own.
#pragma once
#include <spirv/unified1/GLSL.std.450.h>

#include "lang/value.h"
#include "targets/spirv/forms.h"

namespace heddle::spirv {

// A value, with its type in SPIR-V if that is foreign.
struct Operand {
    Operand(Value scalar, Id foreign_type = 0) : value(scalar), type(foreign_type) {}  // NOLINT(*-explicit-*)
    Operand(lang::Handle scalar) : value(scalar.value) {}                              // NOLINT(*-explicit-*)

    Value value;
    Id type = 0;
};

class Instructions {
public:
    Instructions(Builder& builder, Forms& all_forms) : b(builder), forms(all_forms), out(all_forms.output) {}

    Id type(Type scalar) { return out.scalar_type(scalar); }
    Id vector(Type scalar, uint32_t count) { return out.declare(spv::Op::OpTypeVector, 0, {type(scalar), count}); }
    Id pointer(spv::StorageClass storage, Id to) { return out.declare(spv::Op::OpTypePointer, 0, {word(storage), to}); }
    template <class Enum>
    Value constant(Enum value) {
        return b.i32(word(value));
    }

    Value append(Form form, const std::vector<Operand>& operands) {
        std::vector<Value> values;
        for (const Operand& operand : operands) {
            form.slots.push_back({Slot::value, operand.type != 0 ? operand.type : type(b.type(operand.value))});
            values.push_back(operand.value);
        }
        return forms.append_unchanged(b, form, values);
    }
    Value pure(spv::Op op, Id result, const std::vector<Operand>& operands) { return append({op, result}, operands); }
    Value effect(spv::Op op, Id result, const std::vector<Operand>& operands) {
        return append({op, result, {}, Op::foreign_effect}, operands);
    }
    Value glsl(GLSLstd450 function, Id result, const std::vector<Operand>& operands) {
        return append({spv::Op::OpExtInst, result, {{Slot::id, out.glsl_std()}, {Slot::literal, word(function)}}},
                      operands);
    }

    lang::UInt uint(Value v) { return {b, v}; }
    lang::UInt low(lang::UInt wide) const { return wide.resize(32); }
    lang::UInt high(lang::UInt wide) const { return (wide >> 32).resize(32); }
    lang::UInt join(lang::UInt low, lang::UInt high) const { return low.resize(64) | (high.resize(64) << 32); }

    Builder& b;
    Forms& forms;
    Output& out;
};

// The operation as SPIR-V can do it, with the IR's meaning for every operand; 0 if it is written as it is.
// Needs lower_types first.
Value lower_arithmetic(Instructions& s, const Inst& inst);

// A fused multiply-add from operations that each round. It is exact unless a step underflows or overflows.
Value emulate_fma(Builder& b, const Inst& inst);

// A reduction or scan, as ballots and shuffles. It works on narrow types, so it comes before lower_types.
Value expand_combination(Builder& b, const Inst& inst);

// `lane` is the work-item's place in the device's own subgroup, which holds a whole number of the program's.
Value lower_subgroup_operation(Instructions& s, const Inst& inst, lang::UInt lane);

}  // namespace heddle::spirv
