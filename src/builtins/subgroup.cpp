#include "builtins/subgroup.h"

#include <algorithm>
#include <bit>

#include "builtins/numeric.h"
#include "ir/evaluate.h"

namespace heddle::lang {
namespace {

uint32_t size_of(const Builder& b) { return b.program().subgroup_size; }
UInt local_index(Builder& b) { return {b, b.id(Op::local_index)}; }

// Applies a function of numbers to a value of any type.
template <class Function>
Handle as_number(Handle x, const Function& function) {
    if (x.type() != Type::b1) return function(x);
    Builder& b = *x.builder;
    return UInt(function(UInt(b, b.select(x.value, b.i32(1), b.i32(0))))) != 0;
}

Handle combine(Op op, Handle x, Handle y) { return {x.builder, x.builder->op(op, x.value, y.value)}; }
Handle identity_for(Op op, Handle x) {
    return {x.builder, x.builder->constant(x.type(), identity(op, x.type()).value_or(0))};
}

// The lanes whose values a fold takes in.
UInt folded_lanes(Builder& b, Fold fold, uint32_t cluster) {
    const UInt lane = subgroup_lane(b), one = lane.constant(1);
    const UInt own_cluster = lane.constant((1ULL << cluster) - 1) << (lane & (0 - cluster));
    if (fold == Fold::reduce) return own_cluster;
    return own_cluster & (((fold == Fold::inclusive_scan ? one + 1 : one) << lane) - 1);
}

Bool fold_bools(Fold fold, Op op, Bool x, uint32_t cluster) {
    Builder& b = *x.builder;
    UInt votes = ballot(op == Op::and_ ? !x : x);
    if (fold != Fold::reduce || cluster != size_of(b)) votes = votes & folded_lanes(b, fold, cluster);
    if (op == Op::xor_) return (UInt(apply(Op::popcount, {{votes}})) & 1) != 0;
    return op == Op::and_ ? votes == 0 : votes != 0;
}

// Cells of shared memory.
class Cells {
public:
    Cells(Builder& b, Type type, uint32_t count)
        : b_(b), type_(type), memory_(b.add_memory({.space = Space::shared, .size = count * byte_width(type)})) {}

    Handle get(UInt index) const { return {&b_, b_.load(type_, {memory_, index.value, byte_width(type_)})}; }
    void set(UInt index, Handle x) const { b_.store({memory_, index.value, byte_width(type_)}, x.value); }

    void set_if(Bool condition, UInt index, Handle x) const {
        b_.begin_if(condition.value);
        set(index, x);
        b_.end();
    }

private:
    Builder& b_;
    Type type_;
    MemoryId memory_;
};

// One work-item gives each subgroup what those before it come to. The cell after the last gets the total.
void scan_subgroups(Op op, Handle nothing, const Cells& totals, const Cells& before) {
    Builder& b = *nothing.builder;
    b.begin_if((local_index(b) < 1).value);
    const Label loop = b.begin_loop(std::array{b.i32(0), nothing.value});
    const UInt i(b, b.parameter(loop, 0));
    const Handle sum{&b, b.parameter(loop, 1)};
    before.set(i, sum);
    b.break_if((i >= subgroup_count(b)).value, loop);
    b.end(std::array{(i + 1).value, combine(op, sum, totals.get(i)).value});
    b.end();
}

UInt active_lanes(Builder& b) { return ballot({b, b.boolean(true)}); }

}  // namespace

UInt subgroup_lane(Builder& b) { return local_index(b) & (size_of(b) - 1); }
UInt subgroup_id(Builder& b) { return local_index(b) >> std::countr_zero(size_of(b)); }
uint32_t subgroup_count(const Builder& b) { return (b.program().group_items() + size_of(b) - 1) / size_of(b); }

UInt subgroup_items(Builder& b) {
    const uint32_t items = b.program().group_items();
    if (items % size_of(b) == 0) return {b, b.i32(size_of(b))};
    return min(items - (local_index(b) & (0 - size_of(b))), size_of(b));
}

UInt ballot(Bool condition) {
    Builder& b = *condition.builder;
    return {b, b.convert(Op::ballot, Type::i32, condition.value)};
}

Bool elect(Builder& b) { return subgroup_lane(b) == UInt(find_lsb(active_lanes(b))); }
Bool subgroup_any(Bool condition) { return ballot(condition) != 0; }
Bool subgroup_all(Bool condition) { return ballot(!condition) == 0; }

Bool subgroup_all_equal(Handle x) {
    const Op differs = x.type() == Type::b1 ? Op::xor_ : is_float(x.type()) ? Op::fne : Op::ne;
    return !subgroup_any(Bool(combine(differs, x, broadcast_first(x))));
}

Handle shuffle(Handle x, UInt lane) {
    return as_number(x, [&](Handle number) { return combine(Op::subgroup_shuffle, number, lane.resize(32)); });
}

Handle broadcast_first(Handle x) { return shuffle(x, UInt(find_lsb(active_lanes(*x.builder)))); }

Handle subgroup_fold(Fold fold, Op op, Handle x, uint32_t cluster) {
    Builder& b = *x.builder;
    if (cluster == 0 || cluster > size_of(b)) cluster = size_of(b);
    if (x.type() == Type::b1) return fold_bools(fold, op, Bool(x), cluster);
    if (op == Op::fmin || op == Op::fmax) x = combine(op, x, identity_for(op, x));
    constexpr Op ops[] = {Op::subgroup_reduce, Op::subgroup_scan, Op::subgroup_prefix};
    return {&b, b.append({.op = ops[static_cast<size_t>(fold)],
                          .type = x.type(),
                          .args = {x.value},
                          .imm = Inst::pair(cluster, static_cast<uint32_t>(op))})};
}

// Each array is written on one side of a barrier and read on the other, so a loop around this needs no third.
Handle group_fold(Fold fold, Op op, Handle x) {
    Builder& b = *x.builder;
    const uint32_t count = subgroup_count(b);
    if (count == 1) return subgroup_fold(fold, op, x);
    return as_number(x, [&](Handle number) {
        const Cells totals(b, number.type(), count), before(b, number.type(), count + 1);
        const Handle total = subgroup_fold(Fold::reduce, op, number);
        totals.set_if(subgroup_lane(b) == 0, subgroup_id(b), total);
        b.barrier();
        scan_subgroups(op, identity_for(op, number), totals, before);
        b.barrier();
        if (fold == Fold::reduce) return before.get({b, b.i32(count)});
        const Handle within = subgroup_fold(fold, op, number);
        return combine(op, before.get(subgroup_id(b)), within);
    });
}

Handle group_broadcast(Handle x, UInt index) {
    Builder& b = *x.builder;
    return as_number(x, [&](Handle number) {
        const Cells cell(b, number.type(), 1);
        const UInt first(b, b.i32(0));
        cell.set_if(local_index(b) == index.resize(32), first, number);
        b.barrier();
        const Handle result = cell.get(first);
        b.barrier();
        return result;
    });
}

}  // namespace heddle::lang
