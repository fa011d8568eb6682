#include "targets/spirv/value_writer.h"

#include <algorithm>

#include "ir/error.h"
#include "opt/analysis.h"
#include "targets/spirv/operations.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;

constexpr uint32_t selects_composites = 0x10400;  // the first version that does

bool gives_unsigned(Op op) { return op == Op::udiv || op == Op::urem || op == Op::zext || op == Op::ftou; }

}  // namespace

ValueWriter::ValueWriter(const Program& program, Forms& forms, Id file)
    : p_(program),
      forms_(forms),
      out_(forms.output),
      file_(file),
      live_(find_live(program)),
      is_read_(program.size()),
      types_(program.size()),
      ids_(program.size()),
      casts_(program.size()) {
    for (Value v = 1; v < p_.size(); ++v) {
        if (!is_live(v) || p_[v].op == Op::if_) continue;
        for (const Value operand : p_.operands(v)) is_read_[operand] = true;
    }
    choose_types();
}

// The operands of a phi or select, which must have just its type.
std::vector<Value> ValueWriter::alike_operands(Value v) const {
    const Inst& inst = p_[v];
    if (inst.op == Op::select) return {inst.args[1], inst.args[2]};
    std::vector<Value> operands;
    if (inst.op != Op::phi) return operands;
    const auto add = [&](Value jump) { operands.push_back(p_.operands(jump)[inst.position()]); };
    if (p_.contains(inst.construct(), v)) {
        add(inst.construct());
        if (const Value repeat = p_.repeat(inst.construct())) add(repeat);
    } else {
        for (Value jump = p_.last_break(inst.construct()); jump != 0; jump = p_.earlier_break(jump)) add(jump);
    }
    return operands;
}

void ValueWriter::demand(Value v, Id type) {
    if (types_[v] != 0 || is_leaf(p_[v].op)) return;
    for (std::vector<Value> work{v}; !work.empty();) {
        v = work.back();
        work.pop_back();
        if (types_[v] != 0 || is_leaf(p_[v].op)) continue;
        types_[v] = type;
        std::ranges::copy(alike_operands(v), std::back_inserter(work));
    }
}

void ValueWriter::choose_types() {
    for (Value v = 1; v < p_.size(); ++v) {
        if (is_live(v) && is_foreign(p_[v].op)) types_[v] = forms_[p_[v]].type;
        if (is_live(v) && gives_unsigned(p_[v].op)) types_[v] = out_.scalar_type(p_[v].type);
    }
    for (Value v = 1; v < p_.size(); ++v) {
        if (!is_live(v)) continue;
        if (p_[v].op == Op::udiv || p_[v].op == Op::urem) demand(p_[v].args[0], types_[v]);
        if (!is_foreign(p_[v].op)) continue;
        const std::vector<Value> operands = p_.chain(v);
        auto operand = operands.begin();
        for (const Slot& slot : forms_[p_[v]].slots) {
            if (slot.kind == Slot::value) demand(*operand, slot.word);
            if (slot.kind >= Slot::value) ++operand;
        }
    }
    // Going backwards, a phi chooses before the arithmetic that feeds it.
    for (Value v = p_.size() - 1; v > 0; --v) {
        if (!is_live(v) || types_[v] != 0 || p_[v].type == Type::none || p_[v].op == Op::operands) continue;
        for (const Value operand : alike_operands(v)) {
            if (types_[operand] != 0) demand(v, types_[operand]);
        }
        if (p_[v].type != Type::foreign && (p_[v].op == Op::phi || p_[v].op == Op::select)) demand(v, natural_type(v));
    }
}

Id ValueWriter::natural_type(Value v) {
    if (types_[v] != 0) return types_[v];
    ensure(p_[v].type != Type::foreign, "a foreign value has no use that gives its type");
    return is_leaf(p_[v].op) ? out_.scalar_type(p_[v].type) : types_[v] = out_.scalar_type(p_[v].type);
}

