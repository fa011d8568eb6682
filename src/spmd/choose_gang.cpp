// A rough model of the time per work-item, tried on each shape of gang.
#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "opt/analysis.h"
#include "spmd/gang.h"
#include "spmd/neighbours.h"
#include "spmd/steps.h"

namespace heddle {
namespace {

constexpr double assumed_trips = 24;
constexpr double operations_per_cycle = 3;
constexpr double most_overfill = 3;      // of the vector registers, in a loop
constexpr uint32_t largest_code = 8000;  // instructions

// Values are counted by the set of axes that they change along, since that says how many copies a gang has.
using Tally = std::array<double, 8>;

struct Stretch {  // a loop without its inner loops, or the code outside all loops
    double weight = 1;
    double latency = 0;
    Tally work{};
    Tally vectors{}, masks{};  // live at its busiest point
    bool diverges = false;
};

// In cycles, from the start of a stretch, and from the vectors that the last iteration left; 0 if it needs none.
struct Delay {
    double path = 0, recurrence = 0;
};

class Model {
public:
    Model(const Program& p, Value first, Value last, const Machine& machine)
        : p_(p), first_(first), last_(last), machine_(machine), steps_(p, first, last), neighbours_(last - first) {
        for (Value v = first; v < last; ++v) {
            const bool moves_words = (p[v].op == Op::load || p[v].op == Op::store) && p[v].bytes == 4;
            if (!moves_words || neighbours_[v - first] != 0 || shape(p[v].args[0]).axes() == 0) continue;
            const std::vector<Value> members = find_neighbours(p, v);
            for (const Value member : members) {
                if (inside(member)) neighbours_[member - first] = static_cast<uint8_t>(members.size());
            }
        }
    }

    // The relative cost of the accesses, with these lanes along each axis.
    double access_cost(const Extent& lanes) const {
        double cost = 0, weight = 1;
        for (Value v = first_; v < last_; ++v) {
            if (p_[v].op == Op::loop) weight *= assumed_trips;
            if (p_[v].op == Op::end && p_[p_[v].construct()].op == Op::loop) weight /= assumed_trips;
            cost += weight * cost_of(v, lanes);
        }
        return cost;
    }

    void measure(const Extent& lanes) {
        stretches_.clear();
        lane_axes_ = Shape{{lanes[0] - 1, lanes[1] - 1, lanes[2] - 1}}.axes();
        std::vector<Value> last_use(last_ - first_);
        for (Value v = first_; v < last_; ++v) {
            for (const Value operand : p_.operands(v)) {
                if (inside(operand)) last_use[operand - first_] = v;
            }
        }
        std::vector<Delay> ready(last_ - first_);
        measure_stretch(first_, last_, 1, lanes, last_use, ready);
    }

    double cycles_per_register(const Extent& registers) const {
        const auto total = [&](const Tally& tally) {
            double sum = 0;
            for (unsigned axes = 0; axes < 8; ++axes) {
                sum += tally[axes] * ((axes & 1) != 0 ? registers[0] : 1) * ((axes & 2) != 0 ? registers[1] : 1) *
                       ((axes & 4) != 0 ? registers[2] : 1);
            }
            return sum;
        };
        const double count = registers[0] * registers[1] * registers[2];
        double cycles = 0;
        for (const Stretch& stretch : stretches_) {
            const double masks = total(stretch.masks), room = machine_.vector_registers - 2.0;
            const double vectors = total(stretch.vectors) + (machine_.mask_registers == 0 ? masks : 0);
            // Past this, sharing loads gains less than spills lose, and the code is slow to compile. The tuner may try
            // it.
            if (count > 1 && stretch.weight > 1 && vectors > most_overfill * room) return INFINITY;
            const double spilled =
                (std::max(vectors - room, 0.0) / std::max(vectors, 1.0)) +
                (machine_.mask_registers == 0 ? 0 : std::max(masks - machine_.mask_registers, 0.0) / 24);
            const double busy = (total(stretch.work) + 3) * (1 + (4 * spilled)) / operations_per_cycle;
            // Lanes that have left a loop wait for the slowest, and more so in a long, thin gang.
            const double waiting =
                stretch.diverges ? 1 + (0.08 * std::log2(count)) + (0.02 * std::log2(registers[0])) : 1;
            cycles += stretch.weight * std::hypot(busy, stretch.latency) * waiting;
        }
        return cycles / count;
    }

    uint32_t size() const { return last_ - first_; }

private:
    bool inside(Value v) const { return v >= first_ && v < last_; }
    Shape shape(Value v) const { return steps_(v); }

