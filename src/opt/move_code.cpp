// Global code motion, after Click, "Global Code Motion / Global Value Numbering" (1995), on the tree of regions.
// A value goes to the region with the fewest loops around it, between its operands and its uses, and of those to
// the deepest. It keeps its place if it keeps its region, so that the source's order still guides register pressure.
#include <algorithm>
#include <utility>

#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

// A region is named by the instruction that opens it: a construct or an else. The program's own is 0.
class CodeMover final : public Rewriter {
public:
    explicit CodeMover(const Program& source)
        : Rewriter(source),
          region_(source.size()),
          earliest_(source.size()),
          anchor_(source.size()),
          first_waiting_(source.size()),
          next_waiting_(source.size()) {
        find_earliest();
        place();
    }

private:
    Value construct_of(Value region) const { return in[region].op == Op::else_ ? in[region].construct() : region; }
    Value outer(Value region) const { return region_[construct_of(region)]; }

    bool holds(Value region, Value v) const {
        if (region == 0) return true;
        return v > region && v < (in[region].op == Op::if_ ? in[region].else_() : in[construct_of(region)].end());
    }

    bool is_steady_read(const Inst& inst) const {
        const bool reads = inst.op == Op::load || inst.op == Op::read || inst.op == Op::gather;
        return reads && in.memories[inst.memory].invariant && (inst.flags & flag::volatile_) == 0;
    }

    static bool cannot_fault(const Inst& inst) {
        return inst.op == Op::load ? (inst.flags & flag::in_bounds) == 0 : (inst.flags & flag::movable) != 0;
    }

    // Regions that hold one another open in order, so the deeper of two has the greater number.
    void find_earliest() {
        Value region = 0;
        // The outermost region from which control is sure to get to this point.
        Value sure_from = 0;
        Value rare = 0;  // nothing is hoisted out of an arm that hardly ever runs
        for (Value v = 1; v < in.size(); ++v) {
            const Inst& inst = in[v];
            if (inst.op == Op::end || inst.op == Op::else_) sure_from = region = outer(region);
            if (rare != 0 && !holds(rare, v)) rare = 0;
            if (rare == 0 && inst.op == Op::else_ && (in[inst.construct()].flags & flag::likely) != 0) rare = v;
            region_[v] = earliest_[v] = region;
            if (is_construct(inst.op) || inst.op == Op::else_) {
                region = v;
                if (inst.op != Op::loop && inst.op != Op::block) sure_from = v;
            } else if (has(inst.op, property::pure) || inst.op == Op::any || is_steady_read(inst)) {
                Value earliest = is_steady_read(inst) && !cannot_fault(inst) ? sure_from : rare;
                for (const Value operand : in.operands(v)) earliest = std::max(earliest, earliest_[operand]);
                earliest_[v] = earliest;
                anchor_[v] = v;
            }
        }
    }

    // Shaders tend to load everything first. What only fetches a value frees no register, so it can wait for its use.
    static bool is_lazy(Op op) {
        return op == Op::read || op == Op::splat || op == Op::bitcast || op == Op::shuffle || op == Op::permute ||
               op == Op::insert_quad;
    }

    // Picks the instruction before which v goes, given the first and last places where it is used.
    Value choose_anchor(Value v, Value first_use, Value last_use) const {
        // Until it is widened, a load stays with its neighbours.
        if (in[v].op == Op::load) {
            first_use = std::min(first_use, v);
            last_use = std::max(last_use, v);
        }
        Value at = first_use;
        while (!holds(region_[at], last_use)) at = construct_of(region_[at]);
        for (Value place = at; region_[place] > earliest_[v];) {
            place = construct_of(region_[place]);
            if (in[place].op == Op::loop) at = place;
        }
        return region_[at] == region_[v] && !is_lazy(in[v].op) ? std::min(at, v) : at;
    }

    void place() {
        std::vector<Value> first_use(in.size(), in.size()), last_use(in.size());
        for (Value v = in.size() - 1; v > 0; --v) {
            if (live[v] == 0 || is_leaf(in[v].op)) continue;
            const Value at = anchor_[v] != 0 ? anchor_[v] = choose_anchor(v, first_use[v], last_use[v]) : v;
            if (at != v) next_waiting_[v] = std::exchange(first_waiting_[at], v);
            const Values operands = in.operands(v);
            for (uint32_t i = 0; i < operands.size(); ++i) {
                if (has(in[v].op, property::list) && live[in.receiver(v) + i] == 0) continue;
                first_use[operands[i]] = std::min(first_use[operands[i]], at);
                last_use[operands[i]] = std::max(last_use[operands[i]], at);
            }
        }
    }

    void visit(Value v) override {
        for (Value moved = first_waiting_[v]; moved != 0; moved = next_waiting_[moved]) {
            b.set_line(in.lines[moved]);
            copy(moved);
        }
        b.set_line(in.lines[v]);
        if (anchor_[v] == 0 || anchor_[v] == v) copy(v);
    }

    std::vector<Value> region_, earliest_;
    std::vector<Value> anchor_;                        // 0 for what cannot move
    std::vector<Value> first_waiting_, next_waiting_;  // what goes before each instruction, in its old order
};

}  // namespace

void move_code(Program& p) { p = CodeMover(p).run(); }

}  // namespace heddle
