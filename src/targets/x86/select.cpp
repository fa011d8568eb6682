#include <utility>

#include "targets/x86/selector.h"
#include "targets/x86/x86.h"

namespace heddle::x86 {

using codegen::Touches;

File Selector::file_for(Type type) const {
    if (is_vector(type) && is_bool(type) && avx512_) return File::mask;
    return is_vector(type) || is_float(type) ? File::vector : File::scalar;
}

Lanes Selector::pool_entry(const Inst& inst) const {
    const File file = file_for(inst.type);
    const Lanes lanes = lanes_of(inst, file, width_);
    if (file != File::mask) return lanes;
    Lanes packed{};
    for (unsigned l = 0; l < width_; ++l) packed[0] |= (lanes[l] & 1) << l;
    return packed;
}

Instruction Selector::make(M m, Reg first, Reg second, int32_t immediate) const {
    const Form form = describe(m).form;
    const bool unary = form == Form::vm || form == Form::vmi;
    const bool binary = form <= Form::vvmi || form == Form::kvmi || form == Form::rm || form == Form::rm_commuting ||
                        m == M::vcmp_to_mask;
    const bool overwrites = form == Form::rm || form == Form::rm_commuting || form == Form::rri;
    return {.op = static_cast<uint16_t>(m),
            .latency = latency_of(m, avx512_),
            .foldable = static_cast<uint8_t>(unary    ? slot::bit(slot::first)
                                             : binary ? slot::bit(slot::second)
                                                      : 0),
            .tied = static_cast<uint8_t>(
                overwrites ? slot::bit(slot::first) | (form == Form::rm_commuting ? slot::bit(slot::second) : 0) : 0),
            .commutes = form == Form::vvm_commuting || form == Form::rm_commuting,
            .immediate = immediate,
            .regs = {0, 0, first, second}};
}

void Selector::set_address(Instruction& instruction, Value access) {
    const Inst& inst = p[access];
    instruction.regs[slot::base] = reg(inst.args[0]);
    instruction.regs[slot::index] = reg(inst.args[1]);
    instruction.scale = static_cast<uint8_t>(inst.scale());
    instruction.displacement = static_cast<int32_t>(inst.offset());
    instruction.foldable = 0;
    instruction.commutes = false;
    instruction.touches = touches_of(access);
}

// Makes v the instruction's memory operand, if it is a read that nothing else needs.
bool Selector::fold_read(Instruction& instruction, Value v) {
    const Type type = p[v].type;
    while ((p[v].op == Op::splat || p[v].op == Op::bitcast) && is_absorbed(v)) v = p[v].args[0];
    const Inst& read = p[v];
    if (read.op != Op::read || read.args[2] != 0 || read.bytes != byte_width(type) || !is_absorbed(v) || !is_current(v))
        return false;
    if (!is_vector(read.type) && (!avx512_ || read.bytes != 4)) return false;
    set_address(instruction, v);
    instruction.latency += latency_of(M::vload, avx512_);
    if (!is_vector(read.type)) instruction.variant |= broadcasts;
    return true;
}

Reg Selector::select_read(Value v) {
    const Inst& inst = p[v];
    const File file = file_for(inst.type);
    M m = inst.op == Op::gather ? M::vgather
          : inst.bytes == 1     ? M::vpmovzxbd
          : inst.bytes == 2     ? M::vpmovzxwd
          : inst.bytes == 16    ? M::vload_quad
                                : M::vload;
    if (!is_vector(inst.type)) m = file == File::scalar ? M::load : inst.bytes == 4 ? M::vbroadcastss : M::vbroadcastsd;
    Instruction instruction = make(m);
    set_address(instruction, v);
    instruction.latency = std::max(instruction.latency, latency_of(file == File::scalar ? M::load : M::vload, avx512_));
    instruction.bytes = inst.bytes;
    instruction.regs[slot::mask] = reg(inst.args[2]);
    if (inst.op == Op::gather) {
        instruction.regs[slot::temporary] = f.add_virtual(file_for(Type::vb1));
        instruction.writes_early = true;
    }
    return emit(instruction, file);
}

// Readies 32-bit lanes, whose values fit, for a store of `bytes` each. Narrowing saturates, so it can stand in for a
// clamp, or on AVX-512, where it is unsigned and part of the store, for the upper half of one.
Reg Selector::narrowed(Value v, unsigned bytes) {
    const Inst &least = p[v], &most = p[least.op == Op::smin ? least.args[0] : 0];
    const bool clamps = most.op == Op::smax && p.is_constant(most.args[1], 0) &&
                        p.is_constant(least.args[1], all_ones(int_type(8 * bytes)));
    if (avx512_) return reg(clamps ? least.args[0] : v);
    const Reg lanes = reg(clamps ? most.args[0] : v);
    const Reg words = vector(M::vpermq, vector(bytes == 2 ? M::vpackusdw : M::vpackssdw, lanes, lanes), 0, 0x08);
    return bytes == 2 ? words : vector(M::vpackuswb, words, words);
}

// A write of what was read from the same place, plus something.
bool Selector::select_update(Value v) {
    const Inst &inst = p[v], &sum = p[inst.args[3]];
    if (sum.op != Op::add || is_vector(sum.type) || inst.bytes < 4 || !is_absorbed(inst.args[3])) return false;
    for (unsigned side = 0; side < 2; ++side) {
        const Value old = sum.args[side], addend = sum.args[1 - side];
        const Inst& read = p[old];
        const bool same_place = read.op == Op::read && read.bytes == inst.bytes && read.imm == inst.imm &&
                                read.args[0] == inst.args[0] && read.args[1] == inst.args[1];
        if (!same_place || !is_absorbed(old) || !is_current(old)) continue;
        Instruction instruction =
            make(M::add_to, immediate(addend) ? 0 : reg(addend), 0, immediate(addend).value_or(0));
        instruction.bytes = inst.bytes;
        set_address(instruction, v);
        emit(instruction);
        return true;
    }
    return false;
}

void Selector::select_write(Value v) {
    if (select_update(v)) return;
    const Inst& inst = p[v];
    const Inst& value = p[inst.args[3]];
    const Type type = value.type;
    const bool is_low = is_vector(type) ? inst.bytes == 16 : is_float(type);
    Instruction instruction = make(is_low            ? M::vstore_low
                                   : is_vector(type) ? M::vstore
                                                     : M::store,
                                   reg(is_low && value.op == Op::first_lane ? value.args[0] : inst.args[3]));
    instruction.bytes = inst.bytes;
    if (is_vector(type) && inst.bytes < 4) {
        instruction = make(avx512_ ? M::vstore : M::vstore_low, narrowed(inst.args[3], inst.bytes));
        instruction.bytes = static_cast<uint8_t>(inst.bytes * (avx512_ ? 1 : width_));
    }
    set_address(instruction, v);
    instruction.regs[slot::mask] = reg(inst.args[2]);
    emit(instruction);
}

Reg Selector::select(Value v) {
    const Inst& inst = p[v];
    switch (inst.op) {
    case Op::read:
    case Op::gather: return select_read(v);
    case Op::write: select_write(v); return 0;
    case Op::fetch_add:
    case Op::compare_swap: {
        Instruction instruction =
            make(inst.op == Op::fetch_add ? M::xadd : M::cmpxchg, reg(inst.args[3]), reg(inst.args[2]));
        set_address(instruction, v);
        instruction.bytes = inst.bytes;
        return emit(instruction, File::scalar);
    }
    case Op::call: {
        Instruction instruction = make(M::call, reg(inst.args[0]), reg(inst.args[1]));
        instruction.touches = Touches::writes;
        instruction.calls = true;
        emit(instruction);
        return 0;
    }
    case Op::clock: {
        Instruction instruction = make(M::rdtsc);
        instruction.touches = Touches::writes;
        return emit(instruction, File::scalar);
    }
    case Op::fence: {
        Instruction instruction = make(M::drain);
        instruction.touches = Touches::writes;
        if ((inst.flags & flag::atomic) != 0) emit(instruction);  // loads acquire and stores release anyway
        return 0;
    }
    case Op::bitcast: return reg(inst.args[0]);
    case Op::splat:
    case Op::first_lane:
    case Op::mask_bits:
    case Op::half_of:
    case Op::quad_of:
    case Op::insert_quad:
    case Op::join:
    case Op::permute:
    case Op::shuffle:
    case Op::from_half:
    case Op::to_half: return select_lanes(v);
    default: return file_for(inst.type) == File::scalar ? select_scalar(v) : select_vector(v);
    }
}

codegen::Function select(const Program& p, bool avx512) { return Selector(p, avx512).run(); }

}  // namespace heddle::x86
