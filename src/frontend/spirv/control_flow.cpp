// Follows the plans of functions, inlining calls. Open calls and constructs are on the heap, not the host's stack.
#include <algorithm>

#include "frontend/spirv/translator.h"

namespace heddle::spirv {

void Translator::run_entry_point() {
    const Function& entry = analysis_.function(entry_point_.function);
    check(entry.plan.parameters.size() == arguments_.size(), "the entry point has parameters");
    check(entry.plan.has_body(), "the entry point has no body");
    begin_call(entry, {});
    while (!calls_.empty()) {
        Activation& call = calls_.back();
        const Step& step = call.current();
        arena_.spend(1);
        if (&step == &call.function->plan.steps.back()) {
            end_call();
        } else if (step.kind != Step::code) {
            run_step(step);
            ++call.step;
        } else if (run_block(analysis_.blocks().by_id[step.id])) {
            ++call.step;
        }
    }
}

// The variables of phis and of escaping values are made first, where the whole function can see them.
void Translator::begin_call(const Function& function, const Instruction& call) {
    for (size_t i = 1; i < call.size(); ++i) {
        const Instruction parameter = binary_.definition(function.plan.parameters[i - 1]);
        const bool by_value = binary_.decorations(parameter.result).has(spv::FunctionParameterAttribute::ByVal);
        alias(parameter, by_value && kernel_ != nullptr ? passed_by_value(parameter, call[i]) : operand(call[i]));
    }
    arena_.spend(function.plan.phis.size() + function.escaping.size());
    for (const Id phi : function.plan.phis) {
        const DataType& type = result_type(binary_.definition(phi));
        const Pointer*& home = entries_[phi].home;
        home = type.is_large() ? &private_memory(home, type) : arena_.keep(new_variables(type, leaves_of(type, true)));
    }
    for (const Id id : function.escaping) {
        const DataType& type = result_type(binary_.definition(id));
        entries_[id].spill = new_variables(type, leaves_of(type, true)).cells;
    }
    const size_t first = calls_.empty() ? 0 : calls_.back().first_construct + calls_.back().current().depth + 1;
    const size_t depth = first + function.plan.depth;
    if (depth > limits::nesting) past_limit("the nesting of control flow and calls", limits::nesting);
    if (depth > constructs_.size()) constructs_.resize(depth);
    calls_.push_back({.function = &function, .call = call, .first_construct = first, .caller_line = line_});
    if (function.plan.has_routes) calls_.back().route = b.var(b.i32(0));
}

void Translator::return_from_call(Id value) {
    const Activation& call = calls_.back();
    Values results;
    if (call.call.type != 0) {
        const DataType& type = result_type(call.call);
        const Object given = value != 0 ? operand(value) : Object{&type, leaves_of(type, true)};
        check(given.type->scalars == type.scalars && std::ranges::equal(given.type->leaves, type.leaves),
              "a function returns the wrong type");
        if (type.is_large() && value != 0) store(private_memory(entries_[call.call.result].snapshot, type), given);
        results = given.scalars;
    }
    b.break_to(constructs_[call.first_construct].label, results);
}

void Translator::end_call() {
    const Activation call = calls_.back();
    calls_.pop_back();
    const Values results = b.end();
    set_line(call.caller_line);
    if (calls_.empty() || !b.reachable()) return;
    if (result_type(call.call).is_large()) {
        define_large(call.call);
        return;
    }
    const std::span<Value> scalars = room(results.size());
    std::ranges::copy(results, scalars.begin());
    define(call.call, scalars);
}

// Gives false if it stopped to inline a call. What cannot be reached is skipped, and so is all that it dominates.
bool Translator::run_block(const Block& block) {
    uint32_t& resume = calls_.back().resume;
    uint32_t at = resume != 0 ? resume : block.begin;
    resume = 0;
    if (!b.reachable()) return true;
    while (at < block.terminator) {
        const Instruction inst = binary_.visit(at);
        at = inst.next;
        if (inst.op == spv::Op::OpFunctionCall && analysis_.function(inst[0]).plan.has_body()) {
            resume = at;
            arena_.spend(inst.size());
            begin_call(analysis_.function(inst[0]), inst);
            return false;
        }
        translate(inst);
    }
    binary_.visit(block.terminator);
    // A phi reads its variable only at the top of its block, so setting it for an edge that isn't taken does no harm.
    const std::vector<Move>& moves = analysis_.blocks().moves;
    for (uint32_t i = block.first_move; i != 0; i = moves[i].next) {
        const Pointer* home = entries_[moves[i].phi].home;
        check(home != nullptr, "a phi names a block of another function");
        arena_.spend(1);
        store(*home, operand(moves[i].value));
    }
    return true;
}

Value Translator::condition(const Step& step) {
    if (!b.reachable()) return b.boolean(false);
    const Value value = number(step.id, is_bool);
    return step.negated ? b.invert(value) : value;
}

// A case that ran and did not fall through has left the switch, so its condition also tells whether it fell.
Value Translator::case_condition(const Step& step, Value selector) {
    Value matches = b.boolean(false);
    if (b.reachable()) {
        arena_.spend(step.test_count);
        for (const CaseTest& test :
             std::span(calls_.back().function->plan.tests).subspan(step.first_test, step.test_count)) {
            matches = b.op(Op::or_, matches, b.op_imm(Op::eq, selector, test.literal));
        }
        if (step.negated) matches = b.invert(matches);
        if (step.falls_from != 0) matches = b.op(Op::or_, matches, entries_[step.falls_from].case_condition);
    }
    return entries_[step.id].case_condition = matches;
}

void Translator::run_step(const Step& step) {
    Construct* const constructs = &constructs_[calls_.back().first_construct];
    Construct& construct = constructs[step.depth];
    switch (step.kind) {
    case Step::begin_block: construct.label = b.begin_block(); break;
    case Step::begin_loop: construct.label = b.begin_loop(); break;
    case Step::begin_if: construct.label = b.begin_if(condition(step)); break;
    case Step::begin_switch:
        if (b.reachable()) construct.selector = step.id != 0 ? number(step.id, is_int) : b.get(calls_.back().route);
        construct.label = b.begin_block();
        break;
    case Step::begin_case:
        construct.label = b.begin_if(case_condition(step, constructs[step.depth - 1].selector));
        break;
    case Step::begin_else: b.begin_else(); break;
    case Step::end: b.end(); break;
    case Step::break_: b.break_to(construct.label); break;
    case Step::break_if: b.break_if(condition(step), construct.label); break;
    case Step::return_:
        if (b.reachable()) return_from_call(step.id);
        break;
    case Step::choose_route: b.set(calls_.back().route, b.i32(step.route)); break;
    default: break;
    }
}

}  // namespace heddle::spirv
