#include "lang/value.h"

#include <array>

#include "ir/error.h"

namespace heddle::lang {
namespace {

// Terms, once the literals among them have the type of the values.
struct Operands {
    Builder* builder = nullptr;
    std::array<Value, 3> values{};
    uint8_t flags = flag::relaxed;
};

Operands resolve(std::initializer_list<Term> terms) {
    Operands operands;
    Type type = Type::none;
    for (const Term& term : terms) {
        if (term.handle.builder == nullptr) continue;
        ensure(type == Type::none || type == term.handle.type(), "a formula mixes types");
        operands.builder = term.handle.builder;
        operands.flags &= term.handle.flags;
        type = term.handle.type();
    }
    if (operands.builder == nullptr) internal_error("a formula has only literals");
    Builder& b = *operands.builder;
    for (unsigned i = 0; const Term& term : terms) {
        Value value = term.handle.value;
        if (term.handle.builder == nullptr) {
            value = is_float(type) ? b.floating(type, term.real) : b.constant(type, term.bits);
        }
        operands.values[i++] = value;
    }
    return operands;
}

}  // namespace

Handle apply(Op op, std::initializer_list<Term> terms) {
    const auto [builder, values, operand_flags] = resolve(terms);
    const uint8_t flags = info(op).signature == Signature::floating ? operand_flags : 0;
    return {builder, builder->op(op, values[0], values[1], values[2], flags), flags};
}

Handle choose(Handle condition, const Term& taken, const Term& otherwise) {
    const auto [builder, values, flags] = resolve({taken, otherwise});
    return {builder, builder->select(condition.value, values[0], values[1]), flags};
}

Handle convert(Op op, Type to, Handle from) {
    if (from.type() == to) return from;
    return {from.builder, from.builder->convert(op, to, from.value), is_float(to) ? from.flags : uint8_t{0}};
}

unsigned Float::fraction_bits() const {
    if (type() == Type::f16) return 10;
    return type() == Type::f32 ? 23 : 52;
}

}  // namespace heddle::lang
