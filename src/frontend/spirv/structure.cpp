#include "frontend/spirv/structure.h"

#include <algorithm>
#include <utility>

#include "frontend/spirv/flow_graph.h"
#include "frontend/spirv/types.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;

struct Case {
    Step step;
    bool begun = false;
};

struct Construct {
    Step::Kind kind = Step::begin_block;
    size_t opener = 0;        // its step
    Id exit = 0;              // the block that runs after its end
    uint32_t outer_exit = 0;  // what a branch to that block meant before
    bool left = false;        // something leaves by its end
    bool dissolved = false;
    bool repeats = false;                                      // leaving it is the loop's back edge
    Id other_arm = 0;                                          // of an if; of a case, the case that it falls through to
    size_t first_case = 0, next_case = 0, last_case_step = 0;  // of a switch
};

class Planner {
public:
    Planner(Binary& binary, Blocks& blocks, Id function, Plan& plan)
        : binary_(binary), blocks_(blocks), function_(function), plan_(plan) {}

    void run(Id next) {
        open({.kind = Step::begin_block}, 0);
        while (!stack_.empty()) next = next != 0 ? enter(next) : finish_region();
    }

private:
    Block& block(Id id) {
        Block& found = blocks_.by_id[id];
        check(found.function == function_, "a branch's target is not a block of its function");
        return found;
    }

    uint32_t depth() const { return static_cast<uint32_t>(stack_.size() - 1); }

    void open(Step step, Id exit) {
        Construct& construct =
            stack_.emplace_back(Construct{.kind = step.kind, .opener = plan_.steps.size(), .exit = exit});
        if (exit != 0) construct.outer_exit = std::exchange(block(exit).exit, depth());
        plan_.open(step, depth());
    }

    // The depth of the construct that a branch to `target` leaves, or 0 if the target's code goes right here.
    uint32_t exit_depth(Id target) {
        const Block& to = block(target);
        if (to.exit != 0 || to.case_of == 0) return to.exit;
        check(to.case_of < depth(), "a case is entered from outside its switch");
        Id& falls_to = stack_[to.case_of + 1].other_arm;
        check(falls_to == 0 || falls_to == target, "a case falls through to two others");
        falls_to = target;
        return to.case_of + 1;
    }

    void leave(Step step) {
        stack_[step.depth].left = true;
        plan_.steps.push_back(step);
    }

    // These functions give the block whose code comes next, or 0 once the region has ended.
    Id branch(Id target) {
        const uint32_t exit = exit_depth(target);
        if (exit == 0) return target;
        // A block that is left only here is not needed, and without it fewer values outlive their regions.
        if (Construct& top = stack_.back(); exit == depth() && top.kind == Step::begin_block && !top.left) {
            plan_.steps[top.opener].kind = Step::nothing;
            top.dissolved = top.left = true;
        } else {
            leave({.kind = Step::break_, .depth = exit});
        }
        return 0;
    }

    Id branch_conditionally(const Instruction& inst, Id merge) {
        Id taken = inst[1], other = inst[2];
        if (taken == other) {
            if (merge != 0) open({.kind = Step::begin_block}, merge);
            return branch(taken);
        }
        // The arm that leaves the most goes first, so that the other can follow a closed `if`.
        const auto reach = [&](Id target) {
            const uint32_t exit = target == merge ? 0 : exit_depth(target);
            return target == merge ? 0 : exit == 0 ? 1 : 2 + depth() - exit;
        };
        const bool negated = reach(other) > reach(taken);
        if (negated) std::swap(taken, other);
        if (merge == 0 && exit_depth(taken) != 0) {
            leave({.kind = Step::break_if, .negated = negated, .id = inst[0], .depth = exit_depth(taken)});
            return branch(other);
        }
        open({.kind = Step::begin_if, .negated = negated, .id = inst[0]}, merge);
        stack_.back().other_arm = other;
        return branch(taken);
    }

    bool is_case(size_t number, Id target, size_t first_case) const {
        return number >= first_case && number < cases_.size() && cases_[number].step.id == target;
    }

    void add_case(Id target, size_t first_case) {
        Block& to = block(target);
        if (is_case(to.case_number, target, first_case)) return;
        to.case_number = static_cast<uint32_t>(cases_.size());
        if (to.exit == 0 && to.case_of == 0) to.case_of = depth();
        cases_.push_back({.step = {.kind = Step::begin_case, .id = target}});
    }

