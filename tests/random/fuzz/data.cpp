// Constants, and the contents of buffers.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "ir/evaluate.h"
#include "random/fuzz/dice.h"
#include "random/fuzz/sample.h"

namespace heddle::fuzz {
namespace {

constexpr uint32_t pattern_bytes = 8 * 4099;  // no round number, so that rows differ

uint64_t float_constant(Dice& dice, Type type) {
    const uint64_t sign = dice.percent(30) ? sign_bit(type) : 0;
    const uint64_t nudge = dice.one_of<uint64_t>({0, 0, 1, ~0ULL});
    switch (dice.below(10)) {
    case 0: return dice.bits();
    case 1: return sign | float_bits(type, dice.one_of<double>({0, 0, 1, INFINITY, NAN}));
    case 2: return sign | dice.one_of<uint64_t>({1, 3, float_bits(type, INFINITY) - 1});
    case 3:
        return sign |
               (float_bits(type,
                           std::ldexp(1, dice.one_of({-126, -25, -24, -14, -1, 11, 16, 23, 24, 31, 32, 52, 63, 64}))) +
                nudge);
    // Ties of rounding to an integer, to f16 and to f32.
    case 4: return sign | (float_bits(type, dice.one_of({0.5, 1.5, 2.5, 2049.0, 2051.0, 65520.0, 16777217.0})) + nudge);
    case 5:
    case 6: return sign | float_bits(type, dice.below(9));
    default: return sign | float_bits(type, dice.below(100000) / 997.0);
    }
}

uint64_t integer_constant(Dice& dice, Type type) {
    const uint64_t power = 1ULL << dice.below(bit_width(type)), nudge = dice.below(3) - 1ULL;
    switch (dice.below(10)) {
    case 0:
    case 1: return dice.bits();
    case 2: return sign_bit(type) + nudge;
    case 3: return power + nudge;
    // Ties of rounding to f32 and f64.
    case 4: return (power | power >> dice.one_of({11, 24, 53})) + nudge;
    case 5: return 0ULL - dice.below(9);
    case 6: return dice.below(300);
    default: return dice.below(9);
    }
}

std::vector<std::byte> make_pattern(Fill fill) {
    Dice dice(static_cast<uint64_t>(fill));
    std::vector<std::byte> bytes(pattern_bytes);
    for (size_t at = 0; at < bytes.size() && fill != Fill::zeros; at += 8) {
        const Type any = dice.one_of({Type::i8, Type::i16, Type::i32, Type::i64, Type::f16, Type::f32, Type::f64});
        const Type type = fill == Fill::edges ? any : fill == Fill::floats ? Type::f32 : Type::i32;
        for (unsigned part = 0; part < 8; part += byte_width(type)) {
            const uint64_t bits = fill == Fill::indices && dice.percent(97) ? dice.below(100) : dice.constant(type);
            std::memcpy(&bytes[at + part], &bits, byte_width(type));
        }
    }
    return bytes;
}

}  // namespace

uint64_t Dice::constant(Type type) {
    if (is_bool(type)) return below(2);
    return (is_float(type) ? float_constant(*this, type) : integer_constant(*this, type)) & all_ones(type);
}

void fill(const Contents& contents, std::vector<std::byte>& bytes) {
    static const std::array patterns{make_pattern(Fill::edges), make_pattern(Fill::indices), make_pattern(Fill::floats),
                                     make_pattern(Fill::zeros)};
    const std::byte* pattern = patterns[static_cast<size_t>(contents.fill)].data();
    bytes.clear();
    for (size_t from = contents.phase * size_t{8} % pattern_bytes; bytes.size() < contents.size; from = 0) {
        bytes.insert(bytes.end(), pattern + from,
                     pattern + std::min<size_t>(pattern_bytes, from + contents.size - bytes.size()));
    }
}

}  // namespace heddle::fuzz
