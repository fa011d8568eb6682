#include <Zydis/Zydis.h>
#include <fmt/format.h>

#include "heddle/error.h"
#include "inspect/disassemble.h"

namespace heddle {

void list_x86(std::string& out, std::span<const uint8_t> code) {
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

}  // namespace heddle
