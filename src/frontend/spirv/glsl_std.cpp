// The extended instruction set GLSL.std.450.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "builtins/numeric.h"
#include "frontend/spirv/arithmetic.h"
#include "frontend/spirv/geometry.h"

namespace heddle::spirv {
namespace {

using lang::Packing;

// clang-format off
#define F(expression) Op::nop, HEDDLE_FORMULA(expression)
constexpr auto rules = [] {
    std::array<Rule, GLSLstd450Count> r{};
    r[GLSLstd450Round] =       {"f:=",   Op::round_even};
    r[GLSLstd450RoundEven] =   {"f:=",   Op::round_even};
    r[GLSLstd450Trunc] =       {"f:=",   Op::ftrunc};
    r[GLSLstd450FAbs] =        {"f:=",   Op::fabs};
    r[GLSLstd450SAbs] =        {"i:=",   F(abs(x.s(0)))};
    r[GLSLstd450FSign] =       {"f:=",   F(sign(x.f(0)))};
    r[GLSLstd450SSign] =       {"i:=",   F(sign(x.s(0)))};
    r[GLSLstd450Floor] =       {"f:=",   Op::floor};
    r[GLSLstd450Ceil] =        {"f:=",   Op::ceil};
    r[GLSLstd450Fract] =       {"f:=",   F(fract(x.f(0)))};
    r[GLSLstd450Radians] =     {"f:=",   F(radians(x.f(0)))};
    r[GLSLstd450Degrees] =     {"f:=",   F(degrees(x.f(0)))};
    r[GLSLstd450Sin] =         {"f:=",   Op::sin};
    r[GLSLstd450Cos] =         {"f:=",   Op::cos};
    r[GLSLstd450Tan] =         {"f:=",   Op::tan};
    r[GLSLstd450Asin] =        {"f:=",   Op::asin};
    r[GLSLstd450Acos] =        {"f:=",   Op::acos};
    r[GLSLstd450Atan] =        {"f:=",   Op::atan};
    r[GLSLstd450Sinh] =        {"f:=",   Op::sinh};
    r[GLSLstd450Cosh] =        {"f:=",   Op::cosh};
    r[GLSLstd450Tanh] =        {"f:=",   Op::tanh};
    r[GLSLstd450Asinh] =       {"f:=",   Op::asinh};
    r[GLSLstd450Acosh] =       {"f:=",   Op::acosh};
    r[GLSLstd450Atanh] =       {"f:=",   Op::atanh};
    r[GLSLstd450Atan2] =       {"f:==",  Op::atan2};
    r[GLSLstd450Pow] =         {"f:==",  Op::pow};
    r[GLSLstd450Exp] =         {"f:=",   Op::exp};
    r[GLSLstd450Log] =         {"f:=",   Op::log};
    r[GLSLstd450Exp2] =        {"f:=",   Op::exp2};
    r[GLSLstd450Log2] =        {"f:=",   Op::log2};
    r[GLSLstd450Sqrt] =        {"f:=",   Op::sqrt};
    r[GLSLstd450InverseSqrt] = {"f:=",   Op::rsqrt};
    r[GLSLstd450ModfStruct] =  {"f:=",   F(modf(x.f(0)).fraction), HEDDLE_FORMULA(modf(x.f(0)).whole)};
    r[GLSLstd450FrexpStruct] = {"f:=",   F(frexp(x.f(0)).significand), HEDDLE_FORMULA(frexp(x.f(0)).exponent)};
    r[GLSLstd450Ldexp] =       {"f:=i",  F(ldexp(x.f(0), x.s(1)))};
    r[GLSLstd450FMin] =        {"f:==",  Op::fmin};
    r[GLSLstd450UMin] =        {"i:==",  Op::umin};
    r[GLSLstd450SMin] =        {"i:==",  Op::smin};
    r[GLSLstd450NMin] =        {"f:==",  F(nmin(x.f(0), x.f(1)))};
    r[GLSLstd450FMax] =        {"f:==",  Op::fmax};
    r[GLSLstd450UMax] =        {"i:==",  Op::umax};
    r[GLSLstd450SMax] =        {"i:==",  Op::smax};
    r[GLSLstd450NMax] =        {"f:==",  F(nmax(x.f(0), x.f(1)))};
    r[GLSLstd450FClamp] =      {"f:===", F(clamp(x.f(0), x.f(1), x.f(2)))};
    r[GLSLstd450UClamp] =      {"i:===", F(clamp(x.u(0), x.u(1), x.u(2)))};
    r[GLSLstd450SClamp] =      {"i:===", F(clamp(x.s(0), x.s(1), x.s(2)))};
    r[GLSLstd450NClamp] =      {"f:===", F(nmin(nmax(x.f(0), x.f(1)), x.f(2)))};
    r[GLSLstd450FMix] =        {"f:===", F(mix(x.f(0), x.f(1), x.f(2)))};
    r[GLSLstd450Step] =        {"f:==",  F(step(x.f(0), x.f(1)))};
    r[GLSLstd450SmoothStep] =  {"f:===", F(smoothstep(x.f(0), x.f(1), x.f(2)))};
    r[GLSLstd450Fma] =         {"f:===", Op::fma};
    r[GLSLstd450FindILsb] =    {"i:i",   F(find_lsb(x.u(0)).resize(x.width()))};
    r[GLSLstd450FindSMsb] =    {"i:i",   F(find_smsb(x.s(0)).resize(x.width()))};
    r[GLSLstd450FindUMsb] =    {"i:i",   F(find_umsb(x.u(0)).resize(x.width()))};
    return r;
}();
#undef F
// clang-format on

struct Format {
    uint32_t pack, unpack;
    Packing packing;
    unsigned components;
};

constexpr Format formats[] = {
    {GLSLstd450PackSnorm4x8, GLSLstd450UnpackSnorm4x8, Packing::snorm, 4},
    {GLSLstd450PackUnorm4x8, GLSLstd450UnpackUnorm4x8, Packing::unorm, 4},
    {GLSLstd450PackSnorm2x16, GLSLstd450UnpackSnorm2x16, Packing::snorm, 2},
    {GLSLstd450PackUnorm2x16, GLSLstd450UnpackUnorm2x16, Packing::unorm, 2},
    {GLSLstd450PackHalf2x16, GLSLstd450UnpackHalf2x16, Packing::half, 2},
};

void translate_pack(Translator& t, const Instruction& inst, const Format& format) {
    const Values given = t.numbers(inst[2]);
    check(given.size() == format.components && t.builder().type(given[0]) == Type::f32,
          "an operand has the wrong type");
    const auto at = [&](size_t i) { return lang::Float(t.builder(), given[i % given.size()], t.float_flags(inst)); };
    const std::array components{at(0), at(1), at(2), at(3)};
    t.define(inst, pack(format.packing, std::span(components).first(given.size())).value);
}

void translate_unpack(Translator& t, const Instruction& inst, const Format& format) {
    const lang::UInt packed(t.builder(), t.number(inst[2], [](Type type) { return type == Type::i32; }));
    const std::span<Value> results = t.room(format.components);
    for (unsigned i = 0; i < format.components; ++i)
        results[i] = unpack(format.packing, packed, format.components, i).value;
    t.define(inst, results);
}

}  // namespace

void translate_glsl_std(Translator& t, const Instruction& inst) {
    const uint32_t number = inst[1];
    if (number < rules.size() && !rules[number].signature.empty())
        return translate_by_rule(t, inst, rules[number], inst.from(2));
    if (number == GLSLstd450Modf) return translate_with_output(t, inst, rules[GLSLstd450ModfStruct]);
    if (number == GLSLstd450Frexp) return translate_with_output(t, inst, rules[GLSLstd450FrexpStruct]);
    if (number == GLSLstd450PackDouble2x32 || number == GLSLstd450UnpackDouble2x32)
        return translate_bitcast(t, inst, inst[2]);
    for (const Format& format : formats) {
        if (number == format.pack) return translate_pack(t, inst, format);
        if (number == format.unpack) return translate_unpack(t, inst, format);
    }
    if (!translate_geometry(t, inst)) unsupported("instruction " + std::to_string(number) + " of GLSL.std.450");
}

}  // namespace heddle::spirv
