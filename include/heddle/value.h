// The values of a kernel, and short vectors of them. Each is a variable, and behaves as its C++ type would if the
// lambda itself ran for every work-item.
#pragma once
#include <cstddef>

#include "heddle/detail/trace.h"
#include "heddle/error.h"

namespace heddle::inline api {
template <class T>
class Value;
template <class T, int N>
class Vec;
}  // namespace heddle::inline api

namespace heddle::detail {

// A Value or Vec, or something derived from one.
template <class A>
concept Traced = requires { A::heddle_components; };

template <class A>
concept Operand = Traced<A> || HostScalar<A> || std::is_null_pointer_v<A>;

// Marks the constructor that takes over fresh handles.
struct Adopt {};

template <class T, int N>
using Shaped = std::conditional_t<N == 1, Value<T>, Vec<T, N>>;

template <class A>
inline constexpr int components_of = 1;
template <Traced A>
inline constexpr int components_of<A> = A::heddle_components;

// Component i of an operand, which must suit type T. A scalar stands for every component.
template <class T, class A>
Handle component(const A& a, int i) {
    if constexpr (Traced<A>) {
        using From = typename A::Element;
        static_assert(std::is_same_v<From, T> ||
                          (std::is_pointer_v<From> && std::is_pointer_v<T> && std::is_convertible_v<From, T>),
                      "Heddle never converts a value by itself: convert one of them, as in F32(i) or U8(x)");
        return a.handle(i);
    } else if constexpr (std::is_null_pointer_v<A>) {
        static_assert(std::is_pointer_v<T>, "nullptr goes only with a Pointer");
        return literal(Scalar::address, {Scalar::address, 0});
    } else {
        constexpr unsigned from = kind_of(scalar_of<A>), to = kind_of(scalar_of<T>);
        constexpr bool suits = to == addresses ? std::is_convertible_v<A, T>
                                               : scalar_of<A> == scalar_of<T> || (from == integers && to != bools) ||
                                                     (from == floats && (to & (floats | storage_only)) != 0);
        static_assert(suits,
                      "this C++ value does not suit the kernel value that it meets: an integer goes with any "
                      "number, and a float only with floats. Convert the kernel value, as in F32(i) * 0.5f");
        return literal(scalar_of<T>, number(a));
    }
}

// The members of a Vec.
template <class T, int N>
struct Components;
template <class T>
struct Components<T, 2> {
    Components(Adopt tag, const Handle* handles) : x(tag, handles), y(tag, handles + 1) {}
    Value<T> x, y;
};
template <class T>
struct Components<T, 3> : Components<T, 2> {
    Components(Adopt tag, const Handle* handles) : Components<T, 2>(tag, handles), z(tag, handles + 2) {}
    Value<T> z;
};
template <class T>
struct Components<T, 4> : Components<T, 3> {
    Components(Adopt tag, const Handle* handles) : Components<T, 3>(tag, handles), w(tag, handles + 3) {}
    Value<T> w;
};

// Letters such as "zyx" or "bgra", as a template argument.
template <int Size>
struct Swizzle {
    constexpr Swizzle(const char (&letters)[Size]) {  // NOLINT(*-explicit-*)
        for (int i = 0; i < size; ++i) {
            const size_t found = std::string_view("xyzwrgba").find(letters[i]);
            order[i] = found < 8 ? static_cast<int>(found % 4) : 4;
            needs = order[i] < needs ? needs : order[i] + 1;
        }
    }

    static constexpr int size = Size - 1;
    int order[Size]{};
    int needs = 0;
};

}  // namespace heddle::detail

namespace heddle::inline api {

template <class T>
class Ref;

template <class T>
class Value {
    static_assert(detail::HostScalar<T>, "a Value holds a bool, an integer, a float, a Pair or a pointer");
    static constexpr detail::Scalar type = detail::scalar_of<T>;

public:
    using Element = T;
    using Host = T;
    static constexpr int heddle_components = 1;

    Value() : handle_(detail::literal(type, {type, 0})) {}
    Value(const Value& other) : handle_(detail::copy(other.handle_)) {}
    Value(detail::Adopt /*tag*/, const detail::Handle* handles) : handle_(*handles) {}

    // From a C++ value, which is compiled in.
    template <detail::Operand A>
        requires(!detail::Traced<A>)
    Value(A constant) : handle_(detail::component<T>(constant, 0)) {}  // NOLINT(*-explicit-*)

    // Converts as static_cast would. Pointers convert implicitly where C++'s do.
    template <class U>
    explicit(!std::is_pointer_v<U> || !std::is_pointer_v<T> || !std::is_convertible_v<U, T>)
        Value(const Value<U>& other)
        : handle_(detail::convert(type, other.handle())) {
        constexpr unsigned kinds = detail::kind_of(type) | detail::kind_of(detail::scalar_of<U>);
        static_assert(
            (kinds & (detail::pairs | detail::addresses)) == 0 || kinds == detail::pairs || kinds == detail::addresses,
            "use bit_cast between a number and a pointer or pair");
    }

    Value& operator=(const Value& other) & {
        detail::assign(handle_, other.handle_);
        return *this;
    }
    template <detail::Operand A>
    Value& operator=(const A& other) & {
        static_assert(detail::components_of<A> == 1, "a vector cannot be assigned to a scalar");
        detail::assign(handle_, detail::component<T>(other, 0));
        return *this;
    }

