// The instructions of OpenCL.std that move components: vload, vstore and shuffle.
#include <spirv/unified1/OpenCL.std.h>

#include <bit>

#include "frontend/spirv/arithmetic.h"
#include "frontend/spirv/opencl_std.h"

namespace heddle::spirv {
namespace {

using namespace OpenCLLIB;

// The place of `count` components, from the operands that give a vector's number and a pointer to scalars.
Pointer vector_place(Translator& t, const Instruction& inst, size_t operand, size_t count) {
    const bool is_aligned = inst[1] == Vloada_halfn || inst[1] == Vstorea_halfn || inst[1] == Vstorea_halfn_r;
    Pointer at = t.address(inst[operand + 1]);
    check(at.type->kind == DataType::scalar && !is_bool(at.type->only), "a pointer has the wrong type");
    const Value number = t.builder().convert(Op::zext, Type::i64, t.number(inst[operand], is_int));
    t.advance(at, number, (is_aligned ? std::bit_ceil(count) : count) * at.type->natural_size);
    return at;
}

// Memory may hold halves where the values are wider.
Value converted(Builder& b, Value value, Type to, lang::Rounding rounding = lang::Rounding::usual) {
    if (b.type(value) == to) return value;
    check(is_float(b.type(value)) && is_float(to), "a pointer has the wrong type");
    return to_float(lang::Float(b, value), to, rounding).value;
}

void load_vector(Translator& t, const Instruction& inst) {
    const DataType& type = t.result_type(inst);
    check(type.kind == DataType::scalar || type.kind == DataType::vector, "a result has the wrong type");
    const std::span<Value> scalars = t.room(type.scalars);
    Pointer at = vector_place(t, inst, 2, scalars.size());
    for (Value& scalar : scalars) {
        scalar = converted(t.builder(), t.load(at)[0], type.only);
        at.offset += at.type->natural_size;
    }
    t.define(inst, scalars);
}

void store_vector(Translator& t, const Instruction& inst) {
    const Values given = t.numbers(inst[2]);
    const lang::Rounding rounding = inst.size() > 5 ? rounding_mode(inst[5]) : lang::Rounding::usual;
    Pointer at = vector_place(t, inst, 3, given.size());
    const std::span<Value> scalars = t.room(given.size());
    for (size_t i = 0; i < given.size(); ++i) scalars[i] = converted(t.builder(), given[i], at.type->only, rounding);
    for (const Value& scalar : scalars) {
        t.store(at, Values(&scalar, 1));
        at.offset += at.type->natural_size;
    }
}

// Each of the lowest bits of `mask` halves the choice.
Value pick(Builder& b, Values choices, Value mask) {
    if (choices.size() == 1) return choices[0];
    const size_t half = std::bit_floor(choices.size() - 1);
    const Value lower = pick(b, choices.first(half), mask), upper = pick(b, choices.subspan(half), mask);
    return b.select(b.op_imm(Op::eq, b.op_imm(Op::and_, mask, half), 0), lower, upper);
}

void shuffle(Translator& t, const Instruction& inst) {
    const Values first = t.numbers(inst[2]), masks = t.numbers(inst[inst.size() - 1]);
    Builder& b = t.builder();
    std::vector<Value> choices(first.begin(), first.end());
    if (inst[1] == Shuffle2) {
        const Values second = t.numbers(inst[3]);
        choices.insert(choices.end(), second.begin(), second.end());
    }
    check(b.type(choices.back()) == b.type(choices[0]) && is_int(b.type(masks[0])), "an operand has the wrong type");
    const std::span<Value> scalars = t.room(masks.size());
    for (size_t i = 0; i < masks.size(); ++i) scalars[i] = pick(b, choices, masks[i]);
    t.define(inst, scalars);
}

}  // namespace

bool translate_opencl_vectors(Translator& t, const Instruction& inst) {
    switch (inst[1]) {
    case Vloadn:
    case Vload_half:
    case Vload_halfn:
    case Vloada_halfn: load_vector(t, inst); break;
    case Vstoren:
    case Vstore_half:
    case Vstore_half_r:
    case Vstore_halfn:
    case Vstore_halfn_r:
    case Vstorea_halfn:
    case Vstorea_halfn_r: store_vector(t, inst); break;
    case Shuffle:
    case Shuffle2: shuffle(t, inst); break;
    default: return false;
    }
    return true;
}

}  // namespace heddle::spirv
