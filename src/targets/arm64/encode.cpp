// Allocated instructions to bytes, through VIXL. Its macro assembler makes up for offsets and branches that are out
// of range.
//
//     x27: spill slots | x28: frame::Scratch        x26: the constants        sp: saved registers
#include <aarch64/macro-assembler-aarch64.h>

#include <bit>
#include <deque>

#include "codegen/layout.h"
#include "ir/error.h"
#include "targets/arm64/arm64.h"
#include "targets/arm64/instructions.h"

namespace heddle::arm64 {
namespace {

namespace a64 = vixl::aarch64;
namespace slot = codegen::slot;
using a64::CPURegister;
using a64::MemOperand;
using a64::Register;
using a64::VRegister;
using a64::XRegister;
using codegen::Function;
using codegen::home;
using codegen::Location;
using codegen::Reg;

constexpr size_t longest_instruction = 64;                            // with all that a special one may come to
constexpr uint32_t kept_scalars = 0x1ff80000, kept_vectors = 0xff00;  // x19 to x28, and the lower halves of v8 to v15

class Encoder {
public:
    Encoder(Function& f, std::vector<uint8_t>& bytes)
        : f_(f),
          a_(bytes.data(), bytes.size()),
          bytes_(bytes),
          spill_bytes_((f.spill_bytes + 63) & ~63U),
          labels_(f.blocks.size()),
          pooled_at_(f.constants.size(), -1) {
        a_.GetScratchVRegisterList()->SetList(0);
    }

    codegen::Encoded run() {
        const std::vector<uint32_t> order = codegen::lay_out_blocks(f_);
        enter();
        for (size_t i = 0; i < order.size(); ++i) {
            a_.Bind(&labels_[order[i]]);
            encode_body(f_.blocks[order[i]]);
            finish_block(order[i], i + 1 < order.size() ? order[i + 1] : 0);
        }
        a_.FinalizeCode();
        const auto size = static_cast<uint32_t>(a_.GetSizeOfCodeGenerated());
        append_pool(size);
        return {.instruction_bytes = size, .instructions = size / 4, .spill_bytes = spill_bytes_};
    }

private:
    void enter() {
        codegen::RegisterSet used = codegen::run_of(pool_base, 3);
        for (const codegen::Instruction& instruction : f_.code) {
            const Location at = instruction.at[slot::result];
            if (instruction.regs[slot::result] != 0 && at != home) used |= codegen::run_of(at, instruction.run);
        }
        saved_scalars_.SetList(used & kept_scalars);
        saved_vectors_.SetList(used >> first_vector & kept_vectors);
        a_.Stp(a64::x29, a64::x30, MemOperand(a64::sp, -frame_bytes(), a64::PreIndex));
        a_.Mov(a64::x29, a64::sp);
        a_.StoreCPURegList(saved_scalars_, saved_at(0));
        a_.StoreCPURegList(saved_vectors_, saved_at(saved_scalars_.GetCount()));
        a_.Mov(XRegister(scratch_base), a64::x1);
        a_.Sub(XRegister(spill_base), a64::x1, spill_bytes_);
        pool_finder_ = static_cast<uint32_t>(a_.GetCursorOffset());
        const vixl::ExactAssemblyScope scope(&a_, 16);
        find_pool(a_, 0);
    }

    void leave() {
        a_.LoadCPURegList(saved_scalars_, saved_at(0));
        a_.LoadCPURegList(saved_vectors_, saved_at(saved_scalars_.GetCount()));
        a_.Ldp(a64::x29, a64::x30, MemOperand(a64::sp, frame_bytes(), a64::PostIndex));
        a_.Ret();
    }

    static MemOperand saved_at(int64_t number) { return MemOperand(a64::sp, 16 + (8 * number)); }
    int64_t frame_bytes() const {
        return 16 + (8 * ((saved_scalars_.GetCount() + saved_vectors_.GetCount() + 1) & ~1));
    }

