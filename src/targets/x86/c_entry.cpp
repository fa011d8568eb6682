// Follows the System V AMD64 ABI, section 3.2.
//
//     rsp: spilled registers | frame::Scratch | frame::Arguments | cells | padding | rbp: saved rbp
#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <span>

#include "heddle/detail/frame.h"
#include "spmd/frame.h"
#include "targets/x86/x86.h"

namespace heddle::x86 {
namespace {

using codegen::Callee;

constexpr uint32_t page_bytes = 4096;

class EntryWriter final : public Xbyak::CodeGenerator {
public:
    EntryWriter(std::span<uint8_t> room, const uint8_t* body, const CSignature& signature, const Callee& callee)
        : CodeGenerator(room.size(), room.data()),
          arguments_(callee.spill_bytes + callee.scratch_bytes),
          cells_(arguments_ + sizeof(frame::Arguments)) {
        push(rbp);
        mov(rbp, rsp);
        grow_stack(cells_ + (8 * signature.frame_cells));
        save_parameters(signature.parameters);
        lea(rax, cell(0));
        mov(cell(detail::own_address_cell), rax);
        lea(rdi, ptr[rsp + arguments_]);
        if (callee.function != nullptr) {
            mov(rsi, reinterpret_cast<uintptr_t>(callee.context));
            mov(rax, reinterpret_cast<uintptr_t>(callee.function));
            call(rax);
        } else {
            lea(rsi, ptr[rsp + callee.spill_bytes]);
            mov(qword[rsi + offsetof(frame::Scratch, zero)], 0);
            call(body);
        }
        if (signature.result == Type::f32) movss(xmm0, cell(detail::result_cell));
        if (signature.result == Type::f64) movsd(xmm0, cell(detail::result_cell));
        if (is_int(signature.result)) mov(rax, cell(detail::result_cell));
        leave();
        ret();
    }

private:
    using Type = heddle::Type;  // Xbyak has one too

    Xbyak::Address cell(size_t number) const { return ptr[rsp + cells_ + (8 * number)]; }

    // Touching each page in turn keeps a large frame from stepping over the stack's guard page.
    void grow_stack(uint32_t bytes) {
        if (bytes >= page_bytes) {
            Xbyak::Label again;
            mov(eax, bytes / page_bytes);
            L(again);
            sub(rsp, page_bytes);
            mov(ptr[rsp], eax);
            dec(eax);
            jnz(again);
        }
        sub(rsp, bytes % page_bytes);
        and_(rsp, -static_cast<int>(frame::alignment));
    }

    void save_parameters(std::span<const Type> types) {
        const Xbyak::Reg64 registers[] = {rdi, rsi, rdx, rcx, r8, r9};
        size_t integers = 0, on_stack = 0, number = detail::first_parameter_cell;
        int floats = 0;
        for (const Type type : types) {
            if (is_float(type) && floats < 8) {
                movsd(cell(number++), Xbyak::Xmm(floats++));
            } else if (!is_float(type) && integers < std::size(registers)) {
                mov(cell(number++), registers[integers++]);
            } else {
                mov(rax, ptr[rbp + 16 + (8 * on_stack++)]);
                mov(cell(number++), rax);
            }
        }
    }

    const uint32_t arguments_, cells_;
};

}  // namespace

size_t append_c_entry(std::vector<uint8_t>& code, const CSignature& signature, const Callee& callee) {
    const size_t start = (code.size() + 15) & ~size_t{15};
    code.resize(start + 128 + (16 * signature.parameters.size()));
    const EntryWriter writer(std::span<uint8_t>(code).subspan(start), code.data(), signature, callee);
    code.resize(start + writer.getSize());
    return start;
}

}  // namespace heddle::x86
