// What one run of a kernel is given.
#pragma once
#include <algorithm>
#include <cstddef>
#include <span>

#include "ir/program.h"

namespace heddle {

struct BufferRange {
    void* data = nullptr;  // may be null when size is 0
    size_t size = 0;

    uint32_t usable_size() const { return static_cast<uint32_t>(std::min<size_t>(size, limits::buffer_bytes)); }
};

struct Launch {
    Extent groups{1, 1, 1};
    Extent first_group{};                    // the id of the first group
    std::span<const BufferRange> buffers{};  // one for each slot
    std::span<const std::byte> constants{};  // what is missing at the end reads as zero
    std::span<const ImageBinding> images{};  // one for each slot, if the kernel has images or samplers
    std::string* printed = nullptr;          // gets what the kernel prints, in place of standard output
    uint32_t print_bytes = 4U << 20;         // the print buffer: a print takes 4 bytes, and 4 or 8 for each value
};

// The groups or work-items from `begin` up to, but not including, `end` on each axis.
struct Box {
    Extent begin{}, end{};

    bool operator==(const Box&) const = default;
    uint32_t length(unsigned axis) const { return end[axis] - begin[axis]; }
    Extent lengths() const { return {length(0), length(1), length(2)}; }
    bool empty() const { return length(0) == 0 || length(1) == 0 || length(2) == 0; }
    double volume() const { return 1.0 * length(0) * length(1) * length(2); }
};

}  // namespace heddle
