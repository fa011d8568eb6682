// The passes between a lambda's trace and the compiler.
#pragma once
#include <span>

#include "ir/builder.h"

namespace heddle::detail {

// A `var` that was appended late, and the start of the construct before which it belongs.
struct Declaration {
    Value var = 0, before = 0;
};

// Moves each `var` to its place, and replaces those that are never set with their values. It keeps dead code.
void place_variables(Program& p, std::span<const Declaration> declarations);

// Removes what nothing uses from these runs of instructions, which have no effects.
void drop_unused(Program& p, std::span<const std::pair<Value, Value>> runs);

// Where a function or coroutine keeps its state: see heddle/detail/frame.h.
struct FrameLayout {
    MemoryId raw = 0;
    Address pointer{};  // holds the frame's address
    uint32_t cells = 0;
};

// Where a coroutine yields. It is a fence, so that the builder merges no loads across it.
inline constexpr Inst stop_mark{.op = Op::fence, .imm = 1};

// Makes a program return at each stop, and go on from there when it next runs with the same frame. A construct around
// a stop has no phis. The frame's state cell is zero at the start and the end, and only then. Adds cells for what lives
// across a stop.
void make_resumable(Program& p, FrameLayout& frame);

}  // namespace heddle::detail
