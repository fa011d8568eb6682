#include "random/fuzz/rewrite.h"

#include <algorithm>
#include <utility>

#include "builtins/math.h"

namespace heddle::fuzz {
namespace {

class Copier {
public:
    Copier(const Program& program, const std::vector<Edit>& edits, Builder::Mode mode, bool expands_math)
        : program_(program),
          edits_(edits),
          b_(program, mode),
          copies_(program.size()),
          labels_(program.size()),
          expands_math_(expands_math) {}

    Program copy() && {
        for (Value v = 1; v < program_.size(); ++v) {
            if (edits_[v].dropped) {
                v = program_.next(v) - 1;
            } else if (program_[v].op != Op::constant && program_[v].op != Op::undef) {
                instruction(v);
            }
        }
        return b_.finish();
    }

private:
    Value operand(Value v) {
        if (program_[v].op == Op::constant || program_[v].op == Op::undef) return b_.append(program_[v]);
        if (edits_[v].stand_in != 0) return operand(edits_[v].stand_in);
        return copies_[v] != 0 ? copies_[v] : b_.constant(program_[v].type, edits_[v].bits);
    }

    void instruction(Value v) {
        Inst inst = program_[v];
        std::vector<Value> values;
        for (const Value old : program_.operands(v)) values.push_back(operand(old));
        switch (inst.op) {
        case Op::block: labels_[v] = b_.begin_block(); break;
        case Op::if_: labels_[v] = b_.begin_if(values[0]); break;
        case Op::else_: b_.begin_else(); break;
        case Op::loop:
            labels_[v] = b_.begin_loop(values);
            for (unsigned i = 0; i < values.size(); ++i) copies_[v + 1 + i] = b_.parameter(labels_[v], i);
            break;
        case Op::break_: b_.break_to(labels_[inst.construct()], values); break;
        case Op::repeat: repeated_ = std::move(values); break;
        case Op::end: std::ranges::copy(b_.end(std::exchange(repeated_, {})), copies_.begin() + v + 1); break;
        case Op::nop:
        case Op::phi: break;
        default:
            std::ranges::copy(values, inst.args.begin());
            copies_[v] = expands_math_ && has(inst.op, property::math) ? expand_math(b_, inst, {}) : b_.append(inst);
        }
    }

    const Program& program_;
    const std::vector<Edit>& edits_;
    Builder b_;
    std::vector<Value> copies_, repeated_;
    std::vector<Label> labels_;
    bool expands_math_;
};

// Whether anything that is live can tell that this instruction ran.
bool is_needed(const Program& program, const Inst& inst, const std::vector<bool>& live, const std::vector<bool>& read) {
    if (inst.op == Op::set) return live[inst.args[0]];
    if (inst.op != Op::store) return has(inst.op, property::effect) || info(inst.op).imm == Imm::structure;
    const Space space = program.memories[inst.memory].space;
    return read[inst.memory] || (space != Space::shared && space != Space::private_);
}

void drop_unused_memories(Program& program) {
    std::vector<Memory> kept;
    std::vector<int> places(program.memories.size(), -1);
    const auto keep = [&](size_t memory) {
        if (places[memory] < 0) {
            places[memory] = static_cast<int>(kept.size());
            kept.push_back(program.memories[memory]);
        }
        return static_cast<MemoryId>(places[memory]);
    };
    for (Inst& inst : program.insts) {
        if (is_access(inst.op)) inst.memory = keep(inst.memory);
        if (inst.op == Op::buffer_size) inst.imm = keep(inst.imm);
    }
    program.memories = std::move(kept);
}

}  // namespace

Program edited(const Program& program, const std::vector<Edit>& edits, Builder::Mode mode) {
    return Copier(program, edits, mode, false).copy();
}

Program with_math_expanded(const Program& program) {
    if (std::ranges::none_of(program.insts, [](const Inst& inst) { return has(inst.op, property::math); }))
        return program;
    return Copier(program, std::vector<Edit>(program.size()), Builder::Mode::verbatim, true).copy();
}

Program without_dead_code(const Program& program) {
    std::vector<bool> live(program.size()), read(program.memories.size());
    for (std::vector<bool> before; before != live;) {
        before = live;
        for (Value v = program.size() - 1; v > 0; --v) {
            const Inst& inst = program[v];
            if (!live[v] && !is_needed(program, inst, live, read)) continue;
            live[v] = true;
            if (is_access(inst.op) && inst.op != Op::store) read[inst.memory] = true;
            for (const Value operand : program.operands(v)) live[operand] = true;
        }
    }
    std::vector<Edit> edits(program.size());
    for (Value v = 1; v < program.size(); ++v) edits[v].dropped = !live[v];
    Program result = edited(program, edits, Builder::Mode::verbatim);
    drop_unused_memories(result);
    return result;
}

}  // namespace heddle::fuzz