    double cost_of(Value v, const Extent& lanes) const {
        const Inst& inst = p_[v];
        if (!is_access(inst.op) || is_atomic(inst.op)) return info(inst.op).cost;
        const bool interleaved = p_.memories[inst.memory].space == Space::private_;
        double vectors = 1;
        for (unsigned axis = 0; axis < 3; ++axis) {
            const int64_t step = shape(inst.args[0]).steps[axis];
            if (step == 0 || lanes[axis] == 1) continue;
            vectors *=
                step == irregular || interleaved
                    ? lanes[axis]
                    : std::min<double>(lanes[axis], std::max(1.0, std::fabs(1.0 * step) * inst.scale() / inst.bytes));
        }
        const AccessCosts& costs = machine_.access_costs;
        const double count = neighbours_[v - first_];
        if (vectors == 1 || count < 2 || interleaved) return vectors == 1 ? costs.whole : costs.piece * vectors;
        // Neighbours share their vectors, which are packed and transposed, and then spread over lanes that agree.
        const double places = distinct_places(v, lanes), packed = std::max(1.0, places * count / machine_.lanes);
        const double moved = std::max(vectors, packed);
        const double shuffles =
            moved - packed + (packed * std::log2(std::min(count, places))) + (places < machine_.lanes ? count : 0);
        return std::min(costs.piece * vectors, ((costs.whole * moved) + (costs.shuffle * shuffles)) / count);
    }

    unsigned distinct_places(Value access, const Extent& lanes) const {
        unsigned places = 1;
        for (unsigned axis = 0; axis < 3; ++axis)
            places *= shape(p_[access].args[0]).steps[axis] != 0 ? lanes[axis] : 1;
        return places;
    }

    // Neighbouring loads can stay packed until each is needed.
    double registers_for(Value v, const Extent& lanes) const {
        if (p_[v].op == Op::load && neighbours_[v - first_] > 1)
            return std::sqrt(1.0 * distinct_places(v, lanes) / machine_.lanes);
        return bit_width(p_[v].type) == 64 ? 2 : 1;
    }

    // Indices that follow the ids stay in scalar registers, and their constants go into addresses.
    bool is_scalar(Value v) const {
        const Shape s = shape(v);
        for (unsigned axis = 0; axis < 3; ++axis) {
            if ((lane_axes_ >> axis & 1) != 0 && s.steps[axis] == irregular) return false;
        }
        return !is_float(p_[v].type) && p_[v].type != Type::none;
    }

    void measure_stretch(Value first, Value last, double weight, const Extent& lanes,
                         const std::vector<Value>& last_use, std::vector<Delay>& ready) {
        Stretch stretch{.weight = weight};
        Tally vectors{}, masks{};
        double peak = -1;
        const auto count_live = [&](Value v, double change) {
            if (v < first || v >= last || is_scalar(v) || p_.is_constant(v) || p_[v].type == Type::none) return;
            (p_[v].type == Type::b1 ? masks : vectors)[shape(v).axes()] += change * registers_for(v, lanes);
        };
        for (Value v = first; v < last; ++v) {
            const Inst& inst = p_[v];
            const bool scalar = is_scalar(v) && !is_access(inst.op);
            const double cost = cost_of(v, lanes) * (bit_width(inst.type) == 64 ? 2 : 1);
            stretch.work[scalar && inst.type != Type::b1 ? 0 : shape(v).axes()] += scalar ? cost / 2 : cost;
            if (inst.op == Op::if_ && shape(inst.args[0]).axes() != 0) {
                stretch.diverges |= weight > 1 && !arm_arrives(p_, v, false);
                stretch.work[7] += 2;
                masks[7] = std::max(masks[7], 1.0);
            }
            Delay start{.recurrence = inst.op == Op::phi && !scalar && weight > 1 ? 1e-3 : 0};
            const std::span<const Value> operands = p_.operands(v);
            for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
                if (*operand < first || *operand >= last) continue;
                start.path = std::max(start.path, ready[*operand - first_].path);
                start.recurrence = std::max(start.recurrence, ready[*operand - first_].recurrence);
                const bool repeats = operands.size() <= 4 && std::find(operands.begin(), operand, *operand) != operand;
                if (last_use[*operand - first_] == v && !repeats) count_live(*operand, -1);
            }
            const double latency = is_float(inst.type) && cost > 0 ? cost + 2.5 : scalar ? 0 : 1.5 * cost;
            ready[v - first_] = {start.path + latency, start.recurrence > 0 ? start.recurrence + latency : 0};
            // The CPU overlaps one iteration, or gang, with the next, as far as they are independent.
            const bool must_wait = inst.op == Op::repeat || inst.op == Op::if_;
            stretch.latency = std::max({stretch.latency, 0.7 * start.path, must_wait ? start.recurrence : 0});
            if (last_use[v - first_] != 0) count_live(v, 1);
            double live = 0;
            for (unsigned axes = 0; axes < 8; ++axes) live += (vectors[axes] + masks[axes]) * (1 + std::popcount(axes));
            if (live > peak) std::tie(peak, stretch.vectors, stretch.masks) = std::tuple(live, vectors, masks);
            if (inst.op == Op::loop) {
                measure_stretch(v + 1, inst.end(), weight * assumed_trips, lanes, last_use, ready);
                v = inst.end();
            }
        }
        // A loop that lanes leave one by one holds their results meanwhile.
        if (stretch.diverges) stretch.vectors[7] += p_.after_phis(last) - last - 1;
        stretches_.push_back(stretch);
    }

