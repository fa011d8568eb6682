// The types of values.
#pragma once
#include <cstdint>
#include <string_view>

namespace heddle {

// A work-item's values are scalars. The vector types appear once a program is widened; each fills one register.
// vb1 is a mask for 32-bit lanes and vb64 a mask for 64-bit lanes.
enum class Type : uint8_t {
    none,
    b1,
    i8,
    i16,
    i32,
    i64,
    f16,
    f32,
    f64,
    vb1 = 16 + b1,
    vi32 = 16 + i32,
    vi64 = 16 + i64,
    vf32 = 16 + f32,
    vf64 = 16 + f64,
    vb64 = 32 + vb1,
    foreign = 32,  // any type of SPIR-V's that is no scalar of the IR. Rules for scalars pass it by as a vector.
};

constexpr bool is_vector(Type t) { return static_cast<uint8_t>(t) >= 16; }
constexpr Type element(Type t) { return static_cast<Type>(static_cast<uint8_t>(t) & 15); }
constexpr Type vector_of(Type t) { return static_cast<Type>(static_cast<uint8_t>(t) | 16); }
constexpr bool is_bool(Type t) { return element(t) == Type::b1; }
constexpr bool is_int(Type t) { return element(t) >= Type::i8 && element(t) <= Type::i64; }
constexpr bool is_float(Type t) { return element(t) >= Type::f16; }

// Of one element.
constexpr unsigned bit_width(Type t) {
    constexpr uint8_t widths[16] = {0, 1, 8, 16, 32, 64, 16, 32, 64};
    return widths[static_cast<uint8_t>(element(t))];
}
constexpr unsigned byte_width(Type t) { return (bit_width(t) + 7) / 8; }
constexpr uint64_t all_ones(Type t) { return bit_width(t) == 64 ? ~0ULL : (1ULL << bit_width(t)) - 1; }
constexpr uint64_t sign_bit(Type t) { return all_ones(t) ^ (all_ones(t) >> 1); }
constexpr int64_t as_signed(Type t, uint64_t bits) { return static_cast<int64_t>((bits ^ sign_bit(t)) - sign_bit(t)); }

constexpr Type int_type(unsigned bits) {
    return bits == 8 ? Type::i8 : bits == 16 ? Type::i16 : bits == 32 ? Type::i32 : Type::i64;
}
constexpr Type float_type(unsigned bits) { return bits == 16 ? Type::f16 : bits == 32 ? Type::f32 : Type::f64; }

// What comparing two values of type `t` gives.
constexpr Type condition_type(Type t) {
    if (!is_vector(t)) return Type::b1;
    return bit_width(t) == 64 || t == Type::vb64 ? Type::vb64 : Type::vb1;
}

constexpr std::string_view type_name(Type t) {
    constexpr std::string_view scalars[16] = {"none", "bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64"};
    constexpr std::string_view vectors[16] = {"", "vbool", "", "", "vi32", "vi64", "", "vf32", "vf64"};
    if (t == Type::vb64) return "vbool64";
    if (t == Type::foreign) return "foreign";
    return (is_vector(t) ? vectors : scalars)[static_cast<uint8_t>(element(t))];
}

}  // namespace heddle
