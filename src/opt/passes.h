// The passes on the program of one work-item. Each also removes dead code, folds and numbers values, unless it finds
// nothing to do. All but build_ssa and split_arrays need a program without variables.
#pragma once
#include "builtins/math.h"
#include "ir/program.h"

namespace heddle {

// Replaces variables with phis.
void build_ssa(Program& p);

// Turns each private array that is only reached at constant places into variables. Says whether there was one.
// The memories that `pinned` marks stay.
bool split_arrays(Program& p, const std::vector<bool>& pinned = {});

// Only what every pass does.
void simplify(Program& p);

// Turns each cheap `if` without effects into selects.
void convert_ifs(Program& p);

// Replaces stores to one place, on all the ways out of a construct, with one after it.
void merge_stores(Program& p);

// Keeps in a value what a loop reads and writes at one address. Needs accesses that are known to be in bounds.
void promote_cells(Program& p);

// Fuses relaxed multiplications into the additions that use them.
void fuse_multiplies(Program& p);

// Computes relaxed f16 arithmetic in f32, and rounds only where something else uses the result.
void widen_halves(Program& p);

// Unrolls, whole, the loops that have a constant trip count and grow to no more than `budget` instructions. It takes
// one level of a loop nest at a time, and says whether it unrolled anything.
bool unroll_loops(Program& p, uint32_t budget);

// Global code motion: hoists what is invariant out of loops, and sinks values into the branches that need them.
void move_code(Program& p);

// Sets Memory::invariant on the buffers that no store of the kernel can reach.
void mark_invariant_memories(Program& p);

void lower_math(Program& p, const MathTarget& target);

// Leaves no i8, i16 or f16 values: each is held, zero-extended, in an i32.
void lower_types(Program& p);

// Whether a target has an operation from one type to another on vectors.
using Supports = bool (*)(Op op, Type result, Type from);

// Expands divisions, and the bit counts and conversions that the target lacks. Needs lower_types first.
void lower_operations(Program& p, Supports supports);

}  // namespace heddle
