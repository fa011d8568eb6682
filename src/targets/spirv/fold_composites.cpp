// Folds the instructions that make composites and take them apart. Each function gives 0 if it finds nothing simpler.
#include <algorithm>

#include "targets/spirv/forms.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;

constexpr unsigned longest_search = 64;  // through earlier instructions

}  // namespace

// Null unless v is this instruction. A decoration other than a precision may say something about its result.
const Form* Forms::form_of(const Builder& b, Value v, spv::Op op) const {
    if (b[v].op != Op::foreign) return nullptr;
    const Form& form = (*this)[b[v]];
    const bool is_plain =
        form.decorations.empty() || form.decorations == Spirv{1, word(spv::Decoration::RelaxedPrecision)};
    return form.op == op && is_plain ? &form : nullptr;
}

// Gives 0 unless the whole is a constant or an undef.
Value Forms::constant_part(Builder& b, const Part& part) {
    if (b[part.whole].op == Op::undef) return b.undef(output.value_type(output.part_type(part.type, part.index)));
    const Form* leaf = form_of(b, part.whole, OpNop);
    if (leaf == nullptr) return 0;
    const Instruction constant = output.definition(leaf->slots[0].word);
    if (constant.op == OpConstantNull && output.definition(part.type).op == OpTypeVector)
        return global(b, output.constant(output.part_type(part.type, 0), 0));
    return constant.op == OpConstantComposite ? global(b, constant[part.index]) : 0;
}

// All the parts, if it takes no instruction to get them.
std::vector<Value> Forms::known_parts(Builder& b, Value whole, Id type) {
    const uint32_t count = output.part_count(type);
    if (const Form* made = form_of(b, whole, OpCompositeConstruct))
        return made->slots.size() == count ? b.program().chain(whole) : std::vector<Value>();
    std::vector<Value> parts;
    for (uint32_t i = 0; i < count && count <= 4; ++i) parts.push_back(constant_part(b, {whole, type, i}));
    if (std::ranges::count(parts, 0) != 0) parts.clear();
    return parts;
}

// Where the instruction that made the whole took the part from.
std::optional<Forms::Part> Forms::source_of(const Builder& b, const Part& part) const {
    if (const Form* insert = form_of(b, part.whole, OpCompositeInsert); insert != nullptr && insert->slots.size() > 2) {
        const std::vector<Value> operands = b.program().chain(part.whole);
        if (insert->slots[2].word != part.index) return Part{operands[1], part.type, part.index};
        if (insert->slots.size() == 3) return Part{operands[0]};
    } else if (const Form* made = form_of(b, part.whole, OpCompositeConstruct)) {
        const std::vector<Value> pieces = b.program().chain(part.whole);
        if (pieces.size() == output.part_count(part.type)) return Part{pieces[part.index]};
        if (output.definition(part.type).op != OpTypeVector) return std::nullopt;
        for (uint32_t i = 0, index = part.index; i < pieces.size(); ++i) {
            const uint32_t count = output.part_count(made->slots[i].word);
            if (count == 0 && index == 0) return Part{pieces[i]};
            if (index < count) return Part{pieces[i], made->slots[i].word, index};
            index -= std::max(count, 1U);
        }
    } else if (const Form* shuffle = form_of(b, part.whole, OpVectorShuffle)) {
        const uint32_t picked = shuffle->slots[2 + part.index].word, first = output.part_count(shuffle->slots[0].word);
        const size_t side = picked < first ? 0 : 1;
        if (picked != undefined_component)
            return Part{b.program().chain(part.whole)[side], shuffle->slots[side].word,
                        picked - (side == 0 ? 0 : first)};
    }
    return std::nullopt;
}

Value Forms::fold_extract(Builder& b, const Form& form, Value whole) {
    if (form.slots.size() < 2) return whole;
    Part part{whole, form.slots[0].word, form.slots[1].word};
    for (unsigned step = 0; step < longest_search && part.type != 0; ++step) {
        const std::optional<Part> source = source_of(b, part);
        if (!source) break;
        part = *source;
    }
    const Value found = part.type == 0 ? part.whole : constant_part(b, part);
    if (found != 0 && form.slots.size() == 2) return found;
    Form rest = form;
    if (found == 0) {
        rest.slots[0].word = part.type;
        rest.slots[1].word = part.index;
        return append_unchanged(b, rest, {&part.whole, 1});
    }
    rest.slots.erase(rest.slots.begin());
    rest.slots[0] = {Slot::value, output.part_type(form.slots[0].word, form.slots[1].word)};
    return append(b, rest, {&found, 1});
}

