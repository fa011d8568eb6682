#include "cli/report.h"

#include "cli/fail.h"
#include "inspect/disassemble.h"

namespace heddle::cli {
namespace {

void print_stats(const Stats& stats, double read_ms) {
    const std::pair<std::string_view, uint32_t> rows[] = {
        {"instructions", stats.instructions},
        {"code bytes", stats.code_bytes},
        {"scalar registers", stats.scalar_registers},
        {"vector registers", stats.vector_registers},
        {"mask registers", stats.mask_registers},
        {"spills", stats.spills},
        {"fills", stats.fills},
        {"gang lanes", stats.gang_lanes},
    };
    for (const auto& [name, value] : rows) fmt::print("{:<18}{}\n", name, value);
    fmt::print("{:<18}{:.3f}\n", "compile ms", stats.compile_ms + read_ms);
}

}  // namespace

void print_view(std::string_view view, TargetKind target, std::span<const uint8_t> code, const Stats& stats,
                double read_ms) {
    if (view == "stats") return print_stats(stats, read_ms);
    if (code.empty()) fail("--emit asm: the interpreter has no machine code; choose another --target");
    fmt::print("{}", disassemble(code, stats.code_bytes, target == TargetKind::neon ? list_arm64 : list_host));
}

}  // namespace heddle::cli
