// Where work-items meet: atomics, barriers and derivatives.
#include <algorithm>

#include "builtins/numeric.h"
#include "frontend/spirv/translator.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;

struct Atomic {
    spv::Op spirv;
    Op op;
    int8_t value;  // the operand that holds it, or 0 for the constant 1; a store of no operand clears
    bool negated = false;
};

constexpr Atomic atomics[] = {
    {OpAtomicLoad, Op::load, 0},
    {OpAtomicStore, Op::store, 3},
    {OpAtomicExchange, Op::atomic_swap, 3},
    {OpAtomicCompareExchange, Op::atomic_cas, 4},
    {OpAtomicCompareExchangeWeak, Op::atomic_cas, 4},
    {OpAtomicFlagTestAndSet, Op::atomic_swap, 0},
    {OpAtomicFlagClear, Op::store, 0},
    {OpAtomicIIncrement, Op::atomic_add, 0},
    {OpAtomicIDecrement, Op::atomic_add, 0, true},
    {OpAtomicIAdd, Op::atomic_add, 3},
    {OpAtomicISub, Op::atomic_add, 3, true},
    {OpAtomicSMin, Op::atomic_smin, 3},
    {OpAtomicUMin, Op::atomic_umin, 3},
    {OpAtomicSMax, Op::atomic_smax, 3},
    {OpAtomicUMax, Op::atomic_umax, 3},
    {OpAtomicAnd, Op::atomic_and, 3},
    {OpAtomicOr, Op::atomic_or, 3},
    {OpAtomicXor, Op::atomic_xor, 3},
    {OpAtomicFAddEXT, Op::atomic_fadd, 3},
    {OpAtomicFMinEXT, Op::fmin, 3},
    {OpAtomicFMaxEXT, Op::fmax, 3},
};

bool orders(uint64_t semantics, spv::MemorySemanticsMask one_way) {
    using enum spv::MemorySemanticsMask;
    return (semantics & static_cast<uint32_t>(one_way | AcquireRelease | SequentiallyConsistent)) != 0;
}

// A float's minimum or maximum, by compare and swap. One that changes nothing writes nothing.
Value emit_extreme(Builder& b, Op op, Address at, lang::Float value) {
    const Value first = b.load(value.bits().type(), at, flag::volatile_ | flag::atomic);
    const Label retry = b.begin_loop({&first, 1});
    const lang::UInt seen(b, b.parameter(retry, 0));
    const lang::Float old = value.with_bits(seen);
    const lang::UInt wanted = (op == Op::fmin ? nmin(old, value) : nmax(old, value)).bits();
    b.break_if((wanted == seen).value, retry, {&old.value, 1});
    const lang::UInt found(b, b.atomic(Op::atomic_cas, at, wanted.value, seen.value));
    b.break_if((found == seen).value, retry, {&old.value, 1});
    const Values result = b.end({&found.value, 1});
    return result.empty() ? b.undef(value.type()) : result[0];
}

Value emit_atomic(Builder& b, Op op, Address at, Value value, Value expected) {
    if (op == Op::fmin || op == Op::fmax) return emit_extreme(b, op, at, {b, value});
    const Type type = b.type(value);
    if (op == Op::load) return b.load(type, at, flag::volatile_ | flag::atomic);
    if (op == Op::store) {
        b.store(at, value, flag::volatile_ | flag::atomic);
        return value;
    }
    if (op != Op::atomic_swap || is_int(type)) return b.atomic(op, at, value, expected);
    return b.convert(Op::bitcast, type, b.atomic(op, at, b.convert(Op::bitcast, int_type(bit_width(type)), value)));
}

}  // namespace

bool Translator::translate_atomic(const Instruction& inst) {
    const Atomic* atomic = std::ranges::find(atomics, inst.op, &Atomic::spirv);
    if (atomic == std::end(atomics)) return false;
    const Op op = atomic->op;
    const Pointer at = pointer(inst[0]);
    const Type type = at.type->only;
    const bool any_number = op == Op::load || op == Op::store || op == Op::atomic_swap;
    check(at.type->kind == DataType::scalar &&
              (any_number || is_float(type) == (op == Op::atomic_fadd || !is_atomic(op))),
          "an atomic has the wrong type");
    if (bit_width(type) < 32) unsupported("an atomic on " + std::string(type_name(type)));
    const auto argument = [&](size_t i) {
        const Values given = numbers(inst[i]);
        check(given.size() == 1 && b.type(given[0]) == type, "an atomic's operand has the wrong type");
        return given[0];
    };
    Value value = atomic->value != 0 ? argument(atomic->value) : b.constant(type, op == Op::store ? 0 : 1);
    if (atomic->negated) value = b.op(Op::sub, b.constant(type, 0), value);
    const Value expected = op == Op::atomic_cas ? argument(5) : 0;
    // OpenCL C may choose the order at run time.
    const Value order = number(inst[2], is_int);
    const uint64_t semantics = b.program().is_constant(order) ? b[order].imm : ~0ULL;

    if (orders(semantics, spv::MemorySemanticsMask::Release)) b.fence();
    const auto access = [&](MemoryId memory) {
        check(at.in_memory() && b.memory(memory).space != Space::private_, "an atomic is on private data");
        if (op != Op::load) note_write(memory);
        const auto emit = [&](Address in) { return emit_atomic(b, op, in, value, expected); };
        return Values(arena_.keep(on_address(at, memory, type, emit)), 1);
    };
    const Values old = at.storage == Pointer::nowhere ? load(at) : on_memory(at, access);
    if (orders(semantics, spv::MemorySemanticsMask::Acquire)) b.fence();
    if (inst.op == OpAtomicFlagTestAndSet) {
        define(inst, b.op_imm(Op::ne, old[0], 0));
    } else if (op != Op::store) {
        define(inst, old);
    }
    return true;
}

// A subgroup runs in lockstep, so it has nobody to wait for.
void Translator::barrier(const Instruction& inst) {
    if (inst.op == OpControlBarrier && constant_operand(inst[0]) == static_cast<uint32_t>(spv::Scope::Workgroup)) {
        b.barrier();
    } else {
        if (inst.op == OpControlBarrier) use_subgroups();
        b.fence();
    }
}

// Four work-items in a row form a quad, with x in bit 0 of their index and y in bit 1. Coarse derivatives are fine
// ones.
void Translator::derivative(const Instruction& inst) {
    if (b.program().group_size[0] % 4 != 0) unsupported("a derivative in a group whose width is not a multiple of 4");
    const Values scalars = numbers(inst[0]);
    check(is_float(b.type(scalars[0])), "a derivative has the wrong type");
    const auto slope = [&](Value v, uint32_t bit) {
        const lang::Float own(b, v),
            other(b, b.append({.op = Op::quad_swap, .type = b.type(v), .args = {v}, .imm = bit}));
        const lang::Bool is_first = (lang::UInt(b, b.id(Op::local_index)) & bit) == 0;
        const lang::Float forward = other - own;
        return lang::select(is_first, forward, -forward);
    };
    // The nine opcodes go x, y, width, three times over.
    const uint32_t bit = ((static_cast<uint32_t>(inst.op) - static_cast<uint32_t>(OpDPdx)) % 3) + 1;
    const std::span<Value> results = room(scalars.size());
    std::ranges::transform(scalars, results.begin(), [&](Value v) {
        if (bit != 3) return slope(v, bit).value;
        const lang::Float across = abs(slope(v, 1));
        return (across + abs(slope(v, 2))).value;
    });
    define(inst, results);
}

}  // namespace heddle::spirv
