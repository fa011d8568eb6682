// The scalar types of the public headers, in the IR's terms.
#pragma once
#include <string_view>

#include "heddle/detail/scalar.h"
#include "ir/type.h"

namespace heddle::detail {

struct ScalarInfo {
    std::string_view name;
    Type type;
    bool is_signed = false;
};

inline constexpr ScalarInfo scalars[] = {
    {"nothing", Type::none},  {"Bool", Type::b1},  {"I8", Type::i8, true},       {"U8", Type::i8},
    {"I16", Type::i16, true}, {"U16", Type::i16},  {"I32", Type::i32, true},     {"U32", Type::i32},
    {"I64", Type::i64, true}, {"U64", Type::i64},  {"F16", Type::f16},           {"F32", Type::f32},
    {"F64", Type::f64},       {"BF16", Type::i16}, {"I16Pair", Type::i32, true}, {"U16Pair", Type::i32},
    {"Pointer", Type::i64},
};

constexpr const ScalarInfo& describe(Scalar s) { return scalars[static_cast<uint8_t>(s)]; }

Scalar scalar_for(Type type, bool is_signed);

// The bits of a C++ number as another type. An integer goes with any number that it fits, signed or not, and a float
// with any float. Throws an Error otherwise.
uint64_t bits_as(Scalar to, Number number);

}  // namespace heddle::detail
