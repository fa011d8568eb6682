#include "targets/spirv/lift.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "frontend/spirv/translator.h"
#include "heddle/error.h"
#include "targets/spirv/survey.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using spv::StorageClass;

constexpr uint32_t most_cells = 256;  // of a variable that becomes values

constexpr bool is_access_chain(spv::Op op) { return op == OpAccessChain || op == OpInBoundsAccessChain; }

// Its result depends on its operands alone.
constexpr bool is_pure(spv::Op op) {
    return (op >= OpAccessChain && op <= OpArrayLength) || (op >= OpVectorExtractDynamic && op <= OpTranspose) ||
           (op >= OpConvertFToU && op <= OpBitCount) || op == OpSampledImage || op == OpImage ||
           op == OpImageTexelPointer || op == OpImageQuerySizeLod || op == OpImageQuerySize ||
           op == OpImageQueryLevels || op == OpImageQuerySamples || op == OpCopyLogical ||
           (op >= OpSDot && op <= OpSUDotAccSat);
}

// Every value is one value of the IR. A pointer into a variable that became values also has a Pointer: its cells are
// the variable's scalars and vectors, and its scale, unless 0, is one more than the component that it picks.
class Lifter final : public Translator {
public:
    Lifter(Binary& binary, const EntryPoint& entry_point, const ReadOptions& options, const Survey& survey,
           Forms& forms)
        : Translator(binary, entry_point, options), survey_(survey), forms_(forms), out_(forms.output) {}

    Lifted lift() {
        for (uint32_t at = Binary::first; at < binary_.first_function();) {
            const Instruction inst = binary_.visit(at);
            at = inst.next;
            if (inst.result == 0 || inst.op == OpExtInst) continue;
            if (inst.type == 0) {
                types_.declare_whole(inst.result, out_.value_type(inst.result));
            } else if (inst.op != OpVariable || inst.as<StorageClass>(0) != StorageClass::Private || !promote(inst)) {
                define(inst, forms_.global(b, inst.result));
            }
        }
        run_entry_point();
        return {entry_point_.function, b.finish(), has_many_files_ ? 0 : file_,
                (survey_.hints & word(spv::LoopControlMask::DontUnroll)) == 0};
    }

private:
    Value value(Id id) { return operand(id).scalars[0]; }
    Id pointee_of(Id pointer_type) const { return out_.definition(pointer_type)[1]; }
    bool is_cell(Id type) const {
        const spv::Op op = out_.definition(type).op;
        return (op >= OpTypeBool && op <= OpTypeVector) || op == OpTypePointer;
    }

    // More than most_cells if it cannot be split.
    uint32_t count_cells(Id type, uint32_t depth = 0) {
        if (is_cell(type)) return 1;
        arena_.spend(1);
        const uint32_t parts = out_.part_count(type);
        if (parts == 0 || parts > most_cells || depth > max_type_depth) return most_cells + 1;
        if (out_.definition(type).op != OpTypeStruct)
            return std::min(parts * count_cells(out_.part_type(type, 0), depth + 1), most_cells + 1);
        uint32_t cells = 0;
        for (uint32_t i = 0; i < parts && cells <= most_cells; ++i)
            cells += count_cells(out_.part_type(type, i), depth + 1);
        return std::min(cells, most_cells + 1);
    }

    // SPIR-V leaves this undefined, but a careless shader may have come to rely on a driver's zeros.
    Value first_value(Id type) {
        if (out_.definition(type).op == OpTypePointer) return b.undef(Type::foreign);
        const Type scalar = out_.value_type(type);
        return scalar != Type::foreign ? b.constant(scalar, 0)
                                       : forms_.global(b, out_.declare(OpConstantNull, type, {}));
    }

    void make_cells(Id type, Value*& next) {
        if (is_cell(type)) *next++ = b.var(first_value(type));
        for (uint32_t i = 0; !is_cell(type) && i < out_.part_count(type); ++i)
            make_cells(out_.part_type(type, i), next);
    }

    void define_place(const Instruction& inst, const Pointer& place) {
        define(inst.result, {&result_type(inst), leaves_of(result_type(inst), true), arena_.keep(place)});
    }

    bool promote(const Instruction& variable) {
        const Id type = pointee_of(variable.type);
        const uint32_t count = count_cells(type);
        if (count > most_cells || analysis_.usage(variable.result).indexed) return false;
        Value* next = room(count).data();
        const Pointer place{.type = &types_[type], .storage = Pointer::variables, .cells = next};
        make_cells(type, next);
        define_place(variable, place);
        if (variable.size() > 1) write(place, value(variable[1]));
        return true;
    }

