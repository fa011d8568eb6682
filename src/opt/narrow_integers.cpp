// Each i64 sum, product, bit operation, select and phi gets a companion that is its lower half; dead code removal then
// keeps whichever is used. An i64 that fits in 32 bits is made as an extension, so its users can tell.
#include <optional>

#include "opt/addresses.h"
#include "opt/analysis.h"
#include "opt/companions.h"
#include "opt/interval.h"
#include "opt/passes.h"

namespace heddle {
namespace {

// Whether extending an i64's lower half gives it back.
struct Fit {
    bool with_sign = false, with_zeros = false;

    Fit operator&(Fit other) const { return {with_sign && other.with_sign, with_zeros && other.with_zeros}; }
    bool not_negative() const { return with_sign && with_zeros; }
};

bool keeps_lower_half(Op op) {
    return op == Op::add || op == Op::sub || op == Op::mul || op == Op::and_ || op == Op::or_ || op == Op::xor_;
}

Op unsigned_form(Op op) {
    switch (op) {
    case Op::slt: return Op::ult;
    case Op::sle: return Op::ule;
    case Op::sdiv: return Op::udiv;
    case Op::srem: return Op::urem;
    case Op::smin: return Op::umin;
    case Op::smax: return Op::umax;
    case Op::ashr: return Op::lshr;
    case Op::stof: return Op::utof;
    default: return op;
    }
}

class Narrower final : public CompanionRewriter {
public:
    Narrower(const Program& source, const SmallInputs& small)
        : CompanionRewriter(source), small_(small), lower_(source.size()) {}

private:
    // The ranges are those of the new program's i32 values.
    Interval range(Value v) {
        while (ranges_.size() <= v) ranges_.push_back(find_range(b[static_cast<Value>(ranges_.size())]));
        return ranges_[v];
    }

    Interval find_range(const Inst& inst) const {
        if (inst.type != Type::i32) return {};
        const auto side = [&] { return int64_t{in.group_size[inst.low()]}; };
        const int64_t items = small_.grid ? SmallInputs::limit : limits::grid_items;
        if (is_small_argument(inst)) return {0, SmallInputs::limit};
        switch (inst.op) {
        case Op::constant: return Interval::exactly(static_cast<int32_t>(inst.imm));
        case Op::global_id: return {0, items - 1};
        case Op::local_id: return {0, side() - 1};
        case Op::local_index: return {0, in.group_items() - 1};
        case Op::group_id: return {0, (items / side()) - 1};
        case Op::group_count: return {1, items / side()};
        case Op::select: return ranges_[inst.args[1]].joined(ranges_[inst.args[2]]);
        case Op::zext: return {0, static_cast<int64_t>(all_ones(b.type(inst.args[0])))};
        default: return apply(inst.op, ranges_[inst.args[0]], ranges_[inst.args[1]]);
        }
    }

    bool is_argument(const Inst& inst) const {
        return inst.op == Op::load && in.memories[inst.memory].space == Space::constants;
    }

    bool is_small_argument(const Inst& inst) const {
        return is_argument(inst) && b.program().is_constant(inst.args[0], 0) &&
               std::ranges::binary_search(small_.offsets, inst.offset());
    }

    // An argument's halves are read by themselves, so that a launch can be specialised on them.
    Value argument_half(Inst load, uint32_t half) {
        load.type = Type::i32;
        load.bytes = 4;
        load.imm = Inst::pair(load.offset() + (4 * half), load.scale());
        return b.append(load);
    }

    Value lower(Value v) {
        if (lower_[v] != 0) return lower_[v];
        const Inst made = b[map[v]];
        if (made.op == Op::zext || made.op == Op::sext) return b.convert(made.op, Type::i32, made.args[0]);
        if (made.op == Op::undef) return b.undef(Type::i32);
        return is_argument(made) ? argument_half(made, 0) : b.convert(Op::trunc, Type::i32, map[v]);
    }

    Fit fit(Value v) {
        const Inst made = b[map[v]];
        if (made.op == Op::constant) return {made.imm + (1U << 31) <= UINT32_MAX, made.imm <= UINT32_MAX};
        if (made.op != Op::zext && made.op != Op::sext) return {};
        const bool both = range(lower(v)).not_negative();
        return {made.op == Op::sext || both, made.op == Op::zext || both};
    }

