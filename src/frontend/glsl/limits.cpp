#include "frontend/glsl/limits.h"

#include <fmt/core.h>

#include <functional>
#include <vector>

#include "frontend/spirv/binary.h"
#include "ir/error.h"

namespace heddle::glsl {

void check_nesting(const std::string& file_name, std::string_view text) {
    constexpr size_t most_brackets = 2048, most_operators = 1 << 15, quoted = 40;
    std::vector<size_t> outside{0};  // for each open bracket, the operators that came before it
    size_t operators = 0, statement = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        const auto is_any_of = [&](std::string_view set) { return set.find(text[at]) != set.npos; };
        if (is_any_of("([{")) {
            outside.push_back(++operators);
        } else if (is_any_of(")]}") && outside.size() > 1) {
            operators = text[at] == '}' ? outside[outside.size() - 2] : outside.back();
            outside.pop_back();
        } else if (is_any_of(",;")) {
            operators = outside.back();
        } else if (is_any_of("+-*/%~!&|^<>=?")) {
            ++operators;
        }
        if (is_any_of(";{}\n")) statement = at + 1;
        if (outside.size() - 1 <= most_brackets && operators <= most_operators) continue;
        const bool is_long = operators > most_operators;
        const std::string_view start = text.substr(statement, quoted);
        throw Error(fmt::format("{}: the {} is past the limit of {}, at '{}'", file_name,
                                is_long ? "number of operators in an expression" : "nesting of brackets",
                                is_long ? most_operators : most_brackets, start.substr(0, start.find('\n'))));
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
