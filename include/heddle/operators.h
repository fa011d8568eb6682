// Operators, select and conversions. An operand is a value, a vector or a C++ number, which takes the others' type.
#pragma once
#include "heddle/value.h"

namespace heddle::detail {

template <class... A>
concept Operands = (Traced<A> || ...) && (Operand<A> && ...);

// The type of the first traced operand.
template <class... A>
struct FirstTraced;
template <class A, class... Rest>
struct FirstTraced<A, Rest...> : FirstTraced<Rest...> {};
template <Traced A, class... Rest>
struct FirstTraced<A, Rest...> {
    using Element = typename A::Element;
};
template <class... A>
using ElementOf = typename FirstTraced<A...>::Element;

template <class A>
inline constexpr unsigned kind = kind_of(scalar_of<A>);
template <Traced A>
inline constexpr unsigned kind<A> = kind_of(scalar_of<typename A::Element>);

template <class... A>
constexpr int common_size() {
    constexpr int size = [] {
        int most = 1;
        for (const int n : {components_of<A>...}) most = n > most ? n : most;
        return most;
    }();
    static_assert(((components_of<A> == 1 || components_of<A> == size) && ...), "the vectors differ in size");
    return size;
}

template <unsigned kinds, class T>
constexpr void require() {
    constexpr bool suits = (kind<T> & kinds) != 0;
    static_assert(suits || kinds != floats, "this takes F16, F32 or F64 values: convert first, as in F32(x)");
    static_assert(suits || (kinds & floats) != 0 || kinds == bools, "this takes integers: convert or bit_cast first");
    static_assert(suits || kinds != bools, "this takes Bool values: compare first, as in x != 0");
    static_assert(suits || kinds == floats || (kinds & floats) == 0, "this takes integers or floats: convert first");
}

// Marks an operand that keeps its own type: a count of bits, an exponent or a condition.
template <class A>
struct Own {
    const A& operand;
};
template <class A>
inline constexpr int components_of<Own<A>> = components_of<A>;

template <class T, class A>
Handle component(Own<A> own, int i) {
    if constexpr (Traced<A>) {
        return own.operand.handle(i);
    } else {
        return component<A>(own.operand, i);
    }
}

template <class A>
Own<A> integer(const A& a) {
    static_assert(kind<A> == integers, "a count of bits, an exponent or an index is an integer");
    return {a};
}

// An operation on each component, with operands of type T and results of type R.
template <class R, class T, class... A>
auto each(Operation operation, const A&... operands) {
    constexpr int size = common_size<A...>();
    Handle results[size];
    for (int i = 0; i < size; ++i) results[i] = detail::apply(operation, {component<T>(operands, i)...});
    return Shaped<R, size>(Adopt{}, results);
}

template <unsigned kinds, class... A>
auto compute(Operation operation, const A&... operands) {
    using T = ElementOf<A...>;
    require<kinds, T>();
    return each<T, T>(operation, operands...);
}

// Comparing pairs gives a pair of masks.
template <unsigned kinds, class... A>
auto test(Operation operation, const A&... operands) {
    using T = ElementOf<A...>;
    require<kinds, T>();
    return each<std::conditional_t<kind<T> == pairs, T, bool>, T>(operation, operands...);
}

template <class P, class A>
auto advance(const P& pointer, const A& count, int64_t sign) {
    using T = typename P::Element;
    const auto step = sign * static_cast<int64_t>(sizeof(std::remove_pointer_t<T>));
    return each<T, T>(Operation::advance, pointer, integer(count), integer(step));
}

template <class P, class Q>
Value<int64_t> distance(const P& end, const Q& start) {
    using T = std::remove_pointer_t<typename P::Element>;
    const Handle bytes = apply(Operation::subtract, {convert(Scalar::i64, component<const T*>(end, 0)),
                                                     convert(Scalar::i64, component<const T*>(start, 0))});
    const Handle count = apply(Operation::divide, {bytes, literal(Scalar::i64, number(sizeof(T)))});
    return {Adopt{}, &count};
}

inline constexpr unsigned arithmetic = integers | floats | pairs, bit_sets = bools | integers | pairs;

template <class A>
concept Assignable = Traced<std::remove_cvref_t<A>>;

}  // namespace heddle::detail

namespace heddle::inline api {

#define HEDDLE_BINARY(symbol, ...)                 \
    template <class A, class B>                    \
        requires detail::Operands<A, B>            \
    auto operator symbol(const A& a, const B& b) { \
        using namespace detail;                    \
        __VA_ARGS__;                               \
    }
#define HEDDLE_COMPOUND(symbol, ...)                   \
    HEDDLE_BINARY(symbol, __VA_ARGS__)                 \
    template <detail::Assignable A, detail::Operand B> \
    void operator symbol## = (A && a, const B& b) {    \
        static_cast<A&&>(a) = a symbol b;              \
    }

// clang-format off
HEDDLE_COMPOUND(+, if constexpr (Traced<A> && kind<A> == addresses) return detail::advance(a, b, 1);
                   else if constexpr (Traced<B> && kind<B> == addresses) return detail::advance(b, a, 1);
                   else return compute<arithmetic>(Operation::add, a, b))
