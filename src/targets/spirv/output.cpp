#include "targets/spirv/output.h"

#include <algorithm>

#include "frontend/spirv/types.h"
#include "heddle/error.h"
#include "support/words.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using spv::Capability;

// The order of a module's layout (SPIR-V 1.6, section 2.4).
enum class Section : uint8_t {
    capabilities,
    extensions,
    imports,
    memory_model,
    entry_points,
    modes,
    sources,
    names,
    processes,
    decorations,
    globals,
    count
};

Section section_of(spv::Op op) {
    switch (op) {
    case OpCapability: return Section::capabilities;
    case OpExtension: return Section::extensions;
    case OpExtInstImport: return Section::imports;
    case OpMemoryModel: return Section::memory_model;
    case OpEntryPoint: return Section::entry_points;
    case OpExecutionMode:
    case OpExecutionModeId: return Section::modes;
    case OpString:
    case OpSource:
    case OpSourceContinued:
    case OpSourceExtension: return Section::sources;
    case OpName:
    case OpMemberName: return Section::names;
    case OpModuleProcessed: return Section::processes;
    case OpDecorate:
    case OpDecorateId:
    case OpDecorateString:
    case OpMemberDecorate:
    case OpMemberDecorateString: return Section::decorations;
    default: return Section::globals;
    }
}

// Of a declaration with a result. A literal that is taken for an id keeps an unused declaration at worst.
Words id_operands(spv::Op op, Words operands) {
    switch (op) {
    case OpString:
    case OpExtInstImport:
    case OpTypeInt:
    case OpTypeFloat:
    case OpConstant:
    case OpSpecConstant: return {};
    case OpTypeVector:
    case OpTypeMatrix:
    case OpTypeImage: return operands.first(1);
    case OpTypePointer:
    case OpVariable:
    case OpSpecConstantOp: return operands.subspan(1);
    default: return operands;
    }
}

// Whether equal declarations may stand for each other, unless one is decorated.
bool is_shareable(spv::Op op) {
    return (op >= OpTypeVoid && op <= OpTypeMatrix) || op == OpTypePointer || op == OpTypeFunction ||
           (op >= OpConstantTrue && op <= OpConstantNull) || op == OpUndef || op == OpExtInstImport;
}

Spirv key_of(spv::Op op, Id type, Words operands) {
    Spirv key(operands.begin(), operands.end());
    key.insert(key.end(), {word(op), type});
    return key;
}

// Where the interface starts among the operands of an OpEntryPoint.
std::ptrdiff_t interface_start(Words operands) {
    return 3 + (std::ssize(Instruction{.operands = operands}.text(2)) / 4);
}

}  // namespace

Spirv as_module(std::string_view bytes) {
    if (!bytes.starts_with("\x03\x02\x23\x07") && !bytes.starts_with("\x07\x23\x02\x03"))
        throw Error("invalid SPIR-V: it does not start with the magic number of a compiled module");
    return as_words(bytes);
}

void append_text(Spirv& words, std::string_view text) {
    const size_t start = words.size();
    words.resize(start + (text.size() / 4) + 1);
    std::ranges::copy(text, reinterpret_cast<char*>(&words[start]));
}

void encode(Spirv& to, spv::Op op, Id type, Id result, Words operands) {
    const size_t length = 1 + (type != 0 ? 1 : 0) + (result != 0 ? 1 : 0) + operands.size();
    if (length > UINT16_MAX) past_limit("the length of a SPIR-V instruction in words", UINT16_MAX);
    to.push_back(static_cast<uint32_t>(length) << spv::WordCountShift | word(op));
    if (type != 0) to.push_back(type);
    if (result != 0) to.push_back(result);
    to.insert(to.end(), operands.begin(), operands.end());
}

Output::Output(uint32_t version) : version_(version) {}

Output::Output(Binary& input, Words header) : version_(header[1]), generator_(header[2]), bound_(header[3]) {
    for (uint32_t at = Binary::first; at < input.first_function();) {
        const Instruction inst = input.visit(at);
        adopt(inst, input);
        at = inst.next;
    }
    input.leave();
}

