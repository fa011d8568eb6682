// One walk over the program. A branch narrows the ranges of what it compares, for as far as its outcome is known, and
// a loop's counters get their ranges from its exit test, so nothing is iterated.
#include "opt/ranges.h"

#include <cstring>
#include <optional>
#include <tuple>

#include "opt/analysis.h"
#include "opt/interval.h"

namespace heddle {
namespace {

using Kind = Fact::Kind;

// A comparison that is known to hold: left < right, or left <= right.
struct Order {
    Value left = 0, right = 0;
    bool strict = false, is_unsigned = false;
};

// What a loop's exit test says of its iterations, which count from 0.
struct TripLimit {
    Value exit = 0;
    int64_t last_to_pass = 0;  // the last iteration that can get past that test
    bool is_exact = false;     // every work-item that comes to the test in that iteration does
};

class RangeFinder {
public:
    RangeFinder(const Program& p, const Situation& situation)
        : p_(p),
          situation_(situation),
          ranges_(p.size()),
          sources_(p.size()),
          arrived_(p.size()),
          facts_(p.size(), {Kind::unreachable}) {
        for (Value v = 1; v < p.size(); ++v) {
            ranges_[v] = whole_range(p[v].type);
            sources_[v] = find_sources(p[v]);
            if (p.is_constant(v) && is_tracked(v)) ranges_[v] = Interval::exactly(static_cast<int32_t>(p[v].imm));
        }
    }

    Facts run() {
        walk_with_room(p_, [this] { walk(1, 0, {}); });
        return std::move(facts_);
    }

private:
    static constexpr uint8_t data = 1, place = 2;  // bits of sources_

    static Interval whole_range(Type t) { return t == Type::b1 ? Interval{0, 1} : Interval{}; }
    bool is_tracked(Value v) const { return p_[v].type == Type::i32 || p_[v].type == Type::b1; }

    void narrow(Value v, Interval to, unsigned depth = 0) {
        const Interval old = ranges_[v], now{std::max(old.low, to.low), std::min(old.high, to.high)};
        if (now == old || now.low > now.high) return;
        undo_.emplace_back(v, old);
        ranges_[v] = now;
        const auto [root, addend] = split_offset(p_, v);
        if (root != v && depth < 2 && apply(Op::add, ranges_[root], Interval::exactly(addend)) != Interval{}) {
            narrow(root, {now.low - addend, now.high - addend}, depth + 1);
        }
    }

    // Calls `use` for each comparison that must hold if `condition` has this outcome.
    template <class Use>
    void for_each_order(Value condition, bool outcome, const Use& use, unsigned depth = 0) const {
        const Inst& inst = p_[condition];
        const Value x = inst.args[0], y = inst.args[1];
        if (depth > 4) return;
        if (p_.inverse_of(condition) != 0) return for_each_order(x, !outcome, use, depth + 1);
        if (inst.op == (outcome ? Op::and_ : Op::or_)) {
            for_each_order(x, outcome, use, depth + 1);
            for_each_order(y, outcome, use, depth + 1);
        }
        if (info(inst.op).signature != Signature::compare_int || p_[x].type != Type::i32) return;
        if (inst.op == (outcome ? Op::eq : Op::ne)) {
            use(Order{.left = x, .right = y});
            use(Order{.left = y, .right = x});
        } else if (inst.op != Op::eq && inst.op != Op::ne) {
            const bool strict = inst.op == Op::slt || inst.op == Op::ult;
            use(Order{outcome ? x : y, outcome ? y : x, strict == outcome, inst.op == Op::ult || inst.op == Op::ule});
        }
    }

    void assume(Value condition, bool outcome) {
        for_each_order(condition, outcome, [&](const Order& order) {
            const int64_t gap = order.strict ? 1 : 0;
            if (order.is_unsigned && !ranges_[order.right].not_negative()) return;
            narrow(order.left, {order.is_unsigned ? 0 : INT32_MIN, ranges_[order.right].high - gap});
            narrow(order.right, {ranges_[order.left].low + gap, INT32_MAX});
        });
    }