HEDDLE_COMPOUND(-, if constexpr (Traced<A> && kind<A> == addresses && kind<B> == addresses) return detail::distance(a, b);
                   else if constexpr (Traced<A> && kind<A> == addresses) return detail::advance(a, b, -1);
                   else return compute<arithmetic>(Operation::subtract, a, b))
HEDDLE_COMPOUND(*, return compute<arithmetic>(Operation::multiply, a, b))
HEDDLE_COMPOUND(/, return compute<integers | floats>(Operation::divide, a, b))
HEDDLE_COMPOUND(%, return compute<integers>(Operation::modulo, a, b))
HEDDLE_COMPOUND(&, return compute<bit_sets>(Operation::bit_and, a, b))
HEDDLE_COMPOUND(|, return compute<bit_sets>(Operation::bit_or, a, b))
HEDDLE_COMPOUND(^, return compute<bit_sets>(Operation::bit_xor, a, b))
HEDDLE_COMPOUND(<<, if constexpr (Traced<A>) return compute<integers | pairs>(Operation::shift_left, a, integer(b));
                    else return compute<integers>(Operation::shift_left, a, b))
HEDDLE_COMPOUND(>>, if constexpr (Traced<A>) return compute<integers | pairs>(Operation::shift_right, a, integer(b));
                    else return compute<integers>(Operation::shift_right, a, b))
// Both sides always run.
HEDDLE_BINARY(&&, return compute<bools>(Operation::bit_and, a, b))
HEDDLE_BINARY(||, return compute<bools>(Operation::bit_or, a, b))
HEDDLE_BINARY(==, return test<arithmetic | bools | addresses>(Operation::equal, a, b))
HEDDLE_BINARY(!=, return test<arithmetic | bools | addresses>(Operation::not_equal, a, b))
HEDDLE_BINARY(<, return test<arithmetic | addresses>(Operation::less, a, b))
HEDDLE_BINARY(<=, return test<arithmetic | addresses>(Operation::less_equal, a, b))
HEDDLE_BINARY(>, return b < a)
HEDDLE_BINARY(>=, return b <= a)
// clang-format on
#undef HEDDLE_COMPOUND
#undef HEDDLE_BINARY

template <detail::Traced A>
detail::Shaped<typename A::Element, A::heddle_components> operator+(const A& a) {
    return a;
}
template <detail::Traced A>
auto operator-(const A& a) {
    return detail::compute<detail::arithmetic>(detail::Operation::negate, a);
}
template <detail::Traced A>
auto operator~(const A& a) {
    return detail::compute<detail::integers | detail::pairs>(detail::Operation::invert, a);
}
template <detail::Traced A>
auto operator!(const A& a) {
    return detail::compute<detail::bools>(detail::Operation::invert, a);
}

template <class T>
Value<T>& operator++(Value<T>& a) {
    return a = a + 1;
}
template <class T>
Value<T>& operator--(Value<T>& a) {
    return a = a - 1;
}
template <class T>
Value<T> operator++(Value<T>& a, int) {
    const Value<T> old = a;
    ++a;
    return old;
}
template <class T>
Value<T> operator--(Value<T>& a, int) {
    const Value<T> old = a;
    --a;
    return old;
}

// `taken` where the condition holds, else `other`. The condition for pairs may be a comparison of pairs.
template <detail::Traced C, detail::Operand A, detail::Operand B>
auto select(const C& condition, const A& taken, const B& other) {
    constexpr bool by_half = detail::kind<C> == detail::pairs;
    static_assert(by_half || detail::kind<C> == detail::bools, "a condition is a Bool: compare first, as in x != 0");
    if constexpr (by_half) {
        return (condition & taken) | (~condition & other);
    } else if constexpr (detail::Traced<A> || detail::Traced<B>) {
        using T = detail::ElementOf<A, B>;
        return detail::each<T, T>(detail::Operation::select, detail::Own<C>{condition}, taken, other);
    } else {
        return select(condition, Value<std::common_type_t<A, B>>(taken), other);
    }
}

// The nearest value that the integer type To can hold, as in saturate<U8>(x). Floats round towards zero; NaN gives 0.
template <detail::Traced To, detail::Traced A>
To saturate(const A& a) {
    constexpr int size = A::heddle_components;
    static_assert(detail::kind<To> == detail::integers && To::heddle_components == size,
                  "saturate gives integers, as many as it is given");
    detail::require<detail::integers | detail::floats, A>();
    detail::Handle results[size];
    for (int i = 0; i < size; ++i)
        results[i] = detail::convert(detail::scalar_of<typename To::Element>, a.handle(i), true);
    return To(detail::Adopt{}, results);
}

// The same bits as another type, as in bit_cast<U32>(f) or bit_cast<U8x4>(pixel). Component x has the lowest bits.
template <detail::Traced To, detail::Traced A>
To bit_cast(const A& a) {
    static_assert(sizeof(typename To::Host) == sizeof(typename A::Host), "bit_cast needs two types of one size");
    static_assert(detail::kind<To> != detail::bools && detail::kind<A> != detail::bools, "a Bool has no bits to cast");
    detail::Handle from[A::heddle_components], to[To::heddle_components];
    for (int i = 0; i < A::heddle_components; ++i) from[i] = a.handle(i);
    detail::reinterpret(from, A::heddle_components, detail::scalar_of<typename To::Element>, to, To::heddle_components);
    return To(detail::Adopt{}, to);
}

}  // namespace heddle::inline api
