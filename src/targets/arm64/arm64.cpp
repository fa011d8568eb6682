#include "targets/arm64/arm64.h"

#include "targets/arm64/instructions.h"

namespace heddle::arm64 {
namespace {

using codegen::run_of;

// x16 and x17 are the assembler's, x18 is the platform's, x29 is the frame pointer, and x30 is the encoder's own.
constexpr codegen::Target target{
    .machine = {.lanes = 4,
                .vector_registers = 32,
                .mask_registers = 0,
                .supports = has_pattern,
                .masked_accesses = false,
                .interleaves = true,
                .access_costs = {.whole = 1, .piece = 2}},
    .registers = {.allocatable = {run_of(0, 16) | run_of(19, pool_base - 19), run_of(first_vector, 32), 0},
                  .kept_by_calls = run_of(19, 10),
                  .scratch_pointer = scratch_base,
                  .first_argument = 0,
                  .vector_bytes = vector_bytes},
    .math = [] { return MathTarget{.estimate_bits = 14}; },
    .select = select,
    .encode = encode,
};

}  // namespace

const codegen::Target& neon() { return target; }

const codegen::Target* find_target(TargetKind kind) { return kind == TargetKind::neon ? &target : nullptr; }

}  // namespace heddle::arm64
