#include "targets/x86/patterns.h"

#include <array>

#include "targets/x86/x86.h"

namespace heddle::x86 {
namespace {

using enum M;
constexpr Type b1 = Type::b1, i32 = Type::i32, i64 = Type::i64, f32 = Type::f32, f64 = Type::f64;

// A comparison's immediate is its predicate, and a rounding's its direction, with exceptions off.
// The rows of one operation stand together.
// clang-format off
constexpr Pattern patterns[] = {
    {Op::add, i32, i32, vpaddd, vpaddd},                    {Op::add, i64, i64, vpaddq, vpaddq},
    {Op::sub, i32, i32, vpsubd, vpsubd},                    {Op::sub, i64, i64, vpsubq, vpsubq},
    {Op::mul, i32, i32, vpmulld, vpmulld},                  {Op::mul, i64, i64, vpmuludq, vpmullq},
    {Op::umulhi, i32, i32, vpmuludq, vpmuludq},             {Op::smulhi, i32, i32, vpmuldq, vpmuldq},
    {Op::and_, i32, i32, vpand, vpandd},                    {Op::and_, i64, i64, vpand, vpandd},
    {Op::and_, b1, b1, vandps, kandw},
    {Op::or_, i32, i32, vpor, vpord},                       {Op::or_, i64, i64, vpor, vpord},
    {Op::or_, b1, b1, vorps, korw},
    {Op::xor_, i32, i32, vpxor, vpxord},                    {Op::xor_, i64, i64, vpxor, vpxord},
    {Op::xor_, b1, b1, vxorps, kxorw},
    {Op::shl, i32, i32, vpsllvd, vpsllvd, 0, vpslld},       {Op::shl, i64, i64, vpsllvq, vpsllvq, 0, vpsllq},
    {Op::lshr, i32, i32, vpsrlvd, vpsrlvd, 0, vpsrld},      {Op::lshr, i64, i64, vpsrlvq, vpsrlvq, 0, vpsrlq},
    {Op::ashr, i32, i32, vpsravd, vpsravd, 0, vpsrad},      {Op::ashr, i64, i64, none, vpsravq, 0, vpsraq},
    {Op::rotl, i32, i32, none, vprolvd, 0, vprold},         {Op::rotl, i64, i64, none, vprolvq, 0, vprolq},
    {Op::smin, i32, i32, vpminsd, vpminsd},                 {Op::smin, i64, i64, none, vpminsq},
    {Op::smax, i32, i32, vpmaxsd, vpmaxsd},                 {Op::smax, i64, i64, none, vpmaxsq},
    {Op::umin, i32, i32, vpminud, vpminud},                 {Op::umin, i64, i64, none, vpminuq},
    {Op::umax, i32, i32, vpmaxud, vpmaxud},                 {Op::umax, i64, i64, none, vpmaxuq},
    {Op::pair_add, i32, i32, vpaddw, vpaddw},               {Op::pair_sub, i32, i32, vpsubw, vpsubw},
    {Op::pair_mul, i32, i32, vpmullw, vpmullw},             {Op::pair_umulhi, i32, i32, vpmulhuw, vpmulhuw},
    {Op::pair_umin, i32, i32, vpminuw, vpminuw},            {Op::pair_umax, i32, i32, vpmaxuw, vpmaxuw},
    {Op::byte_dot, i32, i32, vpmaddubsw, vpmaddubsw},
    {Op::clz, i32, i32, none, vplzcntd},                    {Op::clz, i64, i64, none, vplzcntq},
    {Op::popcount, i32, i32, none, vpopcntd},               {Op::popcount, i64, i64, none, vpopcntq},
    {Op::eq, b1, i32, vpcmpeqd, vpcmpd, 0},                 {Op::eq, b1, i64, vpcmpeqq, vpcmpq, 0},
    {Op::ne, b1, i32, none, vpcmpd, 4},                     {Op::ne, b1, i64, none, vpcmpq, 4},
    {Op::slt, b1, i32, vpcmpgtd, vpcmpd, 1},                {Op::slt, b1, i64, vpcmpgtq, vpcmpq, 1},
    {Op::sle, b1, i32, none, vpcmpd, 2},                    {Op::sle, b1, i64, none, vpcmpq, 2},
    {Op::ult, b1, i32, none, vpcmpud, 1},                   {Op::ult, b1, i64, none, vpcmpuq, 1},
    {Op::ule, b1, i32, none, vpcmpud, 2},                   {Op::ule, b1, i64, none, vpcmpuq, 2},
    {Op::feq, b1, f32, vcmpps, vcmp_to_mask, 0},            {Op::feq, b1, f64, vcmppd, vcmp_to_mask, 0},
    {Op::fne, b1, f32, vcmpps, vcmp_to_mask, 4},            {Op::fne, b1, f64, vcmppd, vcmp_to_mask, 4},
    {Op::flt, b1, f32, vcmpps, vcmp_to_mask, 1},            {Op::flt, b1, f64, vcmppd, vcmp_to_mask, 1},
    {Op::fle, b1, f32, vcmpps, vcmp_to_mask, 2},            {Op::fle, b1, f64, vcmppd, vcmp_to_mask, 2},
    {Op::fadd, f32, f32, vaddps, vaddps},                   {Op::fadd, f64, f64, vaddpd, vaddpd},
    {Op::fsub, f32, f32, vsubps, vsubps},                   {Op::fsub, f64, f64, vsubpd, vsubpd},
    {Op::fmul, f32, f32, vmulps, vmulps},                   {Op::fmul, f64, f64, vmulpd, vmulpd},
    {Op::fdiv, f32, f32, vdivps, vdivps},                   {Op::fdiv, f64, f64, vdivpd, vdivpd},
    {Op::fma, f32, f32, M::fma, M::fma},                    {Op::fma, f64, f64, M::fma, M::fma},
    {Op::fneg, f32, f32, vxorps, vxorps},                   {Op::fneg, f64, f64, vxorps, vxorps},
    {Op::fabs, f32, f32, vandps, vandps},                   {Op::fabs, f64, f64, vandps, vandps},
    {Op::fmin, f32, f32, vminps, vminps},                   {Op::fmin, f64, f64, vminpd, vminpd},
    {Op::fmax, f32, f32, vmaxps, vmaxps},                   {Op::fmax, f64, f64, vmaxpd, vmaxpd},
    {Op::sqrt, f32, f32, vsqrtps, vsqrtps},                 {Op::sqrt, f64, f64, vsqrtpd, vsqrtpd},
    {Op::round_even, f32, f32, vroundps, vrndscaleps, 8},   {Op::round_even, f64, f64, vroundpd, vrndscalepd, 8},
    {Op::floor, f32, f32, vroundps, vrndscaleps, 9},        {Op::floor, f64, f64, vroundpd, vrndscalepd, 9},
    {Op::ceil, f32, f32, vroundps, vrndscaleps, 10},        {Op::ceil, f64, f64, vroundpd, vrndscalepd, 10},
    {Op::ftrunc, f32, f32, vroundps, vrndscaleps, 11},      {Op::ftrunc, f64, f64, vroundpd, vrndscalepd, 11},
    {Op::rsqrt_estimate, f32, f32, vrsqrtps, vrsqrt14ps},
    {Op::zext, i64, i32, vpmovzxdq, vpmovzxdq},             {Op::sext, i64, i32, vpmovsxdq, vpmovsxdq},
    {Op::stof, f32, i32, vcvtdq2ps, vcvtdq2ps},             {Op::stof, f64, i32, vcvtdq2pd, vcvtdq2pd},
    {Op::stof, f32, i64, none, vcvtqq2ps},                  {Op::stof, f64, i64, none, vcvtqq2pd},
    {Op::utof, f32, i32, none, vcvtudq2ps},                 {Op::utof, f64, i32, none, vcvtudq2pd},
    {Op::utof, f32, i64, none, vcvtuqq2ps},                 {Op::utof, f64, i64, none, vcvtuqq2pd},
    {Op::ftos, i32, f32, vcvttps2dq, vcvttps2dq},           {Op::ftos, i32, f64, vcvttpd2dq, vcvttpd2dq},
    {Op::ftos, i64, f32, none, vcvttps2qq},                 {Op::ftos, i64, f64, none, vcvttpd2qq},
    {Op::ftou, i32, f32, none, vcvttps2udq},                {Op::ftou, i32, f64, none, vcvttpd2udq},
    {Op::ftou, i64, f32, none, vcvttps2uqq},                {Op::ftou, i64, f64, none, vcvttpd2uqq},
    {Op::fconvert, f64, f32, vcvtps2pd, vcvtps2pd},         {Op::fconvert, f32, f64, vcvtpd2ps, vcvtpd2ps},
};
// clang-format on

constexpr auto first_rows = [] {
    std::array<uint8_t, op_count> rows{};
    rows.fill(std::size(patterns));
    for (size_t row = std::size(patterns); row-- > 0;)
        rows[static_cast<uint8_t>(patterns[row].op)] = static_cast<uint8_t>(row);
    return rows;
}();

}  // namespace

const Pattern* find_pattern(Op op, Type result, Type from) {
    for (size_t row = first_rows[static_cast<uint8_t>(op)]; row < std::size(patterns) && patterns[row].op == op;
         ++row) {
        if (patterns[row].result == element(result) && patterns[row].from == element(from)) return &patterns[row];
    }
    return nullptr;
}

bool has_pattern(Op op, Type result, Type from, bool avx512) {
    if (op == Op::popcount && __builtin_cpu_supports("avx512vpopcntdq") == 0) return false;
    const Pattern* pattern = find_pattern(op, is_comparison(op) ? b1 : result, from);
    return pattern != nullptr && (avx512 ? pattern->avx512 : pattern->avx2) != none;
}

}  // namespace heddle::x86
