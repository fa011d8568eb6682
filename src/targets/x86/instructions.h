// The x86 instructions that Heddle uses, with their operand forms and latencies.
#pragma once
#include "codegen/machine.h"

namespace heddle::x86 {

// How the slots of a codegen::Instruction map to operands. v is a vector, k a mask, r a scalar register and i the
// immediate; m may also be memory. On AVX-512 a vector result may have a mask, and then merges into `third`, if there
// is one, or is zeroed. A `special` has code of its own in the encoder.
enum class Form : uint8_t {
    vvm,
    vvm_commuting,
    vvmi,
    vm,
    vmi,
    vvi,
    extract,
    kvmi,
    kkk,
    rm,
    rm_commuting,
    rri,
    rrr,
    rr,
    special
};

// The width of a vector operand, as a shift of the register's; xmm is 128 bits on either target.
enum Width : uint8_t { full, half, quarter, xmm };

// X(mnemonic, form, latency, the result's width, the last operand's width). Latencies are those of recent AMD and
// Intel cores, the greater where they differ by little, from uops.info.
// clang-format off
#define HEDDLE_X86_INSTRUCTIONS(X) \
    X(vaddps, vvm_commuting, 3, full, full)     X(vaddpd, vvm_commuting, 3, full, full) \
    X(vsubps, vvm, 3, full, full)               X(vsubpd, vvm, 3, full, full) \
    X(vmulps, vvm_commuting, 4, full, full)     X(vmulpd, vvm_commuting, 4, full, full) \
    X(vdivps, vvm, 11, full, full)              X(vdivpd, vvm, 14, full, full) \
    X(vminps, vvm, 2, full, full)               X(vminpd, vvm, 2, full, full) \
    X(vmaxps, vvm, 2, full, full)               X(vmaxpd, vvm, 2, full, full) \
    X(vsqrtps, vm, 15, full, full)              X(vsqrtpd, vm, 21, full, full) \
    X(vrsqrtps, vm, 4, full, full)              X(vrsqrt14ps, vm, 5, full, full) \
    X(vroundps, vmi, 4, full, full)             X(vroundpd, vmi, 4, full, full) \
    X(vrndscaleps, vmi, 4, full, full)          X(vrndscalepd, vmi, 4, full, full) \
    X(vandps, vvm_commuting, 1, full, full)     X(vandnps, vvm, 1, full, full) \
    X(vorps, vvm_commuting, 1, full, full)      X(vxorps, vvm_commuting, 1, full, full) \
    X(vpand, vvm_commuting, 1, full, full)      X(vpandn, vvm, 1, full, full) \
    X(vpor, vvm_commuting, 1, full, full)       X(vpxor, vvm_commuting, 1, full, full) \
    X(vpandd, vvm_commuting, 1, full, full)     X(vpandnd, vvm, 1, full, full) \
    X(vpord, vvm_commuting, 1, full, full)      X(vpxord, vvm_commuting, 1, full, full) \
    X(vpaddd, vvm_commuting, 1, full, full)     X(vpaddq, vvm_commuting, 1, full, full) \
    X(vpsubd, vvm, 1, full, full)               X(vpsubq, vvm, 1, full, full) \
    X(vpmulld, vvm_commuting, 5, full, full)    X(vpmullq, vvm_commuting, 8, full, full) \
    X(vpmuludq, vvm_commuting, 4, full, full)   X(vpmuldq, vvm_commuting, 4, full, full) \
    X(vpminsd, vvm_commuting, 1, full, full)    X(vpminsq, vvm_commuting, 2, full, full) \
    X(vpmaxsd, vvm_commuting, 1, full, full)    X(vpmaxsq, vvm_commuting, 2, full, full) \
    X(vpminud, vvm_commuting, 1, full, full)    X(vpminuq, vvm_commuting, 2, full, full) \
    X(vpmaxud, vvm_commuting, 1, full, full)    X(vpmaxuq, vvm_commuting, 2, full, full) \
    X(vpaddw, vvm_commuting, 1, full, full)     X(vpsubw, vvm, 1, full, full) \
    X(vpmullw, vvm_commuting, 4, full, full)    X(vpmulhuw, vvm_commuting, 4, full, full) \
    X(vpminuw, vvm_commuting, 1, full, full)    X(vpmaxuw, vvm_commuting, 1, full, full) \
    X(vpmaddubsw, vvm, 4, full, full)           X(vpmaddwd, vvm_commuting, 4, full, full) \
    X(vpsllvd, vvm, 1, full, full)              X(vpsllvq, vvm, 1, full, full) \
    X(vpsrlvd, vvm, 1, full, full)              X(vpsrlvq, vvm, 1, full, full) \
    X(vpsravd, vvm, 1, full, full)              X(vpsravq, vvm, 1, full, full) \
    X(vprolvd, vvm, 1, full, full)              X(vprolvq, vvm, 1, full, full) \
    X(vpsllw, vvi, 1, full, full)               X(vpsrlw, vvi, 1, full, full) \
    X(vpslld, vvi, 1, full, full)               X(vpsllq, vvi, 1, full, full) \
    X(vpsrld, vvi, 1, full, full)               X(vpsrlq, vvi, 1, full, full) \
    X(vpsrad, vvi, 1, full, full)               X(vpsraq, vvi, 1, full, full) \
    X(vprold, vvi, 1, full, full)               X(vprolq, vvi, 1, full, full) \
    X(vplzcntd, vm, 3, full, full)              X(vplzcntq, vm, 3, full, full) \
    X(vpopcntd, vm, 3, full, full)              X(vpopcntq, vm, 3, full, full) \
    X(vpcmpeqd, vvm_commuting, 1, full, full)   X(vpcmpeqq, vvm_commuting, 1, full, full) \
    X(vpcmpgtd, vvm, 1, full, full)             X(vpcmpgtq, vvm, 2, full, full) \
    X(vcmpps, vvmi, 3, full, full)              X(vcmppd, vvmi, 3, full, full) \
    X(vpcmpd, kvmi, 4, full, full)              X(vpcmpq, kvmi, 4, full, full) \
    X(vpcmpud, kvmi, 4, full, full)             X(vpcmpuq, kvmi, 4, full, full) \
    X(vblendmps, vvm, 1, full, full)            X(vblendmpd, vvm, 1, full, full) \
    X(vcvtdq2ps, vm, 4, full, full)             X(vcvtudq2ps, vm, 4, full, full) \
    X(vcvtdq2pd, vm, 6, full, half)             X(vcvtudq2pd, vm, 6, full, half) \
    X(vcvtqq2ps, vm, 6, half, full)             X(vcvtuqq2ps, vm, 6, half, full) \
    X(vcvtqq2pd, vm, 4, full, full)             X(vcvtuqq2pd, vm, 4, full, full) \
    X(vcvttps2dq, vm, 4, full, full)            X(vcvttps2udq, vm, 4, full, full) \
    X(vcvttpd2dq, vm, 6, half, full)            X(vcvttpd2udq, vm, 6, half, full) \
    X(vcvttps2qq, vm, 6, full, half)            X(vcvttps2uqq, vm, 6, full, half) \
    X(vcvttpd2qq, vm, 4, full, full)            X(vcvttpd2uqq, vm, 4, full, full) \
    X(vcvtps2pd, vm, 6, full, half)             X(vcvtpd2ps, vm, 6, half, full) \
    X(vcvtph2ps, vm, 6, full, half)             X(vcvtps2ph, extract, 6, half, full) \
    X(vpmovzxbd, vm, 4, full, quarter)          X(vpmovzxwd, vm, 4, full, half) \
    X(vpmovzxdq, vm, 4, full, half)             X(vpmovsxdq, vm, 4, full, half) \
    X(vpackssdw, vvm, 1, full, full) \
    X(vpackusdw, vvm, 1, full, full)            X(vpackuswb, vvm, 1, full, full) \
    X(vpshufb, vvm, 1, full, full)              X(vpshufd, vmi, 1, full, full) \
    X(vshufps, vvmi, 1, full, full)             X(vblendps, vvmi, 1, full, full) \
    X(vpermps, vvm, 5, full, full)              X(vpermq, vmi, 4, full, full) \
    X(vperm2f128, vvmi, 3, full, full)          X(vshuff32x4, vvmi, 5, full, full) \
    X(vinserti128, vvmi, 2, full, half)         X(vinserti64x4, vvmi, 2, full, half) \
    X(vextracti128, extract, 3, half, full)     X(vextracti64x4, extract, 3, half, full) \
    X(vinserti32x4, vvmi, 2, full, xmm)         X(vextracti32x4, extract, 3, xmm, full) \
    X(vbroadcastss, vm, 3, full, xmm)           X(vbroadcastsd, vm, 3, full, xmm) \
    X(kandw, kkk, 1, full, full)                X(kandnw, kkk, 1, full, full) \
    X(korw, kkk, 1, full, full)                 X(kxorw, kkk, 1, full, full) \
    X(kunpckbw, kkk, 2, full, full) \
    X(sub, rm, 1, full, full)                   X(and_, rm_commuting, 1, full, full) \
    X(or_, rm_commuting, 1, full, full)         X(xor_, rm_commuting, 1, full, full) \
    X(shl, rri, 1, full, full)                  X(shr, rri, 1, full, full) \
    X(sar, rri, 1, full, full)                  X(rol, rri, 1, full, full) \
    X(shlx, rrr, 1, full, full)                 X(shrx, rrr, 1, full, full) \
    X(sarx, rrr, 1, full, full)                 X(lzcnt, rr, 2, full, full) \
    X(tzcnt, rr, 2, full, full)                 X(mov, rr, 1, full, full) \
    X(popcnt, rr, 2, full, full) \
    X(add, special, 1, full, full)              X(imul, special, 3, full, full) \
    X(movsxd, special, 1, full, full)           X(rdtsc, special, 40, full, full) \
    X(branch, special, 1, full, full)           /* these three take a Test of `third` and `mask` */ \
    X(set, special, 2, full, full) \
    X(cmov, special, 2, full, full)             /* second if it holds, else first */ \
    X(load, special, 5, full, full)             X(store, special, 1, full, full) \
    X(add_to, special, 1, full, full) \
    X(xadd, special, 20, full, full)            X(cmpxchg, special, 20, full, full) \
    X(drain, special, 20, full, full)           /* waits for earlier stores */ \
    X(call, special, 20, full, full)            /* the function in first, with second as its argument */ \
    X(vload, special, 7, full, full)            X(vstore, special, 1, full, full) \
    X(vload_quad, special, 7, full, full) \
    X(vstore_low, special, 1, full, full)        /* the first `bytes` of a vector */ \
    X(vgather, special, 26, full, full) \
    X(fma, special, 4, full, full)              /* the variant holds Negation bits */ \
    X(vpdpbusd, special, 4, full, full)         /* adds to third */ \
    X(vblendvps, special, 2, full, full)        X(vpternlogd, special, 1, full, full) \
    X(vpermt2ps, special, 5, full, full)        /* (first, second), by the lanes in third */ \
    X(vnarrow, special, 4, full, full)          /* AVX-512: halves the `bytes` of each lane */ \
    X(vfrom_scalar, special, 4, full, full)     X(vto_scalar, special, 4, full, full) \
    X(vcmp_to_mask, special, 4, full, full)     X(kshiftrw, special, 2, full, full) \
    X(kfrom_scalar, special, 3, full, full)     X(mask_to_scalar, special, 3, full, full)
// clang-format on

enum class M : uint16_t {
    none = codegen::first_target_op,
#define X(name, ...) name,
    HEDDLE_X86_INSTRUCTIONS(X)
#undef X
};

struct Description {
    Form form;
    uint8_t latency;
    Width result, operand;
};

inline constexpr Description descriptions[] = {
#define X(name, form, latency, result, operand) {Form::form, latency, result, operand},
    HEDDLE_X86_INSTRUCTIONS(X)
#undef X
};

constexpr const Description& describe(M m) {
    return descriptions[static_cast<uint16_t>(m) - codegen::first_target_op - 1];
}

// On 512 bits, the instructions that take longer than the table says.
struct WideLatency {
    M m;
    uint8_t latency;
};
inline constexpr WideLatency wide_latencies[] = {
    {M::vdivps, 18},   {M::vdivpd, 23},    {M::vsqrtps, 19},  {M::vsqrtpd, 31},  {M::vload, 8},     {M::vgather, 34},
    {M::vcvtdq2pd, 7}, {M::vcvttpd2dq, 7}, {M::vcvtps2pd, 7}, {M::vcvtpd2ps, 7}, {M::vcvtph2ps, 7}, {M::vcvtps2ph, 7}};

constexpr auto latencies_of(bool avx512) {
    std::array<uint8_t, std::size(descriptions)> cycles{};
    for (size_t row = 0; row < cycles.size(); ++row) cycles[row] = descriptions[row].latency;
    for (const auto [m, latency] : std::span(wide_latencies).first(avx512 ? std::size(wide_latencies) : 0))
        cycles[&describe(m) - descriptions] = latency;
    return cycles;
}

inline uint8_t latency_of(M m, bool avx512) {
    static constexpr std::array tables{latencies_of(false), latencies_of(true)};
    return tables[avx512 ? 1 : 0][&describe(m) - descriptions];
}

// Instruction::variant. The low bits are a Test or a Negation.
enum Test : uint8_t { compare_registers, compare_immediate, test_masks, test_wide_masks, test_vectors };
enum Negation : uint8_t { negate_product = 1, negate_addend = 2 };
inline constexpr uint8_t broadcasts = 0x80;  // the memory operand is one 32-bit element

// Instruction::condition, in x86's encoding: the lowest bit inverts it.
enum Condition : uint8_t { below = 2, equal = 4, not_equal = 5, below_or_equal = 6, less = 12, less_or_equal = 14 };

// Locations
inline constexpr codegen::Location first_vector = 16, first_mask = 48;

}  // namespace heddle::x86
