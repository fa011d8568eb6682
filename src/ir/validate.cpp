// The rules of structure and visibility. validate_signature.cpp has those for one instruction.
#include "ir/validate.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "ir/error.h"
#include "ir/text.h"

namespace heddle {
namespace {

const char* header_fault(const Program& program) {
    if (program.insts.empty() || program[0] != Inst{}) return "instruction 0 is not a nop";
    if (program.lines.size() != program.insts.size()) return "instructions and source lines differ in number";
    const bool sides_fit = std::ranges::max(program.group_size) <= limits::group_size;
    if (!sides_fit || program.group_items() == 0 || program.group_items() > limits::group_size) {
        return "a group has from 1 to 1024 work-items";
    }
    if (!std::has_single_bit(program.subgroup_size) || program.subgroup_size > limits::subgroup_size)
        return "a subgroup's size is a power of two, up to 32";
    for (const Memory& memory : program.memories) {
        if (memory.space == Space::table && memory.size != memory.data.size())
            return "a table's size is not that of its data";
    }
    return nullptr;
}

// Each check gives the reason why an instruction is wrong, or null.
class Walk {
public:
    explicit Walk(const Program& program) : program_(program), region_of_(program.size()), open_(program.size()) {
        open_[0] = true;
    }

    const char* check(Value v) {
        const Inst& inst = program_[v];
        if (static_cast<unsigned>(inst.op) >= op_count) return "its operation does not exist";
        if (inst.op == Op::nop) return nullptr;
        if (type_name(inst.type).empty()) return "its type does not exist";
        if (const char* fault = check_operands(v)) return fault;
        if (const char* fault = signature_fault(program_, inst)) return fault;
        if (is_leaf(inst.op)) return nullptr;
        region_of_[v] = frames_.empty() ? 0 : frames_.back().region;
        if (inst.op == Op::else_ || inst.op == Op::end) return close_region(v);
        if (!reachable_) return "it is unreachable";
        if (is_construct(inst.op)) return open_construct(v);
        if (inst.op == Op::break_ || inst.op == Op::repeat) return jump(v);
        return inst.op == Op::phi ? check_phi(v) : nullptr;
    }

private:
    // A region is named by the construct or else that starts it.
    struct Frame {
        Value opener = 0, region = 0;
        bool has_break = false;
    };

    const char* check_operands(Value v) const {
        const Inst& inst = program_[v];
        const bool machine = info(inst.op).signature == Signature::machine;
        if (has(inst.op, property::list)) {
            if (size_t{inst.args[0]} + inst.args[1] > program_.lists.size())
                return "its list of operands does not exist";
        } else if (inst.op != Op::end &&
                   !std::all_of(inst.args.begin() + info(inst.op).operands, inst.args.end(), std::logical_not())) {
            return "it has too many operands";
        }
        bool wants_variable = inst.op == Op::get || inst.op == Op::set;
        bool wants_chain = inst.op == Op::operands || has(inst.op, property::chained);
        for (const Value operand : program_.operands(v)) {
            if (operand == 0 && machine) continue;
            if (operand >= program_.size() || program_[operand].type == Type::none || program_[operand].op == Op::nop)
                return "an operand is not a value";
            const bool visible = is_leaf(program_[operand].op) || (operand < v && open_[region_of_[operand]]);
            if (!visible) return "an operand is not visible here";
            if ((program_[operand].op == Op::var) != wants_variable) {
                return wants_variable ? "it needs a variable" : "a variable is only for get and set";
            }
            const bool is_link = program_[operand].op == Op::operands;
            if (is_link != wants_chain && (is_link || !program_.is_constant(operand)))
                return wants_chain ? "it needs a chain of operands" : "a chain of operands is not a value";
            wants_variable = wants_chain = false;
        }
        return nullptr;
    }

    bool marks(Value marker, Op op, Value opener) const {
        return marker > opener && marker < program_.size() && program_[marker].op == op &&
               program_[marker].construct() == opener;
    }

