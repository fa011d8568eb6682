#define SPV_ENABLE_UTILITY_CODE
#include "frontend/spirv/binary.h"

#include <algorithm>

namespace heddle::spirv {
namespace {

constexpr uint32_t max_id_bound = 4194303;  // SPIR-V's universal limit
constexpr uint32_t max_words = 1U << 26;
constexpr uint32_t first_version = 0x10000, last_version = 0x10600;

using spv::Decoration;

// In the order of Decorations' enums. `imported` depends on an operand.
constexpr Decoration mark_names[] = {Decoration::BufferBlock,        Decoration::RowMajor,      Decoration::Restrict,
                                     Decoration::Volatile,           Decoration::NoContraction, Decoration::CPacked,
                                     Decoration::SaturatedConversion};
constexpr Decoration number_names[] = {Decoration::BuiltIn,      Decoration::SpecId,        Decoration::DescriptorSet,
                                       Decoration::Binding,      Decoration::Offset,        Decoration::ArrayStride,
                                       Decoration::MatrixStride, Decoration::FPRoundingMode};

}  // namespace

std::string_view Instruction::text(size_t i) const {
    const std::span<const std::byte> bytes = std::as_bytes(from(i));
    const std::string_view padded(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const size_t length = padded.find('\0');
    check(length != std::string_view::npos, "a string has no end");
    return padded.substr(0, length);
}

Words Instruction::without_literals() const {
    using enum spv::Op;
    const auto first = [&](size_t count) { return operands.first(std::min(count, size())); };
    switch (op) {
    case OpLine:
    case OpLoopMerge:
    case OpSelectionMerge:
    case OpFunction: return {};
    case OpLoad:
    case OpCompositeExtract:
    case OpSwitch: return first(1);
    case OpStore:
    case OpCopyMemory:
    case OpCompositeInsert:
    case OpVectorShuffle: return first(2);
    case OpCopyMemorySized: return first(3);
    case OpVariable: return from(1);
    case OpExtInst: return from(2);
    default: return operands;
    }
}

void Decorations::add(Words decoration) {
    check(!decoration.empty(), "a decoration is missing");
    const auto kind = static_cast<Decoration>(decoration[0]);
    if (kind == Decoration::FuncParamAttr && decoration.size() > 1 && decoration[1] < 8)
        attributes |= 1U << decoration[1];
    for (unsigned i = 0; i < std::size(mark_names); ++i) {
        if (mark_names[i] == kind) marks |= 1U << i;
    }
    for (unsigned i = 0; i < number_count; ++i) {
        if (number_names[i] != kind) continue;
        check(decoration.size() > 1, "a decoration lacks its value");
        given |= 1U << i;
        numbers[i] = decoration[1];
    }
}

void Decorations::add(const Decorations& group) {
    marks |= group.marks;
    given |= group.given;
    attributes |= group.attributes;
    for (unsigned i = 0; i < number_count; ++i) {
        if (group.has(static_cast<Number>(i))) numbers[i] = group.numbers[i];
    }
}

Binary::Binary(Words words) : words_(words) {
    check(words.size() >= first, "the module is shorter than a header");
    check(words[0] == spv::MagicNumber, "the module does not start with SPIR-V's magic number in little-endian order");
    if (words[1] < first_version || words[1] > last_version) {
        unsupported("SPIR-V " + std::to_string(words[1] >> 16) + "." + std::to_string(words[1] >> 8 & 255));
    }
    if (words.size() > max_words) past_limit("the module's size in words", max_words);
    if (words[3] > max_id_bound) past_limit("the module's id bound", max_id_bound);
    number_of_.resize(words[3]);
    records_.reserve(std::min<size_t>(words[3], words.size()));
}

Instruction Binary::decode(uint32_t at) const {
    check(at < words_.size(), "the module ends inside a function");
    const uint32_t length = words_[at] >> spv::WordCountShift;
    check(length <= words_.size() - at, "the module ends inside an instruction");
    Instruction inst{.op = static_cast<spv::Op>(words_[at] & spv::OpCodeMask), .next = at + length};
    bool has_result = false, has_type = false;
    spv::HasResultAndType(inst.op, &has_result, &has_type);
    const uint32_t head = 1 + (has_type ? 1 : 0) + (has_result ? 1 : 0);
    check(length >= head, "an instruction is too short");
    if (has_type) inst.type = words_[at + 1];
    if (has_result) inst.result = words_[at + head - 1];
    check(!has_result || inst.result != 0, "an instruction defines id 0");
    inst.operands = words_.subspan(at + head, length - head);
    return inst;
}

Binary::Record& Binary::record(Id id) {
    check(id != 0 && id < number_of_.size(), "an id is outside the module's bound");
    if (number_of_[id] == 0) {
        number_of_[id] = numbers();
        records_.emplace_back();
    }
    return records_[number_of_[id]];
}

Decorations& Binary::decorations_to_edit(Id id) {
    uint32_t& place = record(id).decorations;
    if (place == 0) {
        place = static_cast<uint32_t>(decorations_.size());
        decorations_.emplace_back();
    }
    return decorations_[place];
}

Decorations& Binary::add_member_note(Id structure, uint32_t member) {
    uint32_t& last = record(structure).last_member_note;
    member_notes_.push_back({.member = member, .previous = last});
    last = static_cast<uint32_t>(member_notes_.size() - 1);
    return member_notes_.back().decorations;
}

void Binary::note(const Instruction& inst) {
    using enum spv::Op;
    switch (inst.op) {
    case OpName: decorations_to_edit(inst[0]).name = inst.text(1); break;
    case OpMemberName: add_member_note(inst[0], inst[1]).name = inst.text(2); break;
    case OpDecorate:
        decorations_to_edit(inst[0]).add(inst.from(1));
        if (inst.as<Decoration>(1) != Decoration::LinkageAttributes) break;
        decorations_to_edit(inst[0]).name = inst.text(2);
        if (inst.as<spv::LinkageType>(inst.size() - 1) == spv::LinkageType::Import)
            decorations_to_edit(inst[0]).marks |= 1U << Decorations::imported;
        break;
    case OpMemberDecorate: add_member_note(inst[0], inst[1]).add(inst.from(2)); break;
    case OpGroupDecorate:
        for (const Decorations group = decorations(inst[0]); const Id target : inst.from(1)) {
            decorations_to_edit(target).add(group);
        }
        break;
    case OpGroupMemberDecorate:
        for (size_t i = 1; i < inst.size(); i += 2) add_member_note(inst[i], inst[i + 1]).add(decorations(inst[0]));
        break;
    case OpExtInstImport:
        if (inst.text(0) == "GLSL.std.450") glsl_std_ = inst.result;
        if (inst.text(0) == "OpenCL.std") opencl_std_ = inst.result;
        break;
    case OpCapability:
        has_variable_pointers_ |= inst.as<spv::Capability>(0) == spv::Capability::VariablePointers ||
                                  inst.as<spv::Capability>(0) == spv::Capability::VariablePointersStorageBuffer;
        break;
    case OpMemoryModel:
        if (inst.as<spv::AddressingModel>(0) == spv::AddressingModel::Physical32) unsupported("32-bit addressing");
        is_opencl_ = inst.as<spv::AddressingModel>(0) == spv::AddressingModel::Physical64;
        break;
    default: break;
    }
}

void Binary::index() {
    first_function_ = static_cast<uint32_t>(words_.size());
    bool in_function = false;
    for (uint32_t at = first; at < words_.size();) {
        const Instruction inst = visit(at);
        if (inst.result != 0) {
            uint32_t& position = record(inst.result).position;
            check(position == 0, "an id is defined twice");
            position = at;
        }
        if (inst.op == spv::Op::OpFunction || inst.op == spv::Op::OpFunctionEnd) {
            check(in_function == (inst.op == spv::Op::OpFunctionEnd), "OpFunction and OpFunctionEnd do not pair up");
            in_function = !in_function;
            first_function_ = std::min(first_function_, at);
        }
        if (at < first_function_) note(inst);
        at = inst.next;
    }
    check(!in_function, "the module ends inside a function");
    leave();
}

std::string Binary::place() const {
    if (place_ == 0 || place_ >= words_.size()) return "";
    uint32_t line = 0;
    for (uint32_t at = first_function_; at < place_;) {
        const Instruction inst = decode(at);
        if (inst.op == spv::Op::OpLine && inst.size() > 1) line = inst[1];
        at = inst.next;
    }
    const std::string op = name_of(static_cast<spv::Op>(words_[place_] & spv::OpCodeMask));
    return " (" + (line != 0 ? "line " + std::to_string(line) + ", " : "") + op + " at word " + std::to_string(place_) +
           ")";
}

Instruction Binary::definition(Id id) const {
    if (position(id) == 0) malformed("id " + std::to_string(id) + " is not defined");
    return decode(position(id));
}

void Binary::decorate_members(Id structure, std::span<Decorations> members) const {
    for (uint32_t i = records_[number(structure)].last_member_note; i != 0; i = member_notes_[i].previous) {
        const MemberNote& note = member_notes_[i];
        check(note.member < members.size(), "a member that a struct lacks is decorated");
        members[note.member].add(note.decorations);
        if (!note.decorations.name.empty()) members[note.member].name = note.decorations.name;
    }
}

bool Binary::is_constant(Id id) const {
    if (position(id) == 0 || position(id) >= first_function_) return false;
    const auto op = static_cast<spv::Op>(words_[position(id)] & spv::OpCodeMask);
    return op >= spv::Op::OpConstantTrue && op <= (is_open_ ? spv::Op::OpConstantNull : spv::Op::OpSpecConstantOp);
}

}  // namespace heddle::spirv
