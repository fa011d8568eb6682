// Operations that move data between lanes, or between register files.
#include <algorithm>

#include "targets/x86/selector.h"

namespace heddle::x86 {
namespace {

Instruction sized(Instruction instruction, unsigned bytes) {
    instruction.bytes = static_cast<uint8_t>(bytes);
    return instruction;
}

}  // namespace

Reg Selector::splat_mask(Value condition) {
    const Reg ones = scalar(M::imul, Type::i32, reg(condition), 0, -1);
    return emit(sized(make(avx512_ ? M::kfrom_scalar : M::vfrom_scalar, ones), 4), file_for(Type::vb1));
}

Reg Selector::select_splat(const Inst& inst) {
    const Value x = inst.args[0];
    const unsigned bytes = byte_width(inst.type);
    if (is_float(inst.type)) return reg(x);
    if (is_bool(inst.type)) return splat_mask(x);
    if (p[x].op != Op::read || p[x].bytes != bytes || !is_current(x))
        return emit(sized(make(M::vfrom_scalar, reg(x)), bytes), File::vector);
    Instruction instruction = make(bytes == 4 ? M::vbroadcastss : M::vbroadcastsd);
    set_address(instruction, x);
    return emit(instruction, File::vector);
}

Reg Selector::permuted(Reg source, const Lanes& table) {
    bool identity = true, in_quads = true;
    int32_t control = 0;
    for (unsigned l = 0; l < width_; ++l) {
        identity &= table[l] == l;
        in_quads &= table[l % 4] < 4 && table[l] == table[l % 4] + (l & ~3U);
        if (l < 4) control |= static_cast<int32_t>((table[l] & 3) << (2 * l));
    }
    if (identity) return source;
    if (const std::optional<Reg> result = in_quads ? std::nullopt : shuffle_whole_quads(source, source, table))
        return *result;
    return in_quads ? vector(M::vpshufd, source, 0, control)
                    : vector(M::vpermps, constant(File::vector, table), source);
}

std::optional<Reg> Selector::shuffle_in_quads(Reg x, Reg y, const Lanes& table) {
    int32_t control = 0;
    for (unsigned l = 0; l < width_; ++l) {
        if (table[l] != (table[l % 4] % 4) + (l & ~3U) + (l % 4 < 2 ? 0 : width_)) return {};
        control |= static_cast<int32_t>((table[l] % 4) << (2 * (l % 4)));
    }
    return vector(M::vshufps, x, y, control);
}

// On AVX-512, two quads of x and then two of y need no table.
std::optional<Reg> Selector::shuffle_whole_quads(Reg x, Reg y, const Lanes& table) {
    if (!avx512_) return {};
    int32_t control = 0;
    for (unsigned l = 0; l < width_; ++l) {
        const uint32_t quad = table[l & ~3U] / 4 % 4;
        if (table[l] != (4 * quad) + (l % 4) + (l < 8 || x == y ? 0 : width_)) return {};
        control |= static_cast<int32_t>(quad << (l / 4 * 2));
    }
    return vector(M::vshuff32x4, x, y, control);
}

// vshufps takes two lanes from each source in each 128-bit half; vperm2f128 takes any two halves.
std::optional<Reg> Selector::shuffle_in_halves(Reg x, Reg y, const Lanes& table) {
    std::array<std::vector<uint32_t>, 2> places;
    std::vector<uint32_t> halves;
    const auto rank_in = [](std::vector<uint32_t>& seen, uint32_t wanted) {
        if (std::ranges::find(seen, wanted) == seen.end()) seen.push_back(wanted);
        return static_cast<uint32_t>(std::ranges::find(seen, wanted) - seen.begin());
    };
    Lanes after_shuffle{}, after_halves{};
    for (unsigned l = 0; l < width_; ++l) {
        const uint32_t source = table[l] / 8;
        after_shuffle[l] = (table[l] & 4) + (2 * source) + rank_in(places[source], table[l] % 4);
        after_halves[l] = (4 * rank_in(halves, table[l] / 4)) + (table[l] % 4);
    }
    if (halves.size() <= 2)
        return permuted(vector(M::vperm2f128, x, y, static_cast<int32_t>(halves.front() | halves.back() << 4)),
                        after_halves);
    if (places[0].size() > 2 || places[1].size() > 2) return {};
    const uint32_t control = places[0].front() | places[0].back() << 2 | places[1].front() << 4 | places[1].back() << 6;
    return permuted(vector(M::vshufps, x, y, static_cast<int32_t>(control)), after_shuffle);
}

Reg Selector::shuffle_on_avx2(Reg x, Reg y, const Lanes& table) {
    Lanes within{};
    std::array<int32_t, 2> read{};
    int32_t written_by_y = 0;
    for (unsigned l = 0; l < width_; ++l) {
        within[l] = table[l] % 8;
        read[table[l] / 8] |= 1 << within[l];
        written_by_y |= static_cast<int32_t>(table[l] / 8 << l);
    }
    if ((read[0] & read[1]) == 0) return permuted(vector(M::vblendps, x, y, read[1]), within);
    if (const std::optional<Reg> result = shuffle_in_halves(x, y, table)) return *result;
    const Reg from_x = permuted(x, within);
    return vector(M::vblendps, from_x, permuted(y, within), written_by_y);
}

Reg Selector::select_insert(const Inst& inst) {
    const Value quad = inst.args[1];
    const bool folds = p[quad].op == Op::read && p[quad].bytes == 16 && is_absorbed(quad) && is_current(quad);
    Instruction instruction = make(avx512_ ? M::vinserti32x4 : M::vinserti128, reg(inst.args[0]), folds ? 0 : reg(quad),
                                   static_cast<int32_t>(inst.imm));
    if (folds) set_address(instruction, quad);
    return emit(instruction, File::vector);
}

Reg Selector::select_half(const Inst& inst) {
    Reg x = reg(inst.args[0]);
    if (file_for(inst.type) == File::mask) return inst.imm == 0 ? x : emit(make(M::kshiftrw, x, 0, 8), File::mask);
    if (inst.imm != 0) x = vector(avx512_ ? M::vextracti64x4 : M::vextracti128, x, 0, 1);
    return is_bool(inst.type) ? vector(M::vpmovsxdq, x) : x;
}

Reg Selector::select_join(const Inst& inst) {
    const Reg low = reg(inst.args[0]), high = reg(inst.args[1]);
    if (!is_bool(inst.type)) return vector(avx512_ ? M::vinserti64x4 : M::vinserti128, low, high, 1);
    if (avx512_) return emit(make(M::kunpckbw, high, low), File::mask);
    return vector(M::vpermq, vector(M::vshufps, low, high, 0x88), 0, 0xd8);
}

Reg Selector::select_lanes(Value v) {
    const Inst& inst = p[v];
    if (inst.op == Op::splat) return select_splat(inst);
    const Reg x = reg(inst.args[0]);
    const unsigned bytes = byte_width(inst.type);
    switch (inst.op) {
    case Op::first_lane:
        if (is_float(inst.type)) return vector(bytes == 4 ? M::vbroadcastss : M::vbroadcastsd, x);
        return emit(sized(make(M::vto_scalar, x), bytes), File::scalar);
    case Op::mask_bits: return emit(make(M::mask_to_scalar, x), File::scalar);
    case Op::half_of: return select_half(inst);
    case Op::quad_of: return vector(avx512_ ? M::vextracti32x4 : M::vextracti128, x, 0, static_cast<int32_t>(inst.imm));
    case Op::insert_quad: return select_insert(inst);
    case Op::join: return select_join(inst);
    case Op::trunc:
        return avx512_ ? emit(sized(make(M::vnarrow, x), 8), File::vector) : permuted(x, {0, 2, 4, 6, 0, 2, 4, 6});
    case Op::from_half:
        return vector(M::vcvtph2ps,
                      avx512_ ? emit(sized(make(M::vnarrow, x), 4), File::vector) : narrowed(inst.args[0], 2));
    case Op::to_half: return vector(M::vpmovzxwd, vector(M::vcvtps2ph, x));
    case Op::permute:
        if (p[inst.args[1]].op != Op::lanes) return vector(M::vpermps, reg(inst.args[1]), x);
        return permuted(x, p.tables[p[inst.args[1]].imm]);
    default: {
        if (p[inst.args[2]].op == Op::lanes) {
            const Lanes& table = p.tables[p[inst.args[2]].imm];
            if (const std::optional<Reg> result = shuffle_in_quads(x, reg(inst.args[1]), table)) return *result;
            if (const std::optional<Reg> result = shuffle_whole_quads(x, reg(inst.args[1]), table)) return *result;
            if (!avx512_) return shuffle_on_avx2(x, reg(inst.args[1]), table);
        }
        Instruction instruction = make(M::vpermt2ps, x, reg(inst.args[1]));
        instruction.regs[slot::third] = reg(inst.args[2]);
        instruction.tied = slot::bit(slot::first) | slot::bit(slot::third);
        instruction.foldable = slot::bit(slot::second);
        return emit(instruction, File::vector);
    }
    }
}

}  // namespace heddle::x86