void Output::adopt(const Instruction& inst, const Binary& input) {
    if (inst.op == OpLine || inst.op == OpNoLine || inst.op == OpExtInst) return;
    if (inst.op == OpGroupDecorate || inst.op == OpGroupMemberDecorate) return adopt_group(inst, input);
    if (inst.op == OpCapability) capabilities_.push_back(inst.as<Capability>(0));
    if (inst.op == OpExecutionMode) {
        const auto mode = inst.as<spv::ExecutionMode>(1);
        has_other_floats_ |=
            mode == spv::ExecutionMode::RoundingModeRTZ || mode == spv::ExecutionMode::DenormFlushToZero;
    }
    const bool annotates = section_of(inst.op) == Section::decorations;
    const bool is_local = annotates && input.position(inst[0]) >= input.first_function();
    if (inst.op == OpDecorate) {
        Spirv& list = decorations_[inst[0]];
        list.push_back(static_cast<uint32_t>(inst.size() - 1));
        list.insert(list.end(), inst.operands.begin() + 1, inst.operands.end());
    }
    if (is_local && inst.op == OpDecorateId) unsupported("OpDecorateId inside a function");
    if (annotates && inst.op != OpDecorate && input.definition(inst[0]).op == OpDecorationGroup)
        unsupported(name_of(inst.op) + " on a group");
    if (is_local) return;
    add_line(inst.op, inst.type, inst.result, {inst.operands.begin(), inst.operands.end()});
    // A scalar, vector or matrix type must not be declared twice, whatever its decorations.
    if (is_shareable(inst.op) && (inst.op <= OpTypeMatrix || !decorations_.contains(inst.result)))
        known_.emplace(key_of(inst.op, inst.type, inst.operands), inst.result);
}

// Each target gets its own copy of the group's decorations.
void Output::adopt_group(const Instruction& inst, const Binary& input) {
    const size_t width = inst.op == OpGroupDecorate ? 1 : 2;
    const Spirv group = decorations_[inst[0]];
    for (size_t i = 1; i < inst.size(); i += width) {
        for (Words rest = group; !rest.empty(); rest = rest.subspan(1 + rest[0])) {
            Spirv operands(&inst.operands[i], &inst.operands[i] + width);
            operands.insert(operands.end(), rest.begin() + 1, rest.begin() + 1 + rest[0]);
            adopt({.op = width == 1 ? OpDecorate : OpMemberDecorate, .operands = operands}, input);
        }
    }
}

void Output::add_line(spv::Op op, Id type, Id result, Spirv operands) {
    const Line& line = lines_.emplace_back(Line{op, type, result, std::move(operands)});
    if (result == 0) return;
    if (result >= by_id_.size()) by_id_.resize(result + 1);
    by_id_[result] = &line;
}

Id Output::declare_new(spv::Op op, Id type, Spirv operands) {
    const Id id = new_id();
    add_line(op, type, id, std::move(operands));
    return id;
}

Id Output::declare(spv::Op op, Id type, Spirv operands) {
    Id& id = known_[key_of(op, type, operands)];
    if (id == 0) id = declare_new(op, type, std::move(operands));
    return id;
}

Instruction Output::definition(Id id) const {
    const Line* line = id < by_id_.size() ? by_id_[id] : nullptr;
    if (line == nullptr) return {};
    return {.op = line->op, .type = line->type, .result = id, .operands = line->operands};
}

bool Output::has(Capability capability) const { return std::ranges::count(capabilities_, capability) != 0; }
std::vector<Capability> Output::capabilities() const { return capabilities_; }

void Output::require(Capability capability, std::string_view extension) {
    if (has(capability)) return;
    capabilities_.push_back(capability);
    add(OpCapability, {word(capability)});
    Spirv name;
    append_text(name, extension);
    if (!extension.empty() && known_.emplace(key_of(OpExtension, 0, name), 0).second) add(OpExtension, name);
}

Id Output::glsl_std() {
    Spirv name;
    append_text(name, "GLSL.std.450");
    return declare(OpExtInstImport, 0, name);
}

Id Output::scalar_type(Type type, bool is_signed) {
    if (is_bool(type)) return declare(OpTypeBool, 0, {});
    if (is_float(type)) return declare(OpTypeFloat, 0, {bit_width(type)});
    return declare(OpTypeInt, 0, {bit_width(type), is_signed ? 1U : 0U});
}

Id Output::constant(Id type, uint64_t bits) {
    const Instruction scalar = definition(type);
    if (scalar.op == OpTypeBool) return declare(bits != 0 ? OpConstantTrue : OpConstantFalse, type, {});
    if (scalar.op == OpTypeInt && scalar[1] != 0) bits = as_signed(int_type(scalar[0]), bits);
    Spirv words{static_cast<uint32_t>(bits)};
    if (scalar[0] == 64) words.push_back(static_cast<uint32_t>(bits >> 32));
    return declare(OpConstant, type, words);
}