    void undo_to(size_t mark) {
        for (; undo_.size() > mark; undo_.pop_back()) ranges_[undo_.back().first] = undo_.back().second;
    }

    Interval initial_range(Value phi) const { return ranges_[p_.operands(p_[phi].construct())[p_[phi].position()]]; }

    std::optional<Interval> step_range(Value phi) const {
        const Induction induction = find_induction(p_, phi);
        if (induction.step == 0 || p_[phi].type != Type::i32) return {};
        return induction.subtracts ? ranges_[induction.step].negated() : ranges_[induction.step];
    }

    // v as root + addend, going by the facts so far.
    Offset resolve(Value v) const {
        Offset found{.root = v};
        for (int depth = 0; depth < 6; ++depth) {
            const Kind kind = facts_[found.root].kind;
            const Offset inner = kind == Kind::first || kind == Kind::second
                                     ? Offset{.root = p_[found.root].args[kind == Kind::first ? 0 : 1]}
                                     : split_offset(p_, found.root);
            found = {inner.root, found.addend + inner.addend};
        }
        return found;
    }

    // The last iteration in which `order` can hold, if one side of it counts towards the other without wrapping.
    std::optional<TripLimit> last_iteration(Value loop, const Order& order, bool upwards) const {
        const auto [phi, addend] = split_offset(p_, upwards ? order.left : order.right);
        const Value limit = upwards ? order.right : order.left;
        if (p_[phi].op != Op::phi || p_[phi].construct() != loop || (limit > loop && !p_.is_constant(limit))) return {};
        std::optional<Interval> step = step_range(phi);
        if (!step) return {};
        Interval start = apply(Op::add, initial_range(phi), Interval::exactly(addend)), bound = ranges_[limit];
        if (order.is_unsigned && !(start.not_negative() && bound.not_negative())) return {};
        const int64_t ceiling = upwards ? INT32_MAX : order.is_unsigned ? 0 : -int64_t{INT32_MIN};
        if (!upwards) std::tie(start, bound, step) = std::tuple(start.negated(), bound.negated(), step->negated());
        const int64_t greatest = bound.high - (order.strict ? 1 : 0);
        if (step->low <= 0 || greatest + step->high > ceiling) return {};
        Interval room{bound.low - start.high, bound.high - start.low};
        // Sums that wrap keep their difference, if it is known to be this small.
        const Offset from = resolve(p_.operands(loop)[p_[phi].position()]), to = resolve(limit);
        if (from.root == to.root && room.low > INT32_MIN && room.high < INT32_MAX)
            room = Interval::exactly(static_cast<int32_t>((to.addend - from.addend - addend) * (upwards ? 1 : -1)));
        const int64_t gap = order.strict ? 1 : 0, last = std::max<int64_t>(room.high - gap, 0) / step->low;
        const bool is_news = !p_.is_constant(from.root) || !p_.is_constant(to.root) || limit != to.root;
        return TripLimit{.last_to_pass = last,
                         .is_exact = is_news && room.low >= gap && (room.low - gap) / step->high == last};
    }

    TripLimit find_trip_limit(Value loop) const {
        TripLimit limit;
        for (Value v = p_.after_phis(loop); v < p_[loop].end(); v = p_.next(v)) {
            if (!is_exit(p_, loop, v)) continue;
            for_each_order(p_[v].args[0], false, [&](const Order& order) {
                for (const bool upwards : {true, false}) {
                    const std::optional<TripLimit> found = last_iteration(loop, order, upwards);
                    if (!found || found->last_to_pass >= INT32_MAX) continue;
                    const Inst& test = p_[p_[v].args[0]];
                    const bool is_whole_test = is_comparison(test.op) && test.op != Op::ne && p_[v].args[0] > loop;
                    if (limit.exit == 0 || found->last_to_pass < limit.last_to_pass)
                        limit = {v, found->last_to_pass, found->is_exact && is_whole_test};
                }
            });
        }
        return limit;
    }

