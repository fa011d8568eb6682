// Preloaded into programs that run under Bochs 2.7. A signal handler does the instructions that Bochs gets wrong, so
// that the code tested is the code that real CPUs get. Going by Intel's manual, these are:
// - A gather whose indices are in registers 16 to 31, which Bochs takes for an invalid instruction.
// - A masked widening load, whose masked-off lanes must not fault (exception class E5).
// - vcvtps2ph, whose ties Bochs rounds away from zero, and vrsqrt14ps, which it botches at odd powers of two.
//   These do not fault, so they are made invalid when their page becomes executable.
#include <Zydis/Zydis.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstring>

namespace {

// The registers in a signal frame. Vectors are in the standard XSAVE format (Intel's manual, volume 1, chapter 13).
class Registers {
public:
    explicit Registers(mcontext_t& context) : context_(context), area_(reinterpret_cast<uint8_t*>(context.fpregs)) {
        area_[components_in_use] |= 0xe6;
    }

    int64_t scalar(ZydisRegister reg) const {
        constexpr int places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                  REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
        if (reg == ZYDIS_REGISTER_NONE) return 0;
        return context_.gregs[reg == ZYDIS_REGISTER_RIP ? REG_RIP : places[number(reg)]];
    }
    uint8_t* vector(ZydisRegister reg, size_t byte) const {
        const size_t n = number(reg);
        if (n >= 16) return area_ + zmm16 + (64 * (n - 16)) + byte;
        if (byte >= 32) return area_ + zmm0_upper + (32 * n) + (byte - 32);
        return area_ + (byte < 16 ? xmm0 : ymm0_upper) + (16 * n) + (byte % 16);
    }
    uint8_t* mask(ZydisRegister reg) const { return area_ + k0 + (8 * number(reg)); }

private:
    static size_t number(ZydisRegister reg) { return static_cast<uint8_t>(ZydisRegisterGetId(reg)); }

    static constexpr size_t xmm0 = 160, components_in_use = 512, ymm0_upper = 576, k0 = 1088, zmm0_upper = 1152,
                            zmm16 = 1664;
    mcontext_t& context_;
    uint8_t* area_;
};

constexpr uint8_t evex_prefix = 0x62;
constexpr uint8_t unused_operand_bit = 0x08;  // in an instruction's third byte; all of the above need it set

// Zydis rejects what a real CPU would, such as a gather into the register of its indices.
struct Decoded {
    Decoded(const uint8_t* code, size_t size) {
        ZydisDecoder decoder;
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands)) &&
            instruction.avx.vector_length == 512 && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
            name = instruction.mnemonic;
    }

    bool gathers() const { return name == ZYDIS_MNEMONIC_VGATHERDPS || name == ZYDIS_MNEMONIC_VGATHERDPD; }
    bool widens() const { return name == ZYDIS_MNEMONIC_VPMOVZXBD || name == ZYDIS_MNEMONIC_VPMOVZXWD; }
    bool miscomputes() const { return name == ZYDIS_MNEMONIC_VCVTPS2PH || name == ZYDIS_MNEMONIC_VRSQRT14PS; }

    ZydisMnemonic name = ZYDIS_MNEMONIC_INVALID;
    ZydisDecodedInstruction instruction{};
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]{};  // the result, the mask and the source
};

const void* source_of(const Decoded& decoded, const Registers& registers, size_t lane) {
    const ZydisDecodedOperand& source = decoded.operands[2];
    const size_t byte = decoded.instruction.avx.broadcast.mode != 0 ? 0 : lane * source.element_size / 8;
    if (source.type == ZYDIS_OPERAND_TYPE_REGISTER) return registers.vector(source.reg.value, byte);
    int32_t index = 0;
    if (decoded.gathers()) std::memcpy(&index, registers.vector(source.mem.index, 4 * lane), 4);
    const uint64_t offset = decoded.gathers() ? int64_t{index} * source.mem.scale
                                              : (registers.scalar(source.mem.index) * source.mem.scale) + byte;
    return reinterpret_cast<const void*>(registers.scalar(source.mem.base) + source.mem.disp.value + offset);
}

