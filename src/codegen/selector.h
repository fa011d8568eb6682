// The part of instruction selection that all targets share: blocks, phis and constants.
#pragma once
#include "codegen/machine.h"

namespace heddle::codegen {

// A target selects each instruction in turn, and may fold in its operands' definitions. What is left unused goes away.
class Selector {
public:
    explicit Selector(const Program& program);
    virtual ~Selector() = default;
    Selector(const Selector&) = delete;
    Selector& operator=(const Selector&) = delete;

    Function run();

protected:
    virtual File file_for(Type type) const = 0;
    // The bits in the pool of a constant, undef or `lanes`.
    virtual Lanes pool_entry(const Inst& inst) const = 0;
    // Gives the register that holds the value, or 0.
    virtual Reg select(Value v) = 0;
    virtual Instruction select_branch(Value condition) = 0;

    Reg reg(Value v);
    Reg constant(File file, const Lanes& bits);
    Reg vector_constant(Type type, uint64_t bits);
    Reg emit(Instruction instruction, File result);
    void emit(const Instruction& instruction) { f.code.push_back(instruction); }

    // The bits of a constant, undef or `lanes` in a register of `width` lanes. A mask fills its lanes.
    Lanes lanes_of(const Inst& inst, File file, unsigned width) const;
    static uint8_t operand_bytes(Type scalar) { return bit_width(scalar) == 64 ? 8 : 4; }
    Touches touches_of(Value access) const;

    bool is_local(Value v) const { return v >= block_start_; }
    // Whether computing v again here costs no more than it did where it stands.
    bool is_in_same_loop(Value v) const { return v >= loop_start_; }
    // Whether folding v into the instruction being selected makes it disappear.
    bool is_absorbed(Value v) const { return is_local(v) && uses_[v] == 1; }
    // Whether a read would give the same here as where it stands.
    bool is_current(Value read) const;

    const Program& p;
    Function f;

private:
    struct Construct {
        uint32_t head = 0;  // the block that branches, or that a loop repeats to
        std::vector<uint32_t> arrivals{};
    };

    uint32_t start_block(Value v);
    void end_block(const Instruction& terminator);
    void jump(Value v);
    void link(uint32_t from, unsigned edge, uint32_t to);
    void receive_phis(Value v);
    void select_structure(Value v);
    void close_construct(Value v);
    void remove_unused();

    std::vector<Reg> regs_;
    std::vector<uint32_t> uses_;
    std::vector<Reg> constant_regs_;
    std::vector<Construct> open_;
    std::vector<uint32_t> depth_;  // of each construct in open_
    Value rare_until_ = 0, loop_start_ = 0;
    Value block_start_ = 0, last_write_ = 0;
};

}  // namespace heddle::codegen
