// Facts about a program's structure that several passes need. Each takes linear time.
#pragma once
#include <functional>
#include <optional>
#include <vector>

#include "ir/program.h"
#include "opt/interval.h"

namespace heddle {

// The innermost construct around each instruction, or 0. A construct's end and results lie outside it.
std::vector<Value> find_parents(const Program& p);

// Which instructions an effect depends on, through data or control. A jump's operands count only if their phi does.
std::vector<uint8_t> find_live(const Program& p);

// The running total of the opcode table's costs: instructions a up to b cost costs[b] - costs[a].
std::vector<uint32_t> running_costs(const Program& p);

// Whether an arm of an `if` can arrive at the if's own end.
bool arm_arrives(const Program& p, Value if_, bool second);

// Whether v is an `if` whose first arm always leaves `loop`, which holds it directly.
bool is_exit(const Program& p, Value loop, Value v);

// A loop's parameter that changes by the same amount in each iteration.
struct Induction {
    Value step = 0;  // 0 if it is no such thing
    bool subtracts = false;
};
Induction find_induction(const Program& p, Value phi);

// Runs a walk that recurses into constructs. A deep program's gets a stack of its own, as the caller's may be small.
void walk_with_room(const Program& p, const std::function<void()>& walk);

// v as root + addend, where the addend is a constant.
struct Offset {
    Value root = 0;
    int64_t addend = 0;
};
Offset split_offset(const Program& p, Value v);

// The bytes from the place of access x to that of y, if their indices differ by a constant.
std::optional<int64_t> find_distance(const Program& p, const Inst& x, const Inst& y);
constexpr bool overlap_at(int64_t distance, const Inst& x, const Inst& y) {
    return distance < x.bytes && -distance < y.bytes;
}
inline bool are_apart(const Program& p, const Inst& x, const Inst& y) {
    return !overlap_at(find_distance(p, x, y).value_or(0), x, y);
}

// One for each memory that the instructions from `first` up to `last` store to.
struct StoredMemory {
    std::vector<Value> accesses;
    bool is_alone = true;  // they access no other that may overlap it
};
std::vector<StoredMemory> find_stored_memories(const Program& p, Value first, Value last);

// The range of each lane of a 32-bit integer, going only by the few instructions that make it. Takes constant time.
Interval find_nearby_range(const Program& p, Value v, unsigned depth = 5);

}  // namespace heddle