    void narrow_inductions(Value loop, int64_t last_iteration) {
        for (Value phi = loop + 1, last = p_.after_phis(loop); phi < last; ++phi) {
            const std::optional<Interval> step = step_range(phi);
            if (step) narrow(phi, apply(Op::add, initial_range(phi), apply(Op::mul, *step, {0, last_iteration})));
        }
    }

    void walk_loop(Value loop) {
        const TripLimit limit = find_trip_limit(loop);
        if (limit.exit != 0) narrow_inductions(loop, limit.last_to_pass + 1);
        for (Value phi = loop + 1, last = p_.after_phis(loop); phi < last && p_.repeat(loop) != 0; ++phi) {
            const Inst& next = p_[p_.operands(p_.repeat(loop))[p_[phi].position()]];
            const bool shrinks = (next.op == Op::lshr || next.op == Op::ashr) && next.args[0] == phi;
            if (shrinks && initial_range(phi).not_negative()) narrow(phi, {0, initial_range(phi).high});
        }
        walk(p_.after_phis(loop), loop, limit);
        if (limit.is_exact && facts_[p_[limit.exit].args[0]].kind == Kind::none)
            facts_[p_[limit.exit].args[0]] = {Kind::trips, static_cast<int32_t>(limit.last_to_pass + 1)};
    }

    void walk_arm(Value if_, bool second) {
        const Value condition = p_[if_].args[0];
        if (ranges_[condition] == Interval::exactly(second ? 1 : 0)) return;
        const size_t mark = undo_.size();
        assume(condition, !second);
        walk((second ? p_[if_].else_() : if_) + 1, 0, {});
        undo_to(mark);
    }

    void walk_construct(Value v) {
        const size_t mark = undo_.size();
        if (p_[v].op == Op::if_) {
            walk_arm(v, false);
            walk_arm(v, true);
        } else if (p_[v].op == Op::loop) {
            walk_loop(v);
        } else {
            walk(v + 1, 0, {});
        }
        undo_to(mark);
        if (p_[v].op == Op::if_ && !arm_arrives(p_, v, false)) assume(p_[v].args[0], false);
    }

    void walk(Value first, Value loop, TripLimit limit) {
        for (Value v = first; v < p_.size() && p_[v].op != Op::else_ && p_[v].op != Op::end; v = p_.next(v)) {
            const Inst& inst = p_[v];
            facts_[v] = {};
            if (is_construct(inst.op)) {
                walk_construct(v);
                if (!arrived_[v]) return;
                if (v == limit.exit) narrow_inductions(loop, limit.last_to_pass);
            } else if (inst.op == Op::break_) {
                Value phi = p_.receiver(v);
                for (const Value operand : p_.operands(v)) {
                    ranges_[phi] =
                        arrived_[inst.construct()] ? ranges_[phi].joined(ranges_[operand]) : ranges_[operand];
                    ++phi;
                }
                arrived_[inst.construct()] = true;
            } else if (is_access(inst.op)) {
                visit_access(v);
            } else if (inst.op != Op::constant && is_tracked(v)) {
                ranges_[v] = range_of(inst);
                facts_[v] = fact_of(v);
            } else if (inst.op == Op::utof && is_tracked(inst.args[0]) && ranges_[inst.args[0]].not_negative()) {
                facts_[v] = {Kind::not_negative};
            }
        }
    }

    // With the zero that a load out of bounds gives.
    static Interval table_range(const Inst& load, const Memory& table) {
        constexpr size_t longest = 1024;
        if (table.data.size() > longest || (load.offset() | load.scale()) % 4 != 0) return {};
        Interval range = Interval::exactly(0);
        for (size_t at = 0; at + 4 <= table.data.size(); at += 4) {
            int32_t word = 0;
            std::memcpy(&word, &table.data[at], 4);
            range = range.joined(Interval::exactly(word));
        }
        return range;
    }

