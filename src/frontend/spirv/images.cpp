// Images and samplers, for both OpenCL and Vulkan.
#include <algorithm>

#include "builtins/descriptor_table.h"
#include "frontend/spirv/translator.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using lang::Float;

struct ImageType {
    ImageShape shape = ImageShape::line;
    unsigned axes = 1;  // of a texel's place in one layer or face
    bool is_array = false;

    bool is_cube() const { return shape == ImageShape::cube; }
};

ImageType describe_image(const Binary& binary, Id type) {
    Instruction image = binary.definition(type);
    if (image.op == OpTypeSampledImage) image = binary.definition(image[0]);
    check(image.op == OpTypeImage, "an operand is not an image");
    if (image[4] != 0) unsupported("a multisampled image");
    switch (image.as<spv::Dim>(1)) {
    case spv::Dim::Buffer:
    case spv::Dim::Dim1D: return {ImageShape::line, 1, image[3] != 0};
    case spv::Dim::Dim2D: return {ImageShape::plane, 2, image[3] != 0};
    case spv::Dim::Dim3D: return {ImageShape::volume, 3, false};
    case spv::Dim::Cube: return {ImageShape::cube, 2, image[3] != 0};
    default: unsupported("an image of this dimensionality");
    }
}

// The bits are OpenCL C's. Without an addressing mode any result will do outside the image, and the border is cheapest.
Sampler opencl_sampler(uint64_t bits) {
    using enum Addressing;
    constexpr Addressing modes[8] = {clamp_to_border, clamp_to_edge, clamp_to_border, repeat, mirrored_repeat};
    const Filter filter = (bits & 32) != 0 ? Filter::linear : Filter::nearest;
    const Addressing mode = modes[bits >> 1 & 7];
    return {.normalized = (bits & 1) != 0, .magnify = filter, .minify = filter, .addressing = {mode, mode, mode}};
}

uint32_t number_of(Builder& b, const SamplerSource& source) {
    const std::vector<SamplerSource>& known = b.program().samplers;
    const auto found = std::ranges::find_if(
        known, [&](const SamplerSource& other) { return other.slot == source.slot && other.fixed == source.fixed; });
    return found != known.end() ? static_cast<uint32_t>(found - known.begin()) : b.add_sampler(source);
}

Value resized(Builder& b, Value v, unsigned bits, bool is_signed) {
    if (is_float(b.type(v))) return Float(b, v).resize(bits).value;
    return is_signed ? lang::Int(b, v).resize(bits).value : lang::UInt(b, v).resize(bits).value;
}

// The operands of one instruction, as the IR wants them.
class ImageOperands {
public:
    ImageOperands(Translator& translator, const Instruction& inst, Id image_type)
        : type(describe_image(translator.binary(), image_type)), t_(translator), b_(t_.builder()), inst_(inst) {}

    // Reads the mask at this position, if there is one, and what follows it.
    void read_optional(size_t at) {
        using enum spv::ImageOperandsMask;
        const uint32_t mask = inst_.size() > at ? inst_[at++] : 0;
        const auto has = [&](spv::ImageOperandsMask bits) { return (mask & static_cast<uint32_t>(bits)) != 0; };
        if (has(Bias | Sample | MinLod | Offsets)) unsupported("an image operand that is only for graphics");
        if (has(Lod)) lod_ = words(inst_[at++], 1)[0];
        if (has(Grad)) lod_inputs_ = {inst_[at], inst_[at + 1]};
        at += has(Grad) ? 2 : 0;
        if (has(ConstOffset | Offset)) offsets_ = words(inst_[at], type.axes);
        if (has(ConstOffsets)) offsets_ = words(inst_[at], 8);
        offset_per_corner_ = has(ConstOffsets);
        check(std::ranges::all_of(offsets_, [&](Value v) { return b_.type(v) == Type::i32; }), "an offset is a float");
    }

    // At least this many scalars, each of 32 bits.
    std::vector<Value> words(Id id, size_t count) const {
        const Object object = t_.operand(id);
        check(object.scalars.size() >= count && (is_int(object.type->only) || is_float(object.type->only)),
              "an image operand has the wrong type");
        std::vector<Value> all;
        for (const Value v : object.scalars) all.push_back(resized(b_, v, 32, object.type->is_signed));
        return all;
    }

