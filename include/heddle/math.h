// The math library. Each function takes values, vectors and C++ numbers, as the operators do.
#pragma once
#include "heddle/operators.h"

namespace heddle::inline api {

// clang-format off
#define HEDDLE_TAKES_1(name, ...) \
    template <detail::Traced A> \
    auto name(const A& x) { using namespace detail; return __VA_ARGS__(Operation::name, x); }
#define HEDDLE_TAKES_2(name, ...) \
    template <class A, class B> requires detail::Operands<A, B> \
    auto name(const A& x, const B& y) { using namespace detail; return __VA_ARGS__(Operation::name, x, y); }
#define HEDDLE_TAKES_3(name, ...) \
    template <class A, class B, class C> requires detail::Operands<A, B, C> \
    auto name(const A& x, const B& y, const C& z) { using namespace detail; return __VA_ARGS__(Operation::name, x, y, z); }

// min and max give y if either is NaN; fmin and fmax give the other.
#define HEDDLE_FN(name, operands, kinds) HEDDLE_TAKES_##operands(name, compute<kinds>)
HEDDLE_FN(abs, 1, integers | floats) HEDDLE_FN(sign, 1, integers | floats) HEDDLE_FN(min, 2, arithmetic) HEDDLE_FN(max, 2, arithmetic)
HEDDLE_FN(mul_hi, 2, integers | pairs) HEDDLE_FN(add_sat, 2, integers) HEDDLE_FN(sub_sat, 2, integers) HEDDLE_FN(hadd, 2, integers) HEDDLE_FN(rhadd, 2, integers)
HEDDLE_FN(clz, 1, integers) HEDDLE_FN(ctz, 1, integers) HEDDLE_FN(popcount, 1, integers) HEDDLE_FN(reverse_bits, 1, integers)
#undef HEDDLE_FN

#define HEDDLE_FN(name, operands) HEDDLE_TAKES_##operands(name, compute<floats>)
HEDDLE_FN(fma, 3) HEDDLE_FN(fmin, 2) HEDDLE_FN(fmax, 2) HEDDLE_FN(remainder, 2) HEDDLE_FN(rsqrt, 1) HEDDLE_FN(pow, 2) HEDDLE_FN(exp, 1) HEDDLE_FN(exp2, 1) HEDDLE_FN(log, 1) HEDDLE_FN(log2, 1)
HEDDLE_FN(sin, 1) HEDDLE_FN(cos, 1) HEDDLE_FN(tan, 1) HEDDLE_FN(asin, 1) HEDDLE_FN(acos, 1) HEDDLE_FN(atan, 1) HEDDLE_FN(atan2, 2)
HEDDLE_FN(sinh, 1) HEDDLE_FN(cosh, 1) HEDDLE_FN(tanh, 1) HEDDLE_FN(asinh, 1) HEDDLE_FN(acosh, 1) HEDDLE_FN(atanh, 1)
HEDDLE_FLOAT_FUNCTIONS(HEDDLE_FN)
#undef HEDDLE_FN

#define HEDDLE_FN(name, operands) HEDDLE_TAKES_1(name, test<floats>)
HEDDLE_FLOAT_TESTS(HEDDLE_FN)
#undef HEDDLE_FN
#undef HEDDLE_TAKES_1
#undef HEDDLE_TAKES_2
#undef HEDDLE_TAKES_3

// NaN gives `low`.
template <detail::Traced A, detail::Operand B, detail::Operand C>
auto clamp(const A& x, const B& low, const C& high) { return api::min(api::max(x, low), high); }

// For operands of one type, these beat those of std, which even a std::array element is enough to bring in.
template <detail::Traced A> auto min(const A& x, const A& y) { return detail::compute<detail::arithmetic>(detail::Operation::min, x, y); }
template <detail::Traced A> auto max(const A& x, const A& y) { return detail::compute<detail::arithmetic>(detail::Operation::max, x, y); }
template <detail::Traced A> auto clamp(const A& x, const A& low, const A& high) { return api::min(api::max(x, low), high); }
// clang-format on

template <detail::Traced A, detail::Operand E>
auto ldexp(const A& x, const E& exponent) {
    return detail::compute<detail::floats>(detail::Operation::ldexp, x, detail::integer(exponent));
}

template <class First, class Second>
struct Parts {
    First first;
    Second second;
};

// auto [significand, exponent] = frexp(x);
template <detail::Traced A>
auto frexp(const A& x) {
    const auto significand = detail::compute<detail::floats>(detail::Operation::significand, x);
    return Parts{significand, detail::each<int32_t, typename A::Element>(detail::Operation::exponent, x)};
}

// auto [whole, fraction] = modf(x);
template <detail::Traced A>
auto modf(const A& x) {
    return Parts{detail::compute<detail::floats>(detail::Operation::whole, x),
                 detail::compute<detail::floats>(detail::Operation::fraction, x)};
}

// Bits

template <detail::Traced A, detail::Operand N>
auto rotl(const A& x, const N& count) {
    return detail::compute<detail::integers>(detail::Operation::rotl, x, detail::integer(count));
}
template <detail::Traced A, detail::Operand N>
auto rotr(const A& x, const N& count) {
    return api::rotl(x, -count);
}

// `count` bits from bit `offset` up, extended with the sign if x has one. They must lie within x.
template <detail::Traced A, detail::Operand Offset, detail::Operand Count>
auto extract_bits(const A& x, const Offset& offset, const Count& count) {
    return detail::compute<detail::integers>(detail::Operation::extract_bits, x, detail::integer(offset),
                                             detail::integer(count));
}

// x, with those bits replaced by the lowest of `field`.
template <class A, class B, detail::Operand Offset, detail::Operand Count>
    requires detail::Operands<A, B>
auto insert_bits(const A& x, const B& field, const Offset& offset, const Count& count) {
    return detail::compute<detail::integers>(detail::Operation::insert_bits, x, field, detail::integer(offset),
                                             detail::integer(count));
}

// Between a float from 0 to 1, which is clamped, and the nearest integer of 1 to 16 bits.
inline U32 to_unorm(const F32& x, int bits) {
    const detail::Handle field = detail::to_unorm(x.handle(), bits);
    return {detail::Adopt{}, &field};
}
inline F32 from_unorm(const U32& field, int bits) {
    const detail::Handle x = detail::from_unorm(field.handle(), bits);
    return {detail::Adopt{}, &x};
}

// Between two or four floats and 32 bits, as in GLSL: unorm is from 0 to 1, snorm from -1 to 1. Halves come in twos.
using Packing = detail::Packing;

template <Packing packing, int N>
U32 pack(const Vec<float, N>& v) {
    static_assert(N == 2 || (N == 4 && packing != Packing::half), "32 bits hold two or four fields, or two halves");
    detail::Handle components[N];
    for (int i = 0; i < N; ++i) components[i] = v.handle(i);
    const detail::Handle packed = detail::pack(packing, components, N);
    return {detail::Adopt{}, &packed};
}

template <Packing packing, int N = packing == Packing::half ? 2 : 4>
Vec<float, N> unpack(const U32& packed) {
    static_assert(N == 2 || (N == 4 && packing != Packing::half), "32 bits hold two or four fields, or two halves");
    detail::Handle components[N];
    detail::unpack(packing, packed.handle(), components, N);
    return {detail::Adopt{}, components};
}

// Vectors

template <int N>
Bool any(const Vec<bool, N>& v) {
    Bool result = v.x;
    for (int i = 1; i < N; ++i) result |= v[i];
    return result;
}
template <int N>
Bool all(const Vec<bool, N>& v) {
    return !any(!v);
}

template <class T, int N>
Value<T> sum(const Vec<T, N>& v) {
    Value<T> result = v.x;
    for (int i = 1; i < N; ++i) result += v[i];
    return result;
}
template <class T, int N>
Value<T> dot(const Vec<T, N>& a, const Vec<T, N>& b) {
    return sum(a * b);
}
template <class T, int N>
Value<T> length(const Vec<T, N>& v) {
    return sqrt(dot(v, v));
}
template <class T, int N>
Vec<T, N> normalize(const Vec<T, N>& v) {
    return v * rsqrt(dot(v, v));
}
template <class T>
Vec<T, 3> cross(const Vec<T, 3>& a, const Vec<T, 3>& b) {
    return {(a.y * b.z) - (a.z * b.y), (a.z * b.x) - (a.x * b.z), (a.x * b.y) - (a.y * b.x)};
}

}  // namespace heddle::inline api
