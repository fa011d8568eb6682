// What work-items do together, over the IR's ballot, shuffle, reduce and scan. Values have any type, bool included.
// The subgroup's size is the program's, so set it first. A mask is an i32 with a bit for each lane.
#pragma once
#include "lang/value.h"

namespace heddle::lang {

// The size that needs the fewest instructions, for a kernel that asks for none.
inline constexpr uint32_t default_subgroup_size = 8;

UInt subgroup_lane(Builder& b);
UInt subgroup_id(Builder& b);
uint32_t subgroup_count(const Builder& b);
UInt subgroup_items(Builder& b);  // of this subgroup: fewer than the size, in a partial one

UInt ballot(Bool condition);
Bool elect(Builder& b);  // true in the first active lane
Bool subgroup_any(Bool condition);
Bool subgroup_all(Bool condition);
Bool subgroup_all_equal(Handle x);

// The lane counts modulo the size, and an inactive one gives zero. A lane that is a formula of subgroup_lane and
// constants, as for xor, up, down and quads, compiles to a fixed shuffle.
Handle shuffle(Handle x, UInt lane);
Handle broadcast_first(Handle x);

enum class Fold : uint8_t { reduce, inclusive_scan, exclusive_scan };

// `op` is one that has an identity (ir/evaluate.h): for bools, and_, or_ or xor_. Here fmin and fmax pass over NaN.
// A cluster is a power of two; 0, or one that is larger than the subgroup, stands for the whole of it.
Handle subgroup_fold(Fold fold, Op op, Handle x, uint32_t cluster = 0);

// These have barriers and shared memory of their own, so every work-item of the group must get to them. Set the
// group's size first.
Handle group_fold(Fold fold, Op op, Handle x);
Handle group_broadcast(Handle x, UInt index);  // from the work-item with this local index

}  // namespace heddle::lang
