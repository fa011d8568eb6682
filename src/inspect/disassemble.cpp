#include "inspect/disassemble.h"

#include <Zydis/Zydis.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "heddle/error.h"

namespace heddle {
namespace {

void append_instructions(std::string& out, std::span<const uint8_t> code) {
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
        if (!ZYAN_SUCCESS(status)) throw Error(fmt::format("the machine code at {:#x} cannot be decoded", offset));
        ZydisFormatterFormatInstruction(&formatter, &instruction, operands, instruction.operand_count_visible, text,
                                        sizeof text, offset, nullptr);
        out += fmt::format("{:04x}  {}\n", offset, text);
    }
}

void append_constants(std::string& out, std::span<const uint8_t> code, size_t begin) {
    constexpr size_t row_bytes = 32;
    for (size_t offset = begin, end = 0; offset < code.size(); offset = end) {
        end = std::min(code.size(), (offset / row_bytes + 1) * row_bytes);
        const bool is_words = (end - offset) % sizeof(uint32_t) == 0;
        const size_t width = is_words ? sizeof(uint32_t) : 1;
        out += fmt::format("{:04x}  {}", offset, is_words ? "dd" : "db");
        for (; offset < end; offset += width) {
            uint32_t value = 0;
            std::memcpy(&value, &code[offset], width);
            out += fmt::format(" {:0{}x}", value, 2 * width);
        }
        out += '\n';
    }
}

}  // namespace

std::string disassemble(std::span<const uint8_t> code, size_t instruction_bytes) {
    std::string text;
    append_instructions(text, code.first(instruction_bytes));
    append_constants(text, code, instruction_bytes);
    return text;
}

}  // namespace heddle
