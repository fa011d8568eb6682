// A random program with its launches. Its results are the same on any schedule and any correct target.
#pragma once
#include <cstddef>
#include <optional>
#include <vector>

#include "ir/program.h"
#include "support/run.h"

namespace heddle::fuzz {

// The constants of a launch.
struct Arguments {
    uint32_t count = 0;              // near the number of work-items
    uint32_t width = 0, height = 0;  // near those of the grid
    uint32_t pitch = 0;              // at least the grid's width
    uint32_t trips = 0;              // below 8
    uint32_t divisor = 0;            // small, and sometimes zero
    std::array<uint64_t, 5> data{};
    uint64_t pointer = 0;        // to the buffer in Sample::pointer_slot
    uint64_t pointer_cells = 0;  // how many whole cells it holds
};

enum class Fill : uint8_t { edges, indices, floats, zeros };

struct Contents {
    uint32_t size = 0;
    Fill fill = Fill::edges;
    uint32_t phase = 0;  // where in the fill's endless pattern the buffer starts
    test::GuardedBuffer::Side side{};
    std::optional<uint32_t> same_as{};  // an earlier slot, whose buffer is bound here too
};

struct Run {
    Extent groups{1, 1, 1}, first_group{};
    Arguments arguments{};
    uint32_t argument_bytes = sizeof(Arguments);
    std::vector<Contents> buffers{};
};

struct Range {
    Value begin = 0, end = 0;
};

struct Sample {
    Module module;
    std::vector<Run> runs;
    std::optional<uint32_t> pointer_slot;

    // Edits that keep the program free of races, wild pointers and endless loops.
    std::vector<Range> statements;   // may be dropped, with constants in place of their values
    std::vector<Value> free_values;  // may be replaced by a constant, or by an operand that is free too
};

Sample generate(uint64_t seed);

void fill(const Contents& contents, std::vector<std::byte>& bytes);

}  // namespace heddle::fuzz
