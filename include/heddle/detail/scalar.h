// How the templates tell the library about a C++ type or number.
#pragma once
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "heddle/numbers.h"

#define HEDDLE_EXPORT __attribute__((visibility("default")))

namespace heddle::detail {

// clang-format off
enum class Scalar : uint8_t {
    none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64, bf16, i16_pair, u16_pair, address
};
// clang-format on

// Sets of scalar types, for saying which of them an operation takes.
enum Kinds : uint8_t { bools = 1, integers = 2, floats = 4, pairs = 8, addresses = 16, storage_only = 32 };

constexpr unsigned kind_of(Scalar s) {
    if (s <= Scalar::boolean) return s == Scalar::boolean ? bools : 0;
    if (s <= Scalar::f64) return s <= Scalar::u64 ? integers : floats;
    return s == Scalar::bf16 ? storage_only : s == Scalar::address ? addresses : pairs;
}

template <class T>
constexpr Scalar find_scalar() {
    if constexpr (std::is_enum_v<T>) {
        return find_scalar<std::underlying_type_t<T>>();
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        return static_cast<Scalar>((2 * std::bit_width(sizeof(T))) + (std::is_signed_v<T> ? 0 : 1));
    } else {
        return std::is_same_v<T, bool>             ? Scalar::boolean
               : std::is_same_v<T, float>          ? Scalar::f32
               : std::is_same_v<T, double>         ? Scalar::f64
               : std::is_same_v<T, float16>        ? Scalar::f16
               : std::is_same_v<T, bfloat16>       ? Scalar::bf16
               : std::is_same_v<T, Pair<int16_t>>  ? Scalar::i16_pair
               : std::is_same_v<T, Pair<uint16_t>> ? Scalar::u16_pair
               : std::is_pointer_v<T>              ? Scalar::address
                                                   : Scalar::none;
    }
}

template <class T>
inline constexpr Scalar scalar_of = find_scalar<std::remove_cv_t<T>>();

template <class T>
concept HostScalar = scalar_of<T> != Scalar::none;

// The type of the numbers in an element of a buffer. Bytes and structs have none, and so go with any.
template <class T>
inline constexpr Scalar contents_of = std::is_enum_v<T> ? Scalar::none : scalar_of<T>;
template <class T, size_t N>
inline constexpr Scalar contents_of<std::array<T, N>> = contents_of<T>;

// A C++ scalar, zero-extended.
struct Number {
    Scalar type = Scalar::none;
    uint64_t bits = 0;
};

template <HostScalar T>
Number number(T value) {
    Number result{scalar_of<T>, 0};
    __builtin_memcpy(&result.bits, &value, sizeof value);
    return result;
}

template <HostScalar T>
T from_bits(uint64_t bits) {
    T value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

// Borrows a callable.
class Callback {
public:
    template <class F>
    Callback(const F& f)  // NOLINT(*-explicit-*)
        : object_(&f), call_([](const void* object) { (*static_cast<const F*>(object))(); }) {}

    void operator()() const { call_(object_); }

private:
    const void* object_;
    void (*call_)(const void*);
};

}  // namespace heddle::detail
