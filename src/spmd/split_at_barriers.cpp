// Barriers become the gaps between loops over gangs.
//
// The skeleton is the constructs that hold a barrier, and those that break out to one. It runs once for the group. It
// cuts the rest into segments, and each segment's work goes into an `each`. A uniform value that is needed outside its
// segment is computed before the `each`, or passed out through memory. A varying one is computed again if it comes
// cheaply from the ids, and is otherwise saved in an array with a cell for each work-item.
#include <algorithm>
#include <array>
#include <utility>

#include "opt/analysis.h"
#include "opt/rewriter.h"
#include "spmd/passes.h"
#include "spmd/uniformity.h"

namespace heddle {
namespace {

constexpr uint8_t recompute_limit = 12;

// Marks the skeleton's constructs and jumps, the barriers, and each `any` that steers the skeleton.
std::vector<bool> find_skeleton(const Program& p, const std::vector<Value>& parents) {
    std::vector<bool> skeleton(p.size());
    const auto add = [&](Value v) {
        for (; v != 0 && !skeleton[v]; v = parents[v]) skeleton[v] = true;
    };
    for (Value v = 1; v < p.size(); ++v) {
        if (p[v].op == Op::barrier) add(v);
    }
    // A jump adds only constructs inside its target, so one pass from the outside in finds them all.
    for (Value v = 1; v < p.size(); ++v) {
        if (!skeleton[v] || !is_construct(p[v].op)) continue;
        for (Value jump = p.last_break(v); jump != 0; jump = p.earlier_break(jump)) add(jump);
        add(p.repeat(v));
        skeleton[p[v].end()] = true;
        if (p[v].op != Op::if_) continue;
        skeleton[p[v].else_()] = true;
        Value condition = p[v].args[0];
        if (p[condition].op == Op::xor_) condition = p[condition].args[0];
        if (p[condition].op == Op::any) skeleton[condition] = true;
    }
    return skeleton;
}

// Outside the skeleton, `any` may differ from gang to gang.
Uniformity find_group_uniformity(const Program& p, unsigned axes, const std::vector<bool>& skeleton) {
    std::vector<Value> votes;
    for (Value v = 1; v < p.size(); ++v) {
        if (p[v].op == Op::any && !skeleton[v]) votes.push_back(v);
    }
    return Uniformity(p, axes, votes);
}

class BarrierSplitter final : public Rewriter {
public:
    BarrierSplitter(const Program& source, unsigned axes, uint32_t padded_items)
        : Rewriter(source),
          padded_items_(padded_items),
          parents_(find_parents(source)),
          skeleton_(find_skeleton(source, parents_)),
          uniformity_(find_group_uniformity(source, axes, skeleton_)),
          notes_(source.size()) {
        number_segments();
        find_crossings();
    }

private:
    struct Note {
        Value segment = 0;     // named by its first instruction
        Value present_in = 0;  // the segment in which `map` has the varying value
        Value last_use = 0;
        int32_t cell = -1;  // the memory that holds it between segments
        uint8_t recompute_cost = recompute_limit;
        bool crosses = false;
        bool outside = false;  // it is computed before its segment's `each`
    };

    bool is_skeleton_phi(Value v) const { return in[v].op == Op::phi && skeleton_[in[v].construct()]; }
    bool is_free(Value v) const { return v == 0 || is_leaf(in[v].op); }
    bool is_cheap(Value v) const { return notes_[v].recompute_cost < recompute_limit; }

    void number_segments() {
        Value segment = 1;
        bool has_written = false;
        for (Value v = 1; v < in.size(); ++v) {
            const Inst& inst = in[v];
            Note& note = notes_[v];
            note.segment = segment;
            has_written |= has(inst.op, property::effect);
            if (skeleton_[v] || is_skeleton_phi(v)) {
                segment = v + 1;
                has_written = false;
                continue;
            }
            const bool top_level = parents_[v] == 0 || skeleton_[parents_[v]];
            const bool steady_load = inst.op == Op::load && (!has_written || in.memories[inst.memory].invariant);
            if (!top_level || !(has(inst.op, property::pure) || steady_load)) continue;
            unsigned cost = inst.op == Op::load ? recompute_limit : info(inst.op).cost;
            note.outside = !uniformity_.varies(v);
            for (const Value operand : in.operands(v)) {
                const bool uniform = !uniformity_.varies(operand);
                note.outside &=
                    uniform && (is_free(operand) || notes_[operand].outside || notes_[operand].segment != segment);
                cost += uniform ? 0 : notes_[operand].recompute_cost;
            }
            note.recompute_cost = static_cast<uint8_t>(std::min<unsigned>(cost, recompute_limit));
        }
    }