    Pointer step_into(Pointer at, uint64_t index) {
        const Id whole = at.type->id;
        if (index >= out_.part_count(whole)) unsupported("a constant index outside its array");
        if (is_cell(whole)) {
            at.scale = index + 1;
            return at;
        }
        at.type = &types_[out_.part_type(whole, index)];
        for (uint32_t i = 0; i < index; ++i) at.offset += count_cells(out_.part_type(whole, i));
        return at;
    }

    Value read(const Pointer& from) {
        const Id type = from.type->id;
        if (is_cell(type)) {
            const Value cell = b.get(visible_cell(from, 0));
            return from.scale != 0 ? forms_.extract(b, type, cell, from.scale - 1) : cell;
        }
        std::vector<Value> parts(out_.part_count(type));
        for (uint32_t i = 0; i < parts.size(); ++i) parts[i] = read(step_into(from, i));
        return forms_.construct(b, type, parts);
    }

    void write(const Pointer& to, Value written) {
        const Id type = to.type->id;
        if (is_cell(type)) {
            const Value cell = visible_cell(to, 0);
            return b.set(cell, to.scale != 0 ? forms_.insert(b, type, b.get(cell), to.scale - 1, written) : written);
        }
        for (uint32_t i = 0; i < out_.part_count(type); ++i)
            write(step_into(to, i), forms_.extract(b, type, written, i));
    }

    Value new_local(Id pointer_type) {
        return forms_.global(b, out_.declare_new(OpVariable, pointer_type, {word(StorageClass::Function)}));
    }

    Value read(Id pointer_type, Value address) {
        return forms_.append(b, {OpLoad, pointee_of(pointer_type), {{Slot::value, pointer_type}}, Op::foreign_read},
                             {&address, 1});
    }

    void write(Id pointer_type, Value address, Value written) {
        const Form form{
            OpStore, 0, {{Slot::value, pointer_type}, {Slot::value, pointee_of(pointer_type)}}, Op::foreign_effect};
        forms_.append(b, form, std::array{address, written});
    }

    // Without recursion, all the calls of a function can share one variable.
    void declare_local(const Instruction& variable) {
        if (promote(variable)) return;
        Id& id = locals_[variable.result];
        if (id == 0) {
            id = out_.declare_new(OpVariable, variable.type, {word(StorageClass::Function)});
            out_.decorate(id, out_.decorations(variable.result));
        }
        define(variable, forms_.global(b, id));
        if (variable.size() > 1) write(variable.type, value(variable.result), value(variable[1]));
    }

    bool translate_promoted(const Instruction& inst) {
        const bool follows = is_access_chain(inst.op) || inst.op == OpCopyObject;
        const Pointer* place = follows || inst.op == OpLoad || inst.op == OpStore ? operand(inst[0]).pointer : nullptr;
        if (place == nullptr) return false;
        if (follows) {
            Pointer at = *place;
            for (const Id index : inst.from(1)) at = step_into(at, constant_operand(index));
            define_place(inst, at);
        } else if (inst.op == OpLoad) {
            define(inst, read(*place));
        } else {
            write(*place, value(inst[1]));
        }
        return true;
    }

    bool is_uniform_block(Id pointer) const {
        Instruction root = binary_.definition(pointer);
        while (is_access_chain(root.op)) root = binary_.definition(root[0]);
        if (root.op != OpVariable) return false;
        Instruction block = out_.definition(pointee_of(root.type));
        while (block.op != OpTypeStruct) block = out_.definition(block[0]);
        return !binary_.decorations(block.result).has(Decorations::buffer_block);
    }

    Op load_carrier(const Instruction& inst) {
        using enum spv::MemoryAccessMask;
        if (inst.size() > 1 && (inst[1] & ~word(Aligned | Nontemporal)) != 0) return Op::foreign_effect;
        switch (out_.definition(operand(inst[0]).type->id).as<StorageClass>(0)) {
        case StorageClass::UniformConstant:
        case StorageClass::PushConstant: return Op::foreign;
        case StorageClass::Input: return survey_.has_volatile ? Op::foreign_effect : Op::foreign;
        case StorageClass::Function:
        case StorageClass::Private: return Op::foreign_read;
        case StorageClass::Uniform:
            if (!survey_.has_volatile && is_uniform_block(inst[0])) return Op::foreign;
            [[fallthrough]];
        default: return survey_.has_coherent ? Op::foreign_effect : Op::foreign_read;
        }
    }