    // An i32 that compares as v does with every number below 2^31, read as unsigned; or 0.
    Value saturated(Value v) {
        if (const Fit fits = fit(v); fits.with_sign || fits.with_zeros) return lower(v);
        const Inst made = b[map[v]];
        if (made.op == Op::constant) return b.i32(UINT32_MAX);
        if (!is_argument(made)) return 0;
        const Value is_small = b.op_imm(Op::eq, argument_half(made, 1), 0);
        return b.select(is_small, lower(v), b.i32(UINT32_MAX));
    }

    void give(Value v, Op extension, Value narrow) {
        map[v] = in[v].type == Type::i64 ? b.convert(extension, Type::i64, narrow) : narrow;
    }

    // Comparisons, divisions, right shifts and the like, which look at the upper half.
    bool narrow_whole(Value v) {
        const Op op = in[v].op;
        const Value x = in[v].args[0], y = in[v].args[1];
        const bool shifts = op == Op::lshr || op == Op::ashr, divides = op >= Op::udiv && op <= Op::srem;
        if (shifts && (!fit(y).with_zeros || !range(lower(y)).not_negative() || range(lower(y)).high > 31))
            return false;
        const auto apply_to = [&](Op narrow, Op extension, Value first, Value second) {
            const Type type = in[v].type == Type::i64 ? Type::i32 : in[v].type;
            give(v, extension, b.append({.op = narrow, .type = type, .args = {first, second}}));
            return true;
        };
        const auto on_halves = [&](Op narrow, Op extension) {
            const Value first = lower(x);
            return apply_to(narrow, extension, first, y != 0 ? lower(y) : 0);
        };
        const Fit both = y != 0 ? fit(x) & fit(y) : fit(x);
        const bool is_signed = unsigned_form(op) != op;
        // The one signed quotient that does not fit is that of the least integer by -1.
        const bool may_overflow = op == Op::sdiv && range(lower(x)).low == INT32_MIN && range(lower(y)).low < 0;
        if (both.with_sign && is_signed && !may_overflow) return on_halves(op, Op::sext);
        if (both.with_zeros) return on_halves(unsigned_form(op), Op::zext);
        if (is_signed || shifts || y == 0) return false;
        if (both.with_sign && !divides) return on_halves(op, Op::sext);
        if (op == Op::umax || !(fit(x).not_negative() || (!divides && fit(y).not_negative()))) return false;
        const Value first = saturated(x), second = saturated(y);
        return first != 0 && second != 0 && apply_to(op, Op::zext, first, second);
    }

    void narrow_ring(Value v) {
        const Op op = in[v].op;
        const Value x = in[v].args[0], y = in[v].args[1], first = lower(x), second = lower(y);
        const Fit both = fit(x) & fit(y);
        lower_[v] = b.op(op, first, second);
        const bool bitwise = info(op).signature == Signature::bitwise;
        if (both.with_sign && (bitwise || apply(op, range(first), range(second)) != Interval{})) {
            give(v, Op::sext, lower_[v]);
        } else if (op == Op::and_ ? fit(x).with_zeros || fit(y).with_zeros : bitwise && both.with_zeros) {
            give(v, Op::zext, lower_[v]);
        }
    }

    void narrow_select(Value v) {
        const auto [condition, x, y, unused] = in[v].args;
        const Value taken = lower(x);
        lower_[v] = b.select(map[condition], taken, lower(y));
        const Fit both = fit(x) & fit(y);
        if (both.with_sign || both.with_zeros) give(v, both.with_sign ? Op::sext : Op::zext, lower_[v]);
    }

    // The range of a value that is the same throughout a loop and fits with its sign.
    std::optional<Interval> invariant_range(Value loop, Value v) {
        if ((v > loop && !in.is_constant(v)) || !fit(v).with_sign) return {};
        return range(lower(v));
    }