Type Output::value_type(Id type) const {
    const Instruction inst = definition(type);
    if (inst.op == OpNop || inst.op == OpTypeVoid) return Type::none;
    if (inst.op < OpTypeBool || inst.op > OpTypeFloat) return Type::foreign;
    const Type scalar = spirv::scalar_type(inst);
    // Without its own capability, a narrow type may only be loaded, stored and converted.
    const bool only_stored = (scalar == Type::i8 && !has(Capability::Int8)) ||
                             (scalar == Type::i16 && !has(Capability::Int16)) ||
                             (scalar == Type::f16 && !has(Capability::Float16));
    return only_stored || (is_float(scalar) && has_other_floats_) ? Type::foreign : scalar;
}

uint32_t Output::part_count(Id type) const {
    const Instruction inst = definition(type);
    if (inst.op == OpTypeVector || inst.op == OpTypeMatrix) return inst[1];
    if (inst.op == OpTypeStruct) return static_cast<uint32_t>(inst.size());
    return inst.op == OpTypeArray && definition(inst[1]).op == OpConstant ? definition(inst[1])[0] : 0;
}

Id Output::part_type(Id type, uint32_t index) const {
    const Instruction inst = definition(type);
    return inst[inst.op == OpTypeStruct ? index : 0];
}

Words Output::decorations(Id id) const {
    const auto found = decorations_.find(id);
    return found != decorations_.end() ? Words(found->second) : Words();
}

void Output::decorate(Id id, Words decorations) {
    for (; !decorations.empty(); decorations = decorations.subspan(1 + decorations[0])) {
        Spirv operands(decorations.begin(), decorations.begin() + 1 + decorations[0]);
        operands[0] = use(id);
        add(OpDecorate, std::move(operands));
    }
}

Id Output::use(Id id) {
    if (id == 0 || id >= bound_ || is_used(id)) return id;
    if (id >= used_.size()) used_.resize(2 * size_t{bound_});
    used_[id] = true;
    unvisited_.push_back(id);
    return id;
}

// Resources and specialisation constants stay even if no code is left that reads them.
void Output::use_interface() {
    using enum spv::StorageClass;
    for (const Line& line : lines_) {
        const Instruction inst{.op = line.op, .operands = line.operands};
        if (line.op == OpVariable) {
            const auto storage = inst.as<spv::StorageClass>(0);
            if (storage != Function && storage != Private && storage != Workgroup && storage != Input) use(line.result);
        } else if (line.op == OpDecorate) {
            const auto kind = inst.as<spv::Decoration>(1);
            if (kind == spv::Decoration::SpecId ||
                (kind == spv::Decoration::BuiltIn && definition(inst[0]).op != OpVariable))
                use(inst[0]);
        } else if (line.op == OpExecutionModeId || line.op == OpDecorateId) {
            for (const Id id : inst.from(2)) use(id);
        } else if (line.op == OpSource && inst.size() > 2) {
            use(inst[2]);
        }
    }
}

bool Output::is_kept(const Line& line) const {
    if (line.op == OpVariable && line.operands[0] == word(spv::StorageClass::Function)) return false;  // in the code
    if (line.result != 0) return is_used(line.result);
    const Section section = section_of(line.op);
    const bool describes = section == Section::names || section >= Section::decorations;
    return !describes || is_used(line.operands[0]);
}

Spirv Output::finish() {
    use_interface();
    while (!unvisited_.empty()) {
        const Instruction inst = definition(unvisited_.back());
        unvisited_.pop_back();
        use(inst.type);
        for (const Id id : id_operands(inst.op, inst.operands)) {
            if (definition(id).op != OpNop) use(id);
        }
    }
    std::array<Spirv, word(Section::count)> sections;
    for (Line& line : lines_) {
        if (line.op == OpEntryPoint) {
            const auto interface = line.operands.begin() + interface_start(line.operands);
            line.operands.erase(std::remove_if(interface, line.operands.end(), [&](Id id) { return !is_used(id); }),
                                line.operands.end());
        }
        if (is_kept(line)) encode(sections[word(section_of(line.op))], line.op, line.type, line.result, line.operands);
    }
    Spirv words{spv::MagicNumber, version_, generator_, bound_, 0};
    for (const Spirv& section : sections) words.insert(words.end(), section.begin(), section.end());
    words.insert(words.end(), code_.begin(), code_.end());
    return words;
}

}  // namespace heddle::spirv
