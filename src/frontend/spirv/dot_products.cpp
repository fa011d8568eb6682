// SPV_KHR_integer_dot_product.
#include "builtins/integer.h"
#include "frontend/spirv/arithmetic.h"

namespace heddle::spirv {
namespace {

using lang::Int;
using lang::UInt;

std::vector<UInt> factors(Translator& t, Id id, bool is_signed, unsigned width) {
    Builder& b = t.builder();
    const Values given = t.numbers(id);
    check(is_int(b.type(given[0])), "an operand has the wrong type");
    std::vector<UInt> all;
    for (const Value value : given) {
        const UInt x(b, value);
        all.push_back(is_signed ? UInt(Int(x).resize(width)) : x.resize(width));
    }
    return all;
}

// Flipping a byte's top bit turns a signed one into an unsigned one that is 128 greater, and back.
UInt packed_dot(UInt x, bool x_is_signed, UInt y, bool y_is_signed) {
    const auto dot = [](UInt left, UInt right) { return UInt(lang::apply(Op::byte_dot, {{left}, {right}})); };
    const UInt tops = x.constant(0x80808080);
    if (x_is_signed && !y_is_signed) return dot(y, x);
    const UInt whole = x_is_signed ? dot(x ^ tops, y) : dot(x, y ^ tops);
    return whole - (x_is_signed ? dot(tops, y) : dot(x, tops));
}

UInt sum_of_products(Translator& t, const Instruction& inst, bool x_is_signed, bool y_is_signed, unsigned width) {
    Builder& b = t.builder();
    const auto is_packed = [&](Values v) { return v.size() == 1 && b.type(v[0]) == Type::i32; };
    if (const Values x = t.numbers(inst[0]), y = t.numbers(inst[1]); is_packed(x) && is_packed(y))
        return UInt(Int(packed_dot({b, x[0]}, x_is_signed, {b, y[0]}, y_is_signed)).resize(width));
    const std::vector<UInt> x = factors(t, inst[0], x_is_signed, width), y = factors(t, inst[1], y_is_signed, width);
    check(x.size() == y.size(), "an operand has the wrong type");
    UInt sum = x[0] * y[0];
    for (size_t i = 1; i < x.size(); ++i) sum = sum + (x[i] * y[i]);
    return sum;
}

}  // namespace

// Only the last addition saturates: overflow before it is undefined.
void translate_integer_dot(Translator& t, const Instruction& inst) {
    const Type type = t.result_type(inst).only;
    check(is_int(type), "a result has the wrong type");
    const bool is_unsigned = inst.op == spv::Op::OpUDot || inst.op == spv::Op::OpUDotAccSat;
    const bool both_signed = inst.op == spv::Op::OpSDot || inst.op == spv::Op::OpSDotAccSat;
    const UInt sum = sum_of_products(t, inst, !is_unsigned, both_signed, bit_width(type));
    if (inst.op < spv::Op::OpSDotAccSat) return t.define(inst, sum.value);
    const UInt addend(t.builder(), t.number(inst[2], is_int));
    check(addend.type() == type, "an operand has the wrong type");
    t.define(inst, is_unsigned ? add_sat(sum, addend).value : add_sat(Int(sum), Int(addend)).value);
}

}  // namespace heddle::spirv
