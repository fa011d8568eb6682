#include "targets/arm64/patterns.h"

#include <array>

#include "targets/arm64/arm64.h"

namespace heddle::arm64 {
namespace {

using enum M;

// Arm's comparisons test for "greater", so they take their operands the other way round.
// clang-format off
constexpr Pattern patterns[] = {
    {Op::add, Add},                 {Op::sub, Sub},                 {Op::mul, Mul},
    {Op::umulhi, Umull, false},     {Op::smulhi, Smull, false},     {Op::clz, Clz, false},
    {Op::and_, And},                {Op::or_, Orr},                 {Op::xor_, Eor},
    {Op::shl, Ushl, true, Shl},     {Op::lshr, Ushl, true, Ushr},   {Op::ashr, Sshl, true, Sshr},
    {Op::rotl, Ushl, true, Shl},
    {Op::smin, Smin, false},        {Op::smax, Smax, false},
    {Op::umin, Umin, false},        {Op::umax, Umax, false},
    {Op::pair_add, Add},            {Op::pair_sub, Sub},            {Op::pair_mul, Mul},
    {Op::pair_umulhi, Umull},       {Op::pair_umin, Umin},          {Op::pair_umax, Umax},
    {Op::eq, Cmeq},                 {Op::slt, Cmgt},                {Op::sle, Cmge},
    {Op::ult, Cmhi},                {Op::ule, Cmhs},
    {Op::feq, Fcmeq},               {Op::fne, Fcmeq},               {Op::flt, Fcmgt},       {Op::fle, Fcmge},
    {Op::fadd, Fadd},               {Op::fsub, Fsub},               {Op::fmul, Fmul},       {Op::fdiv, Fdiv},
    {Op::fma, Fmla},                {Op::fneg, Fneg},               {Op::fabs, Fabs},       {Op::sqrt, Fsqrt},
    {Op::fmin, Fmin},               {Op::fmax, Fmax},               {Op::rsqrt_estimate, Frsqrte, false},
    {Op::round_even, Frintn},       {Op::floor, Frintm},            {Op::ceil, Frintp},     {Op::ftrunc, Frintz},
    {Op::stof, Scvtf},              {Op::utof, Ucvtf},              {Op::ftos, Fcvtzs},     {Op::ftou, Fcvtzu},
};
// clang-format on

constexpr auto rows = [] {
    std::array<const Pattern*, op_count> by_op{};
    for (const Pattern& pattern : patterns) by_op[static_cast<uint8_t>(pattern.op)] = &pattern;
    return by_op;
}();

}  // namespace

const Pattern* find_pattern(Op op) { return rows[static_cast<uint8_t>(op)]; }

bool has_pattern(Op op, Type result, Type from) {
    // Conversions keep the lanes' width, and through f64 a 64-bit integer would be rounded twice.
    if ((result == Type::f32 && from == Type::i64) || (result == Type::i64 && from == Type::f32)) return false;
    const Pattern* pattern = find_pattern(op);
    return pattern != nullptr && (pattern->wide || bit_width(from) != 64);
}

}  // namespace heddle::arm64