    // x, y, z and the level. A cube's third coordinate counts its faces and layers together.
    std::vector<Value> texel() const {
        const bool has_layer = type.is_array || type.is_cube();
        const std::vector<Value> given = words(inst_[1], type.axes + (has_layer ? 1 : 0));
        std::vector<Value> place{b_.i32(0), b_.i32(0), has_layer ? given[type.axes] : b_.i32(0),
                                 lod_ != 0 ? lod_ : b_.i32(0)};
        check(is_int(b_.type(given[0])) && is_int(b_.type(place[3])), "a texel's place is not made of integers");
        for (unsigned axis = 0; axis < type.axes; ++axis) place[axis] = b_.op(Op::add, given[axis], offset(axis, 0));
        return place;
    }

    std::vector<Value> point(MemoryId image, unsigned corner) const {
        const unsigned count = type.is_cube() ? 3 : type.axes;
        const bool projects = inst_.op == OpImageSampleProjExplicitLod;
        const std::vector<Value> given = words(inst_[1], count + (type.is_array || projects ? 1 : 0));
        check(!projects || is_float(b_.type(given[0])), "a projected coordinate is not a float");
        std::vector<Value> all(4, b_.constant(b_.type(given[0]), 0));
        for (unsigned axis = 0; axis < count; ++axis)
            all[axis] = projects ? b_.op(Op::fdiv, given[axis], given[count]) : given[axis];
        if (type.is_array) all[3] = given[count];
        all.push_back(lod_inputs_[0] != 0 ? lod_from_gradients(image) : lod_ != 0 ? lod_ : b_.floating(Type::f32, 0));
        check(is_float(b_.type(all[4])), "a level of detail is not a float");
        for (unsigned axis = 0; axis < 3; ++axis) all.push_back(offset(axis, corner));
        return all;
    }

    Value query(MemoryId image, ImageQuery what, Value level) const {
        check(b_.type(level) == Type::i32, "a level is not an integer");
        return emit(Op::image_query, Type::i32, image, static_cast<uint64_t>(what), {&level, 1});
    }

    Value emit(Op op, Type result, MemoryId image, uint64_t imm, Values operands) const {
        check(b_.memory(image).space == Space::buffer, "an image shares its binding with a buffer");
        b_.memory(image).shape = type.shape;
        std::vector<Value> all(operands.begin(), operands.end());
        if (element_ != 0 || (sampler_ != 0 && takes_sampler(op))) {
            all.push_back(element_ != 0 ? element_ : b_.i32(lang::whole_array));
            all.push_back(sampler_ != 0 && takes_sampler(op) ? sampler_ : b_.i32(1));
        }
        return b_.append({.op = op, .type = result, .memory = image, .args = {b_.chain(all)}, .imm = imm});
    }

    // For descriptors that may be in tables.
    void use_image(const Pointer& at) { element_ = at.in_table ? at.descriptor : 0; }
    void use_sampler(const Pointer& at) {
        sampler_ = at.in_table ? lang::TableRow(b_, at.memory, at.descriptor).sampler().value : 0;
    }

    // The components of the instruction's result. `read` gets each one's position, and the 32-bit type to read it as.
    template <class Read>
    Values result(const Read& read) const {
        const DataType& wanted = t_.result_type(inst_);
        check(wanted.scalars <= 4 && (is_int(wanted.only) || is_float(wanted.only)), "a result has the wrong type");
        const std::span<Value> scalars = t_.room(wanted.scalars);
        for (unsigned i = 0; i < scalars.size(); ++i) {
            const Value word = read(i, is_float(wanted.only) ? Type::f32 : Type::i32);
            scalars[i] = resized(b_, word, bit_width(wanted.only), wanted.is_signed);
        }
        return scalars;
    }

    bool has_offset_per_corner() const { return offset_per_corner_; }

    const ImageType type;

private:
    Value offset(unsigned axis, unsigned corner) const {
        return offsets_.empty() || axis >= type.axes ? b_.i32(0)
                                                     : offsets_[(offset_per_corner_ ? 2 * corner : 0) + axis];
    }

