// The IR may break out of any construct. SPIR-V may leave a selection only from its own arms, and otherwise only the
// innermost loop or switch (SPIR-V 1.6, section 2.11.3). So a block becomes a switch with one case, and a break that
// goes further hops from merge block to merge block, with phis that say where it is going and carry its values.
#include "targets/spirv/write_function.h"

#include <algorithm>
#include <utility>

#include "opt/analysis.h"
#include "targets/spirv/value_writer.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;

struct Edge {
    Id from = 0;
    Value target = 0;  // the construct that it leaves in the end
    Spirv values{};    // for the live phis after that
};

struct Scope {
    // The end of a `continued` block is its loop's continue target.
    enum Kind : uint8_t { selection, switch_, continued, loop };

    Kind kind = selection;
    Value construct = 0;
    Id merge = 0;
    std::vector<Edge> edges{};

    // Of a loop.
    size_t merge_at = 0;  // the first word of its OpLoopMerge
    Id continue_target = 0;
    std::optional<uint32_t> control{};
};

class FunctionWriter {
public:
    FunctionWriter(const Program& program, Forms& forms, Id file)
        : p_(program),
          forms_(forms),
          out_(forms.output),
          values_(program, forms, file),
          parents_(find_parents(program)),
          is_last_(program.size()) {}

    void write(Id function) {
        const Id nothing = out_.use(out_.declare(OpTypeVoid, 0, {})), entry = block_ = out_.new_id();
        const Id signature = out_.use(out_.declare(OpTypeFunction, 0, {nothing}));
        walk_with_room(p_, [this] { write_region(1); });
        if (block_ != 0) end_block(OpReturn, {});
        Spirv head;
        encode(head, OpFunction, nothing, out_.use(function), std::array{0U, signature});
        encode(head, OpLabel, 0, entry, {});
        values_.emit(OpFunctionEnd, 0, {});
        for (const Spirv* words : {&head, &values_.variables, &values_.code}) out_.add_code(*words);
    }

private:
    // The first instruction of a region, from v on, that does anything; or the else or end that closes the region.
    Value skip_idle(Value v) const {
        while (v < p_.size() && p_[v].op != Op::else_ && p_[v].op != Op::end && !values_.is_written(v)) v = p_.next(v);
        return v;
    }

    std::vector<Value> live_phis(Value after) const {
        std::vector<Value> phis;
        for (Value phi = after + 1, last = p_.after_phis(after); phi < last; ++phi) {
            if (values_.is_live(phi)) phis.push_back(phi);
        }
        return phis;
    }

    // What a loop, break or repeat gives to live phis.
    Spirv passed(Value jump) {
        Spirv ids;
        for (const Value phi : live_phis(p_.receiver(jump) - 1))
            ids.push_back(values_.id_of(p_.operands(jump)[p_[phi].position()], values_.type_of(phi)));
        return ids;
    }

    void start_block(Id label, bool is_merge = false) {
        values_.start_block(block_ = label);
        is_merge_ = is_merge;
    }

    // A loop's header runs on to its first branch.
    void end_block(spv::Op op, const Spirv& operands) {
        if (op != OpBranch && op != OpBranchConditional) leave_header();
        if (header_of_ != 0) {
            Scope& loop = scopes_[std::exchange(header_of_, 0) - 1];
            loop.merge_at = values_.code.size();
            values_.emit(OpLoopMerge, 0, {loop.merge, 0, 0});
        }
        values_.emit(op, 0, operands);
        block_ = 0;
    }

    void go_on_in_new_block() {
        const Id next = out_.new_id();
        end_block(OpBranch, {next});
        start_block(next);
    }

    void leave_header() {
        if (header_of_ != 0) go_on_in_new_block();
    }

    // Gives the block that has just ended.
    Id begin_selection(Id merge, spv::Op op, const Spirv& operands) {
        leave_header();
        const Id header = block_;
        values_.emit(OpSelectionMerge, 0, {merge, 0});
        end_block(op, operands);
        return header;
    }

