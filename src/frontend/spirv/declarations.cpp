// What comes before the functions: execution modes, types and constants. The builder folds specialisation constants.
#include <algorithm>
#include <cstring>

#include "frontend/spirv/translator.h"
#include "ir/error.h"

namespace heddle::spirv {

using enum spv::Op;

namespace {

// As OpenCL C has them: CLK_NORMALIZED_COORDS_TRUE is 1, CLK_ADDRESS_* count in twos, and CLK_FILTER_* are 16 and 32.
uint32_t sampler_bits(const Instruction& inst) {
    check(inst[0] <= 4 && inst[1] <= 1 && inst[2] <= 1, "a sampler has a mode that does not exist");
    return inst[0] << 1 | inst[1] | 16U << inst[2];
}

}  // namespace

void Translator::declare(const Instruction& inst) {
    switch (inst.op) {
    case OpExecutionMode:
    case OpExecutionModeId: {
        using enum spv::ExecutionMode;
        const auto mode = inst.as<spv::ExecutionMode>(1);
        if (inst[0] != entry_point_.function) return;
        if (mode == LocalSize || mode == LocalSizeId) size_mode_ = inst;
        is_strict_ |= mode == DenormPreserve || mode == SignedZeroInfNanPreserve;
        return;
    }
    case OpTypeArray: {
        const uint64_t length = constant_operand(inst[1]);
        check(length != 0, "an array has length 0");
        return types_.declare(inst, saturate(length));
    }
    case OpConstantTrue:
    case OpConstantFalse:
    case OpConstant:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstant: return declare_scalar_constant(inst);
    case OpConstantComposite:
    case OpSpecConstantComposite: return declare_composite_constant(inst);
    case OpSpecConstantOp: return declare_spec_operation(inst);
    case OpConstantSampler: return define(inst, b.i32(sampler_bits(inst)));
    case OpConstantNull:
    case OpUndef: return declare_filled(inst);
    case OpVariable:
        if (binary_.is_opencl() && result_type(inst).is_address()) return declare_addressed(inst);
        if (analysis_.usage(inst.result).used || result_type(inst).is_variable_pointer()) variables_.push_back(inst);
        return;
    default:
        const bool is_type = inst.op >= OpTypeVoid && inst.op <= OpTypeForwardPointer;
        if (is_type) types_.declare(inst, 0);
    }
}

void Translator::declare_scalar_constant(const Instruction& inst) {
    const DataType& type = result_type(inst);
    const bool is_number = inst.op == OpConstant || inst.op == OpSpecConstant;
    check(type.kind == DataType::scalar && is_number != is_bool(type.only), "a constant has the wrong type");
    uint64_t bits = inst.op == OpConstantTrue || inst.op == OpSpecConstantTrue ? 1 : 0;
    if (is_number) bits = Inst::pair(inst[0], bit_width(type.only) == 64 ? inst[1] : 0);
    if (const Decorations& decorations = binary_.decorations(inst.result); decorations.has(Decorations::spec_id)) {
        arena_.spend(options_.specialisations.size() / 16);
        for (const Specialisation& given : options_.specialisations) {
            if (given.id == decorations[Decorations::spec_id]) bits = is_number || given.bits == 0 ? given.bits : 1;
        }
    }
    define(inst, b.constant(type.only, bits));
}

// A large one becomes a table when it is first used.
void Translator::declare_composite_constant(const Instruction& inst) {
    const Decorations& decorations = binary_.decorations(inst.result);
    if (decorations[Decorations::built_in] == static_cast<uint32_t>(spv::BuiltIn::WorkgroupSize))
        size_constant_ = inst.result;
    const DataType& type = result_type(inst);
    if (!type.is_large()) return construct(inst);
    check(inst.size() == type.count, "a constant has the wrong number of parts");
    for (uint32_t i = 0; i < type.count; ++i) {
        check(entries_[inst[i]].object.type == &type.part(i), "a constant's part has the wrong type");
    }
    entries_[inst.result].object.type = &type;
}

void Translator::declare_spec_operation(const Instruction& inst) {
    Instruction operation = inst;
    operation.op = inst.as<spv::Op>(0);
    operation.operands = inst.from(1);
    const bool allowed =
        (operation.op >= OpVectorShuffle && operation.op <= OpCompositeInsert) ||
        (operation.op >= OpConvertFToU && operation.op <= OpNot) ||
        (binary_.is_opencl() && operation.op >= OpAccessChain && operation.op <= OpInBoundsPtrAccessChain);
    if (!allowed) unsupported("a specialisation constant made by " + name_of(operation.op));
    translate(operation);
}

// OpConstantNull and OpUndef.
void Translator::declare_filled(const Instruction& inst) {
    const DataType& type = result_type(inst);
    const Pointer* zeros = type.is_large() ? arena_.keep(Pointer{.type = &type}) : nullptr;
    define(inst.result, {&type, leaves_of(type, inst.op == OpUndef), zeros});
}

Extent Translator::group_size() {
    check(size_constant_ != 0 || size_mode_.op != OpNop, "the entry point has no group size");
    const Values constant = size_constant_ != 0 ? numbers(size_constant_) : Values();
    check(size_constant_ == 0 || constant.size() == 3, "WorkgroupSize does not have three components");
    Extent size{};
    for (unsigned axis = 0; axis < 3; ++axis) {
        if (size_constant_ != 0) {
            check(b.program().is_constant(constant[axis]), "WorkgroupSize is not a constant");
            size[axis] = saturate(b[constant[axis]].imm);
        } else {
            const uint32_t word = size_mode_[2 + axis];
            size[axis] = size_mode_.op == OpExecutionModeId ? saturate(constant_operand(word)) : word;
        }
    }
    return size;
}

void Translator::set_group_size(Extent size) {
    const double items = 1.0 * size[0] * size[1] * size[2];
    if (items < 1 || items > limits::group_size) {
        throw Error("a group of " + std::to_string(size[0]) + "x" + std::to_string(size[1]) + "x" +
                    std::to_string(size[2]) + " does not have from 1 to " + std::to_string(limits::group_size) +
                    " work-items");
    }
    b.set_group_size(size);
}

const Pointer& Translator::table(Id constant) {
    Entry& entry = entries_[constant];
    check(entry.object.type != nullptr, "a constant is missing");
    if (entry.object.pointer != nullptr) return *entry.object.pointer;
    if (entry.snapshot == nullptr) {
        entry.snapshot = arena_.keep(new_memory(Space::table, *entry.object.type));
        fill_table(*entry.snapshot, constant);
    }
    return *entry.snapshot;
}

void Translator::fill_table(const Pointer& at, Id constant) {
    const Object& object = entries_[constant].object;
    if (!at.type->is_large()) {
        const Value* next = object.scalars.data();
        return each_scalar(at, [&](const Pointer& scalar) {
            const uint64_t bits = table_bits(*next++);
            std::memcpy(&b.memory(at.memory).data[scalar.offset], &bits, scalar.type->natural_size);
        });
    }
    if (object.pointer != nullptr) {
        if (object.pointer->in_memory()) unsupported("a large constant made by OpSpecConstantOp");
        return;
    }
    const Instruction parts = binary_.definition(constant);
    for (uint32_t i = 0; i < parts.size(); ++i) fill_table(part(at, i), parts[i]);
}

}  // namespace heddle::spirv