    // How a direction's gradient moves its point on the face that it meets, as shares of that face's side.
    void project_on_face(std::vector<Value>& gradient) const {
        const std::vector<Value> direction = words(inst_[1], 3);
        check(is_float(b_.type(direction[0])), "a direction is not made of floats");
        const Float x(b_, direction[0]), y(b_, direction[1]), z(b_, direction[2]);
        const lang::Bool on_z = abs(z) >= max(abs(x), abs(y)), on_y = abs(y) >= abs(x);
        const auto along_major = [&](const std::vector<Value>& v) {
            return select(on_z, Float(b_, v[2]), select(on_y, Float(b_, v[1]), Float(b_, v[0])));
        };
        const Float major = along_major(direction), growth = along_major(gradient) / major;
        for (unsigned axis = 0; axis < 3; ++axis)
            gradient[axis] = (fma(-growth, Float(b_, direction[axis]), Float(b_, gradient[axis])) * 0.5 / major).value;
    }

    // The base-2 logarithm of the longer gradient, in texels.
    Value lod_from_gradients(MemoryId image) const {
        const unsigned axes = type.is_cube() ? 3 : type.axes;
        Float longest(b_, b_.floating(Type::f32, 0));
        for (const Id id : lod_inputs_) {
            std::vector<Value> gradient = words(id, axes);
            check(is_float(b_.type(gradient[0])), "a gradient is not made of floats");
            if (type.is_cube()) project_on_face(gradient);
            Float square = longest.constant(0);
            for (unsigned axis = 0; axis < axes; ++axis) {
                const lang::Int size(b_, query(image, static_cast<ImageQuery>(type.is_cube() ? 0 : axis), b_.i32(0)));
                const Float step = Float(b_, gradient[axis]) * to_float(size, Type::f32);
                square = fma(step, step, square);
            }
            longest = max(square, longest);
        }
        return (Float(b_, b_.op(Op::log2, longest.value)) * 0.5).value;
    }

    Translator& t_;
    Builder& b_;
    const Instruction& inst_;
    Value lod_ = 0, element_ = 0, sampler_ = 0;
    std::array<Id, 2> lod_inputs_{};
    std::vector<Value> offsets_;
    bool offset_per_corner_ = false;
};

Values read_size(Builder& b, const ImageOperands& operands, const Instruction& inst, MemoryId image) {
    const Value level = inst.op == OpImageQuerySizeLod ? operands.words(inst[1], 1)[0] : b.i32(0);
    return operands.result([&](unsigned i, Type) {
        if (i < operands.type.axes) return operands.query(image, static_cast<ImageQuery>(i), level);
        return b.op_imm(Op::udiv, operands.query(image, ImageQuery::depth, level), operands.type.is_cube() ? 6 : 1);
    });
}

// SPIR-V numbers OpenCL's channel orders and types from zero.
Values read_property(Builder& b, const ImageOperands& operands, spv::Op op, MemoryId image) {
    constexpr uint32_t first_order = 0x10B0, first_type = 0x10D0;  // CL_R and CL_SNORM_INT8
    return operands.result([&](unsigned, Type) {
        if (op == OpImageQueryLevels) return operands.query(image, ImageQuery::levels, b.i32(0));
        const bool is_order = op == OpImageQueryOrder;
        const Value tag = operands.query(image, is_order ? ImageQuery::first_tag : ImageQuery::second_tag, b.i32(0));
        return b.op_imm(Op::sub, tag, is_order ? first_order : first_type);
    });
}

}  // namespace

// In Vulkan, a handle's scalars name the pointer that it was loaded from.
Values Translator::load_descriptor(const Pointer& from) {
    check(from.in_memory(), "an image or sampler is not bound, or its index is outside its array");
    const std::span<Value> scalars = room(from.type->scalars);
    std::ranges::fill(scalars, b.i32(static_cast<uint32_t>(descriptors_.size())));
    descriptors_.push_back(from);
    return scalars;
}

Pointer Translator::descriptor_of(Value handle) const {
    if (kernel_ != nullptr) return {.storage = Pointer::natural, .memory = argument(handle).memory};
    if (!b.program().is_constant(handle) || b[handle].imm >= descriptors_.size() ||
        !b.visible(descriptors_[b[handle].imm].descriptor))
        unsupported("an image or sampler that is chosen at run time");
    return descriptors_[b[handle].imm];
}

Values Translator::handle(Id id, size_t scalars) {
    const Object object = operand(id);
    check(object.type->kind == DataType::handle && object.scalars.size() == scalars,
          "an image or sampler has the wrong type");
    return object.scalars;
}