    // A range that follows the work-item's place in the grid would make a fact that holds for little of it.
    Lookup lookup_of(const Inst& inst, Interval index, int64_t size) const {
        if (inst.op != Op::load || p_.memories[inst.memory].space == Space::private_ || sources_[inst.args[0]] != data)
            return {};
        const int64_t first = ((index.low * inst.scale()) + inst.offset()) / 4 & -int64_t{Lookup::alignment};
        const int64_t end = ((index.high * inst.scale()) + inst.offset() + inst.bytes + 3) / 4;
        if (first >= Lookup::farthest || end - first > Lookup::most_words || 4 * end > size) return {};
        return Lookup::of(first, end - first);
    }

    // What decides a value's range. Masking off bits leaves only the mask.
    uint8_t find_sources(const Inst& inst) const {
        if (inst.op == Op::global_id || inst.op == Op::group_id) return place;
        if (inst.op == Op::load) return p_.memories[inst.memory].space == Space::constants ? 0 : data;
        if (!has(inst.op, property::pure) || has(inst.op, property::list)) return inst.op == Op::phi ? data : 0;
        const uint8_t sources = sources_[inst.args[0]] | sources_[inst.args[1]] | sources_[inst.args[2]];
        const bool rounds = p_.is_constant(inst.args[1]) && p_[inst.args[1]].low() > INT32_MAX;
        const bool forgets =
            (inst.op == Op::and_ && !rounds) || inst.op == Op::urem || inst.op == Op::ftos || inst.op == Op::ftou;
        return forgets ? data : sources;
    }

    // An index may have been computed before the branches that narrow its operands.
    Interval range_here(Value v, unsigned depth = 0) const {
        const Inst& inst = p_[v];
        const bool is_linear = inst.op == Op::add || inst.op == Op::sub || inst.op == Op::mul || inst.op == Op::shl;
        if (!is_linear || depth == 3 || undo_.empty() || !is_tracked(v)) return ranges_[v];
        const Interval now = apply(inst.op, range_here(inst.args[0], depth + 1), range_here(inst.args[1], depth + 1));
        const Interval both{std::max(now.low, ranges_[v].low), std::min(now.high, ranges_[v].high)};
        return both.low <= both.high ? both : ranges_[v];
    }

    void visit_access(Value v) {
        const Inst& inst = p_[v];
        const Memory& memory = p_.memories[inst.memory];
        if (inst.type == Type::i32 && inst.bytes < 4) ranges_[v] = {0, (1 << (8 * inst.bytes)) - 1};
        if (inst.type == Type::i32 && inst.bytes == 4 && memory.space == Space::table)
            ranges_[v] = table_range(inst, memory);
        int64_t size = memory.size;
        if (has_slot(memory.space)) {
            size = situation_.buffers.empty() ? 0 : situation_.buffers[memory.slot].usable_size();
        }
        const Interval index = range_here(inst.args[0]);
        if (memory.space == Space::raw || !index.not_negative()) return;
        if ((static_cast<uint64_t>(index.high) * inst.scale()) + inst.offset() + inst.bytes >
            static_cast<uint64_t>(size))
            return;
        facts_[v] = {Kind::in_bounds, lookup_of(inst, index, size).bits};
        if (memory.space != Space::constants || !p_.is_constant(inst.args[0], 0) || inst.type != Type::i32 ||
            inst.bytes != 4)
            return;
        for (const auto& [offset, value] : situation_.constants) {
            if (offset == inst.offset()) ranges_[v] = Interval::exactly(static_cast<int32_t>(value));
        }
    }