    // What is not known to be harmless is never moved, merged or dropped.
    Op carrier(const Instruction& inst) {
        if (is_pure(inst.op)) return Op::foreign;
        switch (inst.op) {
        case OpLoad: return load_carrier(inst);
        case OpExtInst:
            return binary_.is_glsl_std(inst[0]) && inst[1] != GLSLstd450Modf && inst[1] != GLSLstd450Frexp
                       ? Op::foreign
                       : Op::foreign_effect;
        case OpImageSampleExplicitLod:
        case OpImageGather:
        case OpImageFetch: return Op::foreign_read;
        case OpImageRead: return survey_.has_coherent ? Op::foreign_effect : Op::foreign_read;
        default: return Op::foreign_effect;
        }
    }

    // An instruction that needs the address of what became values gets that of a copy.
    void pass_on(const Instruction& inst) {
        struct Copy {
            const Pointer* place;
            Id type;
            Value address;
        };
        const Words decorations = inst.result != 0 ? out_.decorations(inst.result) : Words();
        Form form{inst.op, inst.type, {}, carrier(inst), {decorations.begin(), decorations.end()}};
        std::vector<Value> operands;
        std::vector<Copy> copies;
        for (const uint32_t& given : inst.operands) {
            const bool is_id = survey_.is_id[&given - survey_.words];
            if (!is_id || (entries_[given].object.type == nullptr && out_.definition(given).op != OpNop)) {
                form.slots.push_back({is_id ? Slot::id : Slot::literal, given});
                continue;
            }
            const Object object = operand(given);
            Id type = object.type->id;
            operands.push_back(object.scalars[0]);
            if (object.pointer != nullptr) {
                if (form.carrier != Op::foreign_effect) unsupported(name_of(inst.op) + " on a local variable");
                type = out_.declare(OpTypePointer, 0, {word(StorageClass::Function), pointee_of(type)});
                copies.push_back({object.pointer, type, operands.back() = new_local(type)});
                write(type, operands.back(), read(*object.pointer));
            }
            const bool is_index = is_access_chain(inst.op) && is_int(object.type->only);
            form.slots.push_back({is_index ? Slot::integer : Slot::value, type});
        }
        const Value result = forms_.append(b, form, operands);
        for (const Copy& copy : copies) write(*copy.place, read(copy.type, copy.address));
        if (inst.result != 0 && result_type(inst).scalars != 0) define(inst, result);
    }

    bool is_debug_information(const Instruction& inst) const {
        if (inst.op != OpExtInst || binary_.is_glsl_std(inst[0])) return false;
        const std::string_view set = binary_.definition(inst[0]).text(0);
        if (set == "NonSemantic.DebugPrintf") return false;
        if (!set.starts_with("NonSemantic.") && set != "OpenCL.DebugInfo.100")
            unsupported("the instruction set " + std::string(set));
        return true;
    }

    void translate(const Instruction& inst) override {
        arena_.spend(inst.size() + 2);
        switch (inst.op) {
        case OpNop:
        case OpSelectionMerge: return;
        case OpLine:
            has_many_files_ |= file_ != 0 && file_ != inst[0];
            file_ = inst[0];
            [[fallthrough]];
        case OpNoLine:
        case OpPhi:
        case OpUndef: return Translator::translate(inst);
        case OpVariable: return declare_local(inst);
        case OpFunctionCall: unsupported("a call of a function without a body");
        case OpLoopMerge:
            if (survey_.hints != 0)
                forms_.append(b, {OpLoopMerge, 0, {{Slot::literal, inst[2] & loop_hints}}, Op::foreign_effect}, {});
            return;
        default:
            if (!translate_promoted(inst) && !is_debug_information(inst)) pass_on(inst);
        }
    }

    const Survey& survey_;
    Forms& forms_;
    Output& out_;
    std::map<Id, Id> locals_;  // the variables that stay in memory, by their old ids
    Id file_ = 0;
    bool has_many_files_ = false;
};

}  // namespace

std::vector<Lifted> lift(Binary& binary, Words words, Forms& forms) {
    if (const std::optional<Obstacle> obstacle = find_obstacle(binary)) throw Error(obstacle->reason);
    binary.leave_specialisation_open();
    const Survey found = survey(binary, words);
    const ReadOptions options;
    std::vector<Lifted> lifted;
    lifted.reserve(found.entry_points.size());
    for (const EntryPoint& entry_point : found.entry_points)
        lifted.push_back(Lifter(binary, entry_point, options, found, forms).lift());
    binary.leave();
    return lifted;
}

}  // namespace heddle::spirv
