// Scalar routines with a C signature, and calls from them to the host.
#pragma once
#include <utility>

#include "heddle/control.h"
#include "heddle/kernel.h"

namespace heddle::detail {

template <class V>
struct HostOf {
    static_assert(Traced<V> && components_of<V> == 1,
                  "a function or coroutine takes and gives scalars, such as F32 or Pointer<T>");
    using Type = typename V::Element;
};
template <>
struct HostOf<void> {
    using Type = void;
};
template <class V>
using Host = typename HostOf<V>::Type;

template <class R, class F, class... P>
void call_with_cells(void* callable, uint64_t* cells) {
    [&]<size_t... i>(std::index_sequence<i...>) {
        F& f = *static_cast<F*>(callable);
        if constexpr (std::is_void_v<R>) {
            f(from_bits<P>(cells[i])...);
        } else {
            cells[0] = number(f(from_bits<P>(cells[i])...)).bits;
        }
    }(std::index_sequence_for<P...>{});
}

}  // namespace heddle::detail

namespace heddle::inline api {

template <class Signature>
class Function;

template <class R, class... A>
class Function<R(A...)> : public Code {
public:
    using Address = R (*)(A...) noexcept;

    template <class Body>
    Function(const Options& options, Body&& body)
        : Function(detail::compile_function(options, detail::scalar_of<R>, [&] { build(body); }, sizeof...(A))) {}

    // It is valid while this or a copy lives. If a host function throws during a call through it, the program ends.
    Address pointer() const { return address_; }

    // Throws what a host function throws.
    R operator()(A... arguments) const {
        if (!calls_host_) return address_(arguments...);
        if constexpr (std::is_void_v<R>) {
            detail::run_catching([&] { address_(arguments...); });
        } else {
            R result{};
            detail::run_catching([&] { result = address_(arguments...); });
            return result;
        }
    }

private:
    explicit Function(const detail::EntryPoint& entry)
        : Code(entry.compiled), address_(reinterpret_cast<Address>(entry.address)), calls_host_(entry.calls_host) {}

    template <class Body>
    static void build(Body& body) {
        detail::with_parameters<Value<A>...>([&](Value<A>&... parameters) {
            if constexpr (std::is_void_v<R>) {
                body(parameters...);
            } else {
                const Value<R> result = body(parameters...);
                Return(result);
            }
        });
    }

    Address address_;
    bool calls_host_;
};

// The lambda's parameters and result give the C signature: [](Pointer<const float> p, I32 n) -> F32 gives
// float(const float*, int32_t).
template <class Body>
auto compile_function(const Options& options, Body body) {
    using Prototype = detail::Prototype<Body>;
    return [&]<class... P>(detail::List<P...>) {
        return Function<detail::Host<typename Prototype::Result>(detail::Host<P>...)>(options, body);
    }(typename Prototype::Parameters{});
}
template <class Body>
auto compile_function(std::string_view name, Body body) {
    return compile_function(detail::named(name), std::move(body));
}

// In a function or coroutine: calls a C++ function, a lambda or another Function. The code keeps a copy of it.
template <class F, detail::Operand... A>
auto call(F callee, const A&... arguments) {
    using R = typename detail::Prototype<F>::Result;
    return [&]<class... P>(detail::List<P...>) {
        static_assert(sizeof...(P) == sizeof...(A), "the call has the wrong number of arguments");
        static_assert((std::is_void_v<R> || detail::HostScalar<R>) && (detail::HostScalar<P> && ...) &&
                          detail::common_size<A..., int>() == 1,
                      "a host function takes and gives numbers, bools and pointers");
        const detail::Handle result =
            detail::call_host({std::make_shared<F>(std::move(callee)), detail::call_with_cells<R, F, P...>},
                              detail::scalar_of<R>, {detail::component<detail::Canonical<P>>(arguments, 0)...});
        if constexpr (std::is_void_v<R>) {
            static_cast<void>(result);
        } else {
            return detail::Loaded<R>(detail::Adopt{}, &result);
        }
    }(typename detail::Prototype<F>::Parameters{});
}

}  // namespace heddle::inline api
