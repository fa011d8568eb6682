// From a lambda to a kernel, which runs for each work-item of a grid.
#pragma once
#include "heddle/memory.h"

namespace heddle::detail {

template <class... P>
struct List {};

// The result and parameters of a function, or of a lambda that is not generic.
template <class F>
struct Prototype {
    static_assert(sizeof(F*) == 0, "Heddle needs a function, or a lambda whose parameters are not `auto`");
};
template <class F>
    requires requires { &F::operator(); }
struct Prototype<F> : Prototype<decltype(&F::operator())> {};
template <class R, bool is_noexcept, class... P>
struct Prototype<R (*)(P...) noexcept(is_noexcept)> {
    using Result = R;
    using Parameters = List<std::remove_cvref_t<P>...>;
};
template <class R, class C, bool is_noexcept, class... P>
struct Prototype<R (C::*)(P...) noexcept(is_noexcept)> : Prototype<R (*)(P...)> {};
template <class R, class C, bool is_noexcept, class... P>
struct Prototype<R (C::*)(P...) const noexcept(is_noexcept)> : Prototype<R (*)(P...)> {};

// How a kind of parameter is declared, and what a launch gives for it.
template <class P>
struct Passing {
    static_assert(sizeof(P*) == 0,
                  "a parameter is a Buffer, a Buffer2D, a Uniform, or a value such as F32 or Pointer<T>");
};
template <class T>
struct Passing<Value<T>> {
    using Host = T;
    static Value<T> declare(std::string_view name) {
        return load_as<Value<T>>(declare_uniform(name, scalar_of<T>, sizeof(T)));
    }
    static Argument pass(T value) { return value; }
    static PlainArgument plain(T value) { return {nullptr, number(value).bits}; }
};
template <class T>
struct PassingBytes {
    using Host = const T&;
    static Place place(std::string_view name) { return declare_uniform(name, Scalar::none, sizeof(T)); }
    static Argument pass(const T& value) { return std::span(&value, 1); }
};
template <class T, int N>
struct Passing<Vec<T, N>> : PassingBytes<std::array<T, N>> {
    static Vec<T, N> declare(std::string_view name) { return load_as<Vec<T, N>>(Passing::place(name)); }
};
template <class T>
struct Passing<Ref<const T>> : PassingBytes<T> {
    static Ref<const T> declare(std::string_view name) { return Ref<const T>(Passing::place(name)); }
};
template <class T>
struct Passing<Buffer<T>> {
    using Host = std::span<T>;
    static Handle memory(std::string_view name) {
        return declare_buffer(name, contents_of<std::remove_const_t<T>>, std::is_const_v<T>);
    }
    static Buffer<T> declare(std::string_view name) { return Buffer<T>(memory(name)); }
    static Argument pass(Host elements) { return elements; }
    static PlainArgument plain(Host elements) { return {elements.data(), elements.size_bytes()}; }
};
template <class T>
struct Passing<Buffer2D<T>> {
    using Host = View2D<T>;
    static Buffer2D<T> declare(std::string_view name) {
        return {Passing<Buffer<T>>::memory(name), load_as<I32x3>(declare_shape(sizeof(T)))};
    }
    static Argument pass(Host view) { return view; }
};

template <class P>
concept Plain = requires { &Passing<P>::plain; };

// Declares the parameters in order, which the arguments of a plain call would not be, and calls `use` with them.
template <class... P>
struct InOrder {
    template <class Use>
    explicit InOrder(const Use& use, P... parameters) {
        use(parameters...);
    }
};
template <class... P, class Use>
void with_parameters(const Use& use) {
    const InOrder<P...> run{use, Passing<P>::declare({})...};
}

inline Options named(std::string_view name) { return {.name = std::string(name)}; }

inline I32 id_value(Id which, int axis) {
    const Handle value = id(which, axis);
    return {Adopt{}, &value};
}

}  // namespace heddle::detail

namespace heddle::inline api {

// A kernel whose arguments the C++ compiler checks. P... are the lambda's parameters.
template <class... P>
class Kernel : public AnyKernel {
public:
    template <class Body>
    Kernel(const Options& options, Body&& body)
        : AnyKernel(detail::compile_kernel(
              options, [&] { detail::with_parameters<P...>([&](P&... p) { body(p...); }); }, sizeof...(P))) {}

    void operator()(const Grid& items, typename detail::Passing<P>::Host... arguments) const {
        constexpr size_t count = sizeof...(P);
        if constexpr ((detail::Plain<P> && ...) && count <= detail::most_plain_arguments) {
            launch_plain(items,
                         std::array<detail::PlainArgument, count>{detail::Passing<P>::plain(arguments)...}.data());
        } else {
            launch(items, std::array<Argument, count>{detail::Passing<P>::pass(arguments)...});
        }
    }
};

// Runs the lambda once, now, to learn what a work-item does. One without parameters may declare any number of them
// with parameter(), and gives an AnyKernel.
template <class Body>
auto compile(const Options& options, Body body) {
    static_assert(std::is_void_v<typename detail::Prototype<Body>::Result>,
                  "a kernel returns nothing; a function can: see compile_function");
    using Parameters = typename detail::Prototype<Body>::Parameters;
    if constexpr (std::is_same_v<Parameters, detail::List<>>) {
        return detail::compile_kernel(options, [&] { body(); }, {});
    } else {
        return [&]<class... P>(detail::List<P...>) { return Kernel<P...>(options, body); }(Parameters{});
    }
}
template <class Body>
auto compile(std::string_view name, Body body) {
    return compile(detail::named(name), std::move(body));
}

// Adds a parameter to a kernel whose lambda has none, as in parameter<Buffer<float>>("xs").
template <class P>
P parameter(std::string_view name = {}) {
    return detail::Passing<P>::declare(name);
}

// The work-item's place in the grid, and the size that the launch asked for, along axis 0, 1 or 2.
inline I32 index(int axis = 0) { return detail::id_value(detail::Id::index, axis); }
inline I32 count(int axis = 0) { return detail::id_value(detail::Id::count, axis); }

}  // namespace heddle::inline api
