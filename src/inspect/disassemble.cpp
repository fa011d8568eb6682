#include "inspect/disassemble.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace heddle {
namespace {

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

std::string disassemble(std::span<const uint8_t> code, size_t instruction_bytes, Lister list) {
    std::string text;
    list(text, code.first(instruction_bytes));
    append_constants(text, code, instruction_bytes);
    return text;
}

}  // namespace heddle
