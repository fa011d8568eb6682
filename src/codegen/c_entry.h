// The way into a scalar function from C. Each architecture writes it with the instructions that all its CPUs have.
#pragma once
#include <cstddef>
#include <vector>

#include "ir/type.h"

namespace heddle {

struct CSignature {
    Type result = Type::none;  // an integer fills its cell
    std::vector<Type> parameters{};
    uint32_t frame_cells = 0;  // see heddle/detail/frame.h
};

}  // namespace heddle

namespace heddle::codegen {

// What the entry calls, once it has put the frame where the constants of spmd/frame.h go.
struct Callee {
    // Either the start of the code that the entry is appended to, with this much scratch memory on the stack,
    uint32_t spill_bytes = 0, scratch_bytes = 0;
    // or this.
    void (*function)(const std::byte* arguments, const void* context) = nullptr;
    const void* context = nullptr;
};

}  // namespace heddle::codegen
