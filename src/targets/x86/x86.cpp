#include "targets/x86/x86.h"

#include <xmmintrin.h>

#include <bit>
#include <cmath>

#include "targets/x86/instructions.h"

namespace heddle::x86 {
namespace {

using codegen::run_of;

// rax is the encoder's own, rsp is the stack's, and rbp holds the scratch pointer.
constexpr codegen::RegisterSet scalars = run_of(0, 16) & ~0b110001U;
constexpr codegen::Location rbx = 3, rbp = 5, rdi = 7;

// rsqrtps looks its result up by the leading bits, and CPUs have different tables. The ends of each entry's range
// show its worst error. Some are a third better than the manual promises, which saves a term.
double worst_estimate_error() {
    constexpr uint32_t entry = 1U << 11;
    double worst = 0;
    for (auto bits = std::bit_cast<uint32_t>(1.0F); bits < std::bit_cast<uint32_t>(4.0F); bits += entry) {
        for (const float x : {std::bit_cast<float>(bits), std::bit_cast<float>(bits + entry - 1)}) {
            const double y = _mm_cvtss_f32(_mm_rsqrt_ss(_mm_set_ss(x)));
            worst = std::max(worst, std::fabs((x * y * y) - 1) / 2);
        }
    }
    return worst;
}

MathTarget math_with_short_estimate() {
    static const bool needs_one_step = worst_estimate_error() < 2.6e-4;
    return {.estimate_bits = 12, .needs_one_step = needs_one_step};
}

template <bool Wide>
constexpr codegen::Target target{
    .machine = {.lanes = Wide ? 16 : 8,
                .vector_registers = Wide ? 32 : 16,
                .mask_registers = Wide ? 7 : 0,
                .supports = [](Op op, Type result, Type from) { return has_pattern(op, result, from, Wide); },
                .permutes_pairs = Wide,
                .prefetches = true,
                .access_costs = {.table_words = Wide ? 256 : 16}},
    .registers = {.allocatable = {scalars, run_of(first_vector, Wide ? 32 : 16), run_of(first_mask + 1, Wide ? 7 : 0)},
                  .kept_by_calls = run_of(rbx, 1) | run_of(rbp, 1) | run_of(12, 4),
                  .scratch_pointer = rbp,
                  .first_argument = rdi,
                  .vector_bytes = Wide ? 64 : 32},
    .math = [] { return Wide ? MathTarget{.estimate_bits = 14} : math_with_short_estimate(); },
    .select = [](const Program& p) { return select(p, Wide); },
    .encode = [](codegen::Function& f) { return encode(f, Wide); },
};

}  // namespace

const codegen::Target& avx2() { return target<false>; }
const codegen::Target& avx512() { return target<true>; }

const codegen::Target* find_target(TargetKind kind) {
    return kind == TargetKind::avx512 ? &avx512() : kind == TargetKind::avx2 ? &avx2() : nullptr;
}

}  // namespace heddle::x86
