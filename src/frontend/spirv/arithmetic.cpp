// The core instructions on numbers.
#include "frontend/spirv/arithmetic.h"

#include <algorithm>
#include <bit>

#include "builtins/convert.h"
#include "builtins/math_library.h"
#include "builtins/numeric.h"
#include "frontend/spirv/geometry.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using lang::Int;
using lang::UInt;

// The remainder with the sign of the divisor.
Int floored_remainder(Int x, Int y) {
    const Inst divisor = (*y.builder)[y.value];
    const bool positive = divisor.op == Op::constant && as_signed(divisor.type, divisor.imm) > 0;
    if (positive && std::has_single_bit(divisor.imm)) return x & (divisor.imm - 1);
    const Int r = x % y;
    if (positive) return select(r < 0, r + y, r);
    return select((r != 0) & ((r ^ y) < 0), r + y, r);
}

lang::Bool differ(lang::Float x, lang::Float y) { return (x < y) | (x > y); }
lang::Bool unordered(lang::Float x, lang::Float y) { return isnan(x) | isnan(y); }

UInt one_if(lang::Bool condition, UInt like) { return select(condition, like.constant(1), 0); }
UInt high_product(Op op, const Components& x) { return {x.b, x.b.op(op, x.values[0], x.values[1])}; }

lang::Handle to_integer(const Components& x, bool from_signed, bool to_signed) {
    lang::Handle value = x.u(0);
    if (is_float(value.type())) value = round_for_integer(x.f(0), x.rounding);
    return (x.saturates || from_signed != to_signed ? lang::saturate : lang::cast)(value, from_signed,
                                                                                   {x.result, to_signed});
}

struct Row {
    spv::Op opcode;
    Rule rule;
};

