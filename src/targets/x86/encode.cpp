// Allocated instructions to bytes, through Xbyak.
//
//     rbp - spill_bytes - 64 | room to save a borrowed register | spill slots | rbp: frame::Scratch
#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <cstring>
#include <optional>
#include <set>

#include "codegen/layout.h"
#include "ir/error.h"
#include "targets/x86/instructions.h"
#include "targets/x86/x86.h"

namespace heddle::x86 {
namespace {

using codegen::File;
using codegen::Function;
using codegen::home;
using codegen::Instruction;
using codegen::Location;
using codegen::Reg;
using Xbyak::Address;
using Xbyak::Operand;
using Xbyak::Opmask;
using Xbyak::Reg32e;
using Xbyak::Reg64;
using Xbyak::Xmm;
namespace slot = codegen::slot;

constexpr size_t longest_instruction = 48;  // with all that a special one may come to
constexpr int callee_saved[] = {Operand::RBX, Operand::RBP, Operand::R12, Operand::R13, Operand::R14, Operand::R15};

class Encoder final : public Xbyak::CodeGenerator {
public:
    Encoder(Function& f, bool avx512, std::vector<uint8_t>& bytes)
        : CodeGenerator(bytes.size(), bytes.data()),
          f_(f),
          avx512_(avx512),
          vector_bytes_(avx512 ? 64 : 32),
          borrowed_at_(-static_cast<int32_t>((f.spill_bytes + 127) & ~63U)),
          bytes_(bytes),
          pooled_at_(f.constants.size(), -1) {}

    codegen::Encoded run() {
        const std::vector<uint32_t> order = codegen::lay_out_blocks(f_);
        std::vector<uint32_t> starts(f_.blocks.size());
        for (const int reg : callee_saved) push(Reg64(reg));
        mov(rbp, rsi);
        for (size_t i = 0; i < order.size(); ++i) {
            const codegen::Block& block = f_.blocks[order[i]];
            if (block.loop_last != 0) nop((0 - getSize()) % 16);
            starts[order[i]] = static_cast<uint32_t>(getSize());
            encode_body(block);
            finish_block(order[i], i + 1 < order.size() ? order[i + 1] : 0);
        }
        for (const auto& [end, block] : jumps_) patch(end - 4, starts[block] - end);
        codegen::Encoded encoded{.instruction_bytes = static_cast<uint32_t>(getSize()),
                                 .instructions = count_,
                                 .spill_bytes = static_cast<uint32_t>(-borrowed_at_)};
        append_pool();
        return encoded;
    }

private:
    struct PoolUse {
        uint32_t field, end;  // of the displacement, and of its instruction
        int32_t constant;
    };

    void patch(uint32_t at, uint32_t value) { std::memcpy(&bytes_[at], &value, 4); }

    void append_pool() {
        bytes_.resize(getSize());
        bytes_.resize((bytes_.size() + 63) & ~size_t{63});
        for (const PoolUse& use : pool_uses_) {
            int32_t& at = pooled_at_[use.constant];
            if (at < 0) {
                at = static_cast<int32_t>(bytes_.size());
                const auto* bits = reinterpret_cast<const uint8_t*>(f_.constants[use.constant].data());
                bytes_.insert(bytes_.end(), bits, bits + vector_bytes_);
            }
            patch(use.field, at - use.end);
        }
    }

    void jump_to(uint32_t block, std::optional<uint8_t> condition) {
        if (condition) db(0x0f);
        db(condition ? 0x80 | *condition : 0xe9);
        dd(0);
        jumps_.emplace_back(static_cast<uint32_t>(getSize()), block);
        ++count_;
    }

    void encode_body(const codegen::Block& block) {
        prefetched_.clear();
        for (uint32_t position = block.first; position < block.last; ++position) encode(f_.code[position]);
    }

    // Once for each cache line that a block streams through. Hardware prefetchers stop at the end of a page.
    void prefetch(M m) {
        constexpr int32_t distance = 4096;
        if (!has(slot::index) || i_->at[slot::index] >= first_vector || i_->at[slot::base] == Operand::RBP) return;
        const bool is_partial =
            m == M::vbroadcastss || m == M::vbroadcastsd || m == M::vload_quad || (i_->variant & broadcasts) != 0;
        const bool loads = has(slot::result) && i_->at[slot::result] >= first_vector && !is_partial;
        const std::array line{i_->regs[slot::base], i_->regs[slot::index], static_cast<Reg>(i_->displacement >> 6)};
        if ((!loads && m != M::vstore) || i_->displacement > INT32_MAX - distance || !prefetched_.insert(line).second)
            return;
        prefetcht0(ptr[place() + distance]);
        ++count_;
    }

