// Turns a function's graph of blocks into a list of steps that nest as the IR's constructs do.
//
//     selection   if c { arm } else { arm }                          the merge block follows the end
//     loop        loop { block { header block { body } continuing } }  `continue` and the back edge leave the blocks
//     switch      block { if c { case } if c { case } ... }          a case falls through by leaving its own `if`
//
// The function itself is a block at depth 0. Time is linear, and no recursion follows the nesting. OpenCL's functions
// declare no merge blocks, and go through flow_graph.h instead.
#pragma once
#include "frontend/spirv/binary.h"

namespace heddle::spirv {

struct Step {
    enum Kind : uint8_t {
        nothing,
        code,  // the instructions of block `id`, without its terminator; then its moves
        begin_block,
        begin_loop,
        begin_if,      // on condition `id`
        begin_switch,  // on selector `id`, or on the route if that is 0
        begin_case,    // for target `id`
        begin_else,
        end,
        break_,    // out of the construct at `depth`
        break_if,  // likewise, on condition `id`
        return_,   // with value `id`, or 0
        choose_route,
    };

    Kind kind = nothing;
    bool negated = false;  // of a condition; a case that is negated runs unless its tests match
    Id id = 0;
    uint32_t depth = 0;                       // of the construct that it begins, leaves or is in
    uint32_t first_test = 0, test_count = 0;  // of a case, in Plan::tests
    Id falls_from = 0;                        // the case that falls through to this one
    uint32_t route = 0;
};

struct CaseTest {
    uint64_t literal = 0;
    Id target = 0;
};

// What a phi is to hold if its block runs next. Moves form a list for each predecessor.
struct Move {
    Id phi = 0, value = 0;
    uint32_t next = 0;
};

struct Plan {
    std::vector<Id> parameters, phis, callees;
    std::vector<Step> steps;
    std::vector<CaseTest> tests;
    size_t depth = 0;  // the most constructs that are open at once
    bool has_routes = false;

    void open(Step step, size_t at_depth);
    bool has_body() const { return !steps.empty(); }
};

struct Block {
    Id function = 0;
    uint32_t begin = 0, merge = 0, terminator = 0;  // words
    uint32_t first_move = 0;
    uint32_t number = 0;  // among its function's blocks

    // While planning.
    bool entered = false;
    uint32_t exit = 0;     // a branch here leaves the construct at this depth
    uint32_t case_of = 0;  // it starts a case of the switch at this depth
    uint32_t case_number = 0;
};

// The blocks of every function that has been planned.
struct Blocks {
    explicit Blocks(const Binary& binary) : by_id(binary) {}
    ById<Block> by_id;
    std::vector<Move> moves{1};
};

std::vector<CaseTest> case_tests(const Binary& binary, const Instruction& switch_);  // all but the default
Step return_step(const Instruction& terminator);  // refuses one that does not leave the function

Plan plan_function(Binary& binary, Blocks& blocks, Id function);

}  // namespace heddle::spirv
