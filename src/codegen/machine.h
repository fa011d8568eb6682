// Machine code before it is encoded: a control-flow graph of a target's instructions, in SSA form.
#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "ir/program.h"

namespace heddle::codegen {

// A virtual register; 0 is none.
using Reg = uint32_t;
// Holds the scratch pointer throughout, in a register that is never allocated.
inline constexpr Reg scratch_pointer = 1;

enum class File : uint8_t { scalar, vector, mask };
inline constexpr unsigned file_count = 3;

// A physical register, numbered through all the files, or a virtual register's home: its spill slot, or for a
// constant its place in the pool.
using Location = uint8_t;
inline constexpr Location location_count = 64, home = 255;
using RegisterSet = uint64_t;
constexpr RegisterSet run_of(unsigned first, unsigned count) { return ((RegisterSet{1} << count) - 1) << first; }

struct Registers {
    std::array<RegisterSet, file_count> allocatable{};
    RegisterSet kept_by_calls = 0;
    Location scratch_pointer = 0;
    Location first_argument = 0;  // holds Function::argument on entry
    uint32_t vector_bytes = 0;
};

// The operands of an instruction. The first two are written and the rest are read.
namespace slot {
enum : uint8_t { result, temporary, first, second, third, base, index, mask, count };
constexpr uint8_t bit(unsigned slot) { return static_cast<uint8_t>(1U << slot); }
}  // namespace slot

// Opcodes that all targets have. A move with both ends at home may name a free register as its temporary.
enum : uint16_t { op_move, op_jump, op_return, first_target_op };

enum class Touches : uint8_t { nothing, reads, writes, control };

struct Instruction {
    uint16_t op = op_move;
    uint8_t latency = 1;
    Touches touches = Touches::nothing;  // memory that can change
    uint8_t foldable = 0;                // slots, one of which may be left at home
    uint8_t tied = 0;                    // slots, one of which must share the result's register
    bool commutes = false;               // first and second may be swapped
    bool writes_early = false;           // the result must not share a register with what is read; nor may a temporary
    bool calls = false;                  // it overwrites every register that calls do not keep
    // How many consecutive registers it writes: those of `result` and the virtual registers after it. With no result,
    // how many of its operands, from `first` on, must be in consecutive registers.
    uint8_t run = 1;
    // For the target alone.
    uint8_t bytes = 0, scale = 1, variant = 0, condition = 0;
    int32_t displacement = 0, immediate = 0;

    std::array<Reg, slot::count> regs{};
    std::array<Location, slot::count> at{};

    template <class Visit>
    void for_each_result(const Visit& visit) const {
        for (unsigned i = 0; i < run && regs[slot::result] != 0; ++i) visit(regs[slot::result] + i);
    }
};

// A block ends with a jump, a return, or a branch to two blocks that have no other predecessor.
struct Block {
    uint32_t first = 0, last = 0;          // its instructions, the terminator included
    std::array<uint32_t, 2> successors{};  // a branch takes the first if its condition holds
    std::vector<uint32_t> predecessors{};  // the likeliest first; for a loop's head, the entry
    std::vector<Reg> phis{}, arguments{};  // a jump gives its arguments to its successor's phis
    uint32_t loop_last = 0;                // of a loop's head: the last block of the loop
    bool cold = false;                     // it leaves a loop or a block, or is rare
    bool rare = false;                     // it is in the second arm of a likely `if`
};

struct Virtual {
    File file = File::scalar;
    int32_t constant = -1;  // its index in Function::constants
    int32_t spill = 0;      // its slot's offset from the scratch pointer, which is negative
};

// Blocks come in an order where only a loop's last block jumps backwards, and each value's uses follow its definition.
struct Function {
    std::vector<Instruction> code;
    std::vector<Block> blocks;
    std::vector<Virtual> virtuals = std::vector<Virtual>(2);
    std::vector<Lanes> constants;
    Reg argument = 0;
    uint32_t spill_bytes = 0;
    bool prefetches = false;  // see Gang

    Reg add_virtual(File file) {
        virtuals.push_back({.file = file});
        return static_cast<Reg>(virtuals.size() - 1);
    }
    bool is_constant(Reg reg) const { return virtuals[reg].constant >= 0; }
    unsigned file_of(Reg reg) const { return static_cast<unsigned>(virtuals[reg].file); }
    bool is_branch(const Block& block) const { return code[block.last].op >= first_target_op; }
};

// Reorders each block to hide latency, as far as the registers allow. Says whether some block is tangled: it would
// spill much less if it took its independent chains a few at a time, though it might then wait more.
bool schedule(Function& f, const Registers& registers, bool may_untangle);

// Gives every operand a location, adding moves, spills and fills. It cannot fail.
void allocate(Function& f, const Registers& registers, bool thorough = false);

// Proves, without trusting the allocator, that every operand's location holds its value. Throws Error if not.
void check_allocation(const Function& f, const Registers& registers);

}  // namespace heddle::codegen