    // A load relative to the program counter would only reach 1 MiB.
    static void find_pool(a64::Assembler& a, uint32_t distance) {
        a.adr(XRegister(pool_base), int64_t{0});
        a.movz(a64::x30, distance & 0xffff, 0);
        a.movk(a64::x30, distance >> 16, 16);
        a.add(XRegister(pool_base), XRegister(pool_base), a64::x30);
    }

    void append_pool(uint32_t size) {
        const uint32_t start = (size + 15) & ~15U;
        a64::Assembler patch(&bytes_[pool_finder_], 16);
        find_pool(patch, start - pool_finder_);
        patch.FinalizeCode();
        bytes_.resize(start);
        bytes_.insert(bytes_.end(), pool_.begin(), pool_.end());
    }

    void encode_body(const codegen::Block& block) {
        for (uint32_t position = block.first; position < block.last; ++position) {
            i_ = &f_.code[position];
            if (move_pair(f_.code[position + 1])) {
                ++position;
            } else {
                i_->op == codegen::op_move ? move() : tabled(static_cast<M>(i_->op));
            }
        }
    }

    // Two loads or stores of neighbouring vectors are one instruction.
    bool move_pair(const codegen::Instruction& next) {
        const bool loads = i_->op == static_cast<uint16_t>(M::load);
        const auto is_whole = [&](const codegen::Instruction& i) {
            return i.op == static_cast<uint16_t>(loads ? M::load : M::store) && i.bytes == vector_bytes &&
                   i.regs[slot::index] == 0 && i.at[slot::base] == i_->at[slot::base];
        };
        const unsigned s = loads ? slot::result : slot::first;
        if (!is_whole(*i_) || !is_whole(next) || next.displacement != i_->displacement + int32_t{vector_bytes} ||
            next.at[s] == i_->at[s] || !a64::Assembler::IsImmLSPair(i_->displacement, a64::kQRegSizeInBytesLog2))
            return false;
        loads ? a_.Ldp(in_full(i_->at[s]), in_full(next.at[s]), place())
              : a_.Stp(in_full(i_->at[s]), in_full(next.at[s]), place());
        return true;
    }

    void finish_block(uint32_t number, uint32_t next) {
        const codegen::Exit exit = codegen::plan_exit(f_, number, next);
        if (exit.copied != nullptr) encode_body(*exit.copied);
        i_ = exit.terminator;
        if (i_->op == codegen::op_return) return leave();
        if (exit.branch) branch(&labels_[*exit.branch], i_->condition ^ (exit.inverts ? 1 : 0));
        if (exit.jump) a_.B(&labels_[*exit.jump]);
    }

    void branch(a64::Label* to, unsigned condition) {
        if (i_->variant == compare_immediate && i_->displacement == 0 && condition <= not_equal)
            return condition == equal ? a_.Cbz(gpr(slot::third), to) : a_.Cbnz(gpr(slot::third), to);
        set_flags();
        a_.B(to, static_cast<a64::Condition>(condition));
    }

    // Operands of the current instruction.

    bool has(unsigned s) const { return i_->regs[s] != 0; }
    bool is_vector(unsigned s) const { return i_->at[s] >= first_vector; }
    Register gpr(unsigned s) const { return {i_->at[s], i_->bytes == 8 ? 64 : 32}; }
    XRegister x(unsigned s) const { return XRegister(i_->at[s]); }

    // `size` bytes of a register, in lanes of `bytes`.
    VRegister lanes(unsigned s, int bytes, int size = vector_bytes) const {
        return VRegister(i_->at[s] - first_vector, 8 * size, size / bytes);
    }
    VRegister whole(unsigned s) const { return lanes(s, i_->bytes); }
    VRegister half(unsigned s) const { return lanes(s, i_->bytes, 8); }
    VRegister wide(unsigned s) const { return lanes(s, 2 * i_->bytes); }
    VRegister lane(unsigned s) const { return lanes(s, i_->bytes, i_->bytes); }
    VRegister vec(unsigned s) const { return i_->variant == one_lane ? lane(s) : whole(s); }