bool ValueWriter::is_written(Value v) const {
    const Inst& inst = p_[v];
    if (!is_live(v) || is_leaf(inst.op) || inst.op == Op::operands || inst.op == Op::nop) return false;
    if (is_bool(inst.type) && p_.inverse_of(v) != 0) return is_read_[v];
    // A sampled image must be made in the block that uses it.
    return inst.op != Op::foreign || (forms_[inst].op != OpNop && forms_[inst].op != OpSampledImage);
}

ValueWriter::Condition ValueWriter::condition(Value if_) {
    const Value v = p_[if_].args[0];
    const bool negated = p_.inverse_of(v) != 0;
    return {id_of(negated ? p_[v].args[0] : v), negated};
}

// A local variable is declared at the top of the function that uses it.
Id ValueWriter::declared(Id id) {
    const Instruction inst = out_.definition(id);
    if (inst.op == OpVariable && inst[0] == word(spv::StorageClass::Function) && locals_.insert(id).second)
        encode(variables, OpVariable, inst.type, id, inst.operands);
    return out_.use(id);
}

Id ValueWriter::id_of(Value v, Id type) {
    const Inst& inst = p_[v];
    if (inst.op == Op::constant) return out_.use(out_.constant(type, inst.imm));
    if (inst.op == Op::undef) return out_.use(out_.declare(OpUndef, type, {}));
    if (inst.op == Op::foreign && forms_[inst].op == OpSampledImage) return write_foreign(v);
    if (inst.op == Op::foreign && forms_[inst].op == OpNop && ids_[v] == 0)
        ids_[v] = declared(forms_[inst].slots[0].word);
    ensure(ids_[v] != 0, "a value is used before it is written");
    if (type == types_[v]) return ids_[v];
    ensure(is_int(inst.type), "a value is used with two types");
    Cast& cast = casts_[v];
    if (cast.id == 0 || !is_open_[cast.region]) cast = {emit(OpBitcast, type, {ids_[v]}), open_regions_.back()};
    return cast.id;
}

Id ValueWriter::emit(spv::Op op, Id type, const Spirv& operands) {
    const Id result = type != 0 ? out_.new_id() : 0;
    encode(code, op, out_.use(type), result, operands);
    return result;
}

void ValueWriter::start_block(Id label) {
    encode(code, OpLabel, 0, label, {});
    line_ = 0;
}

void ValueWriter::open_region() {
    open_regions_.push_back(static_cast<uint32_t>(is_open_.size()));
    is_open_.push_back(true);
}

void ValueWriter::close_region() {
    is_open_[open_regions_.back()] = false;
    open_regions_.pop_back();
}

Id ValueWriter::write_foreign(Value v) {
    const Form& form = forms_[p_[v]];
    const std::vector<Value> operands = p_.chain(v);
    auto operand = operands.begin();
    Spirv words;
    words.reserve(form.slots.size());
    for (const auto [kind, given] : form.slots) {
        if (kind < Slot::value) {
            words.push_back(kind == Slot::id ? out_.use(given) : given);
        } else {
            const Value value = *operand++;
            words.push_back(kind == Slot::integer && !is_leaf(p_[value].op) ? id_of(value) : id_of(value, given));
        }
    }
    const Id result = emit(form.op, form.type, words);
    out_.decorate(result, form.decorations);
    return result;
}

bool ValueWriter::needs_branch(Value v) const {
    if (p_[v].op != Op::select || p_[v].type != Type::foreign) return false;
    const spv::Op kind = out_.definition(types_[v]).op;
    return kind > OpTypeVector && (kind == OpTypePointer || out_.version() < selects_composites);
}

