// Buffers, arrays and their elements. Outside its bounds, each reads zero and writes nothing.
#pragma once
#include <span>

#include "heddle/code.h"
#include "heddle/math.h"

namespace heddle::detail {

// One C++ type for each scalar type, so that char and int8_t, or long and long long, give the same Value.
template <class T>
auto find_canonical() {
    if constexpr (kind<T> != integers) {
        return T{};
    } else {
        using Signed = std::conditional_t<
            sizeof(T) == 1, int8_t,
            std::conditional_t<sizeof(T) == 2, int16_t, std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>>;
        return std::conditional_t<scalar_of<T> == scalar_of<Signed>, Signed, std::make_unsigned_t<Signed>>{};
    }
}
template <class T>
using Canonical = decltype(find_canonical<std::remove_cv_t<T>>());

// A struct or a long array: only its parts can be loaded.
struct Aggregate {};

template <class T>
struct LoadedAs {
    using Type = Aggregate;
};
template <HostScalar T>
struct LoadedAs<T> {
    using Type = Value<Canonical<T>>;
};
template <HostScalar T, size_t N>
    requires(N >= 2 && N <= 4)
struct LoadedAs<std::array<T, N>> {
    using Type = Vec<Canonical<T>, N>;
};
template <class T>
using Loaded = typename LoadedAs<std::remove_cv_t<T>>::Type;

template <class V>
V load_as(const Place& place) {
    if constexpr (Traced<V>) {
        Handle values[V::heddle_components];
        load(place, scalar_of<typename V::Element>, values, V::heddle_components);
        return V(Adopt{}, values);
    } else {
        return {};
    }
}

template <class Struct, class Field>
uint32_t offset_of(Field Struct::* member) {
    static_assert(std::is_standard_layout_v<Struct>, "a struct in a kernel has a standard layout");
    return static_cast<uint32_t>(std::bit_cast<ptrdiff_t>(member));  // Itanium C++ ABI, section 2.3.1
}

template <class A>
Handle index_of(const A& index) {
    static_assert(components_of<A> == 1, "an index is one integer");
    return as_index(component<void>(integer(index), 0));
}

// What all memories have in common.
template <class T>
class Elements {
public:
    explicit Elements(Handle memory) : memory_(memory) {}

    template <Operand A>
    Ref<T> operator[](const A& index) const {
        return Ref<T>({.memory = memory_, .index = index_of(index), .scale = sizeof(T)});
    }

    I32 size() const {
        const Handle count = element_count(memory_, sizeof(T));
        return {Adopt{}, &count};
    }

    // The same bytes as elements of another type.
    template <class U>
    auto as() const {
        return Elements<std::conditional_t<std::is_const_v<T>, const U, U>>(memory_);
    }

    Handle handle() const { return memory_; }

private:
    Handle memory_;
};

}  // namespace heddle::detail

namespace heddle::inline api {

// An element of a memory. It is the value that was there, and assigning to the expression `xs[i]` stores.
// As in C++, `auto x = xs[i]` is a copy, so assigning to x leaves the memory alone. A struct is not loaded, so
// there x is a reference.
template <class T>
class Ref : public detail::Loaded<T> {
    using Base = detail::Loaded<T>;

public:
    explicit Ref(const detail::Place& place) : Base(detail::load_as<Base>(place)), place_(place) {}
    Ref(const Ref&) = default;

    void operator=(const Ref& other) && { store(other); }  // NOLINT(*-unconventional-assign-operator)
    template <class A = Base>
    void operator=(const A& other) && {  // NOLINT(*-unconventional-assign-operator)
        store(other);
    }

    Ref& operator=(const Ref& other) & {
        return operator= <Ref>(other);
    }  // NOLINT(*-self-assignment, *-unconventional-*)
    template <class A = Base>
    Ref& operator=(const A& other) & {
        if constexpr (detail::Traced<Base>) {
            Base::operator=(other);
        } else {
            store(other);
        }
        return *this;
    }