    void find_crossings() {
        for (Value v = in.size() - 1; v > 0; --v) {
            if (live[v] == 0) continue;
            const bool recomputed = notes_[v].crosses && uniformity_.varies(v) && is_cheap(v);
            for (const Value operand : in.operands(v)) {
                Note& note = notes_[operand];
                const bool steers = skeleton_[v] && !uniformity_.varies(operand);
                note.crosses |= recomputed || steers || note.segment != notes_[v].segment;
                note.last_use = std::max(note.last_use, v);
            }
        }
    }

    static Type cell_type(Type type) { return type == Type::b1 ? Type::i32 : type; }

    Address cell_of(Value v) {
        const bool varies = uniformity_.varies(v);
        const uint32_t bytes = byte_width(cell_type(in[v].type));
        if (notes_[v].cell < 0) {
            std::vector<MemoryId>& spare = spare_cells_[bytes / 8];
            const bool reuse = varies && !spare.empty() && !is_skeleton_phi(v) && loops_ == 0;
            notes_[v].cell = reuse
                                 ? spare.back()
                                 : b.add_memory({.space = Space::shared, .size = bytes * (varies ? padded_items_ : 1)});
            if (reuse) spare.pop_back();
        }
        return {.memory = static_cast<MemoryId>(notes_[v].cell),
                .index = varies ? b.id(Op::local_index) : 0,
                .scale = bytes};
    }

    void save(Value v, Value value) {
        if (in[v].type == Type::b1) value = b.select(value, b.i32(1), b.i32(0));
        b.store(cell_of(v), value, flag::in_bounds);
    }

    Value restore(Value v) {
        const Value value = b.load(cell_type(in[v].type), cell_of(v), flag::in_bounds);
        return in[v].type == Type::b1 ? b.op_imm(Op::ne, value, 0) : value;
    }

    void open_each() {
        if (!std::exchange(in_each_, true)) b.begin_each();
    }

    // Makes a varying value of an earlier segment available in this one.
    void fetch(Value v, Value segment) {
        Note& note = notes_[v];
        if (!uniformity_.varies(v) || note.segment >= segment || note.present_in == segment) return;
        open_each();
        note.present_in = segment;
        if (is_cheap(v)) {
            for (const Value operand : in.operands(v)) fetch(operand, segment);
            copy(v);
            return;
        }
        map[v] = restore(v);
        if (loops_ == 0 && notes_[note.last_use].segment == segment) retiring_.push_back(v);
    }

    void fetch_operands(Value v, Value segment) {
        if (live[v] == 0) return;
        const Values operands = in.operands(v);
        for (uint32_t i = 0; i < operands.size(); ++i) {
            if (!has(in[v].op, property::list) || live[in.receiver(v) + i] != 0) fetch(operands[i], segment);
        }
    }

    // What a loop repeats with can go straight to its parameter's cell, once the parameter is dead.
    void share_cells(Value loop) {
        const Value repeat = in.repeat(loop);
        for (uint32_t i = 0; repeat != 0 && i < in.operands(repeat).size(); ++i) {
            const Value phi = loop + 1 + i, next = in.operands(repeat)[i];
            const bool saved =
                uniformity_.varies(next) && notes_[next].crosses && !is_cheap(next) && !is_skeleton_phi(next);
            if (saved && parents_[next] == loop && notes_[next].cell < 0 && notes_[phi].last_use <= next) {
                notes_[next].cell = notes_[phi].cell;
            }
        }
    }