    a64::Operand last_operand() const {
        if (!has(slot::second)) return i_->immediate;
        const auto shift = static_cast<unsigned>(std::countr_zero(i_->scale));
        if (i_->variant == signed_word) return a64::Operand(x(slot::second).W(), a64::SXTW, shift);
        return {gpr(slot::second), a64::LSL, shift};
    }

    MemOperand place() const {
        if (!has(slot::index)) return MemOperand(x(slot::base), i_->displacement);
        const auto shift = static_cast<unsigned>(std::countr_zero(i_->scale));
        if (i_->variant == signed_word) return {x(slot::base), x(slot::index).W(), a64::SXTW, shift};
        return {x(slot::base), x(slot::index), a64::LSL, shift};
    }

    MemOperand home_of(Reg reg, int64_t offset = 0) {
        if (!f_.is_constant(reg))
            return MemOperand(XRegister(spill_base), offset + spill_bytes_ + f_.virtuals[reg].spill);
        int32_t& at = pooled_at_[f_.virtuals[reg].constant];
        if (at < 0) {
            at = static_cast<int32_t>(pool_.size());
            const auto* bits = reinterpret_cast<const uint8_t*>(f_.constants[f_.virtuals[reg].constant].data());
            pool_.insert(pool_.end(), bits, bits + vector_bytes);
        }
        return MemOperand(XRegister(pool_base), offset + at);
    }

    // Instructions.

    static CPURegister in_full(Location at) {
        return at < first_vector ? CPURegister(XRegister(at)) : VRegister(at - first_vector);
    }

    void fetch(const CPURegister& to, Reg reg, int64_t offset = 0) {
        if (!f_.is_constant(reg)) return a_.Ldr(to, home_of(reg, offset));
        const Lanes& bits = f_.constants[f_.virtuals[reg].constant];
        if (to.IsRegister()) return a_.Mov(to.X(), uint64_t{bits[(offset / 4) + 1]} << 32 | bits[offset / 4]);
        bits == Lanes{} ? a_.Movi(to.Q().V2D(), 0) : a_.Ldr(to, home_of(reg));
    }

    void move() {
        const Reg to = i_->regs[slot::result], from = i_->regs[slot::first];
        const Location to_at = i_->at[slot::result], from_at = i_->at[slot::first];
        if (to_at != home && from_at != home) {
            return is_vector(slot::result) ? a_.Mov(lanes(slot::result, 1), lanes(slot::first, 1))
                                           : a_.Mov(x(slot::result), x(slot::first));
        }
        if (to_at != home) return fetch(in_full(to_at), from);
        if (from_at != home) return a_.Str(in_full(from_at), home_of(to));
        const int64_t bytes = f_.virtuals[from].file == codegen::File::vector ? vector_bytes : 8;
        for (int64_t offset = 0; offset < bytes; offset += 8) {
            fetch(a64::x30, from, offset);
            a_.Str(a64::x30, home_of(to, offset));
        }
    }

    void set_flags() {
        switch (static_cast<Test>(i_->variant)) {
        case compare_registers: return a_.Cmp(gpr(slot::third), gpr(slot::mask));
        case compare_immediate: return a_.Cmp(gpr(slot::third), i_->displacement);
        case compare_floats: return a_.Fcmp(lane(slot::third), lane(slot::mask));
        }
    }

    void conditional(M m) {
        set_flags();
        const auto condition = static_cast<a64::Condition>(i_->condition);
        const Register result = x(slot::result);
        if (m == M::set) return i_->immediate < 0 ? a_.Csetm(result.W(), condition) : a_.Cset(result.W(), condition);
        if (!is_vector(slot::result)) return a_.Csel(result, x(slot::first), x(slot::second), condition);
        a_.Fcsel(lanes(slot::result, 8, 8), lanes(slot::first, 8, 8), lanes(slot::second, 8, 8), condition);
    }