    const Program& p_;
    const Value first_, last_;
    const Machine& machine_;
    const Steps steps_;
    std::vector<uint8_t> neighbours_;  // of each access to words, itself included
    unsigned lane_axes_ = 0;
    std::vector<Stretch> stretches_;
};

// The share of lanes that have work, when a box is cut into pieces of this size.
double occupancy(const Extent& items, const Extent& piece) {
    double share = 1;
    for (unsigned axis = 0; axis < 3; ++axis)
        share *= items[axis] / (std::ceil(1.0 * items[axis] / piece[axis]) * piece[axis]);
    return share;
}

// How much longer the box takes because gangs do not tile it: lanes idle, or slower code runs what is left over.
double misfit(const Extent& lanes, const Extent& registers, const GangRequest& request) {
    const Gang single{.spans_groups = true, .lanes = lanes}, gang{true, lanes, registers};
    const double most = whole_gangs_in(request.room, single).volume();
    const double share = most > 0 ? whole_gangs_in(request.room, gang).volume() / most
                                  : occupancy(request.items, {gang.length(0), gang.length(1), gang.length(2)});
    return 1 / (share * share);
}

Extent choose_lanes(const Model& model, unsigned width, unsigned subgroup_size, const Extent& items) {
    const Extent shapes[] = {{width, 1, 1},     {8, width / 8, 1}, {4, width / 4, 1},
                             {2, width / 2, 1}, {1, width, 1},     {1, 1, width}};
    Extent best{};
    double least = INFINITY;
    for (const Extent& lanes : shapes) {
        if (lanes[0] > width || lanes[0] < subgroup_size) continue;
        const double cost = (model.access_cost(lanes) + 1) / occupancy(items, lanes);
        if (cost < 0.9 * least) std::tie(best, least) = std::pair(lanes, cost);
    }
    return best;
}

// Tries more and more registers, for as long as that pays for the longer compile.
template <class Cost>
unsigned choose_count(const Model& model, const Cost& cost) {
    unsigned best = 1;
    for (unsigned count = 2; count <= most_registers && count * model.size() <= largest_code; count *= 2) {
        if (cost(count) < 0.95 * cost(best)) best = count;
    }
    return best;
}

// How a run of registers lies over the rows of a group.
Extent rows_of(const Program& p, unsigned width, unsigned count) {
    const unsigned across = std::clamp(std::bit_ceil(p.group_size[0]) / width, 1U, count);
    return {across, count / across, 1};
}

unsigned choose_in_group(const Program& p, Value first, Value last, const Machine& machine, unsigned filled) {
    Model model(p, first, last, machine);
    const unsigned across = std::min(std::bit_ceil(p.group_size[0]), machine.lanes);
    model.measure({across, machine.lanes / across, 1});
    return choose_count(model, [&](unsigned count) {
        return filled % count != 0 ? INFINITY : model.cycles_per_register(rows_of(p, machine.lanes, count));
    });
}

}  // namespace

unsigned choose_registers(const Program& p, Value each, const Machine& machine, unsigned filled) {
    return choose_in_group(p, each + 1, p[each].end(), machine, filled);
}

Gang choose_gang(const Program& p, const Machine& machine, const GangRequest& request) {
    Gang gang{.spans_groups = request.spans_groups,
              .lanes = {machine.lanes, 1, 1},
              .registers = {std::max(request.registers, 1U), 1, 1},
              .thorough = request.thorough};
    if (!request.spans_groups) {
        const unsigned filled = padded_items(p, machine) / machine.lanes;
        gang.always_full = p.group_items() == padded_items(p, machine);
        gang.per_region = request.registers == 0 && p.uses(Op::barrier);
        if (request.registers == 0)
            gang.registers[0] = gang.per_region ? most_registers : choose_in_group(p, 1, p.size(), machine, filled);
        gang.registers[0] = std::max(gang.registers[0], subgroup_registers(p, machine));
        gang.untangles = gang.per_region || gang.register_count() == 1;
        return gang;
    }
    if (!request.thorough) return gang;
    Model model(p, 1, p.size(), machine);
    gang.lanes = choose_lanes(model, machine.lanes, p.subgroup_size, request.items);
    model.measure(gang.lanes);
    const auto best_shape = [&](unsigned count) {
        std::pair<double, Extent> best{INFINITY, {count, 1, 1}};
        for (unsigned across = count; across > 0; across /= 2) {
            for (const Extent& registers : {Extent{across, count / across, 1}, Extent{across, 1, count / across}}) {
                const double cost = model.cycles_per_register(registers) * misfit(gang.lanes, registers, request);
                if (cost < 0.98 * best.first) best = {cost, registers};
            }
        }
        return best;
    };
    const unsigned count = request.registers != 0
                               ? request.registers
                               : choose_count(model, [&](unsigned n) { return best_shape(n).first; });
    gang.registers = best_shape(count).second;
    gang.untangles = count == 1;
    return gang;
}

}  // namespace heddle
