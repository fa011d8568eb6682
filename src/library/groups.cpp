// A work-item's ids, and what it does together with others.
#include <fmt/format.h>

#include "builtins/subgroup.h"
#include "library/trace.h"

namespace heddle::detail {
namespace {

Trace& cooperating(Among among) {
    Trace& t = Trace::current();
    t.require_kernel("an operation across work-items");
    if (among == Among::subgroup && t.b.program().group_items() == 1)
        throw Error("an operation across lanes needs groups: set Options::group, to 64 for example");
    static_assert(lang::default_subgroup_size == 8, "heddle/group.h promises this size");
    t.b.set_subgroup_size(lang::default_subgroup_size);
    return t;
}

}  // namespace

Handle id(Id which, int axis) {
    Trace& t = Trace::current();
    t.require_kernel("the place of a work-item");
    if (which == Id::lane) return t.make(Scalar::i32, lang::subgroup_lane(cooperating(Among::subgroup).b));
    if (axis < 0 || axis > 2) throw Error(fmt::format("an axis is 0, 1 or 2, not {}", axis));
    const uint32_t size = t.b.program().group_size[axis];
    if (which == Id::group_size) return t.make(Scalar::i32, t.b.i32(size));
    if (which == Id::count && size != 1) return t.make(Scalar::i32, t.launch_count(axis));
    constexpr Op ops[] = {Op::global_id, Op::group_count, Op::local_id, Op::group_id, Op::group_count};
    return t.make(Scalar::i32, t.b.id(ops[static_cast<uint8_t>(which)], axis));
}

void barrier() {
    Trace& t = Trace::current();
    t.require_kernel("a barrier");
    t.b.barrier();
}

Handle fold(Among among, Fold kind, Operation operation, Handle value) {
    Trace& t = cooperating(among);
    const Typed x = t.read(value);
    const bool is_bitwise = operation >= Operation::bit_and && operation <= Operation::bit_xor;
    if ((kind_of(x.scalar) & (integers | (is_bitwise ? bools : floats))) == 0)
        throw Error(fmt::format("values of type {} cannot be combined in this way", describe(x.scalar).name));
    constexpr lang::Fold folds[] = {lang::Fold::reduce, lang::Fold::inclusive_scan, lang::Fold::exclusive_scan};
    const lang::Fold wanted = folds[static_cast<uint8_t>(kind)];
    const Op op = instruction_for(operation, x);
    return t.make(x.scalar,
                  among == Among::group ? lang::group_fold(wanted, op, x) : lang::subgroup_fold(wanted, op, x));
}

Handle fetch(Among among, Handle value, Handle from) {
    Trace& t = cooperating(among);
    const Typed x = t.read(value);
    const lang::UInt other(t.read(from));
    return t.make(x.scalar, among == Among::group ? lang::group_broadcast(x, other) : lang::shuffle(x, other));
}

Handle ballot(Handle condition) {
    Trace& t = cooperating(Among::subgroup);
    return t.make(Scalar::u32, lang::ballot(lang::Bool(t.read(condition))));
}

}  // namespace heddle::detail
