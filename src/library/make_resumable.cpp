// A coroutine as a state machine that keeps its structure, in the manner of Binaryen's Asyncify. To resume, control
// walks down from the top to the place where it stopped, skipping the segments of plain code on the way. An `if`
// on the way finds its old condition in the frame, as any value that one segment makes and another uses.
#include "heddle/detail/frame.h"
#include "library/passes.h"
#include "opt/rewriter.h"

namespace heddle::detail {
namespace {

class Resumer final : public Rewriter {
public:
    Resumer(const Program& source, FrameLayout& frame)
        : Rewriter(source), frame_(frame), stops_(source.size()), segments_(source.size()), cells_(source.size()) {
        for (Value v = 1; v < in.size(); ++v) stops_[v] = stops_[v - 1] + (in[v] == stop_mark ? 1 : 0);
        uint32_t segment = 0;
        for (Value v = 1; v < in.size(); ++v) {
            const bool closes = in[v].op == Op::else_ || in[v].op == Op::end;
            const uint32_t divides = last_stop(closes ? in[v].construct() : v) != 0 ? 1 : 0;
            segments_[v] = segment + divides;
            segment += 2 * divides;
            for (const Value operand : in.operands(v)) {
                if (live[v] != 0 && crosses(operand, v) && cells_[operand] == 0) cells_[operand] = frame_.cells++;
            }
        }
    }

    Program run_whole() {
        map_constants();
        address_ = b.load(Type::i64, frame_.pointer);
        for (Value v = 1; v < in.size(); ++v) map[v] = is_address(v) ? address_ : map[v];
        target_ = b.var(b.load(Type::i32, cell(state_cell)));
        exit_ = b.begin_block();
        visit_program();
        b.store(cell(state_cell), b.constant(Type::i64, 0));
        b.end();
        return b.finish();
    }

private:
    // The number, from 1, of the last stop in an instruction or construct; 0 if it has none.
    uint32_t last_stop(Value v) const {
        const uint32_t last = stops_[is_construct(in[v].op) ? in[v].end() : v];
        return last != stops_[v - 1] ? last : 0;
    }

    // The frame's address is all that is loaded from the constants.
    bool is_address(Value v) const { return in[v].op == Op::load && in[v].memory == frame_.pointer.memory; }
    bool is_free(Value v) const { return is_leaf(in[v].op) || is_address(v); }

    bool crosses(Value operand, Value user) const { return !is_free(operand) && segments_[operand] != segments_[user]; }

    Address cell(uint32_t number) const { return {frame_.raw, address_, 1, 8 * number}; }

    void save(Value owner, Value value) {
        b.store(cell(cells_[owner]), is_bool(b.type(value)) ? b.select(value, b.i32(1), b.i32(0)) : value);
    }

    Value restore(Value owner) {
        const Address at = cell(cells_[owner]);
        return is_bool(in[owner].type) ? b.op_imm(Op::ne, b.load(Type::i32, at), 0) : b.load(in[owner].type, at);
    }

    // Control enters a region only to run it or to resume inside it, so from its last stop on nothing is skipped.
    void visit_region(Value first) override {
        Value last = 0;
        for (Value v = first; v < in.size() && in[v].op != Op::else_ && in[v].op != Op::end; v = in.next(v))
            last = last_stop(v) != 0 ? v : last;
        for (Value v = first; v < last;) {
            const uint32_t stop = last_stop(v);
            b.begin_if(b.op_imm(Op::ule, b.get(target_), stop));
            do {
                if (live[v] != 0 && !is_free(v) && b.reachable()) visit(v);
                v = in.next(v);
            } while (stop == 0 && last_stop(v) == 0);
            b.end();
        }
        Rewriter::visit_region(last != 0 ? last : first);
    }

    void stop_or_resume(uint32_t stop) {
        b.begin_if(b.op_imm(Op::eq, b.get(target_), 0));
        b.store(cell(state_cell), b.constant(Type::i64, stop));
        b.break_to(exit_);
        b.end();
        b.set(target_, b.i32(0));
    }

    void visit(Value v) override {
        const Inst& inst = in[v];
        if (inst == stop_mark) return stop_or_resume(stops_[v]);
        for (const Value operand : in.operands(v)) {
            if (in[operand].op != Op::var && crosses(operand, v)) map[operand] = restore(operand);
        }
        const Value var = inst.op == Op::var ? v : inst.op == Op::get || inst.op == Op::set ? inst.args[0] : 0;
        if (cells_[var] == 0) {
            copy(v);
        } else if (inst.op == Op::get) {
            map[v] = restore(var);
        } else {
            return save(var, map[in.operands(v).back()]);
        }
        for (Value result = is_construct(inst.op) ? inst.end() + 1 : v; result < in.next(v); ++result) {
            if (cells_[result] != 0 && live[result] != 0) save(result, map[result]);
        }
    }

    FrameLayout& frame_;
    std::vector<uint32_t> stops_;  // the stops up to and including each instruction
    std::vector<uint32_t> segments_, cells_;
    Value address_ = 0;
    Value target_ = 0;  // a variable: the stop that control is looking for, or 0 once it runs
    Label exit_{};
};

}  // namespace

void make_resumable(Program& p, FrameLayout& frame) { p = Resumer(p, frame).run_whole(); }

}  // namespace heddle::detail
