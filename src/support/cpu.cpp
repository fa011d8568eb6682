#include "support/cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

#include <fstream>

namespace heddle {
namespace {

#if defined(__x86_64__)
TargetKind detect_best_target() {
    struct Registers {
        unsigned a = 0, b = 0, c = 0, d = 0;
    };
    const auto cpuid = [](unsigned leaf) {
        Registers r;
        __cpuid_count(leaf, 0, r.a, r.b, r.c, r.d);
        return r;
    };
    const auto all = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };

    if (!all(cpuid(1).c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_POPCNT)) return TargetKind::interpreter;
    // A CPU with XSAVE has leaves up to 13, so leaf 7 exists.
    const unsigned extended = cpuid(7).b;
    unsigned saved_state = 0;  // the registers that the system keeps across a context switch
    asm volatile("xgetbv" : "=a"(saved_state) : "c"(0) : "edx");
    constexpr unsigned ymm_state = 0x06, zmm_state = 0xe0;

    if (!all(saved_state, ymm_state) || !all(extended, bit_AVX2 | bit_BMI | bit_BMI2) ||
        !all(cpuid(0x80000001).c, bit_LZCNT))
        return TargetKind::interpreter;
    constexpr unsigned avx512 = bit_AVX512F | bit_AVX512VL | bit_AVX512BW | bit_AVX512DQ | bit_AVX512CD;
    return all(saved_state, zmm_state) && all(extended, avx512) ? TargetKind::avx512 : TargetKind::avx2;
}
#else
TargetKind detect_best_target() {
    constexpr unsigned long wanted = HWCAP_FP | HWCAP_ASIMD;
    return (getauxval(AT_HWCAP) & wanted) == wanted ? TargetKind::neon : TargetKind::interpreter;
}
#endif

}  // namespace

TargetKind best_target() {
    static const TargetKind best = detect_best_target();  // CPUID traps in a virtual machine
    return best;
}

bool cpu_can_run(TargetKind target) {
    const TargetKind best = best_target();
    return target == TargetKind::interpreter || target == best ||
           (target == TargetKind::avx2 && best == TargetKind::avx512);
}

std::string cpu_field(std::string_view name) {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);) {
        const size_t colon = line.find(": ");
        if (line.starts_with(name) && colon != line.npos) return line.substr(colon + 2);
    }
    return "unknown";
}

}  // namespace heddle