    void finish_block(uint32_t number, uint32_t next) {
        const codegen::Exit exit = codegen::plan_exit(f_, number, next);
        if (exit.copied != nullptr) encode_body(*exit.copied);
        i_ = exit.terminator;
        if (i_->op == codegen::op_return) {
            for (size_t i = std::size(callee_saved); i-- > 0;) pop(Reg64(callee_saved[i]));
            vzeroupper();
            ret();
            count_ += (2 * std::size(callee_saved)) + 3;
            return;
        }
        if (exit.branch) {
            set_flags();
            jump_to(*exit.branch, i_->condition ^ (exit.inverts ? 1 : 0));
        }
        if (exit.jump) jump_to(*exit.jump, {});
    }

    // Operands of the current instruction.

    bool has(unsigned s) const { return i_->regs[s] != 0; }
    bool in_memory(unsigned s) const { return !has(s) || i_->at[s] == home; }
    int bits() const { return i_->bytes == 8 ? 64 : 32; }
    Reg32e gpr(unsigned s) const { return Reg32e(i_->at[s], bits()); }
    Opmask kreg(unsigned s) const { return Opmask(i_->at[s] - first_mask); }

    Xmm vector_at(Location at, Width width = full) const {
        const unsigned bytes = width == xmm ? 16 : vector_bytes_ >> width;
        return Xmm(bytes == 64 ? Operand::ZMM : bytes == 32 ? Operand::YMM : Operand::XMM, at - first_vector);
    }
    Xmm vec(unsigned s, Width width = full) const { return vector_at(i_->at[s], width); }

    Xmm vector_result(Width width = full) const {
        const Xmm result = vec(slot::result, width);
        if (!has(slot::mask)) return result;
        const bool merges = has(slot::third) || i_->op == static_cast<uint16_t>(M::vblendmps) ||
                            i_->op == static_cast<uint16_t>(M::vblendmpd);
        return merges ? result | kreg(slot::mask) : result | kreg(slot::mask) | T_z;
    }
    Opmask mask_result() const { return has(slot::mask) ? kreg(slot::result) | kreg(slot::mask) : kreg(slot::result); }

    Xbyak::RegExp place() const {
        const Xbyak::RegExp base = Reg64(i_->at[slot::base]) + static_cast<size_t>(int64_t{i_->displacement});
        if (!has(slot::index)) return base;
        if (i_->at[slot::index] < first_vector) return base + (Reg64(i_->at[slot::index]) * i_->scale);
        return base + (vec(slot::index, i_->bytes == 8 ? half : full) * i_->scale);
    }

    Address home_of(Reg reg) {
        if (!f_.is_constant(reg)) return ptr[rbp + static_cast<size_t>(int64_t{f_.virtuals[reg].spill})];
        pending_constant_ = f_.virtuals[reg].constant;
        return ptr[rip];
    }

    // A displacement is the last thing in an instruction but for its immediate.
    void note_pool_use(unsigned immediate_bytes) {
        const auto end = static_cast<uint32_t>(getSize());
        if (pending_constant_ >= 0) pool_uses_.push_back({end - immediate_bytes - 4, end, pending_constant_});
        pending_constant_ = -1;
    }

    const Operand& memory(unsigned s) {
        return address_.emplace(has(s)                            ? home_of(i_->regs[s])
                                : (i_->variant & broadcasts) != 0 ? ptr_b[place()]
                                                                  : ptr[place()]);
    }
    const Operand& vector_operand(unsigned s, Width width = full) {
        return in_memory(s) ? memory(s) : vector_ = vec(s, width);
    }

    // Instructions.

