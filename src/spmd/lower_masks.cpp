// Control flow that diverges becomes data flow on a mask.
//
// Lanes that break to a masked construct wait there: their results are selected into its variables, and they leave
// the mask. Control then goes to the nearest place where other lanes may be waiting, which is the end of the
// innermost masked construct, or of the arm of a varying `if`. A loop's parameters need no selects: what they hold in
// a lane that has left is never used.
#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "opt/analysis.h"
#include "opt/rewriter.h"
#include "spmd/passes.h"
#include "spmd/uniformity.h"

namespace heddle {
namespace {

// Code that costs less than this runs even when no lane needs it.
constexpr uint32_t worth_skipping = 10;
// A loop with more results keeps them in memory, and writes them only when a lane leaves.
constexpr uint32_t most_selected_results = 4;

class MaskLowering final : public Rewriter {
public:
    MaskLowering(const Program& source, const Uniformity& uniformity, const Gang& gang)
        : Rewriter(source),
          uniformity_(uniformity),
          costs_(running_costs(source)),
          gang_width_(gang.width()),
          mask_(gang.always_full ? b.boolean(true) : b.append({.op = Op::is_item, .type = Type::b1})) {}

private:
    struct Meeting {
        Value construct = 0;
        Value entry_mask = 0;
        Value arrived = 0;                             // a variable, if the construct leaks
        std::vector<Value> results{};                  // variables
        std::vector<std::optional<MemoryId>> cells{};  // for the results that are in memory
        Value arm = 0;  // of a varying `if`: the first instruction of the arm being lowered
    };

    // Control goes to the construct's label in the new program. For a varying `if`, that is the block of one arm.
    void skip_ahead() { b.break_to(label(meetings_.back().construct)); }

    void skip_if_empty() {
        if (!may_be_empty_) return;
        b.break_if(b.invert(b.op(Op::any, mask_)), label(meetings_.back().construct));
        may_be_empty_ = false;
    }

    void visit_region(Value first) override {
        Value last = first;
        while (last < in.size() && in[last].op != Op::end && in[last].op != Op::else_) last = in.next(last);
        const Value outer = std::exchange(region_end_, last);
        Rewriter::visit_region(first);
        region_end_ = outer;
    }

    void visit(Value v) override {
        const Op op = in[v].op;
        // With no lane on, a loop's exit might never come.
        if (op == Op::loop || op == Op::repeat || costs_[region_end_] - costs_[v] >= worth_skipping) skip_if_empty();
        if (is_construct(op) && uniformity_.is_masked(v)) {
            lower_masked(v);
        } else if (is_construct(op)) {
            copy_construct(v);
        } else if (op == Op::break_ && uniformity_.is_masked(in[v].construct())) {
            park(v);
        } else if (is_access(op)) {
            lower_access(v);
        } else if (op == Op::is_active) {
            map[v] = mask_;
        } else {
            copy(v);
        }
    }

    void lower_access(Value v) {
        Inst inst = mapped(v);
        if (inst.op == Op::load && (inst.flags & flag::movable) != 0) return copy(v);
        if (inst.op == Op::load && uniformity_.varies(v) && !uniformity_.varies(in[v].args[0]))
            inst.flags |= flag::unsteady;
        if (inst.op != Op::load || uniformity_.varies(v) || in.memories[inst.memory].space == Space::raw) {
            inst.args[1] = b.op(Op::and_, inst.args[1], mask_);
        } else if (may_be_empty_) {
            inst.flags &= ~flag::in_bounds;  // the proof holds only if some lane gets here
        }
        if (may_be_empty_ && has_slot(in.memories[inst.memory].space)) inst.lookup = {};  // likewise
        map[v] = b.append(inst);
    }

    void copy_construct(Value v) {
        const Value mask = mask_;
        const bool may_be_empty = may_be_empty_;
        entered_.emplace_back(mask, may_be_empty);
        copy(v);
        entered_.pop_back();
        if (!uniformity_.leaks(v)) mask_ = mask;
        may_be_empty_ = may_be_empty || uniformity_.leaks(v);
    }

    void between_arms(Value /*if_*/) override { std::tie(mask_, may_be_empty_) = entered_.back(); }

    bool carries_mask(Value to) const {
        if (in[to].op == Op::loop) return uniformity_.is_masked(to) || uniformity_.leaks(to);
        return uniformity_.leaks(in[to].construct()) && !uniformity_.is_masked(in[to].construct());
    }

    void add_carried(Value to, std::vector<Value>& values) override {
        if (carries_mask(to)) values.push_back(mask_);
    }

    void take_carried(Value to, Values values) override {
        if (carries_mask(to)) mask_ = values[0];
    }

    Address cell(MemoryId memory, Type type) {
        return {.memory = memory, .index = b.id(Op::gang_lane), .scale = byte_width(type)};
    }

