// Arithmetic on ranges of i32 values, read as signed. A bool is 0 or 1.
#pragma once
#include <algorithm>
#include <cstdint>

#include "ir/opcodes.h"

namespace heddle {

struct Interval {
    int64_t low = INT32_MIN, high = INT32_MAX;

    // What may have wrapped can be anything.
    static Interval of(int64_t low, int64_t high) {
        return low >= INT32_MIN && high <= INT32_MAX ? Interval{low, high} : Interval{};
    }
    static Interval exactly(int64_t value) { return {value, value}; }

    bool operator==(const Interval&) const = default;
    bool is_single() const { return low == high; }
    bool not_negative() const { return low >= 0; }
    Interval negated() const { return {-high, -low}; }
    Interval joined(Interval other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
};

// Of an operation on i32 or bool operands; everything if the operation is not known here.
Interval apply(Op op, Interval a, Interval b);

}  // namespace heddle
