#include "runtime/scalar_function.h"

#include "compiler/floating_point.h"
#include "compiler/pipeline.h"
#include "ir/slots.h"
#include "spmd/frame.h"
#include "targets/host.h"

namespace heddle {

ScalarFunction::ScalarFunction(Program program, const CSignature& signature, const CompileOptions& options,
                               std::string_view name)
    : constant_bytes_(count_constant_bytes(program)) {
    const DefaultFloatingPoint scope;
    const Pipeline pipeline(options);
    pipeline.prepare(program);
    pipeline.optimise(program);
    std::vector<uint8_t> bytes;
    codegen::Callee callee{.function = interpret, .context = this};
    if (pipeline.target() != nullptr) {
        MachineCode code = pipeline.generate_function(std::move(program));
        bytes = std::move(code.encoded.bytes);
        tables_ = std::move(code.tables);
        instruction_bytes_ = code.encoded.instruction_bytes;
        callee = {.spill_bytes = code.encoded.spill_bytes, .scratch_bytes = code.scratch_bytes};
    } else {
        interpreter_.emplace(std::move(program));
    }
    const size_t size = bytes.size(), entry = host::append_c_entry(bytes, signature, callee);
    const auto* start = static_cast<const uint8_t*>(executable_.emplace(bytes, name).address());
    code_ = {start, size};
    address_ = reinterpret_cast<Address>(const_cast<uint8_t*>(start + entry));
}

void ScalarFunction::interpret(const std::byte* arguments, const void* self) noexcept {
    const auto& function = *static_cast<const ScalarFunction*>(self);
    function.interpreter_->run({.constants = {arguments + sizeof(frame::Arguments), function.constant_bytes_}},
                               {.end = {1, 1, 1}});
}

}  // namespace heddle
