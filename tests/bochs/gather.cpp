// Preloaded into programs that run under Bochs 2.7, which takes a gather whose indices are in registers 16 to 31 for
// an invalid instruction. This does those gathers in the SIGILL handler, so that the code tested is the code shipped.
#include <Zydis/Zydis.h>
#include <ucontext.h>

#include <csignal>
#include <cstdint>
#include <cstring>

namespace {

// The standard XSAVE area of a signal frame (Intel's manual, volume 1, chapter 13).
class SavedVectors {
public:
    explicit SavedVectors(const ucontext_t& context) : area_(reinterpret_cast<uint8_t*>(context.uc_mcontext.fpregs)) {
        area_[components_in_use] |= 0xe6;
    }

    uint8_t* vector(size_t reg, size_t byte) const {
        if (reg >= 16) return area_ + zmm16 + (64 * (reg - 16)) + byte;
        if (byte >= 32) return area_ + zmm0_upper + (32 * reg) + (byte - 32);
        return area_ + (byte < 16 ? xmm0 : ymm0_upper) + (16 * reg) + (byte % 16);
    }
    uint8_t* mask(size_t reg) const { return area_ + k0 + (8 * reg); }

private:
    static constexpr size_t xmm0 = 160, components_in_use = 512, ymm0_upper = 576, k0 = 1088, zmm0_upper = 1152,
                            zmm16 = 1664;
    uint8_t* area_;
};

constexpr int saved_scalars[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                 REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

size_t number(ZydisRegister reg) { return static_cast<uint8_t>(ZydisRegisterGetId(reg)); }

void gather(const ucontext_t& context, const ZydisDecodedOperand* operands) {
    const SavedVectors saved(context);
    const size_t result = number(operands[0].reg.value), lane_bytes = operands[0].element_size / 8;
    uint8_t* mask = saved.mask(number(operands[1].reg.value));
    const auto& memory = operands[2].mem;
    const int64_t base = context.uc_mcontext.gregs[saved_scalars[number(memory.base)]] + memory.disp.value;
    for (size_t lane = 0; lane < 64 / lane_bytes; ++lane) {
        if ((mask[lane / 8] >> (lane % 8) & 1) == 0) continue;
        int32_t index = 0;
        std::memcpy(&index, saved.vector(number(memory.index), 4 * lane), 4);
        std::memcpy(saved.vector(result, lane_bytes * lane),
                    reinterpret_cast<const void*>(base + (int64_t{index} * memory.scale)), lane_bytes);
    }
    std::memset(mask, 0, 8);
}

void on_illegal_instruction(int signal, siginfo_t* info, void* interrupted) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    // Zydis rejects what a real CPU would, such as a result in the register of the indices.
    const bool valid = ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, info->si_addr, ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction, operands));
    if (!valid || instruction.avx.vector_length != 512 ||
        (instruction.mnemonic != ZYDIS_MNEMONIC_VGATHERDPS && instruction.mnemonic != ZYDIS_MNEMONIC_VGATHERDPD)) {
        std::signal(signal, SIG_DFL);
        return;
    }
    auto& context = *static_cast<ucontext_t*>(interrupted);
    gather(context, operands);
    context.uc_mcontext.gregs[REG_RIP] += instruction.length;
}

[[gnu::constructor]] void install() {
    struct sigaction action{};
    action.sa_sigaction = on_illegal_instruction;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGILL, &action, nullptr);
}

}  // namespace