// clang-format off
#define F(expression) Op::nop, HEDDLE_FORMULA(expression)
constexpr Row rows[] = {
    {OpConvertFToU,   {"i:f", F(to_integer(x, false, false))}},
    {OpConvertFToS,   {"i:f", F(to_integer(x, true, true))}},
    {OpConvertSToF,   {"f:i", F(to_float(x.s(0), x.result, x.rounding))}},
    {OpConvertUToF,   {"f:i", F(to_float(x.u(0), x.result, x.rounding))}},
    {OpUConvert,      {"i:i", F(to_integer(x, false, false))}},
    {OpSConvert,      {"i:i", F(to_integer(x, true, true))}},
    {OpSatConvertSToU, {"i:i", F(to_integer(x, true, false))}},
    {OpSatConvertUToS, {"i:i", F(to_integer(x, false, true))}},
    {OpFConvert,      {"f:f", F(to_float(x.f(0), x.result, x.rounding))}},
    {OpQuantizeToF16, {"s:=", F(quantize_to_f16(x.f(0)))}},
    {OpConvertPtrToU, {"i:i", F(x.u(0).resize(x.width()))}},
    {OpConvertUToPtr, {"i:i", F(x.u(0).resize(x.width()))}},

    {OpSNegate,       {"i:=",  F(-x.s(0))}},
    {OpIAdd,          {"i:==", Op::add}},
    {OpISub,          {"i:==", Op::sub}},
    {OpIMul,          {"i:==", Op::mul}},
    {OpUDiv,          {"i:==", Op::udiv}},
    {OpSDiv,          {"i:==", Op::sdiv}},
    {OpUMod,          {"i:==", Op::urem}},
    {OpSRem,          {"i:==", Op::srem}},
    {OpSMod,          {"i:==", F(floored_remainder(x.s(0), x.s(1)))}},
    {OpIAddCarry,     {"i:==", Op::add, nullptr, HEDDLE_FORMULA(one_if(x.u(0) + x.u(1) < x.u(0), x.u(0)))}},
    {OpISubBorrow,    {"i:==", Op::sub, nullptr, HEDDLE_FORMULA(one_if(x.u(0) < x.u(1), x.u(0)))}},
    {OpUMulExtended,  {"i:==", Op::mul, nullptr, HEDDLE_FORMULA(high_product(Op::umulhi, x))}},
    {OpSMulExtended,  {"i:==", Op::mul, nullptr, HEDDLE_FORMULA(high_product(Op::smulhi, x))}},

    {OpFNegate,           {"f:=",  Op::fneg}},
    {OpFAdd,              {"f:==", Op::fadd}},
    {OpFSub,              {"f:==", Op::fsub}},
    {OpFMul,              {"f:==", Op::fmul}},
    {OpFDiv,              {"f:==", Op::fdiv}},
    {OpFRem,              {"f:==", F((x.flags != 0 ? lang::rem : lang::fmod)(x.f(0), x.f(1)))}},
    {OpFMod,              {"f:==", F(mod(x.f(0), x.f(1)))}},
    {OpVectorTimesScalar, {"f:==", Op::fmul}},
    {OpMatrixTimesScalar, {"f:==", Op::fmul}},

    {OpIsNan,             {"b:f",  F(isnan(x.f(0)))}},
    {OpIsInf,             {"b:f",  F(isinf(x.f(0)))}},
    {OpIsFinite,          {"b:f",  F(isfinite(x.f(0)))}},
    {OpIsNormal,          {"b:f",  F(isnormal(x.f(0)))}},
    {OpSignBitSet,        {"b:f",  F(signbit(x.f(0)))}},
    {OpLessOrGreater,     {"b:f^", F(differ(x.f(0), x.f(1)))}},
    {OpOrdered,           {"b:f^", F(!unordered(x.f(0), x.f(1)))}},
    {OpUnordered,         {"b:f^", F(unordered(x.f(0), x.f(1)))}},
    {OpLogicalEqual,      {"b:==", F(!(x.flag(0) ^ x.flag(1)))}},
    {OpLogicalNotEqual,   {"b:==", Op::xor_}},
    {OpLogicalOr,         {"b:==", Op::or_}},
    {OpLogicalAnd,        {"b:==", Op::and_}},
    {OpLogicalNot,        {"b:=",  F(!x.flag(0))}},
    {OpIEqual,            {"b:i^", Op::eq}},
    {OpINotEqual,         {"b:i^", Op::ne}},
    {OpULessThan,         {"b:i^", Op::ult}},
    {OpSLessThan,         {"b:i^", Op::slt}},
    {OpULessThanEqual,    {"b:i^", Op::ule}},
    {OpSLessThanEqual,    {"b:i^", Op::sle}},
    {OpUGreaterThan,      {"b:i^", F(x.u(0) > x.u(1))}},
    {OpSGreaterThan,      {"b:i^", F(x.s(0) > x.s(1))}},
    {OpUGreaterThanEqual, {"b:i^", F(x.u(0) >= x.u(1))}},
    {OpSGreaterThanEqual, {"b:i^", F(x.s(0) >= x.s(1))}},

    {OpFOrdEqual,              {"b:f^", Op::feq}},
    {OpFOrdNotEqual,           {"b:f^", F(differ(x.f(0), x.f(1)))}},
    {OpFOrdLessThan,           {"b:f^", Op::flt}},
    {OpFOrdLessThanEqual,      {"b:f^", Op::fle}},
    {OpFOrdGreaterThan,        {"b:f^", F(x.f(0) > x.f(1))}},
    {OpFOrdGreaterThanEqual,   {"b:f^", F(x.f(0) >= x.f(1))}},
    {OpFUnordEqual,            {"b:f^", F(!differ(x.f(0), x.f(1)))}},
    {OpFUnordNotEqual,         {"b:f^", Op::fne}},
    {OpFUnordLessThan,         {"b:f^", F(!(x.f(0) >= x.f(1)))}},
    {OpFUnordLessThanEqual,    {"b:f^", F(!(x.f(0) > x.f(1)))}},
    {OpFUnordGreaterThan,      {"b:f^", F(!(x.f(0) <= x.f(1)))}},
    {OpFUnordGreaterThanEqual, {"b:f^", F(!(x.f(0) < x.f(1)))}},

    {OpShiftRightLogical,    {"i:=i",   F(x.u(0) >> x.u(1).resize(x.width()))}},
    {OpShiftRightArithmetic, {"i:=i",   F(x.s(0) >> x.s(1).resize(x.width()))}},
    {OpShiftLeftLogical,     {"i:=i",   F(x.u(0) << x.u(1).resize(x.width()))}},
    {OpBitwiseOr,            {"i:==",   Op::or_}},
    {OpBitwiseXor,           {"i:==",   Op::xor_}},
    {OpBitwiseAnd,           {"i:==",   Op::and_}},
    {OpNot,                  {"i:=",    F(~x.u(0))}},
    {OpBitFieldInsert,       {"i:==ii", F(insert_bits(x.u(0), x.u(1), x.u(2), x.u(3)))}},
    {OpBitFieldSExtract,     {"i:=ii",  F(extract_bits(x.s(0), x.u(1), x.u(2)))}},
    {OpBitFieldUExtract,     {"i:=ii",  F(extract_bits(x.u(0), x.u(1), x.u(2)))}},
    {OpBitReverse,           {"i:=",    Op::bit_reverse}},
    {OpBitCount,             {"i:i",    F(UInt(x.b, x.b.op(Op::popcount, x.values[0])).resize(x.width()))}},
};
#undef F
// clang-format on

constexpr auto rules = [] {
    std::array<const Rule*, static_cast<size_t>(OpBitCount) + 1> by_opcode{};
    for (const Row& row : rows) by_opcode[static_cast<size_t>(row.opcode)] = &row.rule;
    return by_opcode;
}();

bool fits(char wanted, Type type, Type result, Type first) {
    switch (wanted) {
    case 'i': return is_int(type);
    case 'f': return is_float(type);
    case 'n': return is_int(type) || is_float(type);
    case 's': return type == Type::f32;
    case 'b': return is_bool(type);
    default: return type == (wanted == '=' ? result : first);
    }
}