    void load_constant(File file, Location to, Reg reg) {
        const Lanes& lanes = f_.constants[f_.virtuals[reg].constant];
        if (file == File::scalar) return mov(Reg64(to), uint64_t{lanes[1]} << 32 | lanes[0]);
        if (file == File::mask) return kmovw(Opmask(to - first_mask), home_of(reg));
        if (lanes == Lanes{}) return vxorps(vector_at(to, xmm), vector_at(to, xmm), vector_at(to, xmm));
        vmovaps(vector_at(to), home_of(reg));
    }

    void load(File file, Location to, Reg reg) {
        if (f_.is_constant(reg)) {
            load_constant(file, to, reg);
            return note_pool_use(0);
        }
        if (file == File::scalar) return mov(Reg64(to), home_of(reg));
        file == File::mask ? kmovw(Opmask(to - first_mask), home_of(reg)) : vmovaps(vector_at(to), home_of(reg));
    }

    void store(File file, const Address& to, Location from) {
        if (file == File::scalar) return mov(to, Reg64(from));
        file == File::mask ? kmovw(to, Opmask(from - first_mask)) : vmovaps(to, vector_at(from));
    }

    void move() {
        const Reg to = i_->regs[slot::result], from = i_->regs[slot::first];
        const Location to_at = i_->at[slot::result], from_at = i_->at[slot::first];
        File file = f_.virtuals[from].file;
        if (to_at != home && from_at != home) {
            if (file == File::scalar) return mov(Reg64(to_at), Reg64(from_at));
            return file == File::mask ? kmovw(kreg(slot::result), kreg(slot::first))
                                      : vmovaps(vec(slot::result), vec(slot::first));
        }
        if (to_at != home) return load(file, to_at, from);
        if (from_at != home) return store(file, home_of(to), from_at);
        if (file == File::mask) file = File::scalar;
        const bool borrows = file == File::vector && i_->at[slot::temporary] == home;
        const Location through = file == File::scalar ? 0 : borrows ? first_vector : i_->at[slot::temporary];
        const Address saved = ptr[rbp + static_cast<size_t>(int64_t{borrowed_at_})];
        if (borrows) vmovaps(saved, vector_at(through));
        load(file, through, from);
        store(file, home_of(to), through);
        if (borrows) vmovaps(vector_at(through), saved);
        count_ += borrows ? 3 : 1;
    }

    void set_flags() {
        ++count_;
        switch (static_cast<Test>(i_->variant)) {
        case compare_registers:
            return in_memory(slot::mask) ? cmp(gpr(slot::third), memory(slot::mask))
                                         : cmp(gpr(slot::third), gpr(slot::mask));
        case compare_immediate:
            return i_->immediate == 0 ? test(gpr(slot::third), gpr(slot::third)) : cmp(gpr(slot::third), i_->immediate);
        case test_masks: return kortestw(kreg(slot::third), kreg(slot::mask));
        case test_wide_masks: return kortestb(kreg(slot::third), kreg(slot::mask));
        case test_vectors: return vtestps(vec(slot::third), vec(slot::mask));
        }
    }

    // Xbyak names each condition's instruction apart. Here it is data, so one is emitted and its condition set after.
    void set_last_condition(uint8_t condition) {
        uint8_t& opcode = bytes_[getSize() - 2];
        opcode = (opcode & 0xf0) | condition;
    }

    // The tied operand that is not in the result's register.
    unsigned other_source() const { return i_->at[slot::first] == i_->at[slot::result] ? slot::second : slot::first; }

    template <class Emit>
    void arithmetic(const Emit& emit) {
        if (!has(slot::second)) return emit(gpr(slot::result), static_cast<uint32_t>(i_->immediate));
        in_memory(other_source()) ? emit(gpr(slot::result), memory(other_source()))
                                  : emit(gpr(slot::result), gpr(other_source()));
    }

    // The three sources: the one in the result's register, another register, and the one that may be memory.
    std::array<unsigned, 3> ordered_sources() const {
        std::array<unsigned, 3> order{slot::first, slot::second, slot::third};
        for (unsigned i = 1; i < 3; ++i) {
            if (!in_memory(order[i]) && i_->at[order[i]] == i_->at[slot::result]) std::swap(order[0], order[i]);
        }
        if (in_memory(order[1])) std::swap(order[1], order[2]);
        return order;
    }

