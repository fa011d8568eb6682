// Consecutive registers, for instructions that move several at once.
#pragma once
#include "codegen/machine.h"

namespace heddle::codegen {

// The start of the run that takes the fewest moves. Each register of it is `usable`, or has its operand already.
Location find_run(const Instruction& instruction, RegisterSet usable, RegisterSet occupied);

// Steers each value that will be read as part of a run towards its place there, so that it needs no copy.
class Runs {
public:
    explicit Runs(const Function& f);

    bool is_bound(Reg reg) const { return !members_.empty() && members_[reg].run != 0; }
    Location preference(Reg bound, RegisterSet free) const;
    // The first member to get a register decides where its run lies.
    void settle(Reg bound, Location at);

private:
    struct Member {
        uint32_t run = 0;
        uint8_t place = 0;
    };

    std::vector<Member> members_;  // empty if nothing reads a run
    std::vector<Location> starts_{home};
};

}  // namespace heddle::codegen
