#include <aarch64/disasm-aarch64.h>
#include <fmt/format.h>

#include "inspect/disassemble.h"

namespace heddle {

void list_arm64(std::string& out, std::span<const uint8_t> code) {
    using namespace vixl::aarch64;
    Decoder decoder;
    Disassembler disassembler;
    decoder.AppendVisitor(&disassembler);
    disassembler.MapCodeAddress(0, reinterpret_cast<const Instruction*>(code.data()));
    for (size_t offset = 0; offset < code.size(); offset += kInstructionSize) {
        decoder.Decode(reinterpret_cast<const Instruction*>(&code[offset]));
        out += fmt::format("{:04x}  {}\n", offset, disassembler.GetOutput());
    }
}

}  // namespace heddle
