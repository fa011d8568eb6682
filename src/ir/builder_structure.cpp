// The builder's control flow. It drops what is unreachable, and constructs that turn out to do nothing.
#include <algorithm>
#include <string>

#include "ir/builder.h"
#include "ir/error.h"

namespace heddle {
namespace {

// Passes wrap a few constructs around those that a front end is allowed.
constexpr uint32_t nesting_headroom = 3;

bool is_idle(const Inst& inst) { return inst.op == Op::nop || is_leaf(inst.op); }

}  // namespace

Value Builder::push_list(Op op, Values values, Value construct) {
    const auto start = static_cast<Value>(program_.lists.size());
    program_.lists.insert(program_.lists.end(), values.begin(), values.end());
    return push({.op = op, .args = {start, static_cast<Value>(values.size())}, .imm = construct});
}

void Builder::open_region(Frame& frame) {
    region_ = frame.region = static_cast<uint32_t>(region_links_.size());
    region_links_.push_back(region_);
}

Label Builder::open(Op kind, Value opener) {
    if (frames_.size() >= size_t{nesting_headroom} * limits::nesting) {
        throw Error("control flow is nested more than " + std::to_string(limits::nesting) + " deep");
    }
    open_region(frames_.emplace_back(Frame{.kind = kind, .opener = opener}));
    return static_cast<Label>(frames_.size() - 1);
}

Label Builder::begin_block() { return open(Op::block, reachable_ ? push({.op = Op::block}) : 0); }

Label Builder::begin_each() {
    last_clobber_ = program_.size();
    return open(Op::each, reachable_ ? push({.op = Op::each}) : 0);
}

Label Builder::begin_if(Value condition, uint8_t flags) {
    const bool known =
        mode_ == Mode::simplify && (program_.is_constant(condition) || program_[condition].op == Op::undef);
    const Label label = known || !reachable_
                            ? begin_block()
                            : open(Op::if_, push({.op = Op::if_, .flags = flags, .args = {condition}}));
    frames_.back().awaits_else = true;
    if (known && reachable_ && !program_.is_true(condition)) {
        frames_.back().else_is_live = true;
        reachable_ = false;
    }
    return label;
}

Label Builder::begin_loop(Values initial) {
    const Value opener = reachable_ ? push_list(Op::loop, initial, 0) : 0;
    last_clobber_ = program_.size();
    const Label label = open(Op::loop, opener);
    for (uint32_t i = 0; i < initial.size(); ++i) {
        const Type t = type(initial[i]);
        const Value phi = reachable_ ? push({.op = Op::phi, .type = t, .imm = Inst::pair(opener, i)}) : undef(t);
        frames_.back().parameters.push_back(phi);
    }
    return label;
}

Value Builder::parameter(Label loop, unsigned position) const {
    return frames_[static_cast<uint32_t>(loop)].parameters[position];
}

void Builder::break_to(Label label, Values values) {
    if (!reachable_) return;
    Frame& frame = frames_[static_cast<uint32_t>(label)];
    const Value jump = push_list(Op::break_, values, frame.opener);
    program_.insts[jump].args[2] = frame.last_break;
    frame.last_break = jump;
    ++frame.breaks;
    reachable_ = false;
}

void Builder::break_if(Value condition, Label label, Values values) {
    begin_if(condition);
    break_to(label, values);
    end();
}

void Builder::fall_through(Frame& frame, Values values) {
    if (frame.kind != Op::loop) {
        break_to(static_cast<Label>(frames_.size() - 1), values);
    } else if (reachable_) {
        frame.repeat = push_list(Op::repeat, values, frame.opener);
        reachable_ = false;
    }
}

// The first arm always jumps away, so the second can follow the `if`, where its values stay visible.
void Builder::close_if_early(Frame& frame) {
    const Value opener = frame.opener;
    const Value second = push({.op = Op::else_, .imm = opener});
    const Value jump = push_list(Op::break_, {}, opener);
    program_.insts[opener].imm = Inst::pair(program_.size(), second);
    push({.op = Op::end, .args = {jump}, .imm = opener});
    frame.kind = Op::block;
    frame.opener = push({.op = Op::block});
}

void Builder::begin_else(Values values) {
    Frame& frame = frames_.back();
    ensure(frame.awaits_else, "begin_else needs an open `if`");
    frame.awaits_else = false;
    fall_through(frame, values);
    if (frame.kind == Op::block) {
        reachable_ = frame.else_is_live;
        return;
    }
    region_links_[frame.region] = closed;
    open_region(frame);
    reachable_ = true;
    if (frame.breaks == 0 && mode_ == Mode::simplify) {
        close_if_early(frame);
    } else {
        const Value second = push({.op = Op::else_, .imm = frame.opener});
        program_.insts[frame.opener].imm = Inst::pair(0, second);
    }
}

// A block that is only left at its bottom is no more than its instructions.
bool Builder::dissolve(Frame& frame) {
    if (frame.kind != Op::block || frame.breaks > 1) return false;
    if (frame.breaks == 1) {
        for (Value v = program_.size() - 1; v > frame.last_break; --v) {
            if (!is_idle(program_[v])) return false;
        }
        const Values values = program_.operands(frame.last_break);
        results_.assign(values.begin(), values.end());
        program_.insts[frame.last_break] = {};
    }
    program_.insts[frame.opener] = {};
    region_links_[frame.region] = region_;
    return true;
}

// An `if` whose arms only pass values on is a select for each.
bool Builder::make_selects(Frame& frame) {
    if (frame.kind != Op::if_ || frame.breaks != 2) return false;
    const Value second = frame.last_break, first = program_[second].args[2], middle = program_[frame.opener].else_();
    for (Value v = frame.opener + 1; v < program_.size(); ++v) {
        if (v != first && v != second && v != middle && !is_idle(program_[v])) return false;
    }
    const Value condition = program_[frame.opener].args[0];
    const Values taken = program_.operands(first), other = program_.operands(second);
    // A scalar condition cannot pick between vectors.
    if (std::ranges::any_of(taken, [&](Value v) { return is_vector(type(v)); })) return false;
    for (const Value v : {frame.opener, first, middle, second}) program_.insts[v] = {};
    for (size_t i = 0; i < taken.size(); ++i) results_.push_back(select(condition, taken[i], other[i]));
    return true;
}

void Builder::make_results(const Frame& frame) {
    program_.insts[frame.opener].imm |= program_.size();
    push({.op = Op::end, .args = {frame.last_break, frame.repeat}, .imm = frame.opener});
    if (frame.breaks == 0) return;
    const Values last = program_.operands(frame.last_break);
    for (uint32_t i = 0; i < last.size(); ++i) {
        bool same = mode_ == Mode::simplify && visible(last[i]);
        for (Value jump = frame.last_break; same && jump != 0; jump = program_[jump].args[2]) {
            same = program_.operands(jump)[i] == last[i];
        }
        const Value phi = push({.op = Op::phi, .type = type(last[i]), .imm = Inst::pair(frame.opener, i)});
        results_.push_back(same ? last[i] : phi);
    }
}

Values Builder::end(Values values) {
    ensure(!frames_.empty(), "end needs an open construct");
    if (frames_.back().awaits_else) begin_else(values);
    fall_through(frames_.back(), values);
    Frame frame = std::move(frames_.back());
    frames_.pop_back();
    region_ = frames_.empty() ? 0 : frames_.back().region;
    results_.clear();
    reachable_ = frame.breaks != 0;
    if (frame.kind == Op::each) last_clobber_ = program_.size();
    if (mode_ == Mode::simplify && frame.opener != 0 && dissolve(frame)) return results_;
    region_links_[frame.region] = closed;
    if (frame.opener != 0 && (mode_ == Mode::verbatim || !make_selects(frame))) make_results(frame);
    return results_;
}

}  // namespace heddle