    void blend() {
        const VRegister result = whole(slot::result), mask = whole(slot::first);
        const VRegister taken = whole(slot::second), other = whole(slot::third);
        if (result.Is(mask)) return a_.Bsl(result, taken, other);
        result.Is(other) ? a_.Bit(result, taken, mask) : a_.Bif(result, other, mask);
    }

    void load() {
        if (is_vector(slot::result)) return a_.Ldr(lane(slot::result), place());
        const Register result = gpr(slot::result);
        i_->bytes == 1 ? a_.Ldrb(result, place()) : i_->bytes == 2 ? a_.Ldrh(result, place()) : a_.Ldr(result, place());
    }

    void store() {
        if (is_vector(slot::first)) return a_.Str(lane(slot::first), place());
        const Register value = gpr(slot::first);
        i_->bytes == 1 ? a_.Strb(value, place()) : i_->bytes == 2 ? a_.Strh(value, place()) : a_.Str(value, place());
    }

    void move_fields(bool loads) {
        const auto v = [&](int n) { return VRegister(whole(loads ? slot::result : slot::first).GetCode() + n).V4S(); };
        const MemOperand at(x(slot::index));
        switch (i_->run) {
        case 1: return loads ? a_.Ld1(v(0), at) : a_.St1(v(0), at);
        case 2: return loads ? a_.Ld2(v(0), v(1), at) : a_.St2(v(0), v(1), at);
        case 3: return loads ? a_.Ld3(v(0), v(1), v(2), at) : a_.St3(v(0), v(1), v(2), at);
        default: return loads ? a_.Ld4(v(0), v(1), v(2), v(3), at) : a_.St4(v(0), v(1), v(2), v(3), at);
        }
    }

    // It acquires and releases, as a locked instruction does on x86.
    void update(M m) {
        a64::UseScratchRegisterScope scope(&a_);
        const Register old = gpr(slot::result), failed = a64::w30;
        const Register wanted = m == M::fetch_add ? scope.AcquireSameSizeAs(old) : gpr(slot::first);
        a64::Label again, done;
        a_.Bind(&again);
        a_.Ldaxr(old, place());
        if (m == M::fetch_add) {
            a_.Add(wanted, old, gpr(slot::first));
        } else {
            a_.Cmp(old, gpr(slot::second));
            a_.B(&done, a64::ne);
        }
        a_.Stlxr(failed, wanted, place());
        a_.Cbnz(failed, &again);
        a_.Bind(&done);
    }

    void special(M m) {
        using enum M;
        const int32_t number = i_->immediate;
        switch (m) {
        case fmul_element: return a_.Fmul(whole(slot::result), whole(slot::first), lane(slot::second), number);
        case fmla_element: return a_.Fmla(whole(slot::result), whole(slot::first), lane(slot::second), number);
        case fmls_element: return a_.Fmls(whole(slot::result), whole(slot::first), lane(slot::second), number);
        case fmadd: return a_.Fmadd(lane(slot::result), lane(slot::first), lane(slot::second), lane(slot::third));
        case fmsub: return a_.Fmsub(lane(slot::result), lane(slot::first), lane(slot::second), lane(slot::third));
        case blend: return this->blend();
        case extract: return a_.Ext(whole(slot::result), whole(slot::first), whole(slot::second), number);
        case insert: return a_.Ins(whole(slot::result), number, whole(slot::first), i_->scale);
        case from_scalar: return a_.Dup(whole(slot::result), gpr(slot::first));
        case to_scalar: return a_.Umov(gpr(slot::result), whole(slot::first), number);
        case set:
        case choose: return conditional(m);
        case load: return this->load();
        case store: return this->store();
        case load_splat: return a_.Ld1r(whole(slot::result), place());
        case load_fields:
        case store_fields: return move_fields(m == load_fields);
        case fetch_add:
        case compare_swap: return update(m);
        case fence: return a_.Dmb(a64::InnerShareable, a64::BarrierAll);
        case clock:
            a_.Isb();  // waits for the instructions before it
            return a_.Mrs(x(slot::result), static_cast<a64::SystemRegister>(virtual_counter));
        default:
            a_.Mov(a64::x30, x(slot::first));
            a_.Mov(a64::x0, x(slot::second));
            return a_.Blr(a64::x30);
        }
    }