    // The scope to whose merge block a break goes first, or null if it returns.
    Scope* first_hop(Value target) {
        if (!scopes_.empty() && scopes_.back().construct == target) return &scopes_.back();
        Scope* innermost = nullptr;  // switch
        for (size_t i = scopes_.size(); i-- > 0;) {
            Scope& scope = scopes_[i];
            if (scope.construct == target && scope.kind != Scope::selection)
                return scope.kind == Scope::switch_ && innermost != nullptr ? innermost : &scope;
            if (scope.kind == Scope::loop) return is_last_[target] ? nullptr : &scope;
            if (scope.kind == Scope::switch_ && innermost == nullptr) innermost = &scope;
        }
        return nullptr;
    }

    void jump(Value target, Spirv values) {
        Scope* const hop = first_hop(target);
        if (hop == nullptr) return end_block(OpReturn, {});
        hop->edges.push_back({block_, target, std::move(values)});
        end_block(OpBranch, {hop->merge});
    }

    // Jumps if the condition holds, and otherwise goes on in a new block.
    void jump_if(ValueWriter::Condition condition, Value target, Spirv values) {
        const Id next = out_.new_id();
        const auto operands = [&](Id taken) {
            return condition.negated ? Spirv{condition.id, next, taken} : Spirv{condition.id, taken, next};
        };
        Scope* const hop = first_hop(target);
        const bool is_direct = hop != nullptr && hop->kind != Scope::selection;
        if (is_direct) {
            hop->edges.push_back({block_, target, std::move(values)});
            end_block(OpBranchConditional, operands(hop->merge));
        } else {
            const Id taken = out_.new_id();
            begin_selection(next, OpBranchConditional, operands(taken));
            start_block(taken);
            end_block(OpReturn, {});
        }
        start_block(next, !is_direct);
    }

    template <class Pick>
    Id write_phi(Id type, const std::vector<Edge>& edges, const Pick& pick) {
        Spirv operands;
        bool is_same = true;
        for (const Edge& edge : edges) {
            operands.insert(operands.end(), {pick(edge), edge.from});
            is_same &= operands.end()[-2] == operands[0];
        }
        if (is_same) return operands[0];
        return values_.emit(OpPhi, type, operands);
    }

    Spirv receive(Value target, const std::vector<Edge>& edges) {
        Spirv ids;
        for (const Value phi : live_phis(p_[target].end())) {
            const Id type = values_.type_of(phi);
            ids.push_back(write_phi(type, edges, [&](const Edge& edge) {
                return edge.target == target ? edge.values[ids.size()] : out_.use(out_.declare(OpUndef, type, {}));
            }));
        }
        return ids;
    }

    // Writes the merge block of the innermost scope, and sends on the breaks that only pass through it.
    void close_scope() {
        const Scope scope = std::move(scopes_.back());
        scopes_.pop_back();
        start_block(scope.merge, true);
        if (scope.edges.empty()) return end_block(OpUnreachable, {});
        std::vector<Value> targets;
        for (const Edge& edge : scope.edges) {
            if (std::ranges::count(targets, edge.target) == 0) targets.push_back(edge.target);
        }
        std::ranges::sort(targets);  // the innermost goes last, and needs no test
        std::vector<Spirv> carried;
        Spirv tests;
        const Id boolean = targets.size() > 1 ? out_.scalar_type(Type::b1) : 0;
        for (const Value target : targets) {
            carried.push_back(receive(target, scope.edges));
            if (target == targets.back()) break;
            tests.push_back(write_phi(boolean, scope.edges, [&](const Edge& edge) {
                return out_.use(out_.constant(boolean, edge.target == target ? 1 : 0));
            }));
        }
        for (size_t i = 0; i < tests.size(); ++i) jump_if({tests[i], false}, targets[i], carried[i]);
        if (targets.back() != scope.construct) return jump(targets.back(), carried.back());
        auto id = carried.back().begin();
        for (const Value phi : live_phis(p_[scope.construct].end())) values_.name(phi, *id++);
    }