    // The default case is negated, and tests the literals of all the others.
    void list_cases(const Instruction& inst) {
        const size_t first_case = cases_.size();
        const auto first_test = static_cast<uint32_t>(plan_.tests.size());
        const Id fallback = inst[1];
        for (const CaseTest& test : case_tests(binary_, inst)) {
            add_case(test.target, first_case);
            if (test.target != fallback) plan_.tests.push_back(test);
        }
        add_case(fallback, first_case);
        std::ranges::sort(plan_.tests.begin() + first_test, plan_.tests.end(), {}, &CaseTest::target);
        for (uint32_t i = first_test; i < plan_.tests.size(); ++i) {
            Step& step = cases_[block(plan_.tests[i].target).case_number].step;
            if (step.test_count++ == 0) step.first_test = i;
        }
        Step& step = cases_[block(fallback).case_number].step;
        step.negated = true;
        step.first_test = first_test;
        step.test_count = static_cast<uint32_t>(plan_.tests.size()) - first_test;
    }

    Id begin_switch(const Instruction& inst, Id merge) {
        check(merge != 0, "a switch has no merge block");
        open({.kind = Step::begin_switch, .id = inst[0]}, merge);
        stack_.back().first_case = stack_.back().next_case = cases_.size();
        list_cases(inst);
        return 0;
    }

    Id begin_case(Case& next) {
        next.begun = true;
        stack_.back().last_case_step = plan_.steps.size();
        const bool has_code = block(next.step.id).case_of == depth();
        open(next.step, 0);
        return has_code ? next.step.id : branch(next.step.id);
    }

    // A case must come before the one that it falls through to. SPIR-V lists them so, except for the default.
    Id fall_through(const Construct& from) {
        const Step source = plan_.steps[from.opener];
        const size_t number = block(from.other_arm).case_number;
        check(is_case(number, from.other_arm, stack_.back().first_case), "a block is a case of two switches");
        Case& to = cases_[number];
        check(to.step.falls_from == 0 && to.step.id != source.id, "two cases fall through to one");
        to.step.falls_from = source.id;
        if (!to.begun) return begin_case(to);
        check(source.negated && source.falls_from == 0, "a case falls through to an earlier one");
        const auto steps = plan_.steps.begin();
        const auto first = steps + static_cast<ptrdiff_t>(stack_.back().opener + 1);
        const auto moved = std::rotate(first, steps + static_cast<ptrdiff_t>(from.opener), plan_.steps.end());
        const auto is_target = [&](const Step& step) { return step.kind == Step::begin_case && step.id == to.step.id; };
        std::find_if(moved, plan_.steps.end(), is_target)->falls_from = source.id;
        stack_.back().last_case_step = 0;
        return 0;
    }

    void finish_switch(const Construct& construct) {
        // Whatever gets past all the other cases takes the default.
        if (Step& last = plan_.steps[construct.last_case_step]; last.negated) last.test_count = 0;
        for (; cases_.size() > construct.first_case; cases_.pop_back()) {
            Block& target = block(cases_.back().step.id);
            if (target.case_of == depth()) target.case_of = 0;
        }
    }

    Id finish_region() {
        Construct& top = stack_.back();
        if (top.kind == Step::begin_if && top.other_arm != 0) {
            plan_.steps.push_back({.kind = Step::begin_else});
            return branch(std::exchange(top.other_arm, 0));
        }
        if (top.kind == Step::begin_switch) {
            while (top.next_case < cases_.size() && cases_[top.next_case].begun) ++top.next_case;
            if (top.next_case < cases_.size()) return begin_case(cases_[top.next_case]);
            finish_switch(top);
        }
        const Construct closed = top;
        stack_.pop_back();
        if (!closed.dissolved) plan_.steps.push_back({.kind = Step::end});
        if (closed.kind == Step::begin_case) return closed.other_arm != 0 ? fall_through(closed) : 0;
        if (closed.exit == 0) return 0;
        block(closed.exit).exit = closed.outer_exit;
        return closed.left && !closed.repeats ? branch(closed.exit) : 0;
    }