    void fused_multiply() {
        using Emit = void (CodeGenerator::*)(const Xmm&, const Xmm&, const Operand&);
#define FORMS(name, type)                                                                                 \
    {                                                                                                     \
        &CodeGenerator::name##231##type, &CodeGenerator::name##132##type, &CodeGenerator::name##213##type \
    }
        static constexpr Emit forms[2][4][3] = {
            {FORMS(vfmadd, ps), FORMS(vfnmadd, ps), FORMS(vfmsub, ps), FORMS(vfnmsub, ps)},
            {FORMS(vfmadd, pd), FORMS(vfnmadd, pd), FORMS(vfmsub, pd), FORMS(vfnmsub, pd)}};
#undef FORMS
        const std::array<unsigned, 3> order = ordered_sources();
        const unsigned addend = order[0] == slot::third ? 0 : order[1] == slot::third ? 1 : 2;
        (this->*forms[i_->bytes / 8][i_->variant & 3][addend])(vector_result(), vec(order[1]),
                                                               vector_operand(order[2]));
    }

    void ternary_logic() {
        const std::array<unsigned, 3> order = ordered_sources();
        unsigned table = 0;
        for (unsigned row = 0; row < 8; ++row) {
            unsigned old_row = 0;
            for (unsigned i = 0; i < 3; ++i) old_row |= (row >> (2 - i) & 1) << (slot::third - order[i]);
            table |= (i_->immediate >> old_row & 1) << row;
        }
        vpternlogd(vec(slot::result), vec(order[1]), vector_operand(order[2]), table);
    }

    void gather() {
        const Xmm result = vec(slot::result);
        vxorps(vec(slot::result, xmm), vec(slot::result, xmm), vec(slot::result, xmm));
        count_ += 2;
        if (avx512_) {
            const Opmask lanes = kreg(slot::temporary);
            has(slot::mask) ? kmovw(lanes, kreg(slot::mask)) : kxnorw(lanes, k0, k0);
            return i_->bytes == 8 ? vgatherdpd(result | lanes, ptr[place()]) : vgatherdps(result | lanes, ptr[place()]);
        }
        const Xmm lanes = vec(slot::temporary);
        has(slot::mask) ? vmovaps(lanes, vec(slot::mask)) : vpcmpeqd(lanes, lanes, lanes);
        i_->bytes == 8 ? vgatherdpd(result, ptr[place()], lanes) : vgatherdps(result, ptr[place()], lanes);
    }

    void store_vector() {
        const Xmm value = vec(slot::first);
        if (!avx512_ && has(slot::mask)) return vmaskmovps(ptr[place()], vec(slot::mask), value);
        const Address to = has(slot::mask) ? ptr[place()] | kreg(slot::mask) : ptr[place()];
        if (i_->bytes < 4) return i_->bytes == 1 ? vpmovusdb(to, value) : vpmovusdw(to, value);
        i_->bytes == 8 ? vmovupd(to, value) : vmovups(to, value);
    }

    // The old stack pointer goes on the aligned stack twice, which keeps it aligned.
    void call_host() {
        push(gpr(slot::first).cvt64());
        mov(rdi, gpr(slot::second).cvt64());
        pop(r11);
        mov(rax, rsp);
        and_(rsp, -16);
        push(rax);
        push(rax);
        vzeroupper();
        call(r11);
        pop(rsp);
        count_ += 9;
    }

    // The fence waits for the instructions before it. The result's register keeps rdx meanwhile.
    void read_clock(const Xbyak::Reg64& result) {
        mov(result, rdx);
        lfence();
        rdtsc();
        shl(rdx, 32);
        or_(rax, rdx);
        mov(rdx, result);
        mov(result, rax);
        count_ += 6;
    }

