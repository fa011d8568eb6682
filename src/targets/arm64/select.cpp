#include <algorithm>
#include <tuple>
#include <utility>

#include "ir/error.h"
#include "targets/arm64/arm64.h"
#include "targets/arm64/selector.h"

namespace heddle::arm64 {

using codegen::Touches;

Selector::Selector(const Program& program) : codegen::Selector(program), elements_(p.size()), needs_lanes_(p.size()) {
    for (Value v = 1; v < p.size(); ++v) {
        const size_t factors = p[v].op == Op::fmul || p[v].op == Op::fma ? 2 : 0;
        for (const Value operand : p.operands(v).subspan(factors)) needs_lanes_[operand] = true;
    }
}

File Selector::file_for(Type type) const { return is_vector(type) || is_float(type) ? File::vector : File::scalar; }

Lanes Selector::pool_entry(const Inst& inst) const { return lanes_of(inst, file_for(inst.type), lane_count); }

Instruction Selector::make(M m, unsigned bytes, Reg first, Reg second, Reg third, int32_t immediate) {
    const bool is_tied = third != 0 && describe(m).form != Form::rrrr && m != M::fmadd && m != M::fmsub;
    return {.op = static_cast<uint16_t>(m),
            .latency = describe(m).latency,
            .tied = is_tied ? slot::bit(slot::third) : uint8_t{0},
            .bytes = static_cast<uint8_t>(bytes),
            .immediate = immediate,
            .regs = {0, 0, first, second, third}};
}

Selector::Index Selector::index_of(Value v, uint32_t scale) {
    const bool extends = p[v].op == Op::sext;
    return {reg(extends ? p[v].args[0] : v), static_cast<uint8_t>(scale), extends};
}

// base + index, or else base + number. The registers of a gang, and a stencil's taps, need the same few sums.
Reg Selector::shared_sum(Reg base, Index index, int32_t number) {
    constexpr size_t lookback = 12;
    if (index.reg == 0 && !is_sum_immediate(number)) {
        const auto low = static_cast<uint32_t>(std::exchange(number, 0));
        index = {constant(File::scalar, {low}), 1, true};
    }
    Instruction sum = make(M::scalarAdd, 8, base, index.reg, 0, number);
    sum.scale = index.scale;
    sum.variant = index.is_word ? signed_word : 0;
    const auto key = [](const Instruction& i) {
        return std::tuple(i.regs[slot::first], i.regs[slot::second], i.scale, i.variant, i.immediate);
    };
    for (size_t i = sums_.size(); i-- > 0 && i + lookback >= sums_.size() && sums_[i].block == f.blocks.size();) {
        if (key(sums_[i].instruction) == key(sum)) return sums_[i].instruction.regs[slot::result];
    }
    const Reg result = emit(sum, File::scalar);
    sums_.push_back({f.code.back(), f.blocks.size()});
    return result;
}

// A plain load or store takes an index or a displacement, and the other accesses take neither.
void Selector::set_address(Instruction& instruction, Value access, Index index, int32_t displacement) {
    const auto m = static_cast<M>(instruction.op);
    const bool plain = m == M::load || m == M::store;
    Reg base = reg(p[access].args[0]);
    instruction.touches = touches_of(access);
    if (plain && index.reg != 0 && displacement == 0 && (index.scale == 1 || index.scale == instruction.bytes)) {
        instruction.regs[slot::base] = base;
        instruction.regs[slot::index] = index.reg;
        instruction.scale = index.scale;
        instruction.variant = index.is_word ? signed_word : 0;
        return;
    }
    if (index.reg != 0) base = shared_sum(base, index, 0);
    for (const int32_t kept : {displacement, displacement & 0xfff, displacement & 0xff}) {
        if (!plain || !is_displacement(kept, instruction.bytes)) continue;
        instruction.displacement = kept;
        break;
    }
    const int32_t rest = displacement - instruction.displacement;
    instruction.regs[slot::base] = rest != 0 ? shared_sum(base, {}, rest) : base;
}

Instruction Selector::access(M m, unsigned bytes, Value v) {
    Instruction instruction = make(m, bytes);
    set_address(instruction, v, index_of(p[v].args[1], p[v].scale()), static_cast<int32_t>(p[v].offset()));
    return instruction;
}

// Arm only promises that each word moves at once if the instruction names the lanes, as these do.
bool Selector::moves_fields(const Inst& access, Type type) {
    return access.bytes > vector_bytes ||
           (is_vector(type) && access.bytes == 4 && (access.flags & flag::volatile_) != 0);
}

Instruction Selector::access_fields(M m, Value v) {
    Instruction instruction = access(m, 4, v);
    instruction.run = std::max(p[v].bytes / vector_bytes, 1U);
    instruction.regs[slot::index] = std::exchange(instruction.regs[slot::base], 0);
    return instruction;
}

void Selector::write_fields(Value v) {
    Instruction instruction = access_fields(M::store_fields, v);
    Value fields = p[v].args[3];
    for (unsigned n = instruction.run - 1; n > 0; --n, fields = p[fields].args[0])
        instruction.regs[slot::first + n] = reg(p[fields].args[1]);
    instruction.regs[slot::first] = reg(fields);
    emit(instruction);
}

// Four floats in a row are one load, since a multiplication can take any lane.
bool Selector::read_neighbours(Value v) {
    constexpr Value lookahead = 256;
    const Inst& first = p[v];
    if (first.type != Type::f32 || (first.flags & flag::volatile_) != 0) return false;
    std::array<Value, lane_count> members{v};
    for (Value w = v + 1, found = 1; found < lane_count; ++w) {
        const Inst& inst = p[std::min(w, p.size() - 1)];
        if (w >= std::min(v + lookahead, p.size()) || info(inst.op).imm == Imm::structure) return false;
        if (has(inst.op, property::effect) && !p.memories[first.memory].invariant) return false;
        const bool alike = inst.op == Op::read && inst.type == first.type && inst.flags == first.flags &&
                           inst.memory == first.memory && inst.args == first.args && inst.scale() == first.scale();
        if (alike && inst.offset() == first.offset() + (4 * found)) members[found++] = w;
    }
    const Reg loaded = emit(access(M::load, vector_bytes, v), File::vector);
    for (unsigned l = 0; l < lane_count; ++l) elements_[members[l]] = {loaded, static_cast<uint8_t>(l)};
    return true;
}

Reg Selector::select_read(Value v) {
    const Inst& inst = p[v];
    ensure(inst.args[2] == 0, "NEON has no masked load");
    if (moves_fields(inst, inst.type)) return emit(access_fields(M::load_fields, v), File::vector);
    if (elements_[v].reg != 0 || read_neighbours(v)) {
        const auto [loaded, lane] = elements_[v];
        return lane == 0 ? loaded : vector(M::Dup, 4, loaded, 0, 0, lane);
    }
    if (!is_vector(inst.type)) return emit(access(M::load, inst.bytes, v), file_for(inst.type));
    Reg loaded = emit(access(M::load, std::min(lane_count * inst.bytes, vector_bytes), v), File::vector);
    for (unsigned bytes = inst.bytes; bytes < 4; bytes *= 2) loaded = vector(M::Uxtl, bytes, loaded);
    return loaded;
}

// The indices cross to the scalar registers two at a time.
Reg Selector::select_gather(Value v) {
    const Inst& inst = p[v];
    ensure(inst.args[2] == 0, "NEON has no masked gather");
    const unsigned bytes = byte_width(inst.type);
    Reg result = 0, pair = 0;
    for (unsigned l = 0; l < vector_bytes / bytes; ++l) {
        if (l % 2 == 0)
            pair = emit(make(M::to_scalar, 8, reg(inst.args[1]), 0, 0, static_cast<int32_t>(l / 2)), File::scalar);
        const Reg index = l % 2 == 0 ? pair : scalar(M::scalarLsr, Type::i64, pair, 0, 32);
        Instruction load = make(M::load, inst.bytes);
        set_address(load, v, {index, static_cast<uint8_t>(inst.scale()), true}, static_cast<int32_t>(inst.offset()));
        const Reg loaded = emit(load, File::vector);
        result = l == 0 ? loaded : insert(result, l, {loaded}, bytes);
    }
    return result;
}

void Selector::select_write(Value v) {
    const Inst& inst = p[v];
    ensure(inst.args[2] == 0, "NEON has no masked store");
    const Inst& value = p[inst.args[3]];
    if (moves_fields(inst, value.type)) return write_fields(v);
    Reg stored = value.op == Op::first_lane ? lowest(value.args[0]) : reg(inst.args[3]);
    const bool whole = is_vector(value.type);
    for (unsigned bytes = 2; whole && bytes >= inst.bytes; bytes /= 2) stored = vector(M::Xtn, bytes, stored);
    Instruction instruction = access(M::store, whole ? std::min(lane_count * inst.bytes, vector_bytes) : inst.bytes, v);
    instruction.regs[slot::first] = stored;
    emit(instruction);
}

Reg Selector::select_effect(Value v) {
    const Inst& inst = p[v];
    Instruction instruction = make(inst.op == Op::clock ? M::clock : M::fence, 8);
    if (inst.op == Op::call) {
        instruction = make(M::call, 8, reg(inst.args[0]), reg(inst.args[1]));
        instruction.calls = true;
    } else if (inst.op == Op::fetch_add || inst.op == Op::compare_swap) {
        instruction = access(inst.op == Op::fetch_add ? M::fetch_add : M::compare_swap, inst.bytes, v);
        instruction.regs[slot::first] = reg(inst.args[3]);
        instruction.regs[slot::second] = reg(inst.args[2]);
        instruction.writes_early = true;
    }
    instruction.touches = Touches::writes;
    if (inst.type != Type::none) return emit(instruction, File::scalar);
    emit(instruction);
    return 0;
}

Reg Selector::select(Value v) {
    const Inst& inst = p[v];
    switch (inst.op) {
    case Op::read: return select_read(v);
    case Op::gather: return select_gather(v);
    case Op::write: select_write(v); return 0;
    case Op::fetch_add:
    case Op::compare_swap:
    case Op::call:
    case Op::clock: return select_effect(v);
    case Op::fence: return (inst.flags & flag::volatile_) != 0 ? select_effect(v) : 0;
    case Op::bitcast: return reg(inst.args[0]);
    case Op::quad_of: return reg(inst.args[0]) + inst.low();
    case Op::insert_quad: return 0;  // write_fields takes it apart
    case Op::splat:
    case Op::first_lane:
    case Op::mask_bits:
    case Op::half_of:
    case Op::join:
    case Op::permute:
    case Op::shuffle:
    case Op::from_half:
    case Op::to_half: return select_lanes(v);
    default: return file_for(inst.type) == File::scalar ? select_scalar(v) : select_vector(v);
    }
}

codegen::Function select(const Program& p) { return Selector(p).run(); }

}  // namespace heddle::arm64
