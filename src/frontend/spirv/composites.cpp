// Making composites and taking them apart. Only a large one costs instructions.
#include <algorithm>

#include "frontend/spirv/translator.h"

namespace heddle::spirv {
namespace {

// The scalars of the part of a composite that a list of indices picks.
template <class T>
std::span<T> pick(std::span<T> scalars, const DataType* type, Words indices) {
    for (const uint32_t index : indices) {
        const DataType& part = type->part(index);
        scalars = scalars.subspan(type->first_scalar(index), part.scalars);
        type = &part;
    }
    return scalars;
}

}  // namespace

// Defines the result as a memory of its own, for the caller to fill.
const Pointer& Translator::define_large(const Instruction& inst) {
    const DataType& type = result_type(inst);
    check(type.is_large(), "a result has the wrong type");
    const Pointer& at = private_memory(entries_[inst.result].snapshot, type);
    define(inst.result, {&type, {}, &at});
    return at;
}

void Translator::construct(const Instruction& inst) {
    const DataType& type = result_type(inst);
    if (type.is_large()) {
        check(inst.size() == type.count, "a composite has the wrong number of parts");
        const Pointer& at = define_large(inst);
        for (uint32_t i = 0; i < type.count; ++i) store(part(at, i), operand(inst[i]));
        return;
    }
    const std::span<Value> scalars = room(type.scalars);
    size_t filled = 0;
    for (const Id id : inst.operands) {
        const Values part = operand(id).scalars;
        check(part.size() <= scalars.size() - filled, "a composite has too many parts");
        std::ranges::copy(part, scalars.data() + filled);
        filled += part.size();
    }
    define(inst, scalars.first(filled));
}

Pointer Translator::part(Pointer whole, Words indices) {
    for (const uint32_t index : indices) {
        check(index < whole.type->count, "an index is outside its composite");
        whole = part(whole, index);
    }
    return whole;
}

void Translator::extract(const Instruction& inst) {
    const Object whole = operand(inst[0]);
    if (whole.type->is_large()) return load_into(inst, part(*whole.pointer, inst.from(1)));
    if (const Value beyond = inst.size() == 2 && inst[1] >= 3 ? beyond_last_axis(inst[0]) : 0)
        return define(inst, beyond);
    define(inst, pick(whole.scalars, whole.type, inst.from(1)));
}

void Translator::insert(const Instruction& inst) {
    const Object piece = operand(inst[0]), whole = operand(inst[1]);
    if (whole.type->is_large()) {
        const Pointer& at = define_large(inst);
        store(at, whole);
        return store(part(at, inst.from(2)), piece);
    }
    const std::span<Value> scalars = room(whole.scalars.size());
    std::ranges::copy(whole.scalars, scalars.begin());
    const std::span<Value> replaced = pick(scalars, whole.type, inst.from(2));
    check(replaced.size() == piece.scalars.size(), "an inserted value has the wrong type");
    std::ranges::copy(piece.scalars, replaced.begin());
    define(inst, scalars);
}

void Translator::shuffle(const Instruction& inst) {
    const Values first = numbers(inst[0]), second = numbers(inst[1]);
    const std::span<Value> scalars = room(inst.size() - 2);
    std::ranges::transform(inst.from(2), scalars.begin(), [&](uint32_t i) {
        if (i == undefined_component) return b.undef(b.type(first[0]));
        check(i < first.size() + second.size(), "a shuffle picks a component that does not exist");
        return i < first.size() ? first[i] : second[i - first.size()];
    });
    define(inst, scalars);
}

// An index that is out of range picks the first component.
void Translator::extract_dynamic(const Instruction& inst) {
    const Values vector = numbers(inst[0]);
    const Value index = number(inst[1], is_int);
    Value picked = vector[0];
    if (const Value beyond = beyond_last_axis(inst[0])) picked = b.select(b.op_imm(Op::eq, index, 0), picked, beyond);
    for (size_t i = 1; i < vector.size(); ++i) picked = b.select(b.op_imm(Op::eq, index, i), vector[i], picked);
    define(inst, picked);
}

void Translator::insert_dynamic(const Instruction& inst) {
    const Values vector = numbers(inst[0]), piece = numbers(inst[1]);
    check(b.type(piece[0]) == b.type(vector[0]), "an inserted value has the wrong type");
    const Value index = number(inst[2], is_int);
    const std::span<Value> scalars = room(vector.size());
    for (size_t i = 0; i < vector.size(); ++i) scalars[i] = b.select(b.op_imm(Op::eq, index, i), piece[0], vector[i]);
    define(inst, scalars);
}

void Translator::select(const Instruction& inst) {
    const Values conditions = numbers(inst[0]);
    const Object taken = operand(inst[1]), other = operand(inst[2]);
    check(is_bool(b.type(conditions[0])) && std::ranges::equal(taken.type->leaves, other.type->leaves) &&
              (conditions.size() == 1 || conditions.size() == taken.scalars.size()),
          "a select has the wrong types");
    if (taken.type->is_large()) {
        const Pointer& at = define_large(inst);
        b.begin_if(conditions[0]);
        store(at, taken);
        b.begin_else();
        store(at, other);
        b.end();
        return;
    }
    const std::span<Value> scalars = room(taken.scalars.size());
    for (size_t i = 0; i < scalars.size(); ++i) {
        scalars[i] = b.select(conditions[conditions.size() == 1 ? 0 : i], taken.scalars[i], other.scalars[i]);
    }
    define(inst, scalars);
}

// Gives an object another id. Types that differ only in decorations split alike.
void Translator::alias(const Instruction& inst, Object object) {
    const DataType& type = result_type(inst);
    check(type.kind == object.type->kind && type.scalars == object.type->scalars, "a value has the wrong type");
    object.type = &type;
    define(inst.result, object);
}

}  // namespace heddle::spirv
