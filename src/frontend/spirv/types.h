// SPIR-V's types, and how each splits into scalars and lies in memory.
#pragma once
#include "frontend/spirv/arena.h"
#include "frontend/spirv/binary.h"
#include "ir/program.h"

namespace heddle::spirv {

// Sizes and offsets stop growing here, which is outside every memory.
inline constexpr uint32_t far = limits::buffer_bytes + 1;
constexpr uint32_t saturate(uint64_t n) { return n < far ? static_cast<uint32_t>(n) : far; }

// A value with more scalars than this is large: it lives in memory, and is copied by loops.
inline constexpr uint32_t max_split_scalars = 256;
inline constexpr uint32_t max_type_depth = 64;

struct DataType;

struct Member {
    const DataType* type = nullptr;
    uint32_t first_scalar = 0;
    uint32_t natural_offset = 0;
};

// Buffers and push constants lie as their decorations say. Other memories use the natural layout: C's, with bool as
// i32. In OpenCL a vector is aligned to its size, and one of three takes the room of four.
struct DataType {
    // A handle is an image, a sampler or both, as i32 constants. In OpenCL those are the image's argument and the
    // sampler's CLK_ bits; for Vulkan see Translator::load_descriptor.
    enum Kind : uint8_t { opaque, void_, handle, scalar, pointer, vector, matrix, array, runtime_array, structure };

    Kind kind = opaque;
    Type only = Type::none;  // the type of all its scalars, if they have just one
    bool is_signed = false;  // one of its scalars is a signed integer
    uint8_t depth = 0;
    Id id = 0;
    uint32_t count = 0;  // of elements or members
    uint32_t scalars = 0;
    uint32_t natural_size = 0, alignment = 1;
    uint32_t array_stride = 0;
    spv::StorageClass storage{};  // of a pointer
    Id pointee = 0;
    const DataType* element = nullptr;
    std::span<const Member> members{};
    std::span<const Decorations> member_decorations{};
    std::span<const Type> leaves{};  // the type of each scalar, unless it is large

    bool is_large() const { return scalars > max_split_scalars; }
    bool is_composite() const { return kind >= vector; }
    bool is_array() const { return kind == array || kind == runtime_array; }
    bool is_variable_pointer() const { return kind == pointer && scalars == 4; }  // see variable_pointers.cpp
    bool is_address() const { return kind == pointer && only == Type::i64; }

    const DataType& part(uint32_t i) const {
        check(is_composite() && i < count, "an index is outside its composite");
        return kind == structure ? *members[i].type : *element;
    }
    uint32_t first_scalar(uint32_t i) const {
        return kind == structure ? members[i].first_scalar : i * element->scalars;
    }
};

constexpr Type stored_type(Type t) { return t == Type::b1 ? Type::i32 : t; }

// The type that an OpTypeBool, OpTypeInt or OpTypeFloat declares.
Type scalar_type(const Instruction& inst);

class Types {
public:
    Types(const Binary& binary, Arena& arena) : binary_(binary), arena_(arena), types_(binary) {}

    const DataType& operator[](Id id) const {
        check(types_[id] != nullptr, "an id is not a type that was declared before");
        return *types_[id];
    }

    // Takes any OpType instruction, with the length if it is an OpTypeArray.
    void declare(const Instruction& inst, uint32_t length);

    // Declares a type whose values are not split, whatever it is.
    void declare_whole(Id id, Type as);

    // Refuses a type that holds an image or the like, by name.
    void require_data(const DataType& type) const;

private:
    void make_scalar(DataType& type, Type scalar);
    void make_pointer(DataType& type, spv::StorageClass storage);
    void make_handle(DataType& type, uint32_t scalars);
    void make_sequence(DataType& type, DataType::Kind kind, Id element, uint32_t count);
    void make_struct(DataType& type, Words member_types);
    void list_leaves(DataType& type);

    const Binary& binary_;
    Arena& arena_;
    ById<DataType*> types_;
};

}  // namespace heddle::spirv