    // What the loop's first exit says of a parameter that is not negative, in an iteration that goes on.
    Interval staying_range(Value phi) {
        const Value loop = in[phi].construct();
        Value test = in.after_phis(loop);
        while (test < in[loop].end() && !is_exit(in, loop, test)) test = in.next(test);
        const Inst leaves = test < in[loop].end() ? in[in[test].args[0]] : Inst{};
        const auto [left, right, unused, unused_too] = leaves.args;
        Interval stays{0, INT32_MAX};
        if (left != phi && right != phi) return stays;
        if (leaves.op == Op::eq && in.is_constant(right, 0)) return {1, INT32_MAX};
        const Op order = unsigned_form(leaves.op);
        const std::optional<Interval> limit = invariant_range(loop, left == phi ? right : left);
        if ((order != Op::ult && order != Op::ule) || !limit || (order == leaves.op && !limit->not_negative()))
            return stays;
        const int64_t gap = order == Op::ule ? 1 : 0;
        if (left == phi) return {std::clamp<int64_t>(limit->low + gap, 0, INT32_MAX), INT32_MAX};
        return {0, std::max<int64_t>(limit->high - gap, 0)};
    }

    // A counter fits if it starts small, and its step either makes it no greater or starts from below a small limit.
    void narrow_counter(Value phi) {
        const Value loop = in[phi].construct(), start = in.operands(loop)[in[phi].position()];
        if (in.repeat(loop) == 0 || !fit(start).not_negative() || b[lower_[phi]].op != Op::phi) return;
        const Inst& next = in[in.operands(in.repeat(loop))[in[phi].position()]];
        const bool swapped = has(next.op, property::commutative) && next.args[1] == phi;
        if (info(next.op).signature != Signature::integer || info(next.op).operands != 2 ||
            next.args[swapped ? 1 : 0] != phi)
            return;
        const std::optional<Interval> step = invariant_range(loop, next.args[swapped ? 0 : 1]);
        const bool shifts = next.op >= Op::shl && next.op <= Op::rotl;
        if (!step || (shifts && (step->low < 0 || step->high > 31))) return;
        const int64_t first = range(lower(start)).high;
        const Interval stays = staying_range(phi);
        const bool is_limited = stays.high < INT32_MAX;
        const Interval stepped =
            apply(next.op, {stays.low, is_limited ? stays.high : std::max(first, stays.low)}, *step);
        if (!stepped.not_negative() || (!is_limited && stepped.high > first)) return;
        range(lower_[phi]);
        ranges_[lower_[phi]] = {0, std::max(first, stepped.high)};
        give(phi, Op::zext, lower_[phi]);
    }

    void pass_companions(Value phi, Value operand, std::vector<Value>& values) override {
        if (has_companion(phi)) values.push_back(lower(operand));
    }

    void take_companions(Value phi, Values& values) override {
        if (!has_companion(phi)) return;
        lower_[phi] = take(values);
        if (in.contains(in[phi].construct(), phi)) narrow_counter(phi);
    }

    bool has_companion(Value phi) const { return in[phi].type == Type::i64 && live[phi] != 0; }

    void visit_value(Value v) override {
        const Inst& inst = in[v];
        copy(v);
        if (inst.type == Type::i64 && is_small_argument(b[map[v]])) return give(v, Op::zext, lower(v));
        if (!has(inst.op, property::folds) || in[inst.args[inst.op == Op::select ? 1 : 0]].type != Type::i64) return;
        const bool short_shift = inst.op == Op::shl && in.is_constant(inst.args[1]) && in[inst.args[1]].imm < 32;
        const bool divides = inst.op >= Op::udiv && inst.op <= Op::srem;
        if (inst.op == Op::trunc) {
            map[v] = b.convert(Op::trunc, inst.type, lower(inst.args[0]));
        } else if (keeps_lower_half(inst.op) || short_shift) {
            narrow_ring(v);
        } else if (inst.op == Op::select) {
            narrow_select(v);
        } else if (divides || is_comparison(inst.op) || inst.op == Op::lshr || inst.op == Op::ashr ||
                   (inst.op >= Op::smin && inst.op <= Op::umax) || inst.op == Op::stof || inst.op == Op::utof) {
            narrow_whole(v);
        }
    }

    const SmallInputs& small_;
    std::vector<Value> lower_;
    std::vector<Interval> ranges_{1};
};

}  // namespace

void narrow_integers(Program& p, const SmallInputs& small) {
    // A counter's limit and step have to be known before its loop.
    const auto is_wide_phi = [](const Inst& inst) { return inst.op == Op::phi && inst.type == Type::i64; };
    if (std::ranges::any_of(p.insts, is_wide_phi)) move_code(p);
    p = Narrower(p, small).run();
}

}  // namespace heddle
