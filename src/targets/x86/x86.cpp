#include "targets/x86/x86.h"

#include "targets/x86/instructions.h"

namespace heddle::x86 {
namespace {

constexpr codegen::RegisterSet run_of(unsigned first, unsigned count) {
    return ((codegen::RegisterSet{1} << count) - 1) << first;
}

// rax is the encoder's own, rsp is the stack's, and rbp holds the scratch pointer.
constexpr codegen::RegisterSet scalars = run_of(0, 16) & ~0b110001U;
constexpr codegen::Location rbx = 3, rbp = 5, rdi = 7;

template <bool Wide>
constexpr codegen::Target target{
    .machine = {.lanes = Wide ? 16 : 8,
                .vector_registers = Wide ? 32 : 16,
                .mask_registers = Wide ? 7 : 0,
                .supports = [](Op op, Type result, Type from) { return has_pattern(op, result, from, Wide); },
                .math = {.estimate_bits = Wide ? 14 : 12}},
    .registers = {.allocatable = {scalars, run_of(first_vector, Wide ? 32 : 16), run_of(first_mask + 1, Wide ? 7 : 0)},
                  .kept_by_calls = run_of(rbx, 1) | run_of(rbp, 1) | run_of(12, 4),
                  .scratch_pointer = rbp,
                  .first_argument = rdi,
                  .vector_bytes = Wide ? 64 : 32},
    .select = [](const Program& p) { return select(p, Wide); },
    .encode = [](codegen::Function& f) { return encode(f, Wide); },
};

}  // namespace

const codegen::Target& avx2() { return target<false>; }
const codegen::Target& avx512() { return target<true>; }

}  // namespace heddle::x86