void Translator::sample_image(const Instruction& inst) {
    const Values both = handle(inst[0], 2);
    const bool gathers = inst.op == OpImageGather;
    const uint64_t gathered = gathers ? constant_operand(inst[2]) : 0;
    check(gathered < 4, "a component does not exist");
    ImageOperands operands(*this, inst, operand(inst[0]).type->id);
    operands.read_optional(gathers ? 3 : 2);
    operands.use_image(descriptor_of(both[0]));
    if (kernel_ == nullptr) operands.use_sampler(descriptor_of(both[1]));
    const auto read = [&](MemoryId image, const SamplerSource& source) {
        return operands.result([&](unsigned i, Type type) {
            // Each of four offsets picks the first texel of its own footprint, which is the last corner.
            const auto number =
                static_cast<uint32_t>((4 * gathered) + (gathers && operands.has_offset_per_corner() ? 3 : i));
            return operands.emit(gathers ? Op::image_gather : Op::image_sample, type, image,
                                 Inst::pair(number, number_of(b, source)), operands.point(image, i));
        });
    };
    const auto bound_to = [&](MemoryId memory) { return SamplerSource{static_cast<int32_t>(b.memory(memory).slot)}; };
    define(inst, on_memory(descriptor_of(both[0]), [&](MemoryId image) {
               if (kernel_ != nullptr) {
                   if (!b.program().is_constant(both[1])) unsupported("a sampler that is chosen at run time");
                   return read(image, {.fixed = opencl_sampler(b[both[1]].imm)});
               }
               if (both[0] == both[1]) return read(image, bound_to(image));
               return on_memory(descriptor_of(both[1]),
                                [&](MemoryId sampler) { return read(image, bound_to(sampler)); });
           }));
}

void Translator::access_image(const Instruction& inst) {
    const Pointer at = descriptor_of(handle(inst[0], 1)[0]);
    ImageOperands operands(*this, inst, operand(inst[0]).type->id);
    operands.use_image(at);
    const Values result = on_memory(at, [&](MemoryId image) {
        if (inst.op == OpImageQuerySize || inst.op == OpImageQuerySizeLod) return read_size(b, operands, inst, image);
        if (inst.op > OpImage) return read_property(b, operands, inst.op, image);
        operands.read_optional(inst.op == OpImageWrite ? 3 : 2);
        std::vector<Value> values = operands.texel();
        if (inst.op != OpImageWrite)
            return operands.result(
                [&](unsigned i, Type type) { return operands.emit(Op::image_load, type, image, i, values); });
        for (const Value component : operands.words(inst[2], 1)) values.push_back(component);
        values.resize(8, b.constant(b.type(values.back()), 0));
        operands.emit(Op::image_store, Type::none, image, 0, values);
        note_write(image);
        return Values();
    });
    if (inst.op != OpImageWrite) define(inst, result);
}

void Translator::point_to_texel(const Instruction& inst) {
    Pointer at = pointer(inst[0]);
    check(at.in_memory() && kernel_ == nullptr, "a texel's image is not bound");
    ImageOperands operands(*this, inst, at.type->id);
    operands.use_image(at);
    const std::vector<Value> place = operands.texel();
    at.index = on_memory(at, [&](MemoryId image) {
        return Values(arena_.keep(operands.emit(Op::image_index, Type::i32, image, 0, Values(place).first(3))), 1);
    })[0];
    at.type = &pointee(inst.type);
    at.scale = at.type->natural_size;
    define_pointer(inst, at);
}

bool Translator::translate_image(const Instruction& inst) {
    switch (inst.op) {
    case OpSampledImage: {
        const std::span<Value> both = room(2);
        for (size_t i = 0; i < 2; ++i) both[i] = handle(inst[i], 1)[0];
        define(inst, both);
        break;
    }
    case OpImage: define(inst, handle(inst[0], 2)[0]); break;
    case OpImageTexelPointer: point_to_texel(inst); break;
    case OpImageSampleExplicitLod:
    case OpImageSampleProjExplicitLod:
    case OpImageGather: sample_image(inst); break;
    case OpImageFetch:
    case OpImageRead:
    case OpImageWrite:
    case OpImageQueryFormat:
    case OpImageQueryOrder:
    case OpImageQuerySize:
    case OpImageQuerySizeLod:
    case OpImageQueryLevels: access_image(inst); break;
    default: return false;
    }
    return true;
}

}  // namespace heddle::spirv
