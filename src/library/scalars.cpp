#include "library/scalars.h"

#include <fmt/format.h>

#include <algorithm>

#include "builtins/convert.h"
#include "compiler/floating_point.h"
#include "heddle/error.h"
#include "ir/evaluate.h"

namespace heddle {
namespace detail {
namespace {

uint64_t bfloat_bits(uint64_t float_bits) {
    Builder folder;
    return folder[lang::to_bfloat({folder, folder.constant(Type::f32, float_bits)}).value].imm;
}

}  // namespace

Scalar scalar_for(Type type, bool is_signed) {
    const auto matches = [&](const ScalarInfo& s) {
        return s.type == type && (!is_int(type) || s.is_signed == is_signed);
    };
    return static_cast<Scalar>(std::ranges::find_if(scalars, matches) - scalars);
}

uint64_t bits_as(Scalar to, Number number) {
    if (number.type == to) return number.bits;
    const ScalarInfo& from = describe(number.type);
    const bool is_integer = kind_of(number.type) == integers;
    const unsigned kind = kind_of(to);
    if ((kind & (floats | storage_only)) != 0 && (is_integer || is_float(from.type))) {
        const Op op = !is_integer ? Op::fconvert : from.is_signed ? Op::stof : Op::utof;
        const uint64_t bits =
            evaluator(op)(kind == floats ? describe(to).type : Type::f32, from.type, number.bits, 0, 0);
        return kind == floats ? bits : bfloat_bits(bits);
    }
    if (!is_integer || (kind & (integers | pairs)) == 0)
        throw Error(fmt::format("a value of type {} is given where {} is needed", from.name, describe(to).name));
    const Type type = kind == pairs ? Type::i16 : describe(to).type;
    const int64_t value = from.is_signed ? as_signed(from.type, number.bits) : static_cast<int64_t>(number.bits);
    const uint64_t bits = static_cast<uint64_t>(value) & all_ones(type);
    const bool is_negative = from.is_signed && value < 0;
    if (is_negative ? as_signed(type, bits) != value : bits != number.bits) {
        throw Error(fmt::format("the number {} does not fit in {}",
                                is_negative ? std::to_string(value) : std::to_string(number.bits), describe(to).name));
    }
    return kind == pairs ? bits * 0x10001 : bits;
}

template <class To, class From>
static To converted(From x) {
    const DefaultFloatingPoint scope;
    return from_bits<To>(bits_as(scalar_of<To>, number(x)));
}

}  // namespace detail

float16 to_float16(float x) { return detail::converted<float16>(x); }
bfloat16 to_bfloat16(float x) { return detail::converted<bfloat16>(x); }
float to_float(float16 x) { return detail::converted<float>(x); }
float to_float(bfloat16 x) { return std::bit_cast<float>(uint32_t{x.bits} << 16); }

}  // namespace heddle