    Interval range_of(const Inst& inst) const {
        const Interval x = ranges_[inst.args[0]], y = ranges_[inst.args[1]], z = ranges_[inst.args[2]];
        const uint32_t axis = inst.low();
        const Box& items = situation_.items;
        switch (inst.op) {
        case Op::global_id: return {items.begin[axis], items.end[axis] - 1};
        case Op::group_id:
            return {items.begin[axis] / p_.group_size[axis], (items.end[axis] - 1) / p_.group_size[axis]};
        case Op::local_id: return {0, p_.group_size[axis] - 1};
        case Op::local_index: return {0, p_.group_items() - 1};
        case Op::group_count:
            return situation_.groups[axis] != 0 ? Interval::exactly(situation_.groups[axis]) : Interval{1, INT32_MAX};
        case Op::buffer_size: return {0, INT32_MAX};
        case Op::select: return !x.is_single() ? y.joined(z) : x.low != 0 ? y : z;
        default: {
            const Interval range = is_tracked(inst.args[0]) ? apply(inst.op, x, y) : Interval{};
            return range == Interval{} ? whole_range(inst.type) : range;
        }
        }
    }

    static Fact division_fact(Op op, Interval x, Interval y) {
        if (!x.not_negative() || !y.not_negative()) return {};
        if (y.low == 0) return {Kind::not_negative};
        const Interval quotient = apply(Op::udiv, x, y);
        if (op == Op::urem || op == Op::srem) {
            if (quotient.high == 0) return {Kind::first};
            if (quotient.is_single() && y.is_single())
                return {Kind::first_plus, static_cast<int32_t>(-quotient.low * y.low)};
        } else if (quotient.high == 0) {
            return {Kind::constant, 0};
        }
        if (x.high < 1 << 15 && y.is_single() && y.high < 1 << 15) return {Kind::sixteen_bits};
        return op == Op::sdiv || op == Op::srem || !y.is_single() ? Fact{Kind::not_negative} : Fact{};
    }

    Fact fact_of(Value v) const {
        const Inst& inst = p_[v];
        const Interval x = ranges_[inst.args[0]], y = ranges_[inst.args[1]];
        if (is_comparison(inst.op) && ranges_[v].is_single())
            return {Kind::constant, static_cast<int32_t>(ranges_[v].low)};
        if (inst.type != Type::i32) return {};
        const auto holds = [](Op op, Interval a, Interval b) { return apply(op, a, b).low == 1; };
        switch (inst.op) {
        case Op::smin:
        case Op::smax:
        case Op::umin:
        case Op::umax: {
            const Op order = inst.op == Op::smin || inst.op == Op::smax ? Op::sle : Op::ule;
            const bool least = inst.op == Op::smin || inst.op == Op::umin;
            if (least ? holds(order, x, y) : holds(order, y, x)) return {Kind::first};
            return (least ? holds(order, y, x) : holds(order, x, y)) ? Fact{Kind::second} : Fact{};
        }
        case Op::udiv:
        case Op::sdiv:
        case Op::urem:
        case Op::srem: return division_fact(inst.op, x, y);
        case Op::ashr: return x.not_negative() ? Fact{Kind::not_negative} : Fact{};
        case Op::and_: {
            const bool low_bits = y.is_single() && (y.low & (y.low + 1)) == 0;
            return low_bits && x.not_negative() && x.high <= y.low ? Fact{Kind::first} : Fact{};
        }
        default: return {};
        }
    }

    const Program& p_;
    const Situation& situation_;
    std::vector<Interval> ranges_;
    std::vector<uint8_t> sources_;
    std::vector<std::pair<Value, Interval>> undo_;
    std::vector<bool> arrived_;  // by construct: a break to it can run
    Facts facts_;
};

}  // namespace

Facts find_facts(const Program& p, const Situation& situation) { return RangeFinder(p, situation).run(); }

bool implies(const Facts& found, const Facts& assumed) {
    for (size_t v = 0; v < found.size(); ++v) {
        const Kind have = found[v].kind, need = assumed[v].kind;
        // Code that was thought unreachable is compiled on no assumption.
        if (need == Kind::none || need == Kind::unreachable || have == Kind::unreachable || found[v] == assumed[v])
            continue;
        if (have == Kind::in_bounds && assumed[v] == Fact{Kind::in_bounds}) continue;
        // Every fact about a division includes that its operands aren't negative.
        if (need != Kind::not_negative || have == Kind::none) return false;
    }
    return true;
}

}  // namespace heddle
