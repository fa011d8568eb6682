// The AArch64 instructions that Heddle uses, with their operand forms and latencies.
#pragma once
#include "codegen/machine.h"

namespace heddle::arm64 {

// How the slots of a codegen::Instruction map to operands. v is a vector with lanes of `bytes`, r a scalar register
// of `bytes`, and i the immediate. A form that accumulates also reads its result, which
// is tied to `third`. Forms that change the width count `bytes` on the narrow side, and use its lower half, or if they
// end in 2 its upper. A `special` has code of its own in the encoder.
enum class Form : uint8_t {
    vv,
    vvv,
    vvi,
    accumulate,
    accumulate_shift,
    accumulate_long,
    widen,
    widen2,
    long_,
    long2,
    narrow,
    rr,
    rrr,
    rri,  // the last is `second`, or else the immediate
    rrrr,
    rro,  // the last is the immediate, or `second` times `scale`
    special
};

// V(mnemonic, form, latency) for vectors and floats, and R(...) for scalar registers. The names are those of VIXL's
// macro assembler. Latencies are those of Neoverse N1 with 32-bit lanes, as LLVM's model of it has them.
// clang-format off
#define HEDDLE_ARM64_INSTRUCTIONS(V, R) \
    V(Fadd, vvv, 2)         V(Fsub, vvv, 2)         V(Fmul, vvv, 3)         V(Fdiv, vvv, 10) \
    V(Fmla, accumulate, 4)  V(Fmls, accumulate, 4)  V(Fsqrt, vv, 10) \
    V(Fneg, vv, 2)          V(Fabs, vv, 2)          V(Fabd, vvv, 2) \
    V(Fmin, vvv, 2)         V(Fmax, vvv, 2)         V(Fminnm, vvv, 2)       V(Fmaxnm, vvv, 2) \
    V(Frintn, vv, 4)        V(Frintm, vv, 4)        V(Frintp, vv, 4)        V(Frintz, vv, 4) \
    V(Frsqrte, vv, 4)       V(Frsqrts, vvv, 4) \
    V(Fcmeq, vvv, 2)        V(Fcmgt, vvv, 2)        V(Fcmge, vvv, 2) \
    V(Facgt, vvv, 2)        V(Facge, vvv, 2) \
    V(Scvtf, vv, 4)         V(Ucvtf, vv, 4)         V(Fcvtzs, vv, 4)        V(Fcvtzu, vv, 4) \
    V(Fcvtl, widen, 4)      V(Fcvtl2, widen2, 4)    V(Fcvtn, narrow, 4) \
    V(Add, vvv, 2)          V(Sub, vvv, 2)          V(Neg, vv, 2)           V(Clz, vv, 2) \
    V(Mul, vvv, 5)          V(Mla, accumulate, 5)   V(Mls, accumulate, 5)   V(Umlal, accumulate_long, 4) \
    V(Umull, long_, 4)      V(Umull2, long2, 4)     V(Smull, long_, 4)      V(Smull2, long2, 4) \
    V(And, vvv, 2)          V(Orr, vvv, 2)          V(Eor, vvv, 2) \
    V(Bic, vvv, 2)          V(Orn, vvv, 2)          V(Mvn, vv, 2) \
    V(Shl, vvi, 2)          V(Ushr, vvi, 2)         V(Sshr, vvi, 2) \
    V(Ushl, vvv, 2)         V(Sshl, vvv, 2) \
    V(Sri, accumulate_shift, 2)     V(Sli, accumulate_shift, 2) \
    V(Usra, accumulate_shift, 4)    V(Ssra, accumulate_shift, 4) \
    V(Smin, vvv, 2)         V(Smax, vvv, 2)         V(Umin, vvv, 2)         V(Umax, vvv, 2) \
    V(Uminp, vvv, 2)        V(Umaxp, vvv, 2)        V(Addp, vvv, 2) \
    V(Cmeq, vvv, 2)         V(Cmgt, vvv, 2)         V(Cmge, vvv, 2)         V(Cmhi, vvv, 2)     V(Cmhs, vvv, 2) \
    V(Uxtl, widen, 2)       V(Uxtl2, widen2, 2)     V(Sxtl, widen, 2)       V(Sxtl2, widen2, 2) \
    V(Xtn, narrow, 2)       V(Sqxtn, narrow, 4)     V(Uqxtn, narrow, 4) \
    V(Zip1, vvv, 2)         V(Zip2, vvv, 2)         V(Uzp1, vvv, 2)         V(Uzp2, vvv, 2) \
    V(Trn1, vvv, 2)         V(Trn2, vvv, 2)         V(Rev32, vv, 2)         V(Rev64, vv, 2) \
    V(Tbl, vvv, 2)          V(Tbx, accumulate, 2)   V(Dup, vvi, 2) \
    R(Add, rro, 1)          R(Sub, rro, 1)          R(And, rro, 1)          R(Orr, rro, 1)      R(Eor, rro, 1) \
    R(Mul, rrr, 2)          R(Madd, rrrr, 2)        R(Msub, rrrr, 2) \
    R(Lsl, rri, 1)          R(Lsr, rri, 1)          R(Asr, rri, 1)          R(Ror, rri, 1) \
    R(Neg, rr, 1)           R(Clz, rr, 1)           R(Rbit, rr, 1)          R(Sxtw, rr, 1)      R(Uxtw, rr, 1) \
    V(fmul_element, special, 3)     /* these three multiply by lane `immediate` of second */ \
    V(fmla_element, special, 4)     V(fmls_element, special, 4) \
    V(fmadd, special, 4)            V(fmsub, special, 4)    /* of scalars */ \
    V(blend, special, 2)            /* second where the mask in first is set, else third */ \
    V(extract, special, 2)          /* 16 bytes of (first, second), from the immediate on */ \
    V(insert, special, 2)           /* third, with lane `immediate` from lane `scale` of first */ \
    V(from_scalar, special, 3)      V(to_scalar, special, 2) \
    V(branch, special, 1)           /* these three take a Test of `third` against `mask` or the displacement */ \
    V(set, special, 2)              /* to the immediate, which is 1 or -1, if it holds */ \
    V(choose, special, 2)           /* first if it holds, else second; in either file */ \
    V(load, special, 5)             V(store, special, 1)    /* of `bytes`, in either file */ \
    V(load_splat, special, 7) \
    V(load_fields, special, 8)      V(store_fields, special, 1)     /* a run of registers; `index` is the address */ \
    V(fetch_add, special, 20)       V(compare_swap, special, 20) \
    V(fence, special, 10)           V(clock, special, 20) \
    V(call, special, 20)            /* the function in first, with second as its argument */
// clang-format on

// NOLINTBEGIN(readability-identifier-naming)
enum class M : uint16_t {
    none = codegen::first_target_op,
#define V(name, ...) name,
#define R(name, ...) scalar##name,
    HEDDLE_ARM64_INSTRUCTIONS(V, R)
#undef V
#undef R
};
// NOLINTEND(readability-identifier-naming)

struct Description {
    Form form;
    uint8_t latency;
};

inline constexpr Description descriptions[] = {
#define X(name, form, latency) {Form::form, latency},
    HEDDLE_ARM64_INSTRUCTIONS(X, X)
#undef X
};

constexpr const Description& describe(M m) {
    return descriptions[static_cast<uint16_t>(m) - codegen::first_target_op - 1];
}

// Instruction::variant is a Test, or one of the two flags.
enum Test : uint8_t { compare_registers, compare_immediate, compare_floats };
inline constexpr uint8_t one_lane = 1;     // a float operation on scalars
inline constexpr uint8_t signed_word = 1;  // the index of an address or a sum is 32 bits, to be extended

// Instruction::condition, in Arm's encoding: the lowest bit inverts it.
enum Condition : uint8_t {
    equal = 0,
    not_equal = 1,
    below = 3,
    negative = 4,
    below_or_equal = 9,
    less = 11,
    less_or_equal = 13
};

// Locations. Offsets in a load only go upwards, so the spill slots have a base register below them.
inline constexpr codegen::Location pool_base = 26, spill_base = 27, scratch_base = 28, first_vector = 32;
inline constexpr unsigned lane_count = 4, vector_bytes = 16;

// CNTVCT_EL0, as mrs encodes it: op0 = 3, op1 = 3, CRn = 14, CRm = 0, op2 = 2.
inline constexpr unsigned virtual_counter = 3 << 14 | 3 << 11 | 14 << 7 | 2;

// Whether an instruction has room for the number.
bool is_sum_immediate(int64_t number);
bool is_logical_immediate(uint64_t bits, unsigned width);
bool is_displacement(int64_t number, unsigned access_bytes);

}  // namespace heddle::arm64
