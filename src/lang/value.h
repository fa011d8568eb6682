// Typed values over the builder, for writing formulas. A value's width is known only at run time, so one formula
// serves them all. A C++ literal takes the type of the value that it meets.
#pragma once
#include <initializer_list>

#include "ir/builder.h"

namespace heddle::lang {

struct Handle {
    Builder* builder = nullptr;
    Value value = 0;
    uint8_t flags = 0;  // flag::relaxed or none. An operation has the flags that all of its operands have.

    Type type() const { return builder->type(value); }
    unsigned width() const { return bit_width(type()); }
};

// A value, or a literal that has no type yet.
struct Term {
    Handle handle{};
    double real = 0;
    uint64_t bits = 0;
};

// At least one of the terms is a value.
Handle apply(Op op, std::initializer_list<Term> terms);
Handle choose(Handle condition, const Term& taken, const Term& otherwise);
Handle convert(Op op, Type to, Handle from);

template <class Typed, class Literal>
struct Operand : Term {
    Operand(Typed typed) : Term{.handle = typed} {}              // NOLINT(*-explicit-*)
    Operand(Literal literal) : Term(Typed::literal(literal)) {}  // NOLINT(*-explicit-*)
};

struct Bool : Handle {
    Bool(Builder& b, Value v) : Handle{&b, v} {}
    explicit Bool(Handle handle) : Handle(handle) {}
};

inline Bool operator&(Bool a, Bool b) { return Bool(apply(Op::and_, {{a}, {b}})); }
inline Bool operator|(Bool a, Bool b) { return Bool(apply(Op::or_, {{a}, {b}})); }
inline Bool operator^(Bool a, Bool b) { return Bool(apply(Op::xor_, {{a}, {b}})); }
inline Bool operator!(Bool a) { return {*a.builder, a.builder->invert(a.value)}; }

template <bool Signed>
struct Integer : Handle {
    using Arg = Operand<Integer, uint64_t>;

    Integer(Builder& b, Value v) : Handle{&b, v} {}
    explicit Integer(Handle handle) : Handle(handle) {}  // also changes between Int and UInt

    static Term literal(uint64_t bits) { return {.bits = bits}; }
    Integer constant(uint64_t bits) const { return {*builder, builder->constant(type(), bits)}; }

    // Truncates, or extends according to the sign.
    Integer resize(unsigned bits) const {
        constexpr Op extend = Signed ? Op::sext : Op::zext;
        return Integer(convert(bits < width() ? Op::trunc : extend, int_type(bits), *this));
    }

    friend Integer operator+(Arg a, Arg b) { return Integer(apply(Op::add, {a, b})); }
    friend Integer operator-(Arg a, Arg b) { return Integer(apply(Op::sub, {a, b})); }
    friend Integer operator*(Arg a, Arg b) { return Integer(apply(Op::mul, {a, b})); }
    friend Integer operator/(Arg a, Arg b) { return Integer(apply(Signed ? Op::sdiv : Op::udiv, {a, b})); }
    friend Integer operator%(Arg a, Arg b) { return Integer(apply(Signed ? Op::srem : Op::urem, {a, b})); }
    friend Integer operator&(Arg a, Arg b) { return Integer(apply(Op::and_, {a, b})); }
    friend Integer operator|(Arg a, Arg b) { return Integer(apply(Op::or_, {a, b})); }
    friend Integer operator^(Arg a, Arg b) { return Integer(apply(Op::xor_, {a, b})); }
    friend Integer operator<<(Arg a, Arg b) { return Integer(apply(Op::shl, {a, b})); }
    friend Integer operator>>(Arg a, Arg b) { return Integer(apply(Signed ? Op::ashr : Op::lshr, {a, b})); }
    friend Integer operator-(Integer a) { return 0 - a; }
    friend Integer operator~(Integer a) { return a ^ ~0ULL; }

    friend Bool operator==(Arg a, Arg b) { return Bool(apply(Op::eq, {a, b})); }
    friend Bool operator!=(Arg a, Arg b) { return Bool(apply(Op::ne, {a, b})); }
    friend Bool operator<(Arg a, Arg b) { return Bool(apply(Signed ? Op::slt : Op::ult, {a, b})); }
    friend Bool operator<=(Arg a, Arg b) { return Bool(apply(Signed ? Op::sle : Op::ule, {a, b})); }
    friend Bool operator>(Arg a, Arg b) { return Bool(apply(Signed ? Op::slt : Op::ult, {b, a})); }
    friend Bool operator>=(Arg a, Arg b) { return Bool(apply(Signed ? Op::sle : Op::ule, {b, a})); }

