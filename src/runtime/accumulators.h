// A buffer that a kernel only adds to, or only combines with some other atomic operation, need not be shared while it
// runs. Each thread updates a copy of its own without locks, and merges it in at the end.
#pragma once
#include <vector>

#include "ir/launch.h"

namespace heddle {

struct Accumulator {
    uint32_t slot = 0;
    uint32_t slot_offset = 0;  // in the arguments of frame.h
    Op op = Op::nop;           // that combines two elements
    Type type = Type::none;
};

// The buffers whose every access is the same atomic operation, with a result that is not used. Sums of floats would
// round differently, so it must be on integers.
std::vector<Accumulator> find_accumulators(const Program& p);

// Whether the launch has so many work-items that copies are cheap beside it.
bool are_worth_copying(std::span<const Accumulator> accumulators, const Launch& launch, double items);

// Sets flag::owned on their atomics.
void own_accumulators(Program& p, std::span<const Accumulator> accumulators);

// One thread's copies.
class OwnCopies {
public:
    OwnCopies(std::span<const Accumulator> accumulators, std::span<const std::byte> arguments);

    const std::byte* arguments() const { return arguments_.data(); }
    void merge() const;

private:
    struct Copy {
        Accumulator accumulator;
        void* shared;
        std::vector<std::byte> bytes;
    };

    std::vector<std::byte> arguments_;
    std::vector<Copy> copies_;
};

}  // namespace heddle
