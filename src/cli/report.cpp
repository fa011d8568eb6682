#include "cli/report.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <cstring>

#include "cli/fail.h"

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

void print_instructions(std::span<const uint8_t> code) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, 4);

    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char text[256];
    for (size_t offset = 0; offset < code.size(); offset += instruction.length) {
        const auto status =
            ZydisDecoderDecodeFull(&decoder, &code[offset], code.size() - offset, &instruction, operands);
        if (!ZYAN_SUCCESS(status)) fail("the machine code at {:#x} cannot be decoded", offset);
        ZydisFormatterFormatInstruction(&formatter, &instruction, operands, instruction.operand_count_visible, text,
                                        sizeof text, offset, nullptr);
        fmt::print("{:04x}  {}\n", offset, text);
    }
}

void print_constants(std::span<const uint8_t> code, size_t begin) {
    constexpr size_t row_bytes = 32;
    for (size_t offset = begin, end = 0; offset < code.size(); offset = end) {
        end = std::min(code.size(), (offset / row_bytes + 1) * row_bytes);
        const bool is_words = (end - offset) % sizeof(uint32_t) == 0;
        const size_t width = is_words ? sizeof(uint32_t) : 1;
        fmt::print("{:04x}  {}", offset, is_words ? "dd" : "db");
        for (; offset < end; offset += width) {
            uint32_t value = 0;
            std::memcpy(&value, &code[offset], width);
            fmt::print(" {:0{}x}", value, 2 * width);
        }
        fmt::print("\n");
    }
}

}  // namespace

void print_view(std::string_view view, std::span<const uint8_t> code, const Stats& stats, double read_ms) {
    if (view == "stats") return print_stats(stats, read_ms);
    if (code.empty()) fail("--emit asm: the interpreter has no machine code; choose another --target");
    print_instructions(code.first(stats.code_bytes));
    print_constants(code, stats.code_bytes);
}

}  // namespace heddle::cli
