// Gives spilled values their homes, reusing those whose values are dead.
#pragma once
#include <vector>

#include "codegen/machine.h"

namespace heddle::codegen {

class SpillSlots {
public:
    SpillSlots(Function& f, const Registers& registers)
        : f_(f), vector_bytes_(registers.vector_bytes), needs_(f.virtuals.size()) {}

    // The value's home is its own from the first such position to the last.
    void reserve(Reg reg, uint32_t position);
    // Puts a value in the home of another, unless it already has a share in one.
    bool share(Reg guest, Reg owner);
    // Sets Virtual::spill and Function::spill_bytes.
    void assign();

private:
    struct Need {
        uint32_t first = ~0U, last = 0;
        Reg owner = 0;
    };

    Function& f_;
    const uint32_t vector_bytes_;
    std::vector<Need> needs_;
};

}  // namespace heddle::codegen