    const char* open_construct(Value v) {
        const Inst& inst = program_[v];
        if (!marks(inst.end(), Op::end, v)) return "it does not name its end";
        if (inst.op == Op::if_ && (!marks(inst.else_(), Op::else_, v) || inst.else_() > inst.end()))
            return "it does not name its else";
        frames_.push_back({.opener = v, .region = v});
        open_[v] = true;
        return inst.op == Op::loop ? match_phis(v, v) : nullptr;
    }

    const char* close_region(Value v) {
        const Inst& inst = program_[v];
        if (frames_.empty() || frames_.back().opener != inst.construct())
            return "it does not belong to the innermost construct";
        Frame& frame = frames_.back();
        const Inst& opener = program_[frame.opener];
        const bool in_first_arm = opener.op == Op::if_ && frame.region == frame.opener;
        if (v != (in_first_arm ? opener.else_() : opener.end())) return "its construct names another";
        if (reachable_) return "the region before it does not end with a jump";
        open_[frame.region] = false;
        reachable_ = in_first_arm || frame.has_break;
        if (in_first_arm) {
            frame.region = v;
            open_[v] = true;
        } else {
            frames_.pop_back();
        }
        return nullptr;
    }

    const char* jump(Value v) {
        const Value opener = program_[v].construct();
        const auto frame = std::ranges::lower_bound(frames_, opener, {}, &Frame::opener);
        if (frame == frames_.end() || frame->opener != opener) return "it is not inside the construct that it names";
        reachable_ = false;
        if (program_[v].op == Op::break_) {
            frame->has_break = true;
            return match_phis(v, program_[opener].end());
        }
        const bool ends_loop = program_[opener].op == Op::loop && frame + 1 == frames_.end();
        return ends_loop ? match_phis(v, opener) : "it is not at the very end of a loop";
    }

    const char* match_phis(Value jump, Value target) const {
        const std::span<const Value> values = program_.operands(jump);
        if (program_.after_phis(target) - target - 1 != values.size()) return "it passes the wrong number of values";
        for (size_t i = 0; i < values.size(); ++i) {
            if (program_[values[i]].type != program_[target + 1 + i].type) return "it passes a value of the wrong type";
        }
        return nullptr;
    }

    const char* check_phi(Value v) const {
        const Inst& before = program_[v - 1];
        uint64_t expected = Inst::pair(before.construct(), before.position() + 1);
        if (before.op == Op::loop) expected = Inst::pair(v - 1, 0);
        if (before.op == Op::end) expected = Inst::pair(before.construct(), 0);
        if (before.op != Op::loop && before.op != Op::end && before.op != Op::phi)
            return "it does not follow a loop or an end";
        return program_[v].imm == expected ? nullptr : "it names the wrong construct or position";
    }

    const Program& program_;
    std::vector<Value> region_of_;
    std::vector<bool> open_;  // by region
    std::vector<Frame> frames_;
    bool reachable_ = true;
};

// In the names that print gives.
std::string describe(const Program& program, Value v) {
    if (static_cast<unsigned>(program[v].op) >= op_count) return fmt::format("instruction {}", v);
    const std::vector<uint32_t> names = number_values(program);
    const uint32_t latest = *std::max_element(names.begin(), names.begin() + v + 1);
    return fmt::format("instruction {} ({}, {}%{})", v, info(program[v].op).name, names[v] != 0 ? "" : "after ",
                       latest);
}

}  // namespace

std::optional<Violation> find_violation(const Program& program) {
    if (const char* fault = header_fault(program)) return Violation{0, fault};
    Walk walk(program);
    for (Value v = 1; v < program.size(); ++v) {
        if (const char* fault = walk.check(v)) return Violation{v, fault};
    }
    return std::nullopt;
}

void validate(const Program& program) {
    const std::optional<Violation> violation = find_violation(program);
    if (!violation) return;
    const std::string place = violation->at == 0 ? "" : describe(program, violation->at) + ": ";
    throw Error("invalid program: " + place + violation->reason);
}

}  // namespace heddle