uint64_t compute(ZydisMnemonic name, uint64_t bits) {
    const auto x = std::bit_cast<float>(static_cast<uint32_t>(bits));
    if (name == ZYDIS_MNEMONIC_VCVTPS2PH) return std::bit_cast<uint16_t>(static_cast<_Float16>(x));
    if (name == ZYDIS_MNEMONIC_VRSQRT14PS) return std::bit_cast<uint32_t>(1 / std::sqrt(x)) & ~0x1ffU;  // 14 bits
    return bits;
}

// A bad address in an active lane still faults, here.
void execute(const Decoded& decoded, const Registers& registers) {
    const ZydisDecodedOperand& result = decoded.operands[0];
    const ZydisMaskMode mode = decoded.instruction.avx.mask.mode;
    uint8_t* mask = registers.mask(decoded.instruction.avx.mask.reg);
    const size_t bytes = result.element_size / 8;
    std::array<uint8_t, 64> lanes{};
    for (size_t lane = 0; lane < result.element_count; ++lane) {
        uint64_t bits = 0;
        if (mode == ZYDIS_MASK_MODE_DISABLED || (mask[lane / 8] >> (lane % 8) & 1) != 0) {
            std::memcpy(&bits, source_of(decoded, registers, lane), decoded.operands[2].element_size / 8);
            bits = compute(decoded.name, bits);
        } else if (mode != ZYDIS_MASK_MODE_ZEROING) {
            std::memcpy(&bits, registers.vector(result.reg.value, lane * bytes), bytes);
        }
        std::memcpy(&lanes[lane * bytes], &bits, bytes);
    }
    for (size_t byte = 0; byte < 64; byte += 16)
        std::memcpy(registers.vector(result.reg.value, byte), &lanes[byte], 16);
    if (decoded.gathers()) std::memset(mask, 0, 8);
}

void on_fault(int signal, siginfo_t* /*info*/, void* interrupted) {
    mcontext_t& context = static_cast<ucontext_t*>(interrupted)->uc_mcontext;
    std::array<uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> code{};
    std::memcpy(code.data(), reinterpret_cast<const void*>(context.gregs[REG_RIP]), code.size());
    const bool made_invalid = (code[2] & unused_operand_bit) == 0;
    code[2] |= unused_operand_bit;
    const Decoded decoded(code.data(), code.size());
    if (made_invalid ? decoded.miscomputes() : signal == SIGILL ? decoded.gathers() : decoded.widens()) {
        context.gregs[REG_RIP] += decoded.instruction.length;
        execute(decoded, Registers(context));
    } else {
        std::signal(signal, SIG_DFL);
    }
}

[[gnu::constructor]] void install() {
    struct sigaction action{};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO;
    for (const int signal : {SIGILL, SIGSEGV}) sigaction(signal, &action, nullptr);
}

}  // namespace

#pragma GCC visibility push(default)

// Heddle writes its code, then makes it executable with this.
extern "C" int mprotect(void* addr, size_t len, int prot) noexcept {
    auto* code = static_cast<uint8_t*>(addr);
    for (size_t i = 0; (prot & PROT_EXEC) != 0 && i + 4 < len; ++i) {
        const bool candidate = code[i] == evex_prefix && (code[i + 4] == 0x1d || code[i + 4] == 0x4e);  // the opcodes
        if (candidate && Decoded(code + i, len - i).miscomputes()) code[i + 2] ^= unused_operand_bit;
    }
    return static_cast<int>(syscall(SYS_mprotect, addr, len, prot));
}

// The math tests' references. Bochs's x87 logarithms and arctangent are less exact than a double, and the arctangent
// can be in the wrong quadrant. glibc's 128-bit functions are software; its headers hide them from clang.
__float128 wide_atan2(__float128 y, __float128 x) asm("atan2f128");
extern "C" long double atan2l(long double y, long double x) noexcept { return wide_atan2(y, x); }
#define WIDEN(name)                                         \
    __float128 wide_##name(__float128 x) asm(#name "f128"); \
    extern "C" long double name##l(long double x) noexcept { return wide_##name(x); }
WIDEN(asin)
WIDEN(acos)
WIDEN(atan)
WIDEN(log)
WIDEN(log2)
WIDEN(log10)
WIDEN(log1p)

#pragma GCC visibility pop
