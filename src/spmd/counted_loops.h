// Loops that count, for the passes that run several of their iterations at once.
#pragma once
#include <optional>

#include "ir/builder.h"

namespace heddle {

// A loop whose one exit comes before its work, and compares an i32 parameter with a limit that does not change. A copy
// of the body can leave the exit's whole `if` out.
struct CountedLoop {
    Value exit = 0;  // 0 if it is no such loop
    Value counter = 0, limit = 0;
    bool is_inclusive = false;  // it goes on while counter <= limit, rather than counter < limit
};
CountedLoop find_counted_loop(const Program& p, Value loop);

// For a counter that rises by one, in a copy of the program: how many times the loop runs, modulo 2^32.
Value count_trips(Builder& b, const Program& p, Value loop, const CountedLoop& counted, Values map);
// Likewise, what a parameter that is an induction holds after so many iterations.
Value induction_after(Builder& b, const Program& p, Value phi, Value iterations, Values map);

// By how much an i32 value rises in each iteration, if that is a small constant.
std::optional<int64_t> rise(const Program& p, Value loop, Value v, unsigned depth = 0);

}  // namespace heddle
