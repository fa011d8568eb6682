// For front ends whose pointers are i64 numbers. Until resolve_addresses, Op::pointer gives the address of memory imm,
// and an access to a raw memory may reach any memory whose address is taken.
#pragma once
#include <functional>

#include "ir/builder.h"

namespace heddle {

inline Value address_of(Builder& b, MemoryId memory) {
    return b.append({.op = Op::pointer, .type = Type::i64, .imm = memory});
}

// Only a buffer has a real address. Any other memory is given one whose top two bits no real address has.
enum class AddressTag : uint8_t { real = 0, private_ = 2, shared = 3 };
inline constexpr unsigned address_tag_shift = 62;

inline uint64_t pretended_address(const Program& p, MemoryId memory) {
    const AddressTag tag = p.memories[memory].space == Space::shared ? AddressTag::shared : AddressTag::private_;
    return static_cast<uint64_t>(tag) << address_tag_shift | Inst::pair(0, memory);
}

constexpr uint32_t space_bit(Space space) { return 1U << static_cast<unsigned>(space); }

// The spaces that the accesses to a raw memory can reach, with Space::raw for every real address.
struct Reach {
    MemoryId raw = 0;
    uint32_t spaces = 0;
};

struct AddressMap {
    std::vector<Reach> reaches{};
    std::vector<MemoryId> in_tables{};  // the memories whose pretended address is among a table's data
    std::function<Value(Builder&, MemoryId)> real_address{};
};

// By memory: whether an effect depends on its address.
std::vector<bool> find_taken_addresses(const Program& p);

// Turns each access whose address comes from a few known memories into checked accesses to them, and private arrays
// into values where it can. What is left of the raw accesses reaches only real addresses.
void resolve_addresses(Program& p, const AddressMap& addresses);

// What every launch of a program is known to keep from 0 to `limit`.
struct SmallInputs {
    static constexpr uint32_t limit = 1U << 28;  // so that sums, and vectors' indices, still fit

    bool grid = false;                // the work-items on each axis
    std::vector<uint32_t> offsets{};  // of i32 and i64 constants, in order
};

// Does arithmetic on i64 in 32 bits where only the lower half is used, or the operands are known to fit. Only the
// result of a division by zero may change.
void narrow_integers(Program& p, const SmallInputs& small);

}  // namespace heddle
