// Folds the instructions that make composites and take them apart. Each function gives 0 if it finds nothing simpler.
#include <algorithm>

#include "targets/spirv/forms.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;

constexpr uint32_t undefined_component = 0xffffffff;
constexpr unsigned longest_search = 64;  // through inserts

}  // namespace

// Null unless v is this instruction. A decoration other than a precision may say something about its result.
const Form* Forms::form_of(const Builder& b, Value v, spv::Op op) const {
    if (b[v].op != Op::foreign) return nullptr;
    const Form& form = (*this)[b[v]];
    const bool is_plain =
        form.decorations.empty() || form.decorations == Spirv{1, word(spv::Decoration::RelaxedPrecision)};
    return form.op == op && is_plain ? &form : nullptr;
}

// All the parts, if it takes no instruction to get them.
std::vector<Value> Forms::known_parts(Builder& b, Value whole, Id type) {
    const uint32_t count = output.part_count(type);
    if (const Form* made = form_of(b, whole, OpCompositeConstruct))
        return made->slots.size() == count ? b.program().chain(whole) : std::vector<Value>();
    std::vector<Value> parts;
    if (count > 4 || (b[whole].op != Op::undef && form_of(b, whole, OpNop) == nullptr)) return parts;
    for (uint32_t i = 0; i < count; ++i) parts.push_back(find_part(b, whole, type, i));
    if (std::ranges::count(parts, 0) != 0) parts.clear();
    return parts;
}

Value Forms::find_part(Builder& b, Value whole, Id type, uint32_t index) {
    if (b[whole].op == Op::undef) return b.undef(output.value_type(output.part_type(type, index)));
    if (const Form* leaf = form_of(b, whole, OpNop)) {
        const Instruction constant = output.definition(leaf->slots[0].word);
        return constant.op == OpConstantComposite ? global(b, constant[index]) : 0;
    }
    if (const Form* made = form_of(b, whole, OpCompositeConstruct)) {
        const std::vector<Value> parts = b.program().chain(whole);
        if (parts.size() == output.part_count(type)) return parts[index];
        if (output.definition(type).op != OpTypeVector) return 0;
        for (size_t i = 0;; ++i) {
            const uint32_t count = output.part_count(made->slots[i].word);
            if (count == 0 && index == 0) return parts[i];
            if (index < count) return extract(b, made->slots[i].word, parts[i], index);
            index -= std::max(count, 1U);
        }
    }
    if (const Form* shuffle = form_of(b, whole, OpVectorShuffle)) {
        const uint32_t picked = shuffle->slots[2 + index].word, first = output.part_count(shuffle->slots[0].word);
        if (picked == undefined_component) return 0;
        const size_t side = picked < first ? 0 : 1;
        return extract(b, shuffle->slots[side].word, b.program().chain(whole)[side], picked - (side == 0 ? 0 : first));
    }
    return 0;
}

Value Forms::fold_extract(Builder& b, const Form& form, Value whole) {
    if (form.slots.size() < 2) return whole;
    const Value given = whole;
    const Id type = form.slots[0].word;
    const uint32_t index = form.slots[1].word;
    Value part = 0;
    for (unsigned step = 0; step < longest_search && part == 0; ++step) {
        const Form* insert = form_of(b, whole, OpCompositeInsert);
        if (insert == nullptr || insert->slots.size() < 3) break;
        const std::vector<Value> operands = b.program().chain(whole);
        if (insert->slots[2].word != index) {
            whole = operands[1];
        } else if (insert->slots.size() == 3) {
            part = operands[0];
        } else {
            break;
        }
    }
    if (part == 0) part = find_part(b, whole, type, index);
    if (part == 0) return whole != given ? append_unchanged(b, form, {&whole, 1}) : 0;
    if (form.slots.size() == 2) return part;
    Form rest = form;
    rest.slots.erase(rest.slots.begin());
    rest.slots[0] = {Slot::value, output.part_type(type, index)};
    return append(b, rest, {&part, 1});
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