    // The varying phis of the skeleton live in their cells. All are read before any is written.
    void pass_varying(Value v, Value segment) {
        std::vector<std::pair<Value, Value>> moves;
        Value phi = in.receiver(v);
        for (const Value operand : in.operands(v)) {
            const bool in_place = notes_[operand].cell >= 0 && notes_[operand].cell == notes_[phi].cell;
            if (live[phi] != 0 && uniformity_.varies(phi) && !in_place) {
                fetch(operand, segment);
                moves.emplace_back(phi, map[operand]);
            }
            ++phi;
        }
        for (const auto& [to, value] : moves) {
            open_each();
            save(to, value);
        }
    }

    void emit_work(Value v, Value segment) {
        const Value next = in.next(v);
        open_each();
        for (Value inner = v; inner < next; ++inner) fetch_operands(inner, segment);
        copy(v);
        for (Value result = is_construct(in[v].op) ? in[v].end() + 1 : v; result < next && b.reachable(); ++result) {
            if (live[result] == 0 || !notes_[result].crosses) continue;
            if (!uniformity_.varies(result)) exported_.push_back(result);
            if (!uniformity_.varies(result) || !is_cheap(result)) save(result, map[result]);
        }
    }

    void close_each() {
        if (std::exchange(in_each_, false)) b.end();
        for (const Value v : exported_) map[v] = restore(v);
        for (const Value v : retiring_)
            spare_cells_[in[v].type == Type::i64 || in[v].type == Type::f64 ? 1 : 0].push_back(notes_[v].cell);
        exported_.clear();
        retiring_.clear();
    }

    // Emits the segment that starts at `first`, and gives the instruction that ends it.
    Value emit_segment(Value first) {
        Value last = first;
        for (; last < in.size() && !skeleton_[last]; last = in.next(last)) {
            if (live[last] != 0 && notes_[last].outside && !is_free(last)) copy(last);
        }
        const Value vote = last < in.size() && in[last].op == Op::any ? last : 0;
        if (vote != 0) save(vote, b.boolean(false));
        for (Value v = first; v < last && b.reachable(); v = in.next(v)) {
            b.set_line(in.lines[v]);
            if (live[v] != 0 && !notes_[v].outside && !is_free(v)) emit_work(v, first);
        }
        if (last < in.size() && has(in[last].op, property::list) && live[last] != 0) pass_varying(last, first);
        if (vote != 0 && live[vote] != 0) {
            open_each();
            fetch_operands(vote, first);
            b.begin_if(b.op(Op::any, map[in[vote].args[0]]));
            save(vote, b.boolean(true));
            b.end();
            exported_.push_back(vote);
        }
        close_each();
        return last;
    }

    // The copy of the skeleton passes on only its uniform phis.
    bool is_kept(Value phi) const override {
        return live[phi] != 0 && !(is_skeleton_phi(phi) && uniformity_.varies(phi));
    }

    void visit_region(Value first) override {
        if (in_each_) return Rewriter::visit_region(first);
        for (Value v = emit_segment(first); v < in.size() && b.reachable(); v = emit_segment(in.next(v))) {
            const Op op = in[v].op;
            if (op == Op::else_ || op == Op::end) return;
            if (op == Op::barrier) b.fence();
            if (op == Op::barrier || op == Op::any || live[v] == 0) continue;
            if (op == Op::loop) share_cells(v);
            loops_ += op == Op::loop ? 1 : 0;
            copy(v);
            loops_ -= op == Op::loop ? 1 : 0;
        }
    }

    const uint32_t padded_items_;
    const std::vector<Value> parents_;
    const std::vector<bool> skeleton_;
    const Uniformity uniformity_;
    std::vector<Note> notes_;
    bool in_each_ = false;
    unsigned loops_ = 0;  // of the skeleton that are open; cells are reused only outside them
    std::vector<Value> exported_, retiring_;
    std::array<std::vector<MemoryId>, 2> spare_cells_;  // of 4 and of 8 bytes
};

}  // namespace

void split_at_barriers(Program& p, const Gang& gang, uint32_t padded_items) {
    if (p.uses(Op::barrier)) p = BarrierSplitter(p, gang.axes, padded_items).run();
}

}  // namespace heddle