    void special_scalar(M m) {
        const Reg32e result = gpr(slot::result), first = gpr(slot::first);
        switch (m) {
        case M::add:
            if (!has(slot::second) && result == first) return add(result, i_->immediate);
            if (!has(slot::second))
                return lea(result, ptr[first.cvt64() + static_cast<size_t>(int64_t{i_->immediate})]);
            return result == first ? add(result, gpr(slot::second))
                                   : lea(result, ptr[first.cvt64() + gpr(slot::second).cvt64()]);
        case M::imul:
            if (!has(slot::second)) return imul(result, first, i_->immediate);
            if (result == gpr(slot::second)) return imul(result, first);
            if (result != first) mov(result, first);
            return imul(result, gpr(slot::second));
        case M::rdtsc: return read_clock(result.cvt64());
        case M::movsxd: return movsxd(result.cvt64(), first.cvt32());
        case M::set:
            set_flags();
            seto(al);
            set_last_condition(i_->condition);
            return movzx(result.cvt32(), al);
        case M::cmov:
            set_flags();
            cmovo(result.cvt64(), gpr(other_source()).cvt64());
            return set_last_condition(i_->condition ^ (other_source() == slot::first ? 1 : 0));
        case M::load:
            return i_->bytes < 4 ? movzx(result, (i_->bytes == 1 ? byte : word)[place()]) : mov(result, ptr[place()]);
        case M::add_to:
            if (has(slot::first)) return add(ptr[place()], first);
            return add((i_->bytes == 8 ? qword : dword)[place()], i_->immediate);

        case M::store: return mov(ptr[place()], first.changeBit(8 * i_->bytes));
        default: {
            const Reg32e accumulator(Operand::RAX, bits());
            mov(accumulator, gpr(m == M::xadd ? slot::first : slot::second));
            lock();
            m == M::xadd ? xadd(ptr[place()], accumulator) : cmpxchg(ptr[place()], first);
            count_ += 2;
            return mov(result, accumulator);
        }
        }
    }

    void special(M m) {
        const bool wide = i_->bytes == 8;
        switch (m) {
        case M::vload:
            if (!avx512_ && has(slot::mask)) return vmaskmovps(vec(slot::result), vec(slot::mask), ptr[place()]);
            return wide ? vmovupd(vector_result(), ptr[place()]) : vmovups(vector_result(), ptr[place()]);
        case M::vload_quad: return vmovups(vec(slot::result, xmm), ptr[place()]);
        case M::vstore: return store_vector();
        case M::vstore_low:
            if (i_->bytes == 16) return vmovups(ptr[place()], vec(slot::first, xmm));
            return wide ? vmovsd(ptr[place()], vec(slot::first, xmm)) : vmovss(ptr[place()], vec(slot::first, xmm));
        case M::vgather: return gather();
        case M::drain: lock(); return or_(dword[rsp], 0);
        case M::call: return call_host();
        case M::fma: return fused_multiply();
        case M::vblendvps:
            return vblendvps(vec(slot::result), vec(slot::first), vector_operand(slot::second), vec(slot::third));
        case M::vpdpbusd: return vpdpbusd(vec(slot::result), vec(slot::first), vector_operand(slot::second));
        case M::vpternlogd: return ternary_logic();
        case M::vpermt2ps:
            if (other_source() == slot::first)
                return vpermi2ps(vec(slot::result), vec(slot::first), vector_operand(slot::second));
            return vpermt2ps(vec(slot::result), vec(slot::third), vector_operand(slot::second));
        case M::vnarrow:
            return wide ? vpmovqd(vec(slot::result, half), vec(slot::first))
                        : vpmovdw(vec(slot::result, half), vec(slot::first));
        case M::vfrom_scalar:
            if (avx512_)
                return wide ? vpbroadcastq(vec(slot::result), gpr(slot::first).cvt64())
                            : vpbroadcastd(vec(slot::result), gpr(slot::first).cvt32());
            vmovq(vec(slot::result, xmm), gpr(slot::first).cvt64());
            ++count_;
            return wide ? vpbroadcastq(vec(slot::result), vec(slot::result, xmm))
                        : vpbroadcastd(vec(slot::result), vec(slot::result, xmm));
        case M::vto_scalar:
            return wide ? vmovq(gpr(slot::result).cvt64(), vec(slot::first, xmm))
                        : vmovd(gpr(slot::result).cvt32(), vec(slot::first, xmm));
        case M::vcmp_to_mask:
            if (wide) return vcmppd(mask_result(), vec(slot::first), vector_operand(slot::second), i_->immediate);
            return vcmpps(mask_result(), vec(slot::first), vector_operand(slot::second), i_->immediate);
        case M::kshiftrw: return kshiftrw(kreg(slot::result), kreg(slot::first), i_->immediate);
        case M::kfrom_scalar: return kmovw(kreg(slot::result), gpr(slot::first).cvt32());
        case M::mask_to_scalar:
            return avx512_ ? kmovw(gpr(slot::result).cvt32(), kreg(slot::first))
                           : vmovmskps(gpr(slot::result), vec(slot::first));
        default: return special_scalar(m);
        }
    }