// A vector whose components have all been replaced no longer needs its old value.
Value Forms::fold_insert(Builder& b, const Form& form, Values operands) {
    const uint32_t count = output.part_count(form.type);
    if (form.slots.size() != 3 || count == 0 || count > 4) return 0;
    std::vector<Value> parts(count);
    parts[form.slots[2].word] = operands[0];
    Value rest = operands[1];
    for (unsigned step = 0; step < longest_search; ++step) {
        const Form* insert = form_of(b, rest, OpCompositeInsert);
        if (insert == nullptr || insert->slots.size() != 3) break;
        const std::vector<Value> earlier = b.program().chain(rest);
        if (Value& part = parts[insert->slots[2].word]; part == 0) part = earlier[0];
        rest = earlier[1];
    }
    const std::vector<Value> old = known_parts(b, rest, form.type);
    for (size_t i = 0; i < old.size(); ++i) parts[i] = parts[i] != 0 ? parts[i] : old[i];
    return std::ranges::count(parts, 0) == 0 ? construct(b, form.type, parts) : 0;
}

Value Forms::fold_to_constant(Builder& b, Id type, Values parts) {
    const auto declared = [&](Value v) {
        const Form* leaf = form_of(b, v, OpNop);
        const spv::Op op = leaf != nullptr ? output.definition(leaf->slots[0].word).op : OpNop;
        return op >= OpConstantTrue && op <= OpConstantNull ? leaf->slots[0].word : 0;
    };
    if (!std::ranges::all_of(parts, [&](Value v) { return b.program().is_constant(v) || declared(v) != 0; })) return 0;
    Spirv ids;
    for (uint32_t i = 0; i < parts.size(); ++i) {
        const Id id = declared(parts[i]);
        ids.push_back(id != 0 ? id : output.constant(output.part_type(type, i), b[parts[i]].imm));
    }
    return global(b, output.declare(OpConstantComposite, type, ids));
}

// Parts that were all extracted from one composite, or from two vectors.
Value Forms::fold_to_shuffle(Builder& b, const Form& form, Values parts) {
    Form shuffle{OpVectorShuffle, form.type, {{}, {}}, Op::foreign, form.decorations};
    std::array<Value, 2> sources{};
    bool in_order = true;
    for (uint32_t i = 0; i < parts.size(); ++i) {
        const Form* taken = form_of(b, parts[i], OpCompositeExtract);
        if (taken == nullptr || taken->slots.size() != 2 || taken->type != form.slots[i].word) return 0;
        const Value source = b.program().chain(parts[i])[0];
        const size_t side = sources[0] == 0 || sources[0] == source ? 0 : 1;
        if (sources[side] != 0 && sources[side] != source) return 0;
        sources[side] = source;
        shuffle.slots[side] = taken->slots[0];
        const uint32_t picked = taken->slots[1].word + (side == 0 ? 0 : output.part_count(shuffle.slots[0].word));
        shuffle.slots.push_back({Slot::literal, picked});
        in_order &= picked == i;
    }
    if (sources[1] == 0) {
        if (in_order && shuffle.slots[0].word == form.type) return sources[0];
        sources[1] = sources[0];
        shuffle.slots[1] = shuffle.slots[0];
    }
    for (const Id type : {form.type, shuffle.slots[0].word, shuffle.slots[1].word}) {
        if (output.definition(type).op != OpTypeVector) return 0;
    }
    return append_unchanged(b, shuffle, sources);
}

Value Forms::fold_construct(Builder& b, const Form& form, Values parts) {
    if (parts.empty() || parts.size() != output.part_count(form.type)) return 0;
    if (const Value constant = fold_to_constant(b, form.type, parts)) return constant;
    return fold_to_shuffle(b, form, parts);
}

Value Forms::fold_shuffle(Builder& b, const Form& form, Values operands) {
    const std::array known{known_parts(b, operands[0], form.slots[0].word),
                           known_parts(b, operands[1], form.slots[1].word)};
    const uint32_t first = output.part_count(form.slots[0].word);
    std::array<bool, 2> copies{form.slots[0].word == form.type, form.slots[1].word == form.type};
    std::vector<Value> parts;
    for (uint32_t i = 0; i + 2 < form.slots.size(); ++i) {
        const uint32_t picked = form.slots[i + 2].word;
        if (picked == undefined_component) return 0;
        copies = {copies[0] && picked == i, copies[1] && picked == first + i};
        const std::vector<Value>& side = known[picked < first ? 0 : 1];
        parts.push_back(side.empty() ? 0 : side[picked < first ? picked : picked - first]);
    }
    if (copies[0] || copies[1]) return operands[copies[0] ? 0 : 1];
    return std::ranges::count(parts, 0) == 0 ? construct(b, form.type, parts) : 0;
}

}  // namespace heddle::spirv
