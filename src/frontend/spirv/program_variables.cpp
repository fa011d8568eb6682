// OpenCL's global variables outside any kernel. They outlive a launch, so they lie together in a buffer.
#include <algorithm>

#include "frontend/spirv/translator.h"
#include "ir/error.h"

namespace heddle::spirv {

void Translator::declare_program_variable(const Instruction& variable) {
    constexpr uint32_t line = sizeof(Variables::Line);
    if (block_.places.empty()) block_.memory = b.add_memory({.space = Space::buffer});
    const uint64_t end = uint64_t{block_.bytes} + pointee(variable.type).natural_size;
    if (end > Variables::most_bytes) past_limit("the size of a program's variables in bytes", Variables::most_bytes);
    block_.places.emplace_back(variable.result, block_.bytes);
    define(variable, b.op_imm(Op::add, address_of(b, block_.memory), block_.bytes));
    block_.bytes = (end + line - 1) / line * line;
}

// Another kernel, or an initialiser, may have left the address of any of them in a variable.
void Translator::use_every_constant() {
    for (size_t memory = 0; memory < globals_.size(); ++memory) {
        if (globals_[memory] == 0 || b.memory(memory).space != Space::table) continue;
        const Instruction variable = binary_.definition(globals_[memory]);
        const bool is_data = types_[types_[variable.type].pointee].kind != DataType::handle;
        if (is_data && variable.size() > 1) addresses_.in_tables.push_back(memory);
    }
    arena_.spend(globals_.size());
}

Variables Translator::make_variables() {
    Variables made{std::make_unique<Variables::Line[]>(block_.bytes / sizeof(Variables::Line)), block_.bytes};
    block_.address = reinterpret_cast<uintptr_t>(made.lines.get());
    for (const auto& [id, offset] : block_.places) {
        const Instruction variable = binary_.visit(binary_.position(id));
        if (const Decorations& decorations = binary_.decorations(id); decorations.has(Decorations::imported))
            throw Error("the variable " + std::string(decorations.name) + " is not defined");
        if (variable.size() < 2 || binary_.definition(variable[1]).op == spv::Op::OpConstantNull) continue;
        const MemoryId table = b.add_memory({.space = Space::table});
        fill_initial_value(table, variable);
        std::ranges::copy(b.memory(table).data, reinterpret_cast<uint8_t*>(made.lines.get()) + offset);
    }
    return made;
}

}  // namespace heddle::spirv
