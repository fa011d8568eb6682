// The operations that mean the same in the IR and in SPIR-V. The table is read in both directions.
#pragma once
#include <spirv/unified1/GLSL.std.450.h>

#include <spirv/unified1/spirv.hpp11>

#include "ir/opcodes.h"

namespace heddle::spirv {

struct Equivalent {
    // What else must hold.
    enum Condition : uint8_t {
        always,
        on_bools,
        swapped,       // the operands are in the other order
        by_constant,   // the second operand is a constant for which SPIR-V defines the result
        only_written,  // reading it would lose what the source allows a GPU, such as its own rounding
    };

    Op op;
    spv::Op opcode;
    Condition condition = always;
    GLSLstd450 function = GLSLstd450Bad;  // of OpExtInst
};

constexpr Equivalent glsl(Op op, GLSLstd450 function, Equivalent::Condition condition = Equivalent::only_written) {
    return {op, spv::Op::OpExtInst, condition, function};
}

// An operation is written as its first row that suits its type.
inline constexpr Equivalent equivalents[] = {
    {Op::and_, spv::Op::OpLogicalAnd, Equivalent::on_bools},
    {Op::or_, spv::Op::OpLogicalOr, Equivalent::on_bools},
    {Op::xor_, spv::Op::OpLogicalNotEqual, Equivalent::on_bools},
    {Op::add, spv::Op::OpIAdd},
    {Op::sub, spv::Op::OpISub},
    {Op::mul, spv::Op::OpIMul},
    {Op::and_, spv::Op::OpBitwiseAnd},
    {Op::or_, spv::Op::OpBitwiseOr},
    {Op::xor_, spv::Op::OpBitwiseXor},
    {Op::udiv, spv::Op::OpUDiv, Equivalent::by_constant},
    {Op::sdiv, spv::Op::OpSDiv, Equivalent::by_constant},
    {Op::urem, spv::Op::OpUMod, Equivalent::by_constant},
    {Op::shl, spv::Op::OpShiftLeftLogical, Equivalent::by_constant},
    {Op::lshr, spv::Op::OpShiftRightLogical, Equivalent::by_constant},
    {Op::ashr, spv::Op::OpShiftRightArithmetic, Equivalent::by_constant},
    {Op::eq, spv::Op::OpIEqual},
    {Op::ne, spv::Op::OpINotEqual},
    {Op::slt, spv::Op::OpSLessThan},
    {Op::sle, spv::Op::OpSLessThanEqual},
    {Op::ult, spv::Op::OpULessThan},
    {Op::ule, spv::Op::OpULessThanEqual},
    {Op::slt, spv::Op::OpSGreaterThan, Equivalent::swapped},
    {Op::sle, spv::Op::OpSGreaterThanEqual, Equivalent::swapped},
    {Op::ult, spv::Op::OpUGreaterThan, Equivalent::swapped},
    {Op::ule, spv::Op::OpUGreaterThanEqual, Equivalent::swapped},
    {Op::fadd, spv::Op::OpFAdd},
    {Op::fsub, spv::Op::OpFSub},
    {Op::fmul, spv::Op::OpFMul},
    {Op::fdiv, spv::Op::OpFDiv},
    {Op::fneg, spv::Op::OpFNegate},
    {Op::feq, spv::Op::OpFOrdEqual},
    {Op::fne, spv::Op::OpFUnordNotEqual},
    {Op::flt, spv::Op::OpFOrdLessThan},
    {Op::fle, spv::Op::OpFOrdLessThanEqual},
    {Op::flt, spv::Op::OpFOrdGreaterThan, Equivalent::swapped},
    {Op::fle, spv::Op::OpFOrdGreaterThanEqual, Equivalent::swapped},
    {Op::select, spv::Op::OpSelect},
    {Op::zext, spv::Op::OpUConvert},
    {Op::sext, spv::Op::OpSConvert},
    {Op::trunc, spv::Op::OpSConvert, Equivalent::only_written},
    {Op::stof, spv::Op::OpConvertSToF},
    {Op::utof, spv::Op::OpConvertUToF},
    {Op::ftos, spv::Op::OpConvertFToS},
    {Op::ftou, spv::Op::OpConvertFToU},
    {Op::fconvert, spv::Op::OpFConvert, Equivalent::only_written},
    {Op::bitcast, spv::Op::OpBitcast},
    glsl(Op::smin, GLSLstd450SMin, Equivalent::always),
    glsl(Op::smax, GLSLstd450SMax, Equivalent::always),
    glsl(Op::umin, GLSLstd450UMin, Equivalent::always),
    glsl(Op::umax, GLSLstd450UMax, Equivalent::always),
    glsl(Op::fma, GLSLstd450Fma),
    glsl(Op::fabs, GLSLstd450FAbs),
    glsl(Op::sqrt, GLSLstd450Sqrt),
    glsl(Op::floor, GLSLstd450Floor),
    glsl(Op::ceil, GLSLstd450Ceil),
    glsl(Op::ftrunc, GLSLstd450Trunc),
    glsl(Op::round_even, GLSLstd450RoundEven),
    glsl(Op::rsqrt, GLSLstd450InverseSqrt),
    glsl(Op::rsqrt_estimate, GLSLstd450InverseSqrt),
    glsl(Op::exp, GLSLstd450Exp),
    glsl(Op::exp2, GLSLstd450Exp2),
    glsl(Op::log, GLSLstd450Log),
    glsl(Op::log2, GLSLstd450Log2),
    glsl(Op::pow, GLSLstd450Pow),
    glsl(Op::sin, GLSLstd450Sin),
    glsl(Op::cos, GLSLstd450Cos),
    glsl(Op::tan, GLSLstd450Tan),
    glsl(Op::asin, GLSLstd450Asin),
    glsl(Op::acos, GLSLstd450Acos),
    glsl(Op::atan, GLSLstd450Atan),
    glsl(Op::atan2, GLSLstd450Atan2),
    glsl(Op::sinh, GLSLstd450Sinh),
    glsl(Op::cosh, GLSLstd450Cosh),
    glsl(Op::tanh, GLSLstd450Tanh),
    glsl(Op::asinh, GLSLstd450Asinh),
    glsl(Op::acosh, GLSLstd450Acosh),
    glsl(Op::atanh, GLSLstd450Atanh),
};

// Null if the operation has no instruction.
constexpr const Equivalent* equivalent_of(Op op, bool is_bool) {
    for (const Equivalent& row : equivalents) {
        if (row.op == op && (is_bool || row.condition != Equivalent::on_bools)) return &row;
    }
    return nullptr;
}

}  // namespace heddle::spirv