void reduce(Translator& t, const Instruction& inst, Op op) {
    Builder& b = t.builder();
    const Values conditions = t.numbers(inst[0]);
    check(is_bool(b.type(conditions[0])), "an operand has the wrong type");
    Value result = conditions[0];
    for (const Value condition : conditions.subspan(1)) result = b.op(op, result, condition);
    t.define(inst, result);
}

// Gives the scalars of `first`, followed by those of the rule's second result.
Values apply_rule(Translator& t, const Instruction& inst, const Rule& rule, const DataType& first, Words operands) {
    Builder& b = t.builder();
    const Type type = first.only;
    const std::string_view wanted = rule.signature.substr(2);
    check(first.kind <= DataType::matrix && fits(rule.signature[0], type, type, type), "a result has the wrong type");
    check(operands.size() >= wanted.size(), "an instruction has too few operands");
    std::array<Values, 4> given;
    for (size_t i = 0; i < wanted.size(); ++i) {
        given[i] = t.numbers(operands[i]);
        check(fits(wanted[i], b.type(given[i][0]), type, b.type(given[0][0])) &&
                  (given[i].size() == first.scalars || given[i].size() == 1),
              "an operand has the wrong type");
    }
    const std::span<Value> results = t.room(size_t{first.scalars} * (rule.second != nullptr ? 2 : 1));
    const Decorations& decorations = t.binary().decorations(inst.result);
    const uint8_t flags = t.float_flags(inst);
    Components x{.b = b, .result = type, .flags = flags, .saturates = decorations.has(Decorations::saturated)};
    if (decorations.has(Decorations::rounding)) x.rounding = rounding_mode(decorations[Decorations::rounding]);
    const uint8_t op_flags = info(rule.op).signature == Signature::floating ? flags : 0;
    for (size_t c = 0; c < first.scalars; ++c) {
        for (size_t i = 0; i < wanted.size(); ++i) x.values[i] = given[i][given[i].size() == 1 ? 0 : c];
        results[c] = rule.op != Op::nop ? b.append({.op = rule.op, .type = type, .flags = op_flags, .args = x.values})
                                        : rule.formula(x);
        if (rule.second != nullptr) results[first.scalars + c] = rule.second(x);
    }
    return results;
}

}  // namespace

lang::Rounding rounding_mode(uint32_t mode) {
    using enum lang::Rounding;
    constexpr lang::Rounding modes[] = {nearest_even, toward_zero, up, down};
    check(mode < std::size(modes), "a rounding mode does not exist");
    return modes[mode];
}

void translate_by_rule(Translator& t, const Instruction& inst, const Rule& rule, Words operands) {
    const DataType& type = t.result_type(inst);
    t.define(inst, apply_rule(t, inst, rule, rule.second != nullptr ? type.part(0) : type, operands));
}

void translate_with_output(Translator& t, const Instruction& inst, const Rule& rule) {
    const DataType& type = t.result_type(inst);
    const Values both = apply_rule(t, inst, rule, type, inst.from(2));
    t.store(t.pointer(inst[inst.size() - 1]), both.subspan(type.scalars));
    t.define(inst, both.first(type.scalars));
}

// Where the widths differ, the first component has the lowest bits.
void translate_bitcast(Translator& t, const Instruction& inst, Id operand) {
    Builder& b = t.builder();
    const Values from = t.numbers(operand);
    const DataType& type = t.result_type(inst);
    const unsigned from_width = bit_width(b.type(from[0])), width = bit_width(type.only);
    check(from_width >= 8 && width >= 8 && from.size() * from_width == uint64_t{type.scalars} * width,
          "a bit cast changes the size");
    const auto bits = [&](size_t i) { return UInt(b, b.convert(Op::bitcast, int_type(from_width), from[i])); };
    const std::span<Value> results = t.room(type.scalars);
    for (size_t i = 0; i < results.size(); ++i) {
        const size_t first = i * width / from_width;
        UInt value = (bits(first) >> (i * width % from_width)).resize(width);
        for (size_t k = 1; k < width / from_width; ++k)
            value = value | (bits(first + k).resize(width) << (k * from_width));
        results[i] = b.convert(Op::bitcast, type.only, value.value);
    }
    t.define(inst, results);
}

bool translate_arithmetic(Translator& t, const Instruction& inst) {
    if (const auto opcode = static_cast<size_t>(inst.op); opcode < rules.size() && rules[opcode] != nullptr) {
        translate_by_rule(t, inst, *rules[opcode], inst.operands);
    } else if (inst.op == OpBitcast) {
        translate_bitcast(t, inst, inst[0]);
    } else if (inst.op >= OpSDot && inst.op <= OpSUDotAccSat) {
        translate_integer_dot(t, inst);
    } else if (inst.op == OpAny || inst.op == OpAll) {
        reduce(t, inst, inst.op == OpAny ? Op::or_ : Op::and_);
    } else {
        return translate_linear_algebra(t, inst);
    }
    return true;
}

}  // namespace heddle::spirv
