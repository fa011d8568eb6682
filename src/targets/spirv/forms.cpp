#include "targets/spirv/forms.h"

#include <algorithm>
#include <bit>

#include "opt/rewriter.h"
#include "targets/spirv/operations.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;

bool has_only(const Form& form, spv::Decoration decoration) {
    return form.decorations.empty() || form.decorations == Spirv{1, word(decoration)};
}

// SPIR-V leaves x / 0, the least integer / -1 and long shifts undefined, so those must stay where they are.
bool is_defined_for(const Builder& b, Op op, Value second) {
    if (!b.program().is_constant(second)) return false;
    const int64_t known = as_signed(b.type(second), b[second].imm);
    return op >= Op::shl && op <= Op::ashr ? known >= 0 : known > 0;
}

Value translate_row(Builder& b, const Equivalent& row, Type type, uint8_t flags, Values operands) {
    Inst inst{.op = row.op, .type = type};
    std::ranges::copy(operands, inst.args.begin());
    auto& [x, y, z, unused] = inst.args;
    if (row.condition == Equivalent::swapped) std::swap(x, y);
    if (row.condition == Equivalent::by_constant) {
        if (!is_defined_for(b, row.op, y)) return 0;
        y = b.constant(type, b[y].imm);
    }
    switch (info(row.op).signature) {
    case Signature::floating: inst.flags = flags; break;
    case Signature::extend: inst.op = bit_width(type) < bit_width(b.type(x)) ? Op::trunc : row.op; break;
    case Signature::float_to_int:
        if (bit_width(type) < 32) return 0;
        break;
    default: break;
    }
    return b.append(inst);
}

class ForeignFolder final : public Rewriter {
public:
    ForeignFolder(const Program& source, Forms& forms) : Rewriter(source), forms_(forms) {}

private:
    void visit(Value v) override {
        if (in[v].op == Op::operands) return;
        if (!is_foreign(in[v].op)) return copy(v);
        std::vector<Value> operands = in.chain(v);
        for (Value& operand : operands) operand = map[operand];
        map[v] = forms_.append(b, forms_[in[v]], operands);
    }

    Forms& forms_;
};

}  // namespace

// Gives 0 unless the instruction is on scalars, and the IR has it.
Value Forms::translate(Builder& b, const Form& form, Values operands) {
    const Type type = output.value_type(form.type);
    const auto is_whole = [&](Value v) { return b.type(v) == Type::foreign; };
    if (type == Type::foreign || std::ranges::any_of(operands, is_whole)) return 0;
    if (!has_only(form, spv::Decoration::NoContraction)) return 0;
    switch (form.op) {
    case OpNot:
    case OpLogicalNot: return b.invert(operands[0]);
    case OpLogicalEqual: return b.invert(b.op(Op::xor_, operands[0], operands[1]));
    case OpSNegate: return b.op(Op::sub, b.constant(type, 0), operands[0]);
    case OpSMod: {
        if (!is_defined_for(b, Op::srem, operands[1])) return 0;
        const bool is_natural = b.program().is_constant(operands[0]) && as_signed(type, b[operands[0]].imm) >= 0;
        return is_natural || std::has_single_bit(b[operands[1]].imm) ? b.op(Op::urem, operands[0], operands[1]) : 0;
    }
    default: break;
    }
    const uint32_t function = form.op == OpExtInst ? form.slots[1].word : 0;
    for (const Equivalent& row : equivalents) {
        if (row.opcode == form.op && word(row.function) == function && row.condition != Equivalent::only_written)
            return translate_row(b, row, type, form.decorations.empty() ? flag::relaxed : 0, operands);
    }
    return 0;
}

Value Forms::append(Builder& b, const Form& form, Values operands) {
    if (form.carrier != Op::foreign || form.op == OpNop || !b.reachable()) return append_unchanged(b, form, operands);
    Value simpler = 0;
    switch (has_only(form, spv::Decoration::RelaxedPrecision) ? form.op : OpNop) {
    case OpCopyObject: return operands[0];
    case OpCompositeExtract: simpler = fold_extract(b, form, operands[0]); break;
    case OpCompositeInsert: simpler = fold_insert(b, form, operands); break;
    case OpCompositeConstruct: simpler = fold_construct(b, form, operands); break;
    case OpVectorShuffle: simpler = fold_shuffle(b, form, operands); break;
    default: simpler = translate(b, form, operands);
    }
    return simpler != 0 ? simpler : append_unchanged(b, form, operands);
}

Value Forms::append_unchanged(Builder& b, const Form& form, Values operands) {
    const auto [entry, is_new] = numbers_.try_emplace(form, by_number_.size());
    if (is_new) by_number_.push_back(&entry->first);
    return b.append(
        {.op = form.carrier, .type = output.value_type(form.type), .args = {b.chain(operands)}, .imm = entry->second});
}

Value Forms::global(Builder& b, Id id) {
    const Instruction inst = output.definition(id);
    const Type type = output.value_type(inst.type);
    if (inst.op == OpUndef) return b.undef(type);
    if (type != Type::foreign && inst.op >= OpConstantTrue && inst.op <= OpConstantNull) {
        if (inst.op != OpConstant) return b.constant(type, inst.op == OpConstantTrue ? 1 : 0);
        return b.constant(type, Inst::pair(inst[0], inst.size() > 1 ? inst[1] : 0));
    }
    return append_unchanged(b, {.type = inst.type, .slots = {{Slot::id, id}}}, {});
}

Value Forms::construct(Builder& b, Id type, Values parts) {
    Form form{OpCompositeConstruct, type};
    for (uint32_t i = 0; i < parts.size(); ++i) form.slots.push_back({Slot::value, output.part_type(type, i)});
    return append(b, form, parts);
}

Value Forms::extract(Builder& b, Id type, Value whole, uint32_t index) {
    return append(b, {OpCompositeExtract, output.part_type(type, index), {{Slot::value, type}, {Slot::literal, index}}},
                  {&whole, 1});
}

Value Forms::insert(Builder& b, Id type, Value whole, uint32_t index, Value part) {
    const Slot piece{Slot::value, output.part_type(type, index)};
    return append(b, {OpCompositeInsert, type, {piece, {Slot::value, type}, {Slot::literal, index}}},
                  std::array{part, whole});
}

void fold_foreign(Program& p, Forms& forms) { p = ForeignFolder(p, forms).run(); }

}  // namespace heddle::spirv
