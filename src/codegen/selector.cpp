#include "codegen/selector.h"

#include <algorithm>
#include <utility>

#include "opt/analysis.h"

namespace heddle::codegen {
namespace {

bool is_pooled(const Inst& inst) { return is_leaf(inst.op) || inst.op == Op::lanes; }

}  // namespace

Selector::Selector(const Program& program) : p(program), regs_(p.size()), uses_(p.size()), depth_(p.size()) {
    for (Value v = 1; v < p.size(); ++v) {
        for (const Value operand : p.operands(v)) ++uses_[operand];
    }
    f.code.reserve(p.size() + (p.size() / 4));
    f.virtuals.reserve(p.size());
    f.argument = f.add_virtual(File::scalar);
}

Reg Selector::reg(Value v) {
    if (regs_[v] == 0 && is_pooled(p[v])) regs_[v] = constant(file_for(p[v].type), pool_entry(p[v]));
    return regs_[v];
}

Reg Selector::constant(File file, const Lanes& bits) {
    constexpr size_t lookback = 64;
    for (size_t i = f.constants.size(); i-- > 0 && i + lookback >= f.constants.size();) {
        if (f.constants[i] == bits && f.virtuals[constant_regs_[i]].file == file) return constant_regs_[i];
    }
    const Reg added = constant_regs_.emplace_back(f.add_virtual(file));
    f.virtuals[added].constant = static_cast<int32_t>(f.constants.size());
    f.constants.push_back(bits);
    return added;
}

Reg Selector::vector_constant(Type type, uint64_t bits) {
    return constant(File::vector, pool_entry({.op = Op::constant, .type = vector_of(type), .imm = bits}));
}

Reg Selector::emit(Instruction instruction, File result) {
    instruction.regs[slot::result] = f.add_virtual(result);
    for (unsigned i = 1; i < instruction.run; ++i) f.add_virtual(result);
    f.code.push_back(instruction);
    return instruction.regs[slot::result];
}

Lanes Selector::lanes_of(const Inst& inst, File file, unsigned width) const {
    const uint64_t bits = is_bool(inst.type) && file != File::scalar ? 0 - inst.imm : inst.imm;
    Lanes lanes{};
    for (unsigned l = 0; l < (file == File::scalar ? 2 : width); ++l) {
        const bool upper = l % 2 == 1 && (file == File::scalar || bit_width(inst.type) == 64);
        lanes[l] = inst.op == Op::lanes ? p.tables[inst.imm][l] : static_cast<uint32_t>(upper ? bits >> 32 : bits);
    }
    return lanes;
}

Touches Selector::touches_of(Value access) const {
    const Inst& inst = p[access];
    if (has(inst.op, property::effect) || (inst.flags & flag::volatile_) != 0) return Touches::writes;
    return p.memories[inst.memory].invariant ? Touches::nothing : Touches::reads;
}

bool Selector::is_current(Value read) const {
    return is_local(read) && (p[read].flags & flag::volatile_) == 0 &&
           (read > last_write_ || p.memories[p[read].memory].invariant);
}

uint32_t Selector::start_block(Value v) {
    block_start_ = v;
    f.blocks.push_back(
        {.first = static_cast<uint32_t>(f.code.size()), .cold = v < rare_until_, .rare = v < rare_until_});
    return static_cast<uint32_t>(f.blocks.size() - 1);
}

void Selector::end_block(const Instruction& terminator) {
    f.blocks.back().last = static_cast<uint32_t>(f.code.size());
    f.code.push_back(terminator);
    f.code.back().touches = Touches::control;
}

void Selector::link(uint32_t from, unsigned edge, uint32_t to) {
    f.blocks[from].successors[edge] = to;
    f.blocks[to].predecessors.push_back(from);
}

void Selector::jump(Value v) {
    const Value first_phi = p.receiver(v);
    for (uint32_t i = 0; i < p.operands(v).size(); ++i) {
        if (uses_[first_phi + i] != 0) f.blocks.back().arguments.push_back(reg(p.operands(v)[i]));
    }
    end_block({.op = op_jump});
}

void Selector::receive_phis(Value v) {
    for (Value phi = v + 1, last = p.after_phis(v); phi < last; ++phi) {
        if (uses_[phi] != 0) f.blocks.back().phis.push_back(regs_[phi] = f.add_virtual(file_for(p[phi].type)));
    }
}

void Selector::close_construct(Value v) {
    Construct construct = std::move(open_.back());
    open_.pop_back();
    const Op kind = p[p[v].construct()].op;
    if (kind == Op::loop) f.blocks[construct.head].loop_last = static_cast<uint32_t>(f.blocks.size() - 1);
    if (construct.arrivals.empty()) return;
    // The first arm of an `if` is the likelier. Of the ways out of anything else, the last is.
    if (kind != Op::if_) std::ranges::reverse(construct.arrivals);
    const uint32_t after = start_block(v);
    for (const uint32_t from : construct.arrivals) link(from, 0, after);
    receive_phis(v);
}

void Selector::select_structure(Value v) {
    const auto current = static_cast<uint32_t>(f.blocks.size() - 1);
    if (is_construct(p[v].op)) {
        depth_[v] = static_cast<uint32_t>(open_.size());
        open_.push_back({.head = p[v].op == Op::loop ? current + 1 : current});
    }
    switch (p[v].op) {
    case Op::if_:
        end_block(select_branch(p[v].args[0]));
        link(current, 0, start_block(v));
        f.blocks.back().cold |= !arm_arrives(p, v, false);
        break;
    case Op::else_:
        if (const Inst& if_ = p[p[v].construct()]; (if_.flags & flag::likely) != 0)
            rare_until_ = std::max(rare_until_, if_.end());
        link(open_.back().head, 1, start_block(v));
        break;
    case Op::loop:
        loop_start_ = v;
        jump(v);
        link(current, 0, start_block(v));
        receive_phis(v);
        break;
    case Op::repeat:
        jump(v);
        link(current, 0, open_.back().head);
        break;
    case Op::break_:
        jump(v);
        open_[depth_[p[v].construct()]].arrivals.push_back(current);
        break;
    case Op::end: close_construct(v); break;
    default: break;
    }
}

void Selector::remove_unused() {
    std::vector<bool> used(f.virtuals.size()), kept(f.code.size());
    for (const Block& block : f.blocks) {
        for (const Reg argument : block.arguments) used[argument] = true;
    }
    for (size_t i = f.code.size(); i-- > 0;) {
        const Instruction& instruction = f.code[i];
        kept[i] = instruction.touches >= Touches::writes;
        instruction.for_each_result([&](Reg result) { kept[i] = kept[i] || used[result]; });
        for (unsigned s = slot::first; s < slot::count && kept[i]; ++s)
            used[instruction.regs[s]] = instruction.regs[s] != 0;
    }
    uint32_t count = 0;
    for (Block& block : f.blocks) {
        const uint32_t first = std::exchange(block.first, count);
        for (uint32_t i = first; i <= block.last; ++i) {
            if (kept[i]) f.code[count++] = f.code[i];
        }
        block.last = count - 1;
    }
    f.code.resize(count);
}

Function Selector::run() {
    start_block(0);
    for (Value v = 1; v < p.size(); ++v) {
        const Inst& inst = p[v];
        if (info(inst.op).imm == Imm::structure) {
            select_structure(v);
        } else if (inst.op == Op::pointer) {
            regs_[v] = inst.imm == 0 ? f.argument : scratch_pointer;
        } else if (!is_pooled(inst) && inst.op != Op::nop) {
            regs_[v] = select(v);
        }
        if (has(inst.op, property::effect)) last_write_ = v;
    }
    // A kernel that never ends has no open block here.
    if (f.blocks.back().first == f.code.size() || f.code.back().touches != Touches::control)
        end_block({.op = op_return});
    remove_unused();
    return std::move(f);
}

}  // namespace heddle::codegen