Id ValueWriter::write_select(Value v) {
    const auto& [condition, taken, other, unused] = p_[v].args;
    const Id type = natural_type(v);
    Id choice = id_of(condition);
    if (const uint32_t count = out_.part_count(type); count != 0 && out_.version() < selects_composites) {
        const Id flags = out_.declare(OpTypeVector, 0, {out_.scalar_type(Type::b1), count});
        choice = emit(OpCompositeConstruct, flags, Spirv(count, choice));
    }
    return emit(OpSelect, type, {choice, id_of(taken, type), id_of(other, type)});
}

Id ValueWriter::write_equivalent(Value v) {
    const Inst& inst = p_[v];
    const Equivalent* row = equivalent_of(inst.op, is_bool(inst.type));
    if (row == nullptr) throw Error("SPIR-V has no instruction for " + std::string(info(inst.op).name));
    ensure(row->condition != Equivalent::by_constant || p_.is_constant(inst.args[1]),
           "a shift or division by a variable was left unguarded");
    const Id type = natural_type(v);
    Spirv words;
    if (row->opcode == OpExtInst) words = {out_.use(out_.glsl_std()), word(row->function)};
    // A constant takes the type of its partner, which is how the source is likely to have declared it.
    Id partner = 0;
    for (const Value operand : p_.operands(v)) partner = is_leaf(p_[operand].op) ? partner : natural_type(operand);
    for (const Value operand : p_.operands(v)) {
        if (inst.op == Op::udiv || inst.op == Op::urem) {
            words.push_back(id_of(operand, type));
        } else {
            words.push_back(is_leaf(p_[operand].op) && partner != 0 ? id_of(operand, partner) : id_of(operand));
        }
    }
    const Id result = emit(row->opcode, type, words);
    if (((inst.op >= Op::fadd && inst.op <= Op::fneg) && (inst.flags & flag::relaxed) == 0))
        out_.decorate(result, std::array{1U, word(spv::Decoration::NoContraction)});
    return result;
}

// The builder would fold any expansion of rotl, srem, fmin or fmax straight back, so no pass can remove them.
Id ValueWriter::write_native(Value v) {
    const Inst& inst = p_[v];
    const Value x = inst.args[0], y = inst.args[1];
    const Id type = natural_type(v);
    if (p_.inverse_of(v) != 0) return emit(is_bool(inst.type) ? OpLogicalNot : OpNot, type, {id_of(x)});
    if (inst.op == Op::sub && p_.is_constant(x, 0)) return emit(OpSNegate, type, {id_of(y)});
    if (inst.op == Op::rotl && p_.is_constant(y)) {
        const Id rest = out_.use(out_.constant(type, bit_width(inst.type) - p_[y].imm));
        return emit(OpBitwiseOr, type,
                    {emit(OpShiftLeftLogical, type, {id_of(x), id_of(y, type)}),
                     emit(OpShiftRightLogical, type, {id_of(x), rest})});
    }
    // Vulkan leaves OpSRem undefined for negative numbers.
    if (inst.op == Op::srem) {
        const Id divisor = id_of(y, type);
        return emit(OpISub, type, {id_of(x), emit(OpIMul, type, {emit(OpSDiv, type, {id_of(x), divisor}), divisor})});
    }
    if (inst.op == Op::fmin || inst.op == Op::fmax) {
        const spv::Op test = inst.op == Op::fmin ? OpFOrdLessThan : OpFOrdGreaterThan;
        return emit(OpSelect, type, {emit(test, out_.scalar_type(Type::b1), {id_of(x), id_of(y)}), id_of(x), id_of(y)});
    }
    return inst.op == Op::select ? write_select(v) : write_equivalent(v);
}

void ValueWriter::write(Value v) {
    if (file_ != 0 && p_.lines[v] != 0 && p_.lines[v] != line_) {
        line_ = p_.lines[v];
        emit(OpLine, 0, {out_.use(file_), line_, 0});
    }
    ids_[v] = is_foreign(p_[v].op) ? write_foreign(v) : write_native(v);
}

}  // namespace heddle::spirv