    // Some of Xbyak's functions want the class Ymm or Zmm; it only looks at the kind, which is right already.
    struct AnyWidth : Xbyak::Zmm {
        explicit AnyWidth(const Xmm& reg) { static_cast<Xmm&>(*this) = reg; }
    };

    void tabled(M m) {
        const auto imm = static_cast<uint8_t>(i_->immediate);
#define RESULT(width) AnyWidth(vector_result(width))
#define FIRST AnyWidth(vec(slot::first))
#define EMIT_vvm(name, to, from) name(RESULT(to), FIRST, vector_operand(slot::second, from))
#define EMIT_vvm_commuting EMIT_vvm
#define EMIT_vvmi(name, to, from) name(RESULT(to), FIRST, vector_operand(slot::second, from), imm)
#define EMIT_vm(name, to, from) name(RESULT(to), sized_operand(from, to))
#define EMIT_vmi(name, to, from) name(RESULT(to), vector_operand(slot::first, from), imm)
#define EMIT_vvi(name, to, from) name(RESULT(to), vec(slot::first), imm)
#define EMIT_extract(name, to, from) name(vec(slot::result, to), FIRST, imm)
#define EMIT_kvmi(name, to, from) name(mask_result(), vec(slot::first), vector_operand(slot::second), imm)
#define EMIT_kkk(name, to, from) name(kreg(slot::result), kreg(slot::first), kreg(slot::second))
#define EMIT_rm(name, to, from) arithmetic([&](const Reg32e& result, const auto& operand) { name(result, operand); })
#define EMIT_rm_commuting EMIT_rm
#define EMIT_rri(name, to, from) name(gpr(slot::result), imm)
#define EMIT_rrr(name, to, from) name(gpr(slot::result), gpr(slot::first), gpr(slot::second))
#define EMIT_rr(name, to, from) name(gpr(slot::result), gpr(slot::first))
#define EMIT_special(name, to, from) special(m)
#define X(name, form, latency, to, from) \
    case M::name: return EMIT_##form(name, to, from);
        switch (m) {
            HEDDLE_X86_INSTRUCTIONS(X)
        case M::none: internal_error("an instruction that the target lacks was selected");
        }
#undef X
    }

    // A conversion that narrows cannot tell its source's size from its result's.
    const Operand& sized_operand(Width from, Width to) {
        if (to == full || !in_memory(slot::first)) return vector_operand(slot::first, from);
        memory(slot::first);
        address_->setBit(8 * vector_bytes_);
        return *address_;
    }

    void encode(const Instruction& instruction) {
        i_ = &instruction;
        ++count_;
        if (instruction.op == codegen::op_move) return move();
        const auto m = static_cast<M>(instruction.op);
        if (f_.prefetches) prefetch(m);
        tabled(m);
        const Form form = describe(m).form;
        const bool has_immediate = form == Form::vvmi || form == Form::vmi || form == Form::kvmi || m == M::vblendvps ||
                                   m == M::vpternlogd || m == M::vcmp_to_mask;
        note_pool_use(has_immediate ? 1 : 0);
    }

    Function& f_;
    const bool avx512_;
    const unsigned vector_bytes_;
    const int32_t borrowed_at_;
    std::vector<uint8_t>& bytes_;
    const Instruction* i_ = nullptr;
    std::optional<Address> address_;  // what the operand that may be memory refers to
    Xmm vector_;
    int32_t pending_constant_ = -1;
    std::vector<PoolUse> pool_uses_;
    std::vector<int32_t> pooled_at_;
    std::set<std::array<Reg, 3>> prefetched_;
    std::vector<std::pair<uint32_t, uint32_t>> jumps_;  // where each ends, and its block
    uint32_t count_ = 0;
};

}  // namespace

codegen::Encoded encode(Function& f, bool avx512) {
    std::vector<uint8_t> bytes((f.code.size() + (4 * f.blocks.size()) + 2) * longest_instruction);
    codegen::Encoded encoded = Encoder(f, avx512, bytes).run();
    encoded.bytes = std::move(bytes);
    return encoded;
}

}  // namespace heddle::x86