    void write_cells(const Meeting& meeting, Value jump) {
        b.begin_if(may_be_empty_ ? b.op(Op::any, mask_) : b.boolean(true));
        for (size_t i = 0; i < meeting.cells.size(); ++i) {
            if (!meeting.cells[i]) continue;
            const Value value = map[in.operands(jump)[i]];
            const Address at = cell(*meeting.cells[i], b.type(value));
            b.append({.op = Op::store,
                      .flags = flag::in_bounds | flag::movable,
                      .bytes = static_cast<uint8_t>(at.scale),
                      .memory = at.memory,
                      .args = {at.index, mask_, value},
                      .imm = Inst::pair(0, at.scale)});
        }
        b.end();
    }

    // A cell belongs to a lane, so it cannot hold a value across a barrier.
    bool keeps_results_in_memory(Value v) const {
        const auto results = std::count(live.begin() + in[v].end() + 1, live.begin() + in.next(v), 1);
        return in[v].op == Op::loop && results > most_selected_results &&
               b.program().memories.size() + results < limits::memories / 2 &&
               std::none_of(&in[v], &in[in[v].end()], [](const Inst& inst) { return inst.op == Op::barrier; });
    }

    void park(Value jump) {
        const Value target = in[jump].construct();
        const Meeting* meeting = &meetings_.back();
        // For `if (c) break`, the mask from before the test will do: lanes that stay write their results again later.
        const Value writers =
            meeting->construct != target && is_whole_arm(*meeting, jump) ? meeting->entry_mask : mask_;
        while (meeting->construct != target) --meeting;
        for (size_t i = 0; i < meeting->results.size(); ++i) {
            const Value var = meeting->results[i];
            if (var != 0) b.set(var, b.select(writers, map[in.operands(jump)[i]], b.get(var)));
        }
        if (!meeting->cells.empty()) write_cells(*meeting, jump);
        if (meeting->arrived != 0) b.set(meeting->arrived, b.op(Op::or_, b.get(meeting->arrived), mask_));
        skip_ahead();
    }

    bool is_whole_arm(const Meeting& meeting, Value jump) const {
        if (meeting.arm != meeting.construct + 1) return false;
        Value v = meeting.arm;
        while (has(in[v].op, property::pure) || in[v].op == Op::nop) ++v;
        return v == jump;
    }

    void lower_varying_if(Value v) {
        const Value condition = map[in[v].args[0]], entry_mask = mask_;
        for (const Value arm : {v + 1, in[v].else_() + 1}) {
            meetings_.back().arm = arm;
            name(v, b.begin_block());
            mask_ = b.op(Op::and_, entry_mask, arm == v + 1 ? condition : b.invert(condition));
            may_be_empty_ = true;
            visit_region(arm);
            b.end();
        }
    }

    void lower_masked(Value v) {
        const Value first_phi = in[v].end() + 1, last_phi = in.next(v);
        const bool may_be_empty = may_be_empty_, leaks = uniformity_.leaks(v);
        Meeting opened{.construct = v, .entry_mask = mask_, .arrived = leaks ? b.var(b.boolean(false)) : 0};
        // The results come from the variables, so the copy of the construct has none.
        if (keeps_results_in_memory(v)) opened.cells.resize(last_phi - first_phi);
        for (Value phi = first_phi; phi < last_phi; ++phi) {
            const Type type = in[phi].type;
            const bool is_used = std::exchange(live[phi], 0) != 0,
                       in_memory = !opened.cells.empty() && type != Type::b1;
            opened.results.push_back(is_used && !in_memory ? b.var(b.undef(type)) : 0);
            if (is_used && in_memory)
                opened.cells[phi - first_phi] =
                    b.add_memory({.space = Space::shared, .size = byte_width(type) * gang_width_});
        }
        meetings_.push_back(std::move(opened));
        if (in[v].op == Op::if_ && uniformity_.varies(in[v].args[0])) {
            lower_varying_if(v);
        } else {
            copy_construct(v);
        }
        const Meeting meeting = std::move(meetings_.back());
        meetings_.pop_back();
        for (Value phi = first_phi; phi < last_phi; ++phi) {
            if (const Value var = meeting.results[phi - first_phi]) map[phi] = b.get(var);
            if (!meeting.cells.empty() && meeting.cells[phi - first_phi])
                map[phi] = b.load(in[phi].type, cell(*meeting.cells[phi - first_phi], in[phi].type), flag::in_bounds);
        }
        mask_ = leaks ? b.get(meeting.arrived) : meeting.entry_mask;
        may_be_empty_ = may_be_empty || leaks;
        if (in.last_break(v) == 0 && b.reachable()) skip_ahead();
    }

    const Uniformity& uniformity_;
    const std::vector<uint32_t> costs_;
    const unsigned gang_width_;
    Value mask_;
    bool may_be_empty_ = false;
    Value region_end_ = 0;
    std::vector<Meeting> meetings_;                // the open masked constructs
    std::vector<std::pair<Value, bool>> entered_;  // mask_ and may_be_empty_ on entering each open uniform one
};

}  // namespace

void lower_masks(Program& p, const Gang& gang) {
    const Uniformity uniformity(p, gang.axes);
    if (gang.always_full && !uniformity.diverges()) return;
    p = MaskLowering(p, uniformity, gang).run();
    build_ssa(p);
}

}  // namespace heddle
