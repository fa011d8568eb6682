#include "math/formula.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <stdexcept>

#include "ir/evaluate.h"
#include "support/configurations.h"
#include "support/run.h"

namespace heddle::test {
namespace {

constexpr uint32_t group_items = 64;

bool is_nan(Type type, uint64_t bits) { return is_float(type) && std::isnan(float_value(type, bits)); }

}  // namespace

FormulaKernel::FormulaKernel(Type type, size_t operands, const Formula& formula, uint8_t flags) : operand_type(type) {
    Builder b({group_items, 1, 1});
    const auto next_buffer = [&](Type element, bool written) {
        const auto slot = static_cast<uint32_t>(module.interface.bindings.size());
        module.interface.bindings.push_back(
            {.name = fmt::format("column{}", slot), .binding = slot, .written = written});
        return Address{b.add_memory({.slot = slot}), b.id(Op::global_id), byte_width(element)};
    };
    std::vector<lang::Handle> values(operands);
    for (lang::Handle& value : values) value = {&b, b.load(type, next_buffer(type, false)), flags};
    result = formula(values).value;
    b.store(next_buffer(b.type(result), true), result);
    module.program = b.finish();
}

Column FormulaKernel::apply(const std::vector<Column>& operands, const CompileOptions& options) const {
    const size_t count = operands[0].size();
    const size_t in_bytes = byte_width(operand_type), out_bytes = byte_width(module.program[result].type);
    std::vector<std::vector<uint8_t>> buffers;
    for (const Column& column : operands) {
        std::vector<uint8_t>& bytes = buffers.emplace_back(count * in_bytes);
        for (size_t i = 0; i < count; ++i) std::memcpy(&bytes[i * in_bytes], &column[i], in_bytes);
    }
    buffers.emplace_back(count * out_bytes);
    const auto groups = static_cast<uint32_t>((count + group_items - 1) / group_items);
    run(module, options, {groups, 1, 1}, {buffers.begin(), buffers.end()});
    Column results(count);
    for (size_t i = 0; i < count; ++i) std::memcpy(&results[i], &buffers.back()[i * out_bytes], out_bytes);
    return results;
}

Column FormulaKernel::apply_everywhere(const std::vector<Column>& operands) const {
    const Type type = module.program[result].type;
    Column expected = apply(operands, configurations().front());
    for (const CompileOptions& options : std::span(configurations()).subspan(1)) {
        // A simulator has time only for the plainest code and the most specialised.
        if (options.back_end != nullptr && &options != &configurations()[1] && &options != &configurations().back())
            continue;
        const Column results = apply(operands, options);
        for (size_t i = 0; i < results.size(); ++i) {
            if (results[i] == expected[i] || (is_nan(type, results[i]) && is_nan(type, expected[i]))) continue;
            throw std::runtime_error(fmt::format("{} gives {:#x} and the oracle {:#x} for operands {:#x} to {:#x}",
                                                 describe(options), results[i], expected[i], operands.front()[i],
                                                 operands.back()[i]));
        }
    }
    return expected;
}

unsigned FormulaKernel::count_operations() const {
    const Program& program = module.program;
    std::vector<bool> needed(program.size());
    needed[result] = true;
    unsigned count = 0;
    for (Value v = result; v > 0; --v) {
        const Op op = program[v].op;
        if (!needed[v] || op == Op::load || op == Op::constant) continue;
        count += op == Op::bitcast ? 0 : 1;
        for (const Value operand : program.operands(v)) {
            const bool absorbed = op == Op::fma && program[operand].op == Op::fneg;
            needed[absorbed ? program[operand].args[0] : operand] = true;
        }
    }
    return count;
}

}  // namespace heddle::test
