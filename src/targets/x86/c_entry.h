// The way into a scalar function from C. It uses only the instructions that every x86-64 CPU has.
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

namespace heddle::x86 {

// What the entry calls, once it has put the frame where the constants of spmd/frame.h go.
struct Callee {
    // Either the start of the code that the entry is appended to, with this much scratch memory on the stack,
    uint32_t spill_bytes = 0, scratch_bytes = 0;
    // or this.
    void (*function)(const std::byte* arguments, const void* context) = nullptr;
    const void* context = nullptr;
};

// Gives the entry's offset in `code`.
size_t append_c_entry(std::vector<uint8_t>& code, const CSignature& signature, const Callee& callee);

}  // namespace heddle::x86
