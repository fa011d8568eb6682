#include "frontend/glsl/hlsl_limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "frontend/spirv/binary.h"
#include "ir/error.h"

namespace heddle::glsl {

void check_brackets(const std::string& file_name, std::string_view text) {
    constexpr int deepest = 2048;
    int line = 1, depth = 0;
    for (const char c : text) {
        if (c == '\n') ++line;
        if (c == ')' || c == ']' || c == '}') depth = std::max(depth - 1, 0);
        if ((c == '(' || c == '[' || c == '{') && ++depth > deepest)
            throw Error(
                fmt::format("{}:{}: the nesting of brackets is past the limit of {}", file_name, line, deepest));
    }
}

void check_inlined_size(const std::string& file_name, std::span<const uint32_t> words) {
    constexpr uint32_t most_words = 1 << 22;
    spirv::Binary binary(words);
    binary.index();
    spirv::ById<uint32_t> sizes(binary);
    const std::function<uint32_t(spirv::Id)> size_of = [&](spirv::Id function) {
        uint32_t& size = sizes[function];
        if (size != 0) return size;
        for (uint32_t at = binary.position(function);;) {
            const spirv::Instruction inst = binary.visit(at);
            if (inst.op == spv::Op::OpFunctionEnd) return size;
            size += inst.next - at + (inst.op == spv::Op::OpFunctionCall ? size_of(inst[0]) : 0);
            if (size > most_words)
                throw Error(
                    fmt::format("{}: the size in words after inlining is past the limit of {}", file_name, most_words));
            at = inst.next;
        }
    };
    size_of(binary.visit(binary.first_function()).result);  // glslang writes the entry point first
}

}  // namespace heddle::glsl
