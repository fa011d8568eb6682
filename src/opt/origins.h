// Where each address comes from, in a program as addresses.h describes it. Time is linear.
#pragma once
#include <vector>

#include "ir/program.h"

namespace heddle {

// A value is the address of one of `memories`, if there are any, plus scale * index + constant for some index.
struct Origin {
    static constexpr size_t most_memories = 8;

    std::array<MemoryId, most_memories> memories{};  // in order
    uint8_t count = 0;
    bool is_own_index = true;
    bool needed = false;  // a traced access depends on its index
    uint32_t scale = 1;   // 0 if there is no index
    int64_t constant = 0;

    bool operator==(const Origin&) const = default;
    bool is_traced() const { return count != 0; }
};

// By value. Sums, and products with a constant, are looked into; any other integer is its own index.
std::vector<Origin> find_origins(const Program& p);

// The constant by which an instruction multiplies its first operand, or 0.
int64_t constant_factor(const Program& p, const Inst& inst);

// A null or undefined pointer may stand where a traced one does: nothing may be reached through it.
inline bool is_null(const Program& p, Value v) { return p.is_constant(v, 0) || p[v].op == Op::undef; }

}  // namespace heddle
