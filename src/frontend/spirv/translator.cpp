#include "frontend/spirv/translator.h"

#include <algorithm>

#include "frontend/spirv/arithmetic.h"
#include "frontend/spirv/groups.h"
#include "frontend/spirv/opencl_std.h"

namespace heddle::spirv {

using enum spv::Op;

Translator::Translator(Binary& binary, const EntryPoint& entry_point, const ReadOptions& options)
    : binary_(binary),
      entry_point_(entry_point),
      options_(options),
      types_(binary, arena_),
      analysis_(binary, entry_point.function),
      entries_(binary),
      interface_{.name = std::string(entry_point.name)} {}

void Translator::declare_module() {
    for (uint32_t at = Binary::first; at < binary_.first_function();) {
        const Instruction inst = binary_.visit(at);
        declare(inst);
        at = inst.next;
    }
    binary_.leave();
}

Module Translator::run() {
    declare_module();
    // The size may depend on constants that the builder folded. No id has been appended yet.
    set_group_size(group_size());
    bind_resources(variables_);
    for (const Instruction& variable : variables_) {
        if (entries_[variable.result].object.type == nullptr)
            declare_variable(binary_.visit(binary_.position(variable.result)));
    }
    run_entry_point();
    return {std::move(interface_), b.finish()};
}

uint8_t Translator::float_flags(const Instruction& inst) const {
    if (binary_.is_opencl() && (kernel_ == nullptr || !kernel_->relaxed_math)) return 0;
    return is_strict_ || binary_.decorations(inst.result).has(Decorations::no_contraction) ? 0 : flag::relaxed;
}

Object Translator::operand(Id id) {
    const Entry& entry = entries_[id];
    Object object = entry.object;
    if (object.type == nullptr) [[unlikely]]
        malformed("id " + std::to_string(id) + " has no value here");
    if (object.type->is_large() && object.pointer == nullptr) object.pointer = &table(id);
    arena_.spend(object.scalars.size());
    if (std::ranges::all_of(object.scalars, [&](Value v) { return b.visible(v); })) return object;
    const std::span<Value> scalars = room(object.scalars.size());
    for (size_t i = 0; i < scalars.size(); ++i) {
        check(entry.spill != nullptr && b.visible(entry.spill[i]),
              "a value is used where its definition does not dominate");
        scalars[i] = b.visible(object.scalars[i]) ? object.scalars[i] : b.get(entry.spill[i]);
    }
    object.scalars = scalars;
    return object;
}

Values Translator::numbers(Id id) {
    const Object object = operand(id);
    check(object.type->kind <= DataType::matrix && object.type->only != Type::none,
          "an operand is not made of numbers");
    return object.scalars;
}

Value Translator::number(Id id, bool (*is_wanted)(Type)) {
    const Values scalars = numbers(id);
    check(scalars.size() == 1 && is_wanted(b.type(scalars[0])), "an operand has the wrong type");
    return scalars[0];
}

uint64_t Translator::constant_operand(Id id) {
    const Value value = number(id, is_int);
    check(b.program().is_constant(value), "an operand is not a constant");
    return b[value].imm;
}

// This one check keeps the program well typed, whatever the module says.
void Translator::define(Id id, const Object& object) {
    const auto type_of = [&](Value v) { return b.type(v); };
    check(std::ranges::equal(object.scalars, object.type->leaves, {}, type_of), "a result has the wrong type");
    check(!object.type->is_large() || object.pointer != nullptr, "a result has the wrong type");
    Entry& entry = entries_[id];
    entry.object = object;
    if (entry.spill == nullptr) return;
    for (size_t i = 0; i < object.scalars.size(); ++i) b.set(entry.spill[i], object.scalars[i]);
}

void Translator::define(const Instruction& inst, Value scalar) { define(inst, Values(arena_.keep(scalar), 1)); }

// Zeros, or undefs.
Values Translator::leaves_of(const DataType& type, bool undefined) {
    const std::span<Value> scalars = room(type.leaves.size());
    std::ranges::transform(type.leaves, scalars.begin(),
                           [&](Type t) { return undefined ? b.undef(t) : b.constant(t, 0); });
    return scalars;
}

void Translator::debug_print(const Instruction& inst) {
    const Instruction string = binary_.definition(inst[2]);
    check(string.op == OpString, "a format is not a string");
    arena_.spend(string.size());
    // Vulkan also spells %lu as %ul.
    std::string format(string.text(0));
    for (size_t at = 0; (at = format.find("%ul", at)) != std::string::npos;) format.replace(at, 3, "%lu");
    std::vector<Value> values;
    for (const Id id : inst.from(3)) std::ranges::copy(numbers(id), std::back_inserter(values));
    b.print(format, values);
}

// As an i64, or as its two halves.
void Translator::read_clock(const Instruction& inst) {
    const Value ticks = b.clock();
    if (result_type(inst).scalars == 1) return define(inst, ticks);
    const std::span<Value> halves = room(2);
    for (size_t i = 0; i < 2; ++i) halves[i] = b.convert(Op::trunc, Type::i32, b.op_imm(Op::lshr, ticks, 32 * i));
    define(inst, halves);
}

void Translator::translate_extended(const Instruction& inst) {
    if (binary_.is_glsl_std(inst[0])) return translate_glsl_std(*this, inst);
    if (binary_.is_opencl_std(inst[0]) && kernel_ != nullptr) return translate_opencl_std(*this, inst);
    const Instruction import = binary_.definition(inst[0]);
    check(import.op == OpExtInstImport, "an instruction set is not imported");
    const std::string_view set = import.text(0);
    arena_.spend(import.size() / 16);
    if (set == "NonSemantic.DebugPrintf") return debug_print(inst);
    if (!set.starts_with("NonSemantic.") && set != "OpenCL.DebugInfo.100" && set != "SPIRV.debug") {
        unsupported("the instruction set " + std::string(set));
    }
}

void Translator::translate(const Instruction& inst) {
    arena_.spend(inst.size() + 2);
    if (binary_.is_opencl() && translate_kernel_memory(inst)) return;
    switch (inst.op) {
    case OpNop:
    case OpLoopMerge:
    case OpSelectionMerge: return;
    case OpLine: return set_line(inst[1]);
    case OpNoLine: return set_line(0);
    case OpUndef: return declare_filled(inst);
    case OpExtInst: return translate_extended(inst);
    case OpFunctionCall: return translate_imported_call(*this, inst);  // any other is inlined
    case OpPhi: return load_into(inst, *entries_[inst.result].home);

    case OpVariable: return declare_variable(inst);
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: return access_chain(inst);
    case OpLoad: return load_into(inst, accessed(inst, 0, 1));
    case OpStore: return store(accessed(inst, 0, 2), operand(inst[1]));
    case OpCopyMemory: {
        const Pointer to = accessed(inst, 0, 2);
        return copy(to, accessed(inst, 1, 2));
    }
    case OpPtrEqual:
    case OpPtrNotEqual:
    case OpPtrDiff: return compare_pointers(inst);
    case OpArrayLength: return array_length(inst);

    case OpCompositeConstruct: return construct(inst);
    case OpCompositeExtract: return extract(inst);
    case OpCompositeInsert: return insert(inst);
    case OpVectorShuffle: return shuffle(inst);
    case OpVectorExtractDynamic: return extract_dynamic(inst);
    case OpVectorInsertDynamic: return insert_dynamic(inst);
    case OpSelect: return select(inst);
    case OpCopyObject:
    case OpCopyLogical: return alias(inst, operand(inst[0]));

    case OpControlBarrier:
    case OpMemoryBarrier: return barrier(inst);
    case OpReadClockKHR: return read_clock(inst);
    default: break;
    }
    if (inst.op >= OpDPdx && inst.op <= OpFwidthCoarse) return derivative(inst);
    if (!translate_arithmetic(*this, inst) && !translate_atomic(inst) && !translate_image(inst) &&
        !translate_group_operation(*this, inst))
        unsupported("the instruction " + name_of(inst.op));
}

}  // namespace heddle::spirv
