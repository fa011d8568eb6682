// The inputs of a launch that are worth compiling in: sizes, strides, divisors and trip counts.
#pragma once
#include <optional>
#include <span>
#include <vector>

#include "ir/program.h"

namespace heddle {

// The i32 loads, from fixed places of memories that the kernel does not write, that steer an index, a branch, a select
// or a division.
std::vector<Value> find_parameters(const Program& p);

// Replaces each of those loads that is given a value.
void fix_parameters(Program& p, std::span<const Value> loads, std::span<const std::optional<uint32_t>> values);

}  // namespace heddle
