// The meanings in the opcode table, as functions on bits. Values are zero-extended to 64 bits.
#pragma once
#include <cstdint>
#include <optional>

#include "ir/opcodes.h"
#include "ir/type.h"

namespace heddle {

// `t` is the result's type and `from` the first operand's. Operands that the operation lacks are ignored.
using Evaluator = uint64_t (*)(Type t, Type from, uint64_t a, uint64_t b, uint64_t c);

// For operations with property::folds.
Evaluator evaluator(Op op);

// What leaves a value as it is, for the operations that reduce values of this type. That of fadd is +0.
std::optional<uint64_t> identity(Op op, Type t);

double float_value(Type t, uint64_t bits);
uint64_t float_bits(Type t, double value);  // rounds to nearest even

}  // namespace heddle
