// Whole unrolling. A loop's trip count is found by running the part of it that depends only on constants.
// Partly unrolling a long loop would gain little: a wide gang already hides its overhead.
#include <algorithm>

#include "ir/evaluate.h"
#include "opt/analysis.h"
#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

constexpr uint32_t most_trips = 128;

// Runs the instructions that a loop holds directly, as far as their operands are known.
class Simulator {
public:
    explicit Simulator(const Program& p) : p_(p), known_(p.size()), bits_(p.size()) {
        for (Value v = 0; v < p.size(); ++v) {
            known_[v] = v == 0 || p.is_constant(v);
            bits_[v] = p[v].imm;
        }
    }

    // How many times the loop's region starts, or 0 if that isn't known to be `limit` or fewer.
    uint32_t count_trips(Value loop, uint32_t limit) {
        uint32_t trips = 0;
        for (Value from = loop; trips < limit; from = p_.repeat(loop)) {
            enter(loop, p_.operands(from));
            ++trips;
            const Outcome outcome = iterate(loop);
            if (outcome != Outcome::stays) return forget(loop, outcome == Outcome::leaves ? trips : 0);
        }
        return forget(loop, 0);
    }

private:
    enum class Outcome : uint8_t { unknown, stays, leaves };

    void enter(Value loop, Values values) {
        passed_.clear();
        for (const Value v : values) passed_.emplace_back(known_[v], bits_[v]);
        for (uint32_t i = 0; i < values.size(); ++i) {
            known_[loop + 1 + i] = passed_[i].first;
            bits_[loop + 1 + i] = passed_[i].second;
        }
    }

    Outcome iterate(Value loop) {
        Outcome outcome = Outcome::unknown;
        for (Value v = p_.after_phis(loop); v < p_[loop].end(); v = p_.next(v)) {
            const Inst& inst = p_[v];
            const auto& [x, y, z, unused] = inst.args;
            if (has(inst.op, property::folds)) {
                known_[v] = known_[x] && known_[y] && known_[z];
                if (known_[v]) bits_[v] = evaluator(inst.op)(inst.type, p_[x].type, bits_[x], bits_[y], bits_[z]);
            } else if (is_exit(p_, loop, v) && known_[x]) {
                if (bits_[x] != 0) return Outcome::leaves;
                outcome = Outcome::stays;
            }
        }
        return outcome;
    }

    uint32_t forget(Value loop, uint32_t trips) {
        for (Value v = loop + 1; v < p_[loop].end(); v = p_.next(v)) known_[v] = p_.is_constant(v);
        return trips;
    }

    const Program& p_;
    std::vector<bool> known_;
    std::vector<uint64_t> bits_;
    std::vector<std::pair<bool, uint64_t>> passed_;
};

struct Contents {
    uint32_t size = 0;
    bool has_loop = false;
    bool gains_more = false;  // unrolling may split a private array, or make masks constant between barriers
};

// For each value that unrolling could make a constant, the outermost loop that would have to be unrolled; else 0.
std::vector<Value> find_counted(const Program& p) {
    std::vector<Value> loops(p.size());
    for (Value v = 1; v < p.size(); ++v) {
        const Inst& inst = p[v];
        if (inst.op == Op::phi && p.contains(inst.construct(), v) && find_induction(p, v).step != 0) {
            loops[v] = std::min(inst.construct(), loops[p.operands(inst.construct())[inst.position()]]);
        } else if (inst.op == Op::load && p.memories[inst.memory].space == Space::table) {
            loops[v] = loops[inst.args[0]];
        } else if (p.is_constant(v) || has(inst.op, property::folds)) {
            loops[v] = p.size();
            for (const Value operand : p.operands(v)) loops[v] = std::min(loops[v], loops[operand]);
        }
    }
    return loops;
}

Contents inspect(const Program& p, Value loop, const std::vector<Value>& counted) {
    constexpr uint32_t largest_split = 256;  // bytes
    Contents contents;
    for (Value v = loop + 1; v < p[loop].end(); ++v) {
        const Inst& inst = p[v];
        const bool indexes_private = p.accesses(inst, Space::private_) && counted[inst.args[0]] != 0 &&
                                     counted[inst.args[0]] <= loop && p.memories[inst.memory].size <= largest_split;
        contents.size += info(inst.op).cost == 0                    ? 0
                         : is_atomic(inst.op)                       ? 16
                         : inst.op == Op::store && !indexes_private ? 4
                                                                    : 1;
        contents.has_loop |= inst.op == Op::loop;
        contents.gains_more |= indexes_private || inst.op == Op::barrier;
    }
    return contents;
}

// Trip counts of the loops to unroll, by loop; empty if there are none. Inner loops go first.
std::vector<uint8_t> choose_loops(const Program& p, uint32_t budget) {
    Simulator simulator(p);
    const std::vector<Value> counted = find_counted(p);
    std::vector<uint8_t> trips;
    int64_t room = (16 * int64_t{budget}) - p.size();
    for (Value v = p.size() - 1, last_chosen = p.size(); v > 0 && room > 0; --v) {
        if (p[v].op != Op::loop || p.repeat(v) == 0 || p.contains(v, last_chosen)) continue;
        const Contents contents = inspect(p, v, counted);
        const uint32_t allowed = contents.gains_more ? 4 * budget : contents.has_loop ? 0 : budget;
        const uint32_t count =
            simulator.count_trips(v, std::clamp(allowed / (contents.size + 1) + 1, 2U, most_trips + 1));
        if (count == 0) continue;
        trips.resize(p.size());
        trips[v] = static_cast<uint8_t>(count);
        room -= int64_t{count} * contents.size;
        last_chosen = v;
    }
    return trips;
}

class Unroller final : public Rewriter {
public:
    Unroller(const Program& source, const std::vector<uint8_t>& trips) : Rewriter(source), trips_(trips) {}

private:
    void visit(Value v) override {
        if (trips_[v] == 0) return copy(v);
        repeated = passed_values(v);
        name(v, b.begin_block());
        // The builder folds the same conditions as the simulator, so the last copy ends in a break.
        while (b.reachable()) {
            receive(v, repeated);
            visit_region(in.after_phis(v));
        }
        receive(in[v].end(), b.end());
    }

    const std::vector<uint8_t>& trips_;
};

}  // namespace

bool unroll_loops(Program& p, uint32_t budget) {
    if (!p.uses(Op::loop)) return false;
    const std::vector<uint8_t> trips = choose_loops(p, budget);
    if (!trips.empty()) p = Unroller(p, trips).run();
    return !trips.empty();
}

}  // namespace heddle