    void tabled(M m) {
        using slot::first;
        using slot::result;
        using slot::second;
        const int32_t imm = i_->immediate;
#define EMIT_vv(name) a_.name(vec(result), vec(first))
#define EMIT_vvv(name) a_.name(vec(result), vec(first), vec(second))
#define EMIT_vvi(name) a_.name(whole(result), whole(first), imm)
#define EMIT_accumulate EMIT_vvv
#define EMIT_accumulate_shift EMIT_vvi
#define EMIT_widen(name) a_.name(wide(result), half(first))
#define EMIT_widen2(name) a_.name(wide(result), whole(first))
#define EMIT_long_(name) a_.name(wide(result), half(first), half(second))
#define EMIT_accumulate_long EMIT_long_
#define EMIT_long2(name) a_.name(wide(result), whole(first), whole(second))
#define EMIT_narrow(name) a_.name(half(result), wide(first))
#define EMIT_rr(name) a_.name(gpr(result), gpr(first))
#define EMIT_rrr(name) a_.name(gpr(result), gpr(first), gpr(second))
#define EMIT_rri(name) has(second) ? EMIT_rrr(name) : a_.name(gpr(result), gpr(first), imm)
#define EMIT_rrrr(name) a_.name(gpr(result), gpr(first), gpr(second), gpr(slot::third))
#define EMIT_rro(name) a_.name(gpr(result), gpr(first), last_operand())
#define EMIT_special(name) special(m)
#define V(name, form, latency) \
    case M::name: return EMIT_##form(name);
#define R(name, form, latency) \
    case M::scalar##name: return EMIT_##form(name);
        switch (m) {
            HEDDLE_ARM64_INSTRUCTIONS(V, R)
        case M::none: internal_error("an instruction that the target lacks was selected");
        }
#undef V
#undef R
    }

    Function& f_;
    a64::MacroAssembler a_;
    std::vector<uint8_t>& bytes_;
    const uint32_t spill_bytes_;
    const codegen::Instruction* i_ = nullptr;
    std::deque<a64::Label> labels_;
    a64::CPURegList saved_scalars_{CPURegister::kRegister, 64, 0}, saved_vectors_{CPURegister::kVRegister, 64, 0};
    uint32_t pool_finder_ = 0;  // where the instructions of find_pool are
    std::vector<uint8_t> pool_;
    std::vector<int32_t> pooled_at_;
};

}  // namespace

bool is_sum_immediate(int64_t number) {
    return number != INT64_MIN && a64::Assembler::IsImmAddSub(number < 0 ? -number : number);
}

bool is_logical_immediate(uint64_t bits, unsigned width) { return a64::Assembler::IsImmLogical(bits, width); }

bool is_displacement(int64_t number, unsigned access_bytes) {
    return a64::Assembler::IsImmLSUnscaled(number) ||
           a64::Assembler::IsImmLSScaled(number, std::countr_zero(access_bytes));
}

codegen::Encoded encode(Function& f) {
    std::vector<uint8_t> bytes((f.code.size() + (4 * f.blocks.size()) + 8) * longest_instruction);
    codegen::Encoded encoded = Encoder(f, bytes).run();
    encoded.bytes = std::move(bytes);
    return encoded;
}

}  // namespace heddle::arm64