    template <class A>
    void operator=(const A& /*other*/) && {  // NOLINT(*-unconventional-assign-operator)
        static_assert(sizeof(A*) == 0,
                      "this would assign to a copy: store one channel as pixels[i][1] = x, and set components of a "
                      "vector with v.set<\"xz\">(w)");
    }

    template <class Never = void>
    explicit operator bool() const {
        static_assert(sizeof(Never*) == 0,
                      "a kernel's value is not known while the kernel is being built: use If, "
                      "While, For or select in place of if, while, for or ?:");
        return false;
    }

    // Through a pointer, nothing is checked.
    auto operator*() const
        requires std::is_pointer_v<T>
    {
        return Ref<std::remove_pointer_t<T>>(detail::Place{.index = detail::copy(handle_)});
    }
    template <detail::Operand A>
    auto operator[](const A& index) const
        requires std::is_pointer_v<T>
    {
        return *(*this + index);
    }

    detail::Handle handle(int /*component*/ = 0) const { return handle_; }

private:
    detail::Handle handle_;
};

// Two to four values, named x, y, z and w. Operators and functions act on each component.
template <class T, int N>
class Vec : public detail::Components<T, N> {
    using Handles = std::array<detail::Handle, N>;

public:
    using Element = T;
    using Host = std::array<T, N>;
    static constexpr int heddle_components = N;

    Vec() : Vec(Value<T>()) {}
    Vec(const Vec&) = default;
    Vec(detail::Adopt tag, const detail::Handle* handles) : detail::Components<T, N>(tag, handles) {}

    // From one scalar, or from scalars and vectors with N components in all.
    template <detail::Operand... A>
        requires(sizeof...(A) > 1 || (detail::components_of<A> + ... + 0) == 1)
    Vec(const A&... parts) : Vec(detail::Adopt{}, gathered(parts...).data()) {}  // NOLINT(*-explicit-*)

    template <class U>
    explicit Vec(const Vec<U, N>& other) : Vec(detail::Adopt{}, converted(other).data()) {}

    Vec& operator=(const Vec&) & = default;

    Value<T>& operator[](int i) & { return const_cast<Value<T>&>(at(i)); }
    const Value<T>& operator[](int i) const& { return at(i); }

    // As in v.swizzle<"zyx">() or colour.swizzle<"bgra">().
    template <detail::Swizzle letters>
    auto swizzle() const {
        static_assert(letters.needs <= N && letters.size <= 4, "a swizzle is up to four of the vector's xyzw or rgba");
        detail::Handle picked[letters.size];
        for (int i = 0; i < letters.size; ++i) picked[i] = detail::copy(handle(letters.order[i]));
        return detail::Shaped<T, letters.size>(detail::Adopt{}, picked);
    }

    // Assigns to some components, as in v.set<"xz">(other).
    template <detail::Swizzle letters>
    void set(detail::Shaped<T, letters.size> values) & {
        static_assert(letters.needs <= N, "a swizzle is up to four of the vector's xyzw or rgba");
        for (int i = 0; i < letters.size; ++i) detail::assign(handle(letters.order[i]), values.handle(i));
    }

    detail::Handle handle(int component) const { return at(component).handle(); }

private:
    const Value<T>& at(int i) const {
        if (i == 0 || i == 1) return i == 0 ? this->x : this->y;
        if constexpr (N > 2) {
            if (i == 2) return this->z;
        }
        if constexpr (N > 3) {
            if (i == 3) return this->w;
        }
        throw Error("a vector has no such component");
    }

    template <class... A>
    static Handles gathered(const A&... parts) {
        constexpr int total = (detail::components_of<A> + ...);
        static_assert(total == N || total == 1, "the parts have the wrong number of components for this vector");
        Handles handles;
        for (int filled = 0; filled < N;) {
            const auto take = [&]<class Part>(const Part& part) {
                for (int i = 0; i < detail::components_of<Part>; ++i)
                    handles[filled++] = detail::copy(detail::component<T>(part, i));
            };
            (take(parts), ...);
        }
        return handles;
    }

    template <class U>
    static Handles converted(const Vec<U, N>& other) {
        Handles handles;
        for (int i = 0; i < N; ++i) handles[i] = Value<T>(other[i]).handle();
        return handles;
    }
};

template <class T>
using Pointer = Value<T*>;

using Bool = Value<bool>;
using BF16 = Value<bfloat16>;
using I16Pair = Value<Pair<int16_t>>;
using U16Pair = Value<Pair<uint16_t>>;

#define HEDDLE_NAME(name, type)    \
    using name = Value<type>;      \
    using name##x2 = Vec<type, 2>; \
    using name##x3 = Vec<type, 3>; \
    using name##x4 = Vec<type, 4>;
HEDDLE_NAME(I8, int8_t)
HEDDLE_NAME(U8, uint8_t)
HEDDLE_NAME(I16, int16_t)
HEDDLE_NAME(U16, uint16_t)
HEDDLE_NAME(I32, int32_t)
HEDDLE_NAME(U32, uint32_t)
HEDDLE_NAME(I64, int64_t)
HEDDLE_NAME(U64, uint64_t)
HEDDLE_NAME(F16, float16)
HEDDLE_NAME(F32, float)
HEDDLE_NAME(F64, double)
#undef HEDDLE_NAME

}  // namespace heddle::inline api
