// `for (...) out[i] += x` keeps out[i] in a register. A cell is a place that a loop reaches at the same address in
// every iteration, and in no other way. It is loaded before the loop, and stored on each way out if the loop wrote it.
#include <algorithm>
#include <map>

#include "opt/analysis.h"
#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

constexpr size_t most_cells = 16;
constexpr unsigned tallest_nest = 3;  // keeps the search linear

struct Cell {
    Value access = 0;            // one of those that reach it
    Value value = 0, dirty = 0;  // variables
};

bool is_same_place(const Inst& x, const Inst& y) {
    return x.memory == y.memory && x.args[0] == y.args[0] && x.imm == y.imm && x.bytes == y.bytes;
}

// Adds the cells of one memory, if all of the loop's accesses to it are to cells. An access that might be out of
// bounds would have to go on reading zero.
void add_cells(const Program& p, Value loop, std::span<const Value> accesses, std::vector<Cell>& cells) {
    const size_t before = cells.size();
    for (const Value v : accesses) {
        const Inst& inst = p[v];
        const auto own = std::span(cells).subspan(before);
        const bool is_plain =
            !is_atomic(inst.op) && inst.flags == flag::in_bounds && p.is_true(inst.args[1]) && inst.bytes >= 4;
        const bool is_known =
            std::ranges::any_of(own, [&](const Cell& cell) { return is_same_place(p[cell.access], inst); });
        if (is_plain && is_known) continue;
        const bool is_steady = inst.args[0] < loop || p.is_constant(inst.args[0]);
        if (!is_plain || !is_steady || cells.size() == most_cells ||
            !std::ranges::all_of(own, [&](const Cell& cell) { return are_apart(p, p[cell.access], inst); }))
            return cells.resize(before);
        cells.push_back({v});
    }
}

std::vector<Cell> find_cells(const Program& p, Value loop) {
    for (Value v = loop; v < p[loop].end(); ++v) {
        if (p[v].op == Op::barrier || p[v].op == Op::fence || p[v].op == Op::call) return {};
    }
    std::vector<Cell> cells;
    for (const auto& [accesses, is_alone] : find_stored_memories(p, loop, p[loop].end())) {
        if (is_alone) add_cells(p, loop, accesses, cells);
    }
    return cells;
}

// By loop.
std::map<Value, std::vector<Cell>> find_all_cells(const Program& p) {
    std::map<Value, std::vector<Cell>> found;
    std::vector<unsigned> heights{0};  // of the nest within each open loop
    for (const Inst& inst : p.insts) {
        if (inst.op == Op::loop) heights.push_back(0);
        if (inst.op != Op::end || p[inst.construct()].op != Op::loop) continue;
        const unsigned height = heights.back() + 1;
        heights.pop_back();
        heights.back() = std::max(heights.back(), height);
        if (height > tallest_nest) continue;
        std::vector<Cell> cells = find_cells(p, inst.construct());
        if (!cells.empty()) found.emplace(inst.construct(), std::move(cells));
    }
    return found;
}

class CellPromoter final : public Rewriter {
public:
    CellPromoter(const Program& source, std::map<Value, std::vector<Cell>> cells)
        : Rewriter(source), by_loop_(std::move(cells)) {}

private:
    struct Open {
        Value loop;
        Cell cell;
    };

    Address address_of(const Cell& cell) const {
        const Inst& inst = in[cell.access];
        return {inst.memory, map[inst.args[0]], inst.scale(), inst.offset()};
    }

    const Open* find_open(const Inst& access) const {
        const auto found =
            std::ranges::find_if(open_, [&](const Open& open) { return is_same_place(in[open.cell.access], access); });
        return found != open_.end() ? &*found : nullptr;
    }

    // The loop may not get to the cell, so the first load keeps its bounds check.
    void promote(Value loop, const std::vector<Cell>& cells) {
        const size_t outer = open_.size();
        for (Cell cell : cells) {
            const Inst& inst = in[cell.access];
            if (find_open(inst) != nullptr) continue;
            cell.value = b.var(b.load(in[inst.op == Op::load ? cell.access : inst.args[2]].type, address_of(cell)));
            cell.dirty = b.var(b.boolean(false));
            open_.push_back({loop, cell});
        }
        copy(loop);
        open_.resize(outer);
    }

    void write_back(Value target) {
        for (const auto& [loop, cell] : open_) {
            if (target > loop) continue;
            b.begin_if(b.get(cell.dirty));
            b.store(address_of(cell), b.get(cell.value), flag::in_bounds);
            b.end();
        }
    }

    void visit(Value v) override {
        const Inst& inst = in[v];
        if (inst.op == Op::loop && by_loop_.contains(v)) return promote(v, by_loop_[v]);
        if (inst.op == Op::break_) write_back(inst.construct());
        const Open* open = is_access(inst.op) ? find_open(inst) : nullptr;
        if (open == nullptr) return copy(v);
        if (inst.op == Op::load) {
            map[v] = b.convert(Op::bitcast, inst.type, b.get(open->cell.value));
            return;
        }
        b.set(open->cell.value, b.convert(Op::bitcast, b.type(open->cell.value), map[inst.args[2]]));
        b.set(open->cell.dirty, b.boolean(true));
    }

    std::map<Value, std::vector<Cell>> by_loop_;
    std::vector<Open> open_;
};

}  // namespace

void promote_cells(Program& p) {
    std::map<Value, std::vector<Cell>> cells = find_all_cells(p);
    if (cells.empty()) return;
    p = CellPromoter(p, std::move(cells)).run();
    build_ssa(p);
}

}  // namespace heddle