    void operator++() && { store(*this + 1); }
    void operator--() && { store(*this - 1); }
    void operator++(int) && { store(*this + 1); }
    void operator--(int) && { store(*this - 1); }

    // A member of a struct, as in particles[i][&Particle::mass], or an element of an array.
    template <class Key>
    decltype(auto) operator[](const Key& key) && {
        if constexpr (std::is_pointer_v<T>) {
            return Base::operator[](key);
        } else {
            return part(key);
        }
    }
    template <class Key>
    decltype(auto) operator[](const Key& key) const& {
        if constexpr (detail::Traced<Base>) {
            return Base::operator[](key);
        } else {
            return part(key);
        }
    }
    template <class Key>
        requires detail::Traced<Base>
    decltype(auto) operator[](const Key& key) & {
        return Base::operator[](key);
    }

    // Of what a Pointer leads to, as in &(*node)[&Node::next].
    Pointer<T> operator&() && {  // NOLINT(*-runtime-operator)
        const detail::Handle address = detail::address_of_place(place_);
        return {detail::Adopt{}, &address};
    }

    const detail::Place& place() const { return place_; }

private:
    template <class Key>
    auto part(const Key& key) const {
        detail::Place place = place_;
        if constexpr (std::is_member_object_pointer_v<Key>) {
            place.offset += detail::offset_of(key);
            return Ref<std::remove_reference_t<decltype(std::declval<T&>().*key)>>(place);
        } else {
            using Part = std::remove_reference_t<decltype(std::declval<T&>()[0])>;
            constexpr size_t count = sizeof(T) / sizeof(Part);
            if constexpr (std::is_integral_v<Key>) {
                if (static_cast<size_t>(key) >= count) throw Error("an array has no such element");
                place.offset += static_cast<uint32_t>(static_cast<size_t>(key) * sizeof(Part));
                return Ref<Part>(place);
            } else {
                return Ref<Part>(detail::element_at(place, detail::index_of(key), count, sizeof(Part)));
            }
        }
    }

    template <class A>
    void store(const A& value) const {
        static_assert(!std::is_const_v<T>, "this memory is const, so the kernel cannot write to it");
        if constexpr (detail::Traced<Base>) {
            static_assert(detail::common_size<Base, A>() == Base::heddle_components,
                          "a vector does not fit a scalar element");
            detail::Handle values[Base::heddle_components];
            for (int i = 0; i < Base::heddle_components; ++i)
                values[i] = detail::component<typename Base::Element>(value, i);
            detail::store(place_, values, Base::heddle_components);
        } else {
            static_assert(std::is_same_v<A, Ref> || std::is_same_v<A, Ref<const T>>,
                          "a struct or a long array is copied from another element, or written a part at a time");
            detail::copy_bytes(place_, value.place(), sizeof(T), alignof(T));
        }
    }

    detail::Place place_;
};

// A parameter that is the same for all work-items: a Value for a scalar, a Vec for a std::array of two to four, and
// for anything else something whose parts can be read.
template <class T>
using Uniform = std::conditional_t<detail::Traced<detail::Loaded<T>>, detail::Loaded<T>, Ref<const T>>;

// A parameter that is the caller's own memory. T is a scalar, a std::array of interleaved channels, or a struct.
template <class T>
class Buffer : public detail::Elements<T> {
public:
    using detail::Elements<T>::Elements;
    template <std::same_as<std::remove_const_t<T>> U>
    Buffer(const Buffer<U>& writable) : detail::Elements<T>(writable.handle()) {}  // NOLINT(*-explicit-*)

    // What lies at a byte offset, which need not be aligned.
    template <class U, detail::Operand A>
    auto at(const A& byte_offset) const {
        using Found = std::conditional_t<std::is_const_v<T>, const U, U>;
        return Ref<Found>({.memory = this->handle(), .index = detail::index_of(byte_offset)});
    }
};

// A parameter that is a rectangle of the caller's memory, given at launch as a View2D.
template <class T>
class Buffer2D {
public:
    Buffer2D(detail::Handle memory, const I32x3& shape) : memory_(memory), shape_(shape) {}

