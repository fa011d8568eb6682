#include "opt/interval.h"

#include <bit>

namespace heddle {
namespace {

constexpr Interval either{0, 1};

Interval product(Interval a, Interval b) {
    const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return Interval::of(low, high);
}

Interval verdict(bool always, bool never) {
    return always ? Interval::exactly(1) : never ? Interval::exactly(0) : either;
}

// Unsigned order agrees with signed order within either sign.
Interval as_unsigned(Interval a) {
    constexpr int64_t wrap = int64_t{1} << 32;
    return a.low >= 0 ? a : a.high < 0 ? Interval{a.low + wrap, a.high + wrap} : Interval{0, wrap - 1};
}

Interval divide(Op op, Interval a, Interval b) {
    const bool is_unsigned = op == Op::udiv || op == Op::urem;
    if (b.low <= 0) return {};
    if (is_unsigned) a = as_unsigned(a);
    const Interval q{std::min(a.low / b.low, a.low / b.high), std::max(a.high / b.low, a.high / b.high)};
    if (op == Op::udiv || op == Op::sdiv) return Interval::of(q.low, q.high);
    if (q.is_single() && b.is_single()) return {a.low - (q.low * b.low), a.high - (q.low * b.low)};
    return {std::clamp<int64_t>(a.low, 1 - b.high, 0), std::clamp<int64_t>(a.high, 0, b.high - 1)};
}

Interval shift(Op op, Interval a, Interval b) {
    if (b.low < 0 || b.high > 31) b = {0, 31};
    if (op == Op::shl) return product(a, {int64_t{1} << b.low, int64_t{1} << b.high});
    if (op == Op::lshr) a = as_unsigned(a);
    return Interval::of(std::min(a.low >> b.low, a.low >> b.high), std::max(a.high >> b.low, a.high >> b.high));
}

Interval bitwise(Op op, Interval a, Interval b) {
    if (a.is_single() && b.is_single()) {
        return Interval::exactly(op == Op::and_ ? a.low & b.low : op == Op::or_ ? a.low | b.low : a.low ^ b.low);
    }
    if (op == Op::and_) {
        const bool rounds_down = b.is_single() && b.low < 0 && std::has_single_bit(static_cast<uint64_t>(-b.low));
        if (rounds_down) return {a.low & b.low, a.high & b.low};
        if (!a.not_negative() && !b.not_negative()) return {};
        return {0, std::min(as_unsigned(a).high, as_unsigned(b).high)};
    }
    if (!a.not_negative() || !b.not_negative()) return {};
    // The smaller operand can change only its own bits of the larger.
    const auto smaller = static_cast<uint64_t>(std::min(a.high, b.high));
    const int64_t high = std::max(a.high, b.high) | static_cast<int64_t>(std::bit_ceil(smaller + 1) - 1);
    return {op == Op::or_ ? std::max(a.low, b.low) : 0, std::min(high, a.high + b.high)};
}

}  // namespace

Interval apply(Op op, Interval a, Interval b) {
    switch (op) {
    case Op::add: return Interval::of(a.low + b.low, a.high + b.high);
    case Op::sub: return Interval::of(a.low - b.high, a.high - b.low);
    case Op::mul: return product(a, b);
    case Op::udiv:
    case Op::sdiv:
    case Op::urem:
    case Op::srem: return divide(op, a, b);
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return shift(op, a, b);
    case Op::and_:
    case Op::or_:
    case Op::xor_: return bitwise(op, a, b);
    case Op::smin: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::smax: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::umin:
    case Op::umax: {
        const Interval result = apply(op == Op::umin ? Op::smin : Op::smax, as_unsigned(a), as_unsigned(b));
        return Interval::of(result.low, result.high);
    }
    case Op::clz:
    case Op::popcount: return {0, 32};
    case Op::eq: return verdict(a.is_single() && a == b, a.high < b.low || b.high < a.low);
    case Op::ne: return verdict(a.high < b.low || b.high < a.low, a.is_single() && a == b);
    case Op::slt: return verdict(a.high < b.low, a.low >= b.high);
    case Op::sle: return verdict(a.high <= b.low, a.low > b.high);
    case Op::ult: return apply(Op::slt, as_unsigned(a), as_unsigned(b));
    case Op::ule: return apply(Op::sle, as_unsigned(a), as_unsigned(b));
    default: return {};
    }
}

}  // namespace heddle
