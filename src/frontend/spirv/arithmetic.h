// Instructions that compute numbers from numbers.
#pragma once
#include <array>

#include "builtins/rounding.h"
#include "frontend/spirv/translator.h"

namespace heddle::spirv {

bool translate_arithmetic(Translator& t, const Instruction& inst);  // false if it is none of them
void translate_glsl_std(Translator& t, const Instruction& inst);
void translate_integer_dot(Translator& t, const Instruction& inst);
void translate_bitcast(Translator& t, const Instruction& inst, Id operand);

// One component of each operand.
struct Components {
    Builder& b;
    Type result = Type::none;
    uint8_t flags = 0;
    std::array<Value, 4> values{};
    lang::Rounding rounding = lang::Rounding::usual;  // of a conversion
    bool saturates = false;

    lang::Float f(unsigned i) const { return {b, values[i], flags}; }
    lang::Int s(unsigned i) const { return {b, values[i]}; }
    lang::UInt u(unsigned i) const { return {b, values[i]}; }
    lang::Bool flag(unsigned i) const { return {b, values[i]}; }
    unsigned width() const { return bit_width(result); }
};

using Formula = Value (*)(const Components& x);
#define HEDDLE_FORMULA(expression) [](const Components& x) { return (expression).value; }

// An operation on each component by itself. A scalar operand serves all the components.
struct Rule {
    // The result, a colon and the operands. i, f and b are any integer, float and bool; n is i or f; s is f32; = is the
    // result's type and ^ the first operand's.
    std::string_view signature{};
    Op op = Op::nop;  // takes the operands as they are, or else
    Formula formula = nullptr;
    Formula second = nullptr;  // if the result is a struct of two
};

void translate_by_rule(Translator& t, const Instruction& inst, const Rule& rule, Words operands);
// Stores the second result through the pointer that is the last operand.
void translate_with_output(Translator& t, const Instruction& inst, const Rule& rule);

lang::Rounding rounding_mode(uint32_t mode);  // from an FPRoundingMode

}  // namespace heddle::spirv
