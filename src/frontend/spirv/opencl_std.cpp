// The extended instruction set OpenCL.std.
#include "frontend/spirv/opencl_std.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "builtins/integer.h"
#include "builtins/math_library.h"
#include "builtins/math_parts.h"
#include "builtins/numeric.h"
#include "frontend/spirv/arithmetic.h"
#include "frontend/spirv/geometry.h"

namespace heddle::spirv {
namespace {

using namespace OpenCLLIB;
using lang::Float;
using lang::Int;
using lang::UInt;
using math::call;

Float native(const Components& x, unsigned i) { return {x.b, x.values[i], flag::relaxed}; }
UInt on_bits(Op op, UInt x, UInt y) { return UInt(lang::apply(op, {{x}, {y}})); }
UInt raw_bits(const Components& x, unsigned i) {
    return {x.b, x.b.convert(Op::bitcast, int_type(x.width()), x.values[i])};
}

lang::Handle bit_select(const Components& x) {
    const UInt otherwise = raw_bits(x, 0), taken = raw_bits(x, 1), mask = raw_bits(x, 2);
    return lang::convert(Op::bitcast, x.result, otherwise ^ ((otherwise ^ taken) & mask));
}

lang::Handle choose(const Components& x, lang::Bool condition) {
    return {&x.b, x.b.select(condition.value, x.values[1], x.values[0])};
}

// Only a second operand needs a test for NaN, and a constant needs none.
Float extremum(Op op, const Components& x) {
    if (x.flags != 0) return call(op, x.f(0), x.f(1));
    const unsigned second = x.b.program().is_constant(x.values[0]) ? 0 : 1;
    return (op == Op::fmin ? lang::nmin : lang::nmax)(x.f(1 - second), x.f(second));
}

// Clang fuses the first product of a sum. Where the optimiser may choose, it shortens the chain of a recurrence.
Float multiply_add(const Components& x) {
    return x.flags != 0 ? (x.f(0) * x.f(1)) + x.f(2) : fma(x.f(0), x.f(1), x.f(2));
}

UInt upsample(const Components& x) {
    const UInt high = x.u(0).resize(x.width()) << (x.width() / 2);
    return high | x.u(1).resize(x.width());
}

// clang-format off
#define F(expression) Op::nop, HEDDLE_FORMULA(expression)
constexpr auto rules = [] {
    std::array<Rule, UMad_hi + 1> r{};
    r[Acos] =      {"f:=",   Op::acos};
    r[Acosh] =     {"f:=",   Op::acosh};
    r[Acospi] =    {"f:=",   F(acospi(x.f(0)))};
    r[Asin] =      {"f:=",   Op::asin};
    r[Asinh] =     {"f:=",   Op::asinh};
    r[Asinpi] =    {"f:=",   F(asinpi(x.f(0)))};
    r[Atan] =      {"f:=",   Op::atan};
    r[Atan2] =     {"f:==",  Op::atan2};
    r[Atanh] =     {"f:=",   Op::atanh};
    r[Atanpi] =    {"f:=",   F(atanpi(x.f(0)))};
    r[Atan2pi] =   {"f:==",  F(atan2pi(x.f(0), x.f(1)))};
    r[Cbrt] =      {"f:=",   F(cbrt(x.f(0)))};
    r[Ceil] =      {"f:=",   Op::ceil};
    r[Copysign] =  {"f:==",  F(copysign(x.f(0), x.f(1)))};
    r[Cos] =       {"f:=",   F(full_range(Op::cos, x.f(0)))};
    r[Cosh] =      {"f:=",   Op::cosh};
    r[Cospi] =     {"f:=",   F(cospi(x.f(0)))};
    r[Erfc] =      {"f:=",   F(erfc(x.f(0)))};
    r[Erf] =       {"f:=",   F(erf(x.f(0)))};
    r[Exp] =       {"f:=",   Op::exp};
    r[Exp2] =      {"f:=",   Op::exp2};
    r[Exp10] =     {"f:=",   F(exp10(x.f(0)))};
    r[Expm1] =     {"f:=",   F(expm1(x.f(0)))};
    r[Fabs] =      {"f:=",   Op::fabs};
    r[Fdim] =      {"f:==",  F(fdim(x.f(0), x.f(1)))};
    r[Floor] =     {"f:=",   Op::floor};
    r[Fma] =       {"f:===", F(exact_fma(x.f(0), x.f(1), x.f(2)))};
    r[Fmax] =      {"f:==",  F(extremum(Op::fmax, x))};
    r[Fmin] =      {"f:==",  F(extremum(Op::fmin, x))};
    r[Fmod] =      {"f:==",  F(fmod(x.f(0), x.f(1)))};
    r[Hypot] =     {"f:==",  F(hypot(x.f(0), x.f(1)))};
    r[Ilogb] =     {"i:f",   F(ilogb(x.f(0)))};
    r[Ldexp] =     {"f:=i",  F(ldexp(x.f(0).strict(), x.s(1)))};
    r[Lgamma] =    {"f:=",   F(lgamma(x.f(0)))};
    r[Log] =       {"f:=",   Op::log};
    r[Log2] =      {"f:=",   Op::log2};
    r[Log10] =     {"f:=",   F(log10(x.f(0)))};
    r[Log1p] =     {"f:=",   F(log1p(x.f(0)))};
    r[Logb] =      {"f:=",   F(logb(x.f(0)))};
    r[Mad] =       {"f:===", F(multiply_add(x))};
    r[Maxmag] =    {"f:==",  F(maxmag(x.f(0), x.f(1)))};
    r[Minmag] =    {"f:==",  F(minmag(x.f(0), x.f(1)))};
    r[Nan] =       {"f:i",   F(nan_with(x.u(0), x.result))};
    r[Nextafter] = {"f:==",  F(nextafter(x.f(0), x.f(1)))};
    r[Pow] =       {"f:==",  F(signed_pow(x.f(0), x.f(1)))};
    r[Pown] =      {"f:=i",  F(pown(x.f(0), x.s(1)))};
    r[Powr] =      {"f:==",  F(powr(x.f(0), x.f(1)))};
    r[Remainder] = {"f:==",  F(remquo(x.f(0), x.f(1)).remainder)};
    r[Rint] =      {"f:=",   Op::round_even};
    r[Rootn] =     {"f:=i",  F(rootn(x.f(0), x.s(1)))};
    r[Round] =     {"f:=",   F(round(x.f(0)))};
    r[Rsqrt] =     {"f:=",   Op::rsqrt};
    r[Sin] =       {"f:=",   F(full_range(Op::sin, x.f(0)))};
    r[Sinh] =      {"f:=",   Op::sinh};
    r[Sinpi] =     {"f:=",   F(sinpi(x.f(0)))};
    r[Sqrt] =      {"f:=",   Op::sqrt};
    r[Tan] =       {"f:=",   F(full_range(Op::tan, x.f(0)))};
    r[Tanh] =      {"f:=",   Op::tanh};
    r[Tanpi] =     {"f:=",   F(tanpi(x.f(0)))};
    r[Tgamma] =    {"f:=",   F(tgamma(x.f(0)))};
    r[Trunc] =     {"f:=",   Op::ftrunc};

    r[Fract] =     {"f:=",   F(fract_below_one(x.f(0))), HEDDLE_FORMULA(floor(x.f(0)))};
    r[Frexp] =     {"f:=",   F(frexp(x.f(0)).significand), HEDDLE_FORMULA(frexp(x.f(0)).exponent)};
    r[Lgamma_r] =  {"f:=",   F(lgamma(x.f(0))), HEDDLE_FORMULA(gamma_sign(x.f(0)))};
    r[Modf] =      {"f:=",   F(modf(x.f(0)).fraction), HEDDLE_FORMULA(modf(x.f(0)).whole)};
    r[Remquo] =    {"f:==",  F(remquo(x.f(0), x.f(1)).remainder), HEDDLE_FORMULA(remquo(x.f(0), x.f(1)).quotient)};
    r[Sincos] =    {"f:=",   r[Sin].op, r[Sin].formula, r[Cos].formula};

    r[Native_cos] =    {"f:=",  F(call(Op::cos, native(x, 0)))};
    r[Native_divide] = {"f:==", Op::fdiv};
    r[Native_exp] =    {"f:=",  F(call(Op::exp, native(x, 0)))};
    r[Native_exp2] =   {"f:=",  F(call(Op::exp2, native(x, 0)))};
    r[Native_exp10] =  {"f:=",  F(exp10(native(x, 0)))};
    r[Native_log] =    {"f:=",  F(call(Op::log, native(x, 0)))};
    r[Native_log2] =   {"f:=",  F(call(Op::log2, native(x, 0)))};
    r[Native_log10] =  {"f:=",  F(log10(native(x, 0)))};
    r[Native_powr] =   {"f:==", F(powr(native(x, 0), native(x, 1)))};
    r[Native_recip] =  {"f:=",  F(1 / x.f(0))};
    r[Native_rsqrt] =  {"f:=",  F(call(Op::rsqrt, native(x, 0)))};
    r[Native_sin] =    {"f:=",  F(call(Op::sin, native(x, 0)))};
    r[Native_sqrt] =   {"f:=",  Op::sqrt};
    r[Native_tan] =    {"f:=",  F(call(Op::tan, native(x, 0)))};
    // The half_ functions may be coarse, but keep the special values and the whole range.
    for (unsigned half = Half_cos; const Entrypoints same : {Cos, Native_divide, Exp, Exp2, Exp10, Log, Log2, Log10, Powr,
                                                             Native_recip, Rsqrt, Sin, Sqrt, Tan}) r[half++] = r[same];

    r[FClamp] =      {"f:===", F(clamp(x.f(0), x.f(1), x.f(2)))};
    r[Degrees] =     {"f:=",   F(degrees(x.f(0)))};
    r[FMax_common] = {"f:==",  Op::fmax};
    r[FMin_common] = {"f:==",  Op::fmin};
    r[Mix] =         {"f:===", F(fma(x.f(1) - x.f(0), x.f(2), x.f(0)))};
    r[Radians] =     {"f:=",   F(radians(x.f(0)))};
    r[OpenCLLIB::Step] = {"f:==",  F(step(x.f(0), x.f(1)))};
    r[Smoothstep] =  {"f:===", F(smoothstep(x.f(0), x.f(1), x.f(2)))};
    r[Sign] =        {"f:=",   F(select(isnan(x.f(0)), 0, sign(x.f(0))))};

    r[SAbs] =       {"i:=",   F(abs(x.s(0)))};
    r[UAbs] =       {"i:=",   F(x.u(0))};
    r[SAbs_diff] =  {"i:==",  F(abs_diff(x.s(0), x.s(1)))};
    r[UAbs_diff] =  {"i:==",  F(abs_diff(x.u(0), x.u(1)))};
    r[SAdd_sat] =   {"i:==",  F(add_sat(x.s(0), x.s(1)))};
    r[UAdd_sat] =   {"i:==",  F(add_sat(x.u(0), x.u(1)))};
    r[SSub_sat] =   {"i:==",  F(sub_sat(x.s(0), x.s(1)))};
    r[USub_sat] =   {"i:==",  F(sub_sat(x.u(0), x.u(1)))};
    r[SHadd] =      {"i:==",  F(hadd(x.s(0), x.s(1)))};
    r[UHadd] =      {"i:==",  F(hadd(x.u(0), x.u(1)))};
    r[SRhadd] =     {"i:==",  F(rhadd(x.s(0), x.s(1)))};
    r[URhadd] =     {"i:==",  F(rhadd(x.u(0), x.u(1)))};
    r[SClamp] =     {"i:===", F(clamp(x.s(0), x.s(1), x.s(2)))};
    r[UClamp] =     {"i:===", F(clamp(x.u(0), x.u(1), x.u(2)))};
    r[Clz] =        {"i:=",   Op::clz};
    r[Ctz] =        {"i:=",   F(ctz(x.u(0)))};
    r[Popcount] =   {"i:=",   Op::popcount};
    r[Rotate] =     {"i:==",  Op::rotl};
    r[SMax] =       {"i:==",  Op::smax};
    r[UMax] =       {"i:==",  Op::umax};
    r[SMin] =       {"i:==",  Op::smin};
    r[UMin] =       {"i:==",  Op::umin};
    r[SMul_hi] =    {"i:==",  Op::smulhi};
    r[UMul_hi] =    {"i:==",  Op::umulhi};
    r[SMad_hi] =    {"i:===", F(on_bits(Op::smulhi, x.u(0), x.u(1)) + x.u(2))};
    r[UMad_hi] =    {"i:===", F(on_bits(Op::umulhi, x.u(0), x.u(1)) + x.u(2))};
    r[SMad_sat] =   {"i:===", F(mad_sat(x.s(0), x.s(1), x.s(2)))};
    r[UMad_sat] =   {"i:===", F(mad_sat(x.u(0), x.u(1), x.u(2)))};
    r[SMul24] =     r[UMul24] =     {"i:==",  Op::mul};
    r[SMad24] =     r[UMad24] =     {"i:===", F((x.u(0) * x.u(1)) + x.u(2))};
    r[S_Upsample] = r[U_Upsample] = {"i:i^",  F(upsample(x))};

    r[Bitselect] = {"n:===", F(bit_select(x))};
    r[Select] =    {"n:==i", F(choose(x, x.s(2) < 0))};
    return r;
}();
constexpr Rule scalar_select{"n:==i", F(choose(x, x.s(2) != 0))};
#undef F
// clang-format on

// The letter that ends the next conversion of a format, or 0.
char take_conversion(std::string_view& format) {
    for (size_t start = 0; (start = format.find('%')) != std::string_view::npos;) {
        const size_t end = format.find_first_of("%aAcdeEfFgGiopsuxX", start + 1);
        if (end == std::string_view::npos) break;
        const char letter = format[end];
        format.remove_prefix(end + 1);
        if (letter != '%') return letter;
    }
    return 0;
}

void translate_printf(Translator& t, const Instruction& inst) {
    Builder& b = t.builder();
    const std::optional<std::string> format = t.string_at(t.address(inst[2]).index);
    if (!format) unsupported("a printf whose format is not a literal");
    std::vector<Value> values;
    for (std::string_view rest = *format; const Id id : inst.from(3)) {
        if (take_conversion(rest) == 's' && t.operand(id).type->is_address()) {
            values.push_back(t.string_number(t.address(id).index));
        } else {
            std::ranges::copy(t.numbers(id), std::back_inserter(values));
        }
    }
    const Value printed = b.print(*format, values);
    t.define(inst, b.select(printed, b.i32(0), b.i32(~0U)));
}

}  // namespace

void translate_opencl_std(Translator& t, const Instruction& inst) {
    const uint32_t number = inst[1];
    if (number < rules.size() && !rules[number].signature.empty()) {
        const Rule& rule = number == Select && t.result_type(inst).scalars == 1 ? scalar_select : rules[number];
        if (rule.second != nullptr) return translate_with_output(t, inst, rule);
        return translate_by_rule(t, inst, rule, inst.from(2));
    }
    if (number == Printf) return translate_printf(t, inst);
    if (number != Prefetch && !translate_opencl_vectors(t, inst) && !translate_opencl_geometry(t, inst))
        unsupported("instruction " + std::to_string(number) + " of OpenCL.std");
}

// Those of cl_khr_kernel_clock, which all read one clock.
bool is_built_in_function(std::string_view mangled_name) {
    const size_t name = mangled_name.starts_with("_Z") ? mangled_name.find_first_not_of("0123456789", 2) : 0;
    return mangled_name.substr(std::min(name, mangled_name.size())).starts_with("clock_read_");
}

void translate_imported_call(Translator& t, const Instruction& call) {
    const std::string_view name = t.binary().decorations(call[0]).name;
    if (!is_built_in_function(name)) unsupported("the function " + std::string(name) + ", which is not defined,");
    t.read_clock(call);
}

}  // namespace heddle::spirv
