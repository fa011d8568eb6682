// Operations that move data between lanes, or between register files.
#include <algorithm>
#include <bit>

#include "targets/arm64/selector.h"

namespace heddle::arm64 {
namespace {

constexpr uint32_t each_byte = 0x01010101, byte_numbers = 0x03020100;

struct Shuffle {
    std::array<uint8_t, lane_count> lanes;  // of two registers, laid end to end
    M m;
    uint8_t bytes, immediate = 0;
};

// clang-format off
constexpr Shuffle shuffles[] = {
    {{0, 4, 1, 5}, M::Zip1, 4},         {{2, 6, 3, 7}, M::Zip2, 4},
    {{0, 2, 4, 6}, M::Uzp1, 4},         {{1, 3, 5, 7}, M::Uzp2, 4},
    {{0, 4, 2, 6}, M::Trn1, 4},         {{1, 5, 3, 7}, M::Trn2, 4},
    {{0, 1, 4, 5}, M::Zip1, 8},         {{2, 3, 6, 7}, M::Zip2, 8},
    {{1, 2, 3, 4}, M::extract, 1, 4},   {{2, 3, 4, 5}, M::extract, 1, 8},   {{3, 4, 5, 6}, M::extract, 1, 12},
    {{1, 0, 3, 2}, M::Rev64, 4},
    {{0, 0, 0, 0}, M::Dup, 4, 0},       {{1, 1, 1, 1}, M::Dup, 4, 1},
    {{2, 2, 2, 2}, M::Dup, 4, 2},       {{3, 3, 3, 3}, M::Dup, 4, 3},
};
// clang-format on

}  // namespace

Selector::Element Selector::element_of(Value scalar) {
    return elements_[scalar].reg != 0 ? elements_[scalar] : Element{reg(scalar)};
}

// Where a 32-bit lane of v can be had, without the splat that may have made v.
Selector::Element Selector::lane_of(Value v, unsigned lane) {
    while (p[v].op == Op::bitcast) v = p[v].args[0];
    if (p[v].op == Op::splat && p[v].type == Type::vf32) return element_of(p[v].args[0]);
    return {reg(v), static_cast<uint8_t>(lane)};
}

// A register whose first lane is v's.
Reg Selector::lowest(Value v) {
    while (p[v].op == Op::bitcast && bit_width(p[v].type) == bit_width(p[p[v].args[0]].type)) v = p[v].args[0];
    return reg(p[v].op == Op::splat && is_float(p[v].type) ? p[v].args[0] : v);
}

Reg Selector::splat_mask(Value condition) {
    Instruction ones = make(M::set, 0, 0, 0, 0, -1);
    set_condition(ones, condition);
    return vector(M::from_scalar, 4, emit(ones, File::scalar));
}

Reg Selector::select_splat(const Inst& inst) {
    const Value x = inst.args[0];
    const unsigned bytes = byte_width(inst.type);
    if (is_bool(inst.type)) return splat_mask(x);
    const bool reads = p[x].op == Op::read && p[x].bytes == bytes && is_current(x) && elements_[x].reg == 0;
    if (reads && (is_int(inst.type) || is_absorbed(x))) return emit(access(M::load_splat, bytes, x), File::vector);
    if (is_int(inst.type)) return vector(M::from_scalar, bytes, reg(x));
    const Element element = element_of(x);
    return vector(M::Dup, bytes, element.reg, 0, 0, element.lane);
}

Reg Selector::insert(Reg into, unsigned lane, Element from, unsigned bytes) {
    Instruction instruction = make(M::insert, bytes, from.reg, 0, into, static_cast<int32_t>(lane));
    instruction.scale = from.lane;
    return emit(instruction, File::vector);
}

// For tbl and tbx: lane l is lane table[l] - first, rotated by some bytes. They pass over a lane that is out of range.
Reg Selector::byte_table(unsigned rotation, const Lanes& table, uint32_t first) {
    Lanes bytes{};
    for (unsigned l = 0; l < lane_count; ++l) {
        const uint32_t lane = std::min(table[l] - first, lane_count);
        bytes[l] = std::rotl(byte_numbers, static_cast<int>(8 * rotation)) + (4 * each_byte * lane);
    }
    return constant(File::vector, bytes);
}

std::optional<Reg> Selector::shuffle_at_once(Reg x, Reg y, const Lanes& table) {
    const auto source = [&](uint32_t lane, bool swapped) { return (lane < lane_count) != swapped ? x : y; };
    for (const Shuffle& shuffle : shuffles) {
        for (const bool swapped : {false, true}) {
            bool matches = true;
            for (unsigned l = 0; l < lane_count; ++l) {
                matches &= shuffle.lanes[l] % lane_count == table[l] % lane_count &&
                           source(shuffle.lanes[l], swapped) == source(table[l], false);
            }
            if (!matches) continue;
            const Reg second = shuffle.lanes.back() < lane_count ? 0 : source(lane_count, swapped);
            return vector(shuffle.m, shuffle.bytes, source(0, swapped), second, 0, shuffle.immediate);
        }
    }
    return {};
}

Reg Selector::select_shuffle(Value x, Value y, const Lanes& table) {
    const std::array sources{x, y};
    std::array<unsigned, 2> in_place{}, taken{};
    for (unsigned l = 0; l < lane_count; ++l) {
        in_place[table[l] / lane_count] += table[l] % lane_count == l ? 1 : 0;
        ++taken[table[l] / lane_count];
    }
    const unsigned kept = in_place[1] > in_place[0] ? 1 : 0;
    if (in_place[kept] < 3) {
        if (const std::optional<Reg> result = shuffle_at_once(reg(x), reg(y), table)) return *result;
        // The source that has most of the lanes is put in order first.
        const unsigned most = taken[1] > taken[0] ? 1 : 0;
        const Reg ordered = vector(M::Tbl, 1, reg(sources[most]), byte_table(0, table, most * lane_count));
        if (taken[most] == lane_count) return ordered;
        return vector(M::Tbx, 1, reg(sources[1 - most]), byte_table(0, table, (1 - most) * lane_count), ordered);
    }
    for (unsigned l = 0; l < lane_count; ++l) {
        if (table[l] != (kept * lane_count) + l)
            return insert(reg(sources[kept]), l, lane_of(sources[table[l] / lane_count], table[l] % lane_count), 4);
    }
    return reg(sources[kept]);
}

Reg Selector::select_permute(const Inst& inst) {
    const Value x = inst.args[0], lanes = inst.args[1];
    if (p[lanes].op == Op::lanes) {
        Lanes table = p.tables[p[lanes].imm];
        for (uint32_t& lane : table) lane %= lane_count;
        return select_shuffle(x, x, table);
    }
    const Reg within = vector(M::And, 1, reg(lanes), vector_constant(Type::i32, lane_count - 1));
    const Reg step = vector_constant(Type::i32, uint64_t{4} * each_byte);
    return vector(M::Tbl, 1, reg(x), vector(M::Mla, 4, within, step, vector_constant(Type::i32, byte_numbers)));
}

// The lower two lanes of v, at twice the width.
Reg Selector::widened(M lower, M upper, Value v) {
    return p[v].op == Op::half_of ? vector(upper, 4, reg(p[v].args[0])) : vector(lower, 4, reg(v));
}

Reg Selector::select_lanes(Value v) {
    const Inst& inst = p[v];
    const Inst &left = p[inst.args[0]], &right = p[inst.args[1]];
    if (inst.op == Op::splat) return select_splat(inst);
    const Reg x = reg(inst.args[0]);
    switch (inst.op) {
    case Op::first_lane:
        if (is_float(inst.type)) return lowest(inst.args[0]);
        return emit(make(M::to_scalar, byte_width(inst.type), lowest(inst.args[0])), File::scalar);
    case Op::mask_bits: {
        const Reg bits = vector(M::And, 1, x, constant(File::vector, {1, 2, 4, 8}));
        const Reg pairs = vector(M::Addp, 4, bits, bits);
        return emit(make(M::to_scalar, 4, vector(M::Addp, 4, pairs, pairs)), File::scalar);
    }
    case Op::half_of:
        if (is_bool(inst.type)) return vector(inst.imm == 0 ? M::Zip1 : M::Zip2, 4, x, x);
        return inst.imm == 0 ? x : vector(M::Dup, 8, x, 0, 0, 1);
    case Op::join:
        if (left.op == Op::trunc && right.op == Op::trunc)
            return vector(M::Uzp1, 4, reg(left.args[0]), reg(right.args[0]));
        return is_bool(inst.type) ? vector(M::Uzp1, 4, x, reg(inst.args[1])) : vector(M::Zip1, 8, x, reg(inst.args[1]));
    case Op::from_half: return vector(M::Fcvtl, 2, vector(M::Xtn, 2, x));
    case Op::to_half: return vector(M::Uxtl, 2, vector(M::Fcvtn, 2, x));
    case Op::permute: return select_permute(inst);
    default: return select_shuffle(inst.args[0], inst.args[1], p.tables[p[inst.args[2]].imm]);
    }
}

}  // namespace heddle::arm64
