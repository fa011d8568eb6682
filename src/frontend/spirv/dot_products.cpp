// SPV_KHR_integer_dot_product.
#include "builtins/integer.h"
#include "frontend/spirv/arithmetic.h"

namespace heddle::spirv {
namespace {

using lang::Int;
using lang::UInt;

// A scalar operand holds four bytes.
std::vector<UInt> factors(Translator& t, Id id, bool is_signed, unsigned width) {
    Builder& b = t.builder();
    const Values given = t.numbers(id);
    check(is_int(b.type(given[0])), "an operand has the wrong type");
    std::vector<UInt> all;
    for (size_t i = 0; i < (given.size() == 1 ? 4 : given.size()); ++i) {
        const UInt x = given.size() == 1 ? (UInt(b, given[0]) >> (8 * i)).resize(8) : UInt(b, given[i]);
        all.push_back(is_signed ? UInt(Int(x).resize(width)) : x.resize(width));
    }
    return all;
}

}  // namespace

// Only the last addition saturates: overflow before it is undefined.
void translate_integer_dot(Translator& t, const Instruction& inst) {
    const Type type = t.result_type(inst).only;
    check(is_int(type), "a result has the wrong type");
    const bool is_unsigned = inst.op == spv::Op::OpUDot || inst.op == spv::Op::OpUDotAccSat;
    const bool both_signed = inst.op == spv::Op::OpSDot || inst.op == spv::Op::OpSDotAccSat;
    const std::vector<UInt> x = factors(t, inst[0], !is_unsigned, bit_width(type));
    const std::vector<UInt> y = factors(t, inst[1], both_signed, bit_width(type));
    check(x.size() == y.size(), "an operand has the wrong type");
    UInt sum = x[0] * y[0];
    for (size_t i = 1; i < x.size(); ++i) sum = sum + (x[i] * y[i]);
    if (inst.op < spv::Op::OpSDotAccSat) return t.define(inst, sum.value);
    const UInt addend(t.builder(), t.number(inst[2], is_int));
    check(addend.type() == type, "an operand has the wrong type");
    t.define(inst, is_unsigned ? add_sat(sum, addend).value : add_sat(Int(sum), Int(addend)).value);
}

}  // namespace heddle::spirv
