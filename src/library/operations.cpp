// Operations on the public types, as instructions or as the formulas in builtins/.
#include <algorithm>

#include "builtins/convert.h"
#include "builtins/integer.h"
#include "builtins/math_library.h"
#include "builtins/numeric.h"
#include "ir/error.h"
#include "library/pairs.h"
#include "library/trace.h"

namespace heddle::detail {
namespace {

using lang::Float;
using lang::Int;
using lang::UInt;
using Operands = std::array<Typed, 4>;

// In the order of Operation. Bools and pointers count as unsigned.
struct Instruction {
    Op for_signed, for_unsigned = for_signed, for_floats = for_signed;
};
// clang-format off
constexpr Instruction instructions[] = {
    {Op::add, Op::add, Op::fadd}, {Op::sub, Op::sub, Op::fsub}, {Op::mul, Op::mul, Op::fmul},
    {Op::sdiv, Op::udiv, Op::fdiv}, {Op::srem, Op::urem}, {Op::and_}, {Op::or_}, {Op::xor_}, {Op::shl},
    {Op::ashr, Op::lshr}, {Op::rotl}, {Op::smin, Op::umin, Op::fmin}, {Op::smax, Op::umax, Op::fmax},
    {Op::smulhi, Op::umulhi}, {Op::eq, Op::eq, Op::feq}, {Op::ne, Op::ne, Op::fne}, {Op::slt, Op::ult, Op::flt},
    {Op::sle, Op::ule, Op::fle}, {Op::clz}, {Op::popcount}, {Op::bit_reverse},
    {Op::rsqrt}, {Op::exp}, {Op::exp2}, {Op::log}, {Op::log2}, {Op::asin}, {Op::acos}, {Op::atan}, {Op::atan2},
    {Op::sinh}, {Op::cosh}, {Op::tanh}, {Op::asinh}, {Op::acosh}, {Op::atanh},
};
// clang-format on
static_assert(std::size(instructions) == static_cast<size_t>(Operation::negate));

lang::Handle instruction(Op op, const Operands& operands) {
    const Typed& x = operands[0];
    if (info(op).operands == 1) return lang::apply(op, {{x}});
    if (x.scalar == Scalar::boolean && is_comparison(op)) {
        const lang::Bool differ = lang::Bool(x) ^ lang::Bool(operands[1]);
        return op == Op::eq ? !differ : differ;
    }
    // A count of bits has a type of its own.
    if (is_int(x.type())) return lang::apply(op, {{x}, {UInt(operands[1]).resize(x.width())}});
    return lang::apply(op, {{x}, {operands[1]}});
}

Int widest(const Typed& integer) { return Int(lang::cast(integer, integer.is_signed(), {Type::i64})); }

template <class Integer>
lang::Handle integer_formula(Operation operation, const Operands& operands) {
    const Integer x(operands[0]), y(operands[1]);
    const UInt third(operands[2]);
    switch (operation) {
    case Operation::negate: return -x;
    case Operation::invert: return ~x;
    case Operation::abs: return operands[0].is_signed() ? Integer(abs(Int(x))) : x;
    case Operation::sign: return operands[0].is_signed() ? Integer(sign(Int(x))) : min(x, 1);
    case Operation::ctz: return ctz(UInt(x));
    case Operation::extract_bits: return extract_bits(x, UInt(y), third);
    case Operation::insert_bits: return insert_bits(UInt(x), UInt(y), third, UInt(operands[3]));
    case Operation::advance: return Int(x) + (widest(operands[1]) * Int(third));
    case Operation::add_sat: return add_sat(x, y);
    case Operation::sub_sat: return sub_sat(x, y);
    case Operation::hadd: return hadd(x, y);
    case Operation::rhadd: return rhadd(x, y);
    default: internal_error("an operation does not take integers");
    }
}

lang::Handle float_formula(Operation operation, const Operands& operands) {
    const Float x(operands[0]), y(operands[1]), z(operands[2]);
    switch (operation) {
#define OPERANDS_1 x
#define OPERANDS_2 x, y
#define OPERANDS_3 x, y, z
#define X(name, count) \
    case Operation::name: return lang::name(OPERANDS_##count);
        HEDDLE_FLOAT_FUNCTIONS(X)
        HEDDLE_FLOAT_TESTS(X)
#undef X
    case Operation::negate: return -x;
    case Operation::abs: return abs(x);
    case Operation::sign: return sign(x);
    case Operation::fma: return exact_fma(x, y, z);
    case Operation::pow: return signed_pow(x, y);
    case Operation::sin: return full_range(Op::sin, x);
    case Operation::cos: return full_range(Op::cos, x);
    case Operation::tan: return full_range(Op::tan, x);
    case Operation::fmin: return nmin(x, y);
    case Operation::fmax: return nmax(x, y);
    case Operation::remainder: return remquo(x, y).remainder;
    case Operation::ldexp:
        return ldexp(x, Int(lang::saturate(operands[1], operands[1].is_signed(), {Type::i32, true})));
    case Operation::significand: return frexp(x).significand;
    case Operation::exponent: return frexp(x).exponent;
    case Operation::whole: return modf(x).whole;
    case Operation::fraction: return modf(x).fraction;
    default: internal_error("an operation does not take floats");
    }
}

unsigned checked_field(int bits) {
    if (bits < 1 || bits > 16) throw Error("a unorm has from 1 to 16 bits, not " + std::to_string(bits));
    return bits;
}

}  // namespace

Op instruction_for(Operation operation, const Typed& x) {
    const Instruction& row = instructions[static_cast<uint8_t>(operation)];
    return is_float(x.type()) ? row.for_floats : x.is_signed() ? row.for_signed : row.for_unsigned;
}

Handle literal(Scalar type, Number number) {
    Trace& t = Trace::current();
    return t.make(type, t.b.constant(describe(type).type, bits_as(type, number)));
}

Handle apply(Operation operation, std::initializer_list<Handle> operands) {
    Trace& t = Trace::current();
    Operands values;
    std::ranges::transform(operands, values.begin(), [&](Handle operand) { return t.read(operand); });
    const Typed& x = values[0];
    if (operation == Operation::select) return t.make(values[1].scalar, lang::choose(x, {values[1]}, {values[2]}));
    if (kind_of(x.scalar) == pairs)
        return t.make(x.scalar, on_pairs(operation, x.is_signed(), UInt(x), UInt(values[1])));
    const lang::Handle result = operation < Operation::negate ? instruction(instruction_for(operation, x), values)
                                : is_float(x.type())          ? float_formula(operation, values)
                                : x.is_signed()               ? integer_formula<Int>(operation, values)
                                                              : integer_formula<UInt>(operation, values);
    return t.make(result.type() == Type::b1          ? Scalar::boolean
                  : operation == Operation::exponent ? Scalar::i32
                                                     : x.scalar,
                  result);
}

Handle convert(Scalar to, Handle value, bool saturates) {
    Trace& t = Trace::current();
    const Typed from = t.read(value);
    lang::Handle x = from;
    if (from.scalar == to) return t.make(to, x);
    if (from.scalar == Scalar::bf16) x = lang::from_bfloat(UInt(x));
    if (to == Scalar::boolean) return t.make(to, is_float(x.type()) ? Float(x) != 0 : UInt(x) != 0);
    if (from.scalar == Scalar::boolean)
        return t.make(to, t.b.select(x.value, t.b.constant(describe(to).type, bits_as(to, number(1))),
                                     t.b.constant(describe(to).type, 0)));
    if (to == Scalar::bf16) return t.make(to, lang::to_bfloat(Float(lang::cast(x, from.is_signed(), {Type::f32}))));
    return t.make(to, (saturates ? lang::saturate : lang::cast)(x, from.is_signed(),
                                                                {describe(to).type, describe(to).is_signed}));
}

Handle to_unorm(Handle value, int bits) {
    Trace& t = Trace::current();
    return t.make(Scalar::u32, lang::pack_field(lang::Packing::unorm, Float(t.read(value)), checked_field(bits)));
}

Handle from_unorm(Handle field, int bits) {
    Trace& t = Trace::current();
    const double one = (1U << checked_field(bits)) - 1;
    return t.make(Scalar::f32, lang::divide_field(to_float(Int(t.read(field)), Type::f32), one));
}

static_assert(static_cast<lang::Packing>(Packing::snorm) == lang::Packing::snorm &&
              static_cast<lang::Packing>(Packing::half) == lang::Packing::half);

Handle pack(Packing packing, const Handle* components, int count) {
    Trace& t = Trace::current();
    std::vector<Float> values;
    for (int i = 0; i < count; ++i) values.emplace_back(t.read(components[i]));
    return t.make(Scalar::u32, lang::pack(static_cast<lang::Packing>(packing), values));
}

void unpack(Packing packing, Handle packed, Handle* components, int count) {
    Trace& t = Trace::current();
    const UInt bits(t.read(packed));
    for (int i = 0; i < count; ++i)
        components[i] = t.make(Scalar::f32, lang::unpack(static_cast<lang::Packing>(packing), bits, count, i));
}

}  // namespace heddle::detail
