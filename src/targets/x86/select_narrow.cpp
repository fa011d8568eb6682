// Operations on 32-bit lanes that one instruction on their bytes or halves can do.
#include <bit>

#include "opt/analysis.h"
#include "targets/x86/selector.h"

namespace heddle::x86 {
namespace {

constexpr uint32_t unmoved = 0x04030201;

// All ones in each byte that is not zero.
uint32_t filled(uint32_t bytes) {
    uint32_t mask = 0;
    for (uint32_t byte = 0xff; byte != 0; byte <<= 8) mask |= (bytes & byte) != 0 ? byte : 0;
    return mask;
}

uint32_t possible_bits(const Program& p, Value v) {
    const Interval range = find_nearby_range(p, v);
    return range.not_negative() ? std::bit_ceil(static_cast<uint64_t>(range.high) + 1) - 1 : ~0U;
}

}  // namespace

// A value that is made of the bytes of another.
struct Selector::Bytes {
    Value source = 0;
    uint32_t picks = unmoved;  // for each byte, which of the source's it is, counting from 1; or 0 for a zero
    bool saves = false;        // it is made through an instruction that nothing else needs
};

// Masks and shifts by whole bytes act on the picks just as they do on the value.
Selector::Bytes Selector::find_bytes(Value v, unsigned depth) const {
    const Inst& inst = p[v];
    const bool by_constant = p.is_constant(inst.args[1]);
    const uint32_t k = p[inst.args[1]].low();
    const bool shifts = inst.op == Op::shl || inst.op == Op::lshr || inst.op == Op::rotl;
    const bool moves_bytes =
        by_constant ? (shifts ? k % 8 == 0 : inst.op == Op::and_ && filled(k) == k) : inst.op == Op::or_;
    if (!moves_bytes || depth > 4 || !is_local(v)) return {v};
    Bytes bytes = find_bytes(inst.args[0], depth + 1);
    if (inst.op == Op::or_) {
        Bytes other = find_bytes(inst.args[1], depth + 1);
        if (other.source != bytes.source) return {v};
        const uint32_t possible = possible_bits(p, bytes.source);
        for (unsigned shift = 0; shift < 32; shift += 8) {
            for (uint32_t* picks : {&bytes.picks, &other.picks}) {
                const uint32_t pick = *picks >> shift & 0xff;
                if (pick != 0 && possible >> (8 * (pick - 1)) == 0) *picks ^= pick << shift;
            }
        }
        if ((filled(bytes.picks) & other.picks) != 0) return {v};
        bytes = {bytes.source, bytes.picks | other.picks, bytes.saves || other.saves};
    } else {
        bytes.picks = inst.op == Op::and_   ? bytes.picks & k
                      : inst.op == Op::shl  ? bytes.picks << k
                      : inst.op == Op::lshr ? bytes.picks >> k
                                            : std::rotl(bytes.picks, static_cast<int>(k));
    }
    if (depth != 0) bytes.saves = is_absorbed(v);
    return bytes;
}

std::optional<Reg> Selector::select_bytes(Value v) {
    const Bytes bytes = find_bytes(v, 0);
    // AVX2 has no other way to rotate.
    if (!bytes.saves && (avx512_ || p[v].op != Op::rotl)) return {};
    const uint32_t kept = filled(bytes.picks);
    Lanes table{};
    for (unsigned l = 0; l < width_; ++l)
        table[l] = (bytes.picks - (0x01010101 & kept) + (0x04040404 * (l % 4))) | (0x80808080 & ~kept);
    return vector(M::vpshufb, reg(bytes.source), constant(File::vector, table));
}

// Multiplying halves takes one operation where Intel's cores need two for whole lanes.
std::optional<Reg> Selector::select_halves(const Inst& inst) {
    const auto fits = [&](Value v) { return possible_bits(p, v) <= UINT16_MAX; };
    const Value x = inst.args[0], y = inst.args[1];
    if (inst.op == Op::mul && fits(x) && uint64_t{possible_bits(p, x)} * possible_bits(p, y) <= UINT16_MAX && fits(y))
        return vector(M::vpmullw, reg(x), reg(y));
    if (inst.op != Op::lshr || !p.is_constant(y) || !is_absorbed(x)) return {};
    // The result is n * factor >> shift, as for a division by a constant. n + (n >> k) is n * (2^k + 1) >> k.
    const Value n = p[x].args[0];
    const Inst& second = p[p[x].args[1]];
    uint64_t factor = second.imm, shift = p[y].imm;
    if (p[x].op == Op::add && second.op == Op::lshr && second.args[0] == n && p.is_constant(second.args[1])) {
        factor = (uint64_t{1} << p[second.args[1]].imm) + 1;
        shift += p[second.args[1]].imm;
    } else if (p[x].op != Op::mul || second.op != Op::constant) {
        return {};
    }
    if (shift > 16 || factor >> shift != 0 || !fits(n)) return {};
    return vector(M::vpmulhuw, reg(n), vector_constant(Type::i32, factor << (16 - shift)));
}

std::optional<Reg> Selector::select_narrow(Value v) {
    if (p[v].type != Type::vi32) return {};
    const std::optional<Reg> product = select_halves(p[v]);
    return product ? product : select_bytes(v);
}

}  // namespace heddle::x86
