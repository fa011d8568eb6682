#include "frontend/spirv/types.h"

#include <algorithm>
#include <bit>

namespace heddle::spirv {
namespace {

uint32_t align_up(uint32_t size, uint32_t alignment) {
    return saturate((uint64_t{size} + alignment - 1) / alignment * alignment);
}

void contain(DataType& whole, const DataType& part) {
    check(part.kind != DataType::void_ && (part.kind != DataType::handle || whole.is_array()),
          "a composite holds void, an image or a sampler");
    if (part.depth >= max_type_depth) past_limit("the nesting of types", max_type_depth);
    whole.depth = std::max<uint8_t>(whole.depth, part.depth + 1);
    whole.alignment = std::max(whole.alignment, part.alignment);
}

}  // namespace

Type scalar_type(const Instruction& inst) {
    if (inst.op == spv::Op::OpTypeBool) return Type::b1;
    check(inst.op == spv::Op::OpTypeInt || inst.op == spv::Op::OpTypeFloat, "a type is not a scalar");
    const Type type = inst.op == spv::Op::OpTypeInt ? int_type(inst[0]) : float_type(inst[0]);
    if (bit_width(type) != inst[0]) unsupported("a number of " + std::to_string(inst[0]) + " bits");
    return type;
}

void Types::make_scalar(DataType& type, Type scalar) {
    type.kind = DataType::scalar;
    type.only = scalar;
    type.scalars = 1;
    type.natural_size = type.alignment = byte_width(stored_type(scalar));
    type.leaves = {&type.only, 1};
}

void Types::make_handle(DataType& type, uint32_t scalars) {
    static constexpr Type parts[] = {Type::i32, Type::i32, Type::i32, Type::i32};
    type.kind = DataType::handle;
    type.leaves = std::span(parts).first(type.scalars = scalars);
}

// An address is an i64. Of any other pointer, only Pointer's index and descriptor are left to run time.
void Types::make_pointer(DataType& type, spv::StorageClass storage) {
    using enum spv::StorageClass;
    if (binary_.is_opencl() ? storage != Input : storage == PhysicalStorageBuffer) {
        make_scalar(type, Type::i64);
    } else {
        make_handle(type,
                    binary_.has_variable_pointers() && (storage == StorageBuffer || storage == Workgroup) ? 4 : 2);
    }
    type.kind = DataType::pointer;
    type.storage = storage;
}

void Types::make_sequence(DataType& type, DataType::Kind kind, Id element, uint32_t count) {
    const DataType& part = (*this)[element];
    type.kind = kind;
    contain(type, part);
    if (kind == DataType::vector || kind == DataType::matrix) {
        const bool is_long = binary_.is_opencl() && kind == DataType::vector && (count == 8 || count == 16);
        check(part.kind == (kind == DataType::vector ? DataType::scalar : DataType::vector) && count >= 2 &&
                  (count <= 4 || is_long),
              "a vector or matrix has the wrong parts");
    }
    type.element = &part;
    type.count = count;
    type.only = part.only;
    type.is_signed = part.is_signed;
    type.scalars = kind == DataType::runtime_array ? far : saturate(uint64_t{count} * part.scalars);
    type.natural_size = kind == DataType::runtime_array ? far : saturate(uint64_t{count} * part.natural_size);
    if (binary_.is_opencl() && kind == DataType::vector)
        type.alignment = type.natural_size = std::bit_ceil(type.natural_size);
    list_leaves(type);
}

void Types::make_struct(DataType& type, Words member_types) {
    const std::span<Member> members = arena_.array<Member>(member_types.size());
    const std::span<Decorations> decorations = arena_.array<Decorations>(members.size());
    binary_.decorate_members(type.id, decorations);
    const bool packed = binary_.decorations(type.id).has(Decorations::packed);
    for (size_t i = 0; i < members.size(); ++i) {
        const DataType& part = (*this)[member_types[i]];
        contain(type, part);
        members[i] = {&part, type.scalars, align_up(type.natural_size, packed ? 1 : part.alignment)};
        type.only = i == 0 || type.only == part.only ? part.only : Type::none;
        type.is_signed |= part.is_signed;
        type.scalars = saturate(uint64_t{type.scalars} + part.scalars);
        type.natural_size = saturate(uint64_t{members[i].natural_offset} + part.natural_size);
    }
    if (packed) type.alignment = 1;
    type.kind = DataType::structure;
    type.count = static_cast<uint32_t>(members.size());
    type.natural_size = align_up(type.natural_size, type.alignment);
    type.members = members;
    type.member_decorations = decorations;
    list_leaves(type);
}

void Types::list_leaves(DataType& type) {
    if (type.is_large() || type.scalars == 0) return;
    const std::span<Type> leaves = arena_.array<Type>(type.scalars);
    for (uint32_t i = 0; i < type.count; ++i)
        std::ranges::copy(type.part(i).leaves, leaves.data() + type.first_scalar(i));
    type.leaves = leaves;
}

void Types::declare(const Instruction& inst, uint32_t length) {
    using enum spv::Op;
    const Id id = inst.op == OpTypeForwardPointer ? inst[0] : inst.result;
    if (inst.op == OpTypeForwardPointer)
        check(binary_.definition(id).op == OpTypePointer, "a forward pointer is no pointer");
    if (types_[id] != nullptr) {
        check(inst.op == OpTypePointer && inst.as<spv::StorageClass>(0) == types_[id]->storage,
              "a type is declared twice");
        types_[id]->pointee = inst[1];
        return;
    }
    DataType& type =
        *arena_.keep(DataType{.id = id, .array_stride = binary_.decorations(id)[Decorations::array_stride]});
    switch (inst.op) {
    case OpTypeVoid: type.kind = DataType::void_; break;
    case OpTypeBool:
    case OpTypeInt:
    case OpTypeFloat:
        make_scalar(type, scalar_type(inst));
        type.is_signed = inst.op == OpTypeInt && inst[1] != 0;
        break;
    case OpTypeVector: make_sequence(type, DataType::vector, inst[0], inst[1]); break;
    case OpTypeMatrix: make_sequence(type, DataType::matrix, inst[0], inst[1]); break;
    case OpTypeArray: make_sequence(type, DataType::array, inst[0], length); break;
    case OpTypeRuntimeArray: make_sequence(type, DataType::runtime_array, inst[0], 0); break;
    case OpTypeStruct: make_struct(type, inst.operands); break;
    case OpTypeForwardPointer: make_pointer(type, inst.as<spv::StorageClass>(1)); break;
    case OpTypePointer:
        make_pointer(type, inst.as<spv::StorageClass>(0));
        type.pointee = inst[1];
        break;
    case OpTypeEvent: make_scalar(type, Type::i64); break;
    case OpTypeImage:
    case OpTypeSampler:
    case OpTypeSampledImage: make_handle(type, inst.op == OpTypeSampledImage ? 2 : 1); break;
    default: break;
    }
    types_[id] = &type;
}

void Types::declare_whole(Id id, Type as) {
    types_[id] = arena_.keep(DataType{.id = id});
    if (as != Type::none) make_scalar(*types_[id], as);
}

void Types::require_data(const DataType& type) const {
    const DataType* inner = &type;
    while (inner->is_array()) inner = inner->element;
    if (inner->kind == DataType::opaque) unsupported("a variable of type " + name_of(binary_.definition(inner->id).op));
}

}  // namespace heddle::spirv
