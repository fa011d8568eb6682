// The code that finds races on shared memory.
#pragma once
#include "checks/recorder.h"

namespace heddle {

class RaceFinder {
public:
    // Appends what has to run first.
    RaceFinder(const Program& source, Builder& builder, Recorder& recorder);

    bool watches(MemoryId memory) const { return shadows_[memory].planes != 0; }
    // The access is in bounds, and its operands are the new program's.
    void check(const Inst& access, Action action, uint32_t line);

    void pass_barrier();
    void pass_fence();
    void pass_atomic_read();

private:
    struct Shadow {
        MemoryId memory = 0;
        uint32_t cell_bytes = 8, cells = 0, planes = 0;
    };

    void add_shadow(Shadow& shadow, uint32_t bytes);
    lang::UInt current(Value variable) { return {b_, b_.get(variable)}; }
    void remember(Address first, Address second, lang::UInt mark);

    Builder& b_;
    Recorder& recorder_;
    std::vector<Shadow> shadows_;         // by memory
    Value epoch_, reach_, fenced_reach_;  // variables
};

}  // namespace heddle