    void open_switch(Value construct) {
        const Id body = out_.new_id(), merge = out_.new_id();
        begin_selection(merge, OpSwitch, {out_.use(out_.constant(out_.scalar_type(Type::i32), 0)), body});
        scopes_.push_back({Scope::switch_, construct, merge});
        start_block(body);
    }

    // Whether all that follows the block in its loop is straight code.
    bool is_loop_body(Value block) const {
        const Value loop = parents_[block];
        if (p_[loop].op != Op::loop || p_.repeat(loop) == 0 || p_.last_break(block) == 0) return false;
        for (Value v = p_.next(block); v < p_.repeat(loop); v = p_.next(v)) {
            if (is_construct(p_[v].op) && values_.is_live(v)) return false;
        }
        return true;
    }

    void write_block(Value block) {
        if (is_last_[block]) return write_region(block + 1);
        if (is_loop_body(block)) {
            scopes_.back().continue_target = out_.new_id();
            scopes_.push_back({Scope::continued, block, scopes_.back().continue_target});
        } else {
            open_switch(block);
        }
        write_region(block + 1);
        close_scope();
    }

    // The break that is all of an arm, or 0.
    Value lone_break(Value arm) const {
        const Value first = skip_idle(arm + 1);
        return p_[first].op == Op::break_ ? first : 0;
    }

    bool write_as_exit(Value if_) {
        const std::array breaks{lone_break(if_), lone_break(p_[if_].else_())};
        if (breaks[0] == 0 || breaks[1] == 0 || !live_phis(p_[if_].end()).empty()) return false;
        const bool leaves_second = p_[breaks[0]].construct() == if_;
        if (leaves_second == (p_[breaks[1]].construct() == if_)) return false;
        const Value exit = breaks[leaves_second ? 1 : 0], target = p_[exit].construct();
        if (const Scope* hop = first_hop(target); hop != nullptr && hop->kind == Scope::selection) return false;
        ValueWriter::Condition condition = values_.condition(if_);
        condition.negated ^= leaves_second;
        jump_if(condition, target, passed(exit));
        return true;
    }

    bool has_deep_break(Value if_) const {
        for (Value jump = p_.last_break(if_); jump != 0; jump = p_.earlier_break(jump)) {
            if (parents_[jump] != if_) return true;
        }
        return false;
    }

    void write_if(Value if_) {
        if (write_as_exit(if_)) return;
        const bool is_wrapped = has_deep_break(if_) && !is_last_[if_];
        if (is_wrapped) open_switch(if_);
        leave_header();
        Scope scope{Scope::selection, is_wrapped ? 0 : if_, out_.new_id()};
        const std::array arms{if_, p_[if_].else_()};
        std::array<Id, 2> labels{};
        for (size_t i = 2; i-- > 0;) {
            // One empty arm needs no block.
            const Value only = is_wrapped || !scope.edges.empty() ? 0 : lone_break(arms[i]);
            const bool is_empty = only != 0 && p_[only].construct() == if_;
            if (is_empty) scope.edges.push_back({block_, if_, passed(only)});
            labels[i] = is_empty ? scope.merge : out_.new_id();
        }
        const auto [condition, negated] = values_.condition(if_);
        const Id merge = scope.merge;
        begin_selection(merge, OpBranchConditional, {condition, labels[negated ? 1 : 0], labels[negated ? 0 : 1]});
        scopes_.push_back(std::move(scope));
        for (size_t i = 0; i < 2; ++i) {
            if (labels[i] == merge) continue;
            start_block(labels[i]);
            write_region(arms[i] + 1);
        }
        close_scope();
        if (is_wrapped) close_scope();
    }

