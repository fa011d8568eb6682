// Range analysis: what holds for every work-item of some part of a launch.
// A kernel is compiled on the facts of one launch. The same analysis then tells where another launch may run that code.
#pragma once
#include <span>
#include <vector>

#include "ir/launch.h"

namespace heddle {

// What an instruction can be replaced with, or may skip. It holds for the work-items that get to the instruction.
struct Fact {
    enum class Kind : uint8_t {
        none,
        unreachable,
        in_bounds,     // an access; `number` is its Lookup
        constant,      // a comparison or quotient is always `number`
        first,         // it equals its first operand
        second,        // it equals its second operand
        first_plus,    // it equals its first operand plus `number`
        trips,         // the test of a loop's exit: it is true in iteration `number`, counting from 0, and not before
        not_negative,  // its operands are, so the signed and unsigned forms agree
        sixteen_bits,  // its operands are below 2^16, so a quotient is a multiplication and a shift
    };
    Kind kind = Kind::none;
    int32_t number = 0;

    bool operator==(const Fact&) const = default;
};

using Facts = std::vector<Fact>;  // by instruction

// What is known of some part of a launch.
struct Situation {
    Box items{.end = {limits::grid_items, limits::grid_items, limits::grid_items}};
    Extent groups{};                                             // zeros if unknown
    std::span<const BufferRange> buffers{};                      // empty if unknown
    std::span<const std::pair<uint32_t, uint32_t>> constants{};  // the offsets and values of some i32 constants
};

// By default, the facts that always hold. Needs a program without variables, and takes linear time.
Facts find_facts(const Program& p, const Situation& situation = {});

// Whether code that relies on `assumed` is right where `found` holds.
bool implies(const Facts& found, const Facts& assumed);

// Says whether a loop got a constant trip count.
bool apply_facts(Program& p, const Facts& facts);

}  // namespace heddle
