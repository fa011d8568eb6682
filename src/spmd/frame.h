// What generated code is given: void kernel(const std::byte* arguments, Scratch* scratch).
//
//     arguments: Arguments | constants, padded to 16 bytes | a Slot for each buffer     shared by all threads
//     scratch:   spilled registers, downwards <- | Scratch | shared arrays              one for each thread
#pragma once
#include <algorithm>

#include "ir/launch.h"

namespace heddle::frame {

struct alignas(16) Arguments {
    Extent group_count;
};

using Slot = BufferRange;  // of at most limits::buffer_bytes, so that code may read the low half of its size

inline constexpr uint32_t alignment = 64;

struct alignas(alignment) Scratch {
    Box box;             // what to run: work-items if the gang spans groups, else groups. Never empty.
    uint64_t zero;       // what a read that is out of bounds is pointed at
    uint64_t discarded;  // and a write
    uint64_t total;      // of atomics that are combined within the gang
    alignas(alignment) uint64_t lanes[4][16];  // vectors that are taken apart or put together, lane by lane
};

inline constexpr uint32_t usual_bytes = 1024;  // of arguments: so many may go on the stack

inline uint32_t slot_offset(uint32_t constant_bytes, uint32_t slot) {
    return static_cast<uint32_t>(sizeof(Arguments) + ((constant_bytes + 15) & ~15U) + (slot * sizeof(Slot)));
}

}  // namespace heddle::frame
