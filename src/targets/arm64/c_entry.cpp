// Follows the Procedure Call Standard for the Arm 64-bit Architecture, as Linux uses it.
//
//     sp: spilled registers | frame::Scratch | frame::Arguments | cells | padding | x29: saved x29 and x30
#include <aarch64/macro-assembler-aarch64.h>

#include <span>

#include "heddle/detail/frame.h"
#include "spmd/frame.h"
#include "targets/arm64/arm64.h"

namespace heddle::arm64 {
namespace {

using namespace vixl::aarch64;

constexpr uint32_t page_bytes = 4096;  // the least that a system has

class EntryWriter {
public:
    EntryWriter(std::span<uint8_t> room, const uint8_t* body, const CSignature& signature,
                const codegen::Callee& callee)
        : a_(room.data(), room.size()),
          arguments_(callee.spill_bytes + callee.scratch_bytes),
          cells_(arguments_ + sizeof(frame::Arguments)) {
        a_.Stp(x29, x30, MemOperand(sp, -16, PreIndex));
        a_.Mov(x29, sp);
        grow_stack(cells_ + (8 * signature.frame_cells));
        save_parameters(signature.parameters);
        a_.Add(x9, sp, cells_);
        a_.Str(x9, cell(detail::own_address_cell));
        a_.Add(x0, sp, arguments_);
        if (callee.function != nullptr) {
            a_.Mov(x1, reinterpret_cast<uintptr_t>(callee.context));
            a_.Mov(x9, reinterpret_cast<uintptr_t>(callee.function));
            a_.Blr(x9);
        } else {
            a_.Add(x1, sp, callee.spill_bytes);
            a_.Str(xzr, MemOperand(x1, offsetof(frame::Scratch, zero)));
            const vixl::ExactAssemblyScope scope(&a_, kInstructionSize);
            a_.bl((body - a_.GetCursorAddress<const uint8_t*>()) / int64_t{kInstructionSize});
        }
        if (is_float(signature.result)) a_.Ldr(d0, cell(detail::result_cell));
        if (is_int(signature.result)) a_.Ldr(x0, cell(detail::result_cell));
        a_.Mov(sp, x29);
        a_.Ldp(x29, x30, MemOperand(sp, 16, PostIndex));
        a_.Ret();
        a_.FinalizeCode();
    }

    size_t size() const { return a_.GetSizeOfCodeGenerated(); }

private:
    MemOperand cell(size_t number) const { return MemOperand(sp, static_cast<int64_t>(cells_ + (8 * number))); }

    // Touching each page in turn keeps a large frame from stepping over the stack's guard page.
    void grow_stack(uint32_t bytes) {
        if (bytes >= page_bytes) {
            vixl::aarch64::Label again;
            a_.Mov(w9, bytes / page_bytes);
            a_.Bind(&again);
            a_.Sub(sp, sp, page_bytes);
            a_.Str(xzr, MemOperand(sp));
            a_.Sub(w9, w9, 1);
            a_.Cbnz(w9, &again);
        }
        a_.Sub(x9, sp, bytes % page_bytes);
        a_.And(sp, x9, ~uint64_t{frame::alignment - 1});
    }

    void save_parameters(std::span<const Type> types) {
        int integers = 0, floats = 0, on_stack = 0;
        size_t number = detail::first_parameter_cell;
        for (const Type type : types) {
            if (is_float(type) && floats < 8) {
                a_.Str(DRegister(floats++), cell(number++));
            } else if (!is_float(type) && integers < 8) {
                a_.Str(XRegister(integers++), cell(number++));
            } else {
                a_.Ldr(x9, MemOperand(x29, 16 + (8 * on_stack++)));
                a_.Str(x9, cell(number++));
            }
        }
    }

    MacroAssembler a_;
    const uint32_t arguments_, cells_;
};

}  // namespace

size_t append_c_entry(std::vector<uint8_t>& code, const CSignature& signature, const codegen::Callee& callee) {
    const size_t start = (code.size() + 15) & ~size_t{15};
    code.resize(start + 256 + (32 * signature.parameters.size()));
    const size_t size = EntryWriter(std::span<uint8_t>(code).subspan(start), code.data(), signature, callee).size();
    code.resize(start + size);
    return start;
}

}  // namespace heddle::arm64
