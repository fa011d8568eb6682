#include "opt/fold_grid.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "opt/rewriter.h"

namespace heddle {
namespace {

constexpr uint32_t shortest_row = 7;

struct Division {
    int64_t divisor = 0;  // 0 if it is none
    bool gives_quotient = false;
};

// Signs make no difference to a dividend that is never negative.
Division as_division(const Program& p, const Inst& inst) {
    if (inst.type != Type::i32 || !has(inst.op, property::folds) || !p.is_constant(inst.args[1])) return {};
    const uint32_t k = p[inst.args[1]].low();
    if (k > INT32_MAX) return {};
    switch (inst.op) {
    case Op::udiv:
    case Op::sdiv: return {k, true};
    case Op::urem:
    case Op::srem: return {k, false};
    case Op::lshr:
    case Op::ashr: return {int64_t{1} << k % 32, true};
    case Op::and_: return {std::has_single_bit(k + 1) ? k + 1 : 0, false};
    default: return {};
    }
}

class GridFolder final : public Rewriter {
public:
    GridFolder(const Program& source, const Fold& fold)
        : Rewriter(source), flat_{1, fold.row, fold.plane}, sums_(source.size()) {
        greatest_ = {fold.row - 1, fold.plane != 0 ? (fold.plane / fold.row) - 1 : INT32_MAX, INT32_MAX};
    }

private:
    using Sum = std::array<int64_t, 3>;  // the factors of x, y and z

    // A sum with no greater factors than the flat index has cannot have wrapped.
    std::optional<Sum> if_bounded(const Sum& sum) const {
        for (unsigned axis = 0; axis < 3; ++axis) {
            if (sum[axis] < 0 || sum[axis] > flat_[axis]) return {};
        }
        return sum;
    }

    std::optional<Sum> divide(const Sum& sum, const Division& division) const {
        Sum quotient{}, rest{};
        int64_t most_left = 0;
        for (unsigned axis = 0; axis < 3; ++axis) {
            quotient[axis] = sum[axis] / division.divisor;
            rest[axis] = sum[axis] % division.divisor;
            most_left += rest[axis] * greatest_[axis];
        }
        if (most_left >= division.divisor) return {};
        return division.gives_quotient ? quotient : rest;
    }

    std::optional<Sum> sum_of(const Inst& inst) const {
        if (inst.op == Op::global_id) return inst.imm == 0 ? flat_ : Sum{};
        if (!has(inst.op, property::folds) || !sums_[inst.args[0]]) return {};
        Sum x = *sums_[inst.args[0]];
        if (const Division division = as_division(in, inst); division.divisor != 0) return divide(x, division);
        const std::optional<Sum>& y = sums_[inst.args[1]];
        const bool scales = (inst.op == Op::mul || inst.op == Op::shl) && in.is_constant(inst.args[1]);
        if (!scales && (inst.op != Op::sub || !y)) return {};
        const int64_t k = in[inst.args[1]].low();
        for (unsigned axis = 0; axis < 3; ++axis)
            x[axis] = !scales ? x[axis] - (*y)[axis] : inst.op == Op::mul ? x[axis] * k : x[axis] << k % 32;
        return if_bounded(x);
    }

    void visit(Value v) override {
        sums_[v] = sum_of(in[v]);
        if (!sums_[v]) return copy(v);
        map[v] = b.i32(0);
        for (unsigned axis = 3; axis-- > 0;)
            map[v] = b.op(Op::add, map[v], b.op_imm(Op::mul, b.id(Op::global_id, axis), (*sums_[v])[axis]));
    }

    const Sum flat_;
    Sum greatest_{};
    std::vector<std::optional<Sum>> sums_;
};

}  // namespace

Box Fold::box_for(uint32_t items) const {
    return {.end = plane != 0 ? Extent{row, plane / row, items / plane} : Extent{row, items / row, 1}};
}

Fold find_fold(const Program& p, uint32_t items) {
    // For each value that is cut from the flat index, how many work-items go to one of it.
    std::vector<uint32_t> units(p.size()), cuts;
    Fold fold;
    for (Value v = 1; v < p.size(); ++v) {
        const Inst& inst = p[v];
        if (inst.op == Op::global_id && inst.imm == 0) units[v] = 1;
        if (inst.op == Op::sub) units[v] = units[inst.args[0]];
        const Division division = as_division(p, inst);
        const int64_t cut = division.divisor == 0 ? 0 : division.divisor * units[inst.args[0]];
        if (cut > items) fold.outgrown = static_cast<uint32_t>(std::min<int64_t>(fold.outgrown, 2 * cut));
        if (cut == 0 || cut > items) continue;
        units[v] = division.gives_quotient ? static_cast<uint32_t>(cut) : units[inst.args[0]];
        if (cut >= shortest_row && items % cut <= std::max(items / 32, p.group_size[0])) cuts.push_back(cut);
    }
    std::ranges::sort(cuts);
    if (cuts.empty() || cuts[0] == items) return fold;
    const auto plane = std::ranges::find_if(cuts, [&](uint32_t cut) { return cut > cuts[0] && cut % cuts[0] == 0; });
    return {cuts[0], plane != cuts.end() ? *plane : 0, fold.outgrown};
}

void fold_grid(Program& p, const Fold& fold) { p = GridFolder(p, fold).run(); }

}  // namespace heddle