    void write_loop(Value loop) {
        const std::vector<Value> phis = live_phis(loop);
        const Spirv initial = passed(loop);
        const Id header = out_.new_id(), before = block_;
        end_block(OpBranch, {header});
        start_block(header, true);
        std::vector<size_t> phi_ends;
        for (size_t i = 0; i < phis.size(); ++i) {
            values_.name(phis[i], values_.emit(OpPhi, values_.type_of(phis[i]), {initial[i], before, 0, 0}));
            phi_ends.push_back(values_.code.size());
        }
        scopes_.push_back({Scope::loop, loop, out_.new_id()});
        header_of_ = scopes_.size();
        write_region(p_.after_phis(loop));

        // A loop that never repeats still needs its continue target and back edge.
        const Spirv next = block_ != 0 ? repeated_ : initial;
        if (block_ == 0) start_block(out_.new_id());
        Scope& scope = scopes_.back();
        if (scope.continue_target == 0 && is_merge_) go_on_in_new_block();
        if (scope.continue_target == 0) scope.continue_target = block_;
        for (size_t i = 0; i < phis.size(); ++i) {
            values_.code[phi_ends[i] - 2] = next[i];
            values_.code[phi_ends[i] - 1] = block_;
        }
        end_block(OpBranch, {header});
        values_.code[scope.merge_at + 2] = scope.continue_target;
        values_.code[scope.merge_at + 3] = scope.control.value_or(0);
        close_scope();
    }

    void write_select(Value v) {
        const Id type = values_.type_of(v), merge = out_.new_id(), arm = out_.new_id();
        const auto& [condition, taken, other, unused] = p_[v].args;
        const Spirv choices{values_.id_of(taken, type), values_.id_of(other, type)};
        const Id header = begin_selection(merge, OpBranchConditional,
                                          {values_.id_of(condition, out_.scalar_type(Type::b1)), arm, merge});
        start_block(arm);
        end_block(OpBranch, {merge});
        start_block(merge, true);
        values_.name(v, values_.emit(OpPhi, type, {choices[0], arm, choices[1], header}));
    }

    void write_construct(Value v) {
        const Value after = skip_idle(p_.next(v));
        is_last_[v] = live_phis(p_[v].end()).empty() &&
                      (after == p_.size() || (p_[after].op == Op::break_ && is_last_[p_[after].construct()]));
        if (p_[v].op == Op::if_) return write_if(v);
        p_[v].op == Op::loop ? write_loop(v) : write_block(v);
    }

    void write_region(Value first) {
        values_.open_region();
        for (Value v = skip_idle(first); v < p_.size() && block_ != 0; v = skip_idle(p_.next(v))) {
            const Inst& inst = p_[v];
            if (inst.op == Op::repeat) {
                repeated_ = passed(v);
                break;
            }
            if (inst.op == Op::break_) {
                jump(inst.construct(), passed(v));
            } else if (is_construct(inst.op)) {
                write_construct(v);
            } else if (inst.op == Op::foreign_effect && forms_[inst].op == OpLoopMerge) {
                // A later hint is what remains of an inner loop.
                if (header_of_ != 0 && !scopes_[header_of_ - 1].control)
                    scopes_[header_of_ - 1].control = forms_[inst].slots[0].word;
            } else {
                values_.needs_branch(v) ? write_select(v) : values_.write(v);
            }
        }
        values_.close_region();
    }

    const Program& p_;
    const Forms& forms_;
    Output& out_;
    ValueWriter values_;
    const std::vector<Value> parents_;
    std::vector<bool> is_last_;  // by construct: the function ends with it
    std::vector<Scope> scopes_;
    Id block_ = 0;           // 0 after a terminator
    bool is_merge_ = false;  // the block is a merge block or a header, so it cannot be a continue target too
    size_t header_of_ = 0;   // the block is the header of the loop at this depth
    Spirv repeated_;
};

}  // namespace

void write_function(const Program& program, Forms& forms, Id function, Id file) {
    FunctionWriter(program, forms, file).write(function);
}

}  // namespace heddle::spirv