    Id enter(Id id) {
        Block& entered = block(id);
        const Instruction merge = entered.merge != 0 ? binary_.visit(entered.merge) : Instruction{};
        const Instruction last = binary_.visit(entered.terminator);
        check(!std::exchange(entered.entered, true), "control flow is not structured");
        if (merge.op == OpLoopMerge) {
            open({.kind = Step::begin_loop}, merge[0]);
            open({.kind = Step::begin_block}, id);
            stack_.back().repeats = true;
        }
        plan_.steps.push_back({.kind = Step::code, .id = id, .depth = depth()});
        if (merge.op == OpLoopMerge && merge[1] != id) open({.kind = Step::begin_block}, merge[1]);
        const Id selection_merge = merge.op == OpSelectionMerge ? merge[0] : 0;
        switch (last.op) {
        case OpBranch: return branch(last[0]);
        case OpBranchConditional: return branch_conditionally(last, selection_merge);
        case OpSwitch: return begin_switch(last, selection_merge);
        default: plan_.steps.push_back(return_step(last)); return 0;
        }
    }

    Binary& binary_;
    Blocks& blocks_;
    const Id function_;
    Plan& plan_;
    std::vector<Construct> stack_;
    std::vector<Case> cases_;  // of the open switches
};

void note_phi(Blocks& blocks, Plan& plan, const Instruction& phi) {
    plan.phis.push_back(phi.result);
    for (size_t i = 0; i < phi.size(); i += 2) {
        uint32_t& first = blocks.by_id[phi[i + 1]].first_move;
        blocks.moves.push_back({.phi = phi.result, .value = phi[i], .next = first});
        first = static_cast<uint32_t>(blocks.moves.size() - 1);
    }
}

// Gives their labels.
std::vector<Id> find_blocks(Binary& binary, Blocks& blocks, Id function, Plan& plan) {
    Instruction inst = binary.definition(function);
    check(inst.op == OpFunction, "what is called is not a function");
    std::vector<Id> labels;
    Block* current = nullptr;
    for (uint32_t at = inst.next; (inst = binary.visit(at)).op != OpFunctionEnd; at = inst.next) {
        if (inst.op == OpLine || inst.op == OpNoLine || inst.op == OpExtInst) continue;
        if (inst.op == OpLabel) {
            current = &blocks.by_id[inst.result];
            current->function = function;
            current->begin = inst.next;
            current->number = static_cast<uint32_t>(labels.size());
            labels.push_back(inst.result);
        } else if (current == nullptr) {
            check(inst.op == OpFunctionParameter, "an instruction is outside every block");
            plan.parameters.push_back(inst.result);
            continue;
        }
        if (inst.op == OpPhi) note_phi(blocks, plan, inst);
        if (inst.op == OpFunctionCall) plan.callees.push_back(inst[0]);
        if (inst.op == OpLoopMerge || inst.op == OpSelectionMerge) current->merge = at;
        current->terminator = at;
    }
    return labels;
}

}  // namespace

void Plan::open(Step step, size_t at_depth) {
    if (at_depth >= limits::nesting) past_limit("the nesting of control flow", limits::nesting);
    depth = std::max(depth, at_depth + 1);
    step.depth = static_cast<uint32_t>(at_depth);
    steps.push_back(step);
}

std::vector<CaseTest> case_tests(const Binary& binary, const Instruction& switch_) {
    const size_t width = scalar_type(binary.definition(binary.definition(switch_[0]).type)) == Type::i64 ? 2 : 1;
    std::vector<CaseTest> tests;
    for (size_t i = 2; i < switch_.size(); i += width + 1) {
        tests.push_back({Inst::pair(switch_[i], width == 2 ? switch_[i + 1] : 0), switch_[i + width]});
    }
    return tests;
}

Step return_step(const Instruction& terminator) {
    if (terminator.op == OpReturnValue) return {.kind = Step::return_, .id = terminator[0]};
    if (terminator.op != OpReturn && terminator.op != OpUnreachable)
        unsupported("ending a block with " + name_of(terminator.op));
    return {.kind = Step::return_};
}

Plan plan_function(Binary& binary, Blocks& blocks, Id function) {
    Plan plan;
    const std::vector<Id> labels = find_blocks(binary, blocks, function, plan);
    if (!binary.is_opencl()) {
        check(!labels.empty(), "a function has no body");
        Planner(binary, blocks, function, plan).run(labels[0]);
    } else if (!labels.empty()) {
        plan_graph(binary, blocks, build_flow_graph(binary, blocks, labels), plan);
    }
    return plan;
}

}  // namespace heddle::spirv