    friend Integer min(Arg a, Arg b) { return Integer(apply(Signed ? Op::smin : Op::umin, {a, b})); }
    friend Integer max(Arg a, Arg b) { return Integer(apply(Signed ? Op::smax : Op::umax, {a, b})); }
    friend Integer clamp(Integer a, Arg low, Arg high) { return min(max(a, low), high); }
    friend Integer select(Bool condition, Arg a, Arg b) { return Integer(choose(condition, a, b)); }
    friend Integer clz(Integer a) { return Integer(apply(Op::clz, {{a}})); }
};
using Int = Integer<true>;
using UInt = Integer<false>;

struct Float : Handle {
    using Arg = Operand<Float, double>;

    Float(Builder& b, Value v, uint8_t float_flags = 0) : Handle{&b, v, float_flags} {}
    explicit Float(Handle handle) : Handle(handle) {}

    static Term literal(double real) { return {.real = real}; }
    Float constant(double real) const { return {*builder, builder->floating(type(), real), flags}; }

    bool relaxed() const { return (flags & flag::relaxed) != 0; }
    Float strict() const { return {*builder, value}; }
    Float resize(unsigned bits) const { return Float(convert(Op::fconvert, float_type(bits), *this)); }

    unsigned fraction_bits() const;  // those that are stored: 10, 23 or 52
    int exponent_bias() const { return (1 << (width() - fraction_bits() - 2)) - 1; }

    UInt bits() const { return UInt(convert(Op::bitcast, int_type(width()), *this)); }
    Float with_bits(Handle integer) const {  // keeps this value's type and flags
        return {*builder, convert(Op::bitcast, type(), integer).value, flags};
    }
};

inline Float operator+(Float::Arg a, Float::Arg b) { return Float(apply(Op::fadd, {a, b})); }
inline Float operator-(Float::Arg a, Float::Arg b) { return Float(apply(Op::fsub, {a, b})); }
inline Float operator*(Float::Arg a, Float::Arg b) { return Float(apply(Op::fmul, {a, b})); }
inline Float operator/(Float::Arg a, Float::Arg b) { return Float(apply(Op::fdiv, {a, b})); }
inline Float operator-(Float a) { return Float(apply(Op::fneg, {{a}})); }

inline Bool operator==(Float::Arg a, Float::Arg b) { return Bool(apply(Op::feq, {a, b})); }
inline Bool operator!=(Float::Arg a, Float::Arg b) { return Bool(apply(Op::fne, {a, b})); }
inline Bool operator<(Float::Arg a, Float::Arg b) { return Bool(apply(Op::flt, {a, b})); }
inline Bool operator<=(Float::Arg a, Float::Arg b) { return Bool(apply(Op::fle, {a, b})); }
inline Bool operator>(Float::Arg a, Float::Arg b) { return b < a; }
inline Bool operator>=(Float::Arg a, Float::Arg b) { return b <= a; }

inline Float fma(Float::Arg a, Float::Arg b, Float::Arg c) { return Float(apply(Op::fma, {a, b, c})); }
inline Float abs(Float a) { return Float(apply(Op::fabs, {{a}})); }
inline Float sqrt(Float a) { return Float(apply(Op::sqrt, {{a}})); }
inline Float floor(Float a) { return Float(apply(Op::floor, {{a}})); }
inline Float ceil(Float a) { return Float(apply(Op::ceil, {{a}})); }
inline Float trunc(Float a) { return Float(apply(Op::ftrunc, {{a}})); }
inline Float round_even(Float a) { return Float(apply(Op::round_even, {{a}})); }
inline Float select(Bool condition, Float::Arg a, Float::Arg b) { return Float(choose(condition, a, b)); }

// These give b if either operand is NaN, so clamp turns NaN into `low`.
inline Float min(Float::Arg a, Float::Arg b) { return Float(apply(Op::fmin, {a, b})); }
inline Float max(Float::Arg a, Float::Arg b) { return Float(apply(Op::fmax, {a, b})); }
inline Float clamp(Float a, Float::Arg low, Float::Arg high) { return min(max(a, low), high); }

inline Float to_float(Int a, Type to) { return Float(convert(Op::stof, to, a)); }
inline Float to_float(UInt a, Type to) { return Float(convert(Op::utof, to, a)); }
inline Int to_int(Float a, Type to = Type::i32) { return Int(convert(Op::ftos, to, a)); }

}  // namespace heddle::lang