    I32 width() const { return shape_.x; }
    I32 height() const { return shape_.y; }

    Ref<T> operator()(const I32& x, const I32& y) const {
        return Ref<T>(place(x, y, (U32(x) < U32(width()) && U32(y) < U32(height())).handle()));
    }

    // The nearest element inside the rectangle.
    Ref<T> clamped(const I32& x, const I32& y) const {
        return Ref<T>(place(clamp(x, 0, width() - 1), clamp(y, 0, height() - 1), {}));
    }

private:
    detail::Place place(const I32& x, const I32& y, detail::Handle condition) const {
        return {memory_, detail::index_of((y * shape_.z) + x), sizeof(T), 0, condition};
    }

    detail::Handle memory_;
    I32x3 shape_;
};

// An array for each work-item, or for a call of a function. Its contents start unspecified.
template <class T>
class Array : public detail::Elements<T> {
public:
    explicit Array(size_t count) : detail::Elements<T>(detail::declare_array(detail::Storage::own, count, sizeof(T))) {}

    // Only in a function or a coroutine.
    Pointer<T> data() const {
        const detail::Handle address = detail::address_of(this->handle());
        return {detail::Adopt{}, &address};
    }
};

// An array for each group. Its contents start unspecified.
template <class T>
class Shared : public detail::Elements<T> {
public:
    explicit Shared(size_t count)
        : detail::Elements<T>(detail::declare_array(detail::Storage::shared, count, sizeof(T))) {}
};

// A read-only copy of some data, which becomes part of the kernel.
template <class T>
class Table : public detail::Elements<const T> {
public:
    explicit Table(std::span<const T> data)
        : detail::Elements<const T>(
              detail::declare_array(detail::Storage::table, data.size(), sizeof(T), data.data())) {}
    Table(std::initializer_list<T> data) : Table(std::span(data.begin(), data.size())) {}
};

}  // namespace heddle::inline api

namespace heddle::detail {

template <unsigned kinds, class T, class... A>
Loaded<T> update(Atomic operation, const Ref<T>& element, const A&... operands) {
    static_assert(!std::is_const_v<T>, "this memory is const, so the kernel cannot write to it");
    static_assert((kind<T> & kinds) != 0 && sizeof(T) >= 4,
                  "atomics take 32 and 64-bit integers; atomic_add and atomic_exchange take floats too");
    const Handle old = atomic(operation, element.place(), component<Canonical<T>>(operands, 0)...);
    return {Adopt{}, &old};
}

}  // namespace heddle::detail

namespace heddle::inline api {

// Each updates an element, as in atomic_add(counts[bin], 1), and gives what it held before.
#define HEDDLE_ATOMIC(name, operation, kinds)                    \
    template <class T, detail::Operand A>                        \
    auto name(const Ref<T>& element, const A& value) {           \
        using namespace detail;                                  \
        return update<kinds>(Atomic::operation, element, value); \
    }
HEDDLE_ATOMIC(atomic_add, add, integers | floats)
HEDDLE_ATOMIC(atomic_and, bit_and, integers)
HEDDLE_ATOMIC(atomic_or, bit_or, integers)
HEDDLE_ATOMIC(atomic_xor, bit_xor, integers)
HEDDLE_ATOMIC(atomic_min, min, integers)
HEDDLE_ATOMIC(atomic_max, max, integers)
HEDDLE_ATOMIC(atomic_exchange, exchange, integers | floats | addresses)
#undef HEDDLE_ATOMIC

// Stores `desired` if the element holds `expected`.
template <class T, detail::Operand A, detail::Operand B>
auto atomic_compare_exchange(const Ref<T>& element, const A& expected, const B& desired) {
    return detail::update<detail::integers | detail::addresses>(detail::Atomic::compare_exchange, element, desired,
                                                                expected);
}

// No access moves across it.
inline void fence() { detail::fence(); }

}  // namespace heddle::inline api
