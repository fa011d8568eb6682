// A program that runs once for each call, behind a plain C function pointer.
#pragma once
#include <optional>

#include "codegen/c_entry.h"
#include "compiler/options.h"
#include "runtime/executable.h"
#include "targets/interpreter/interpreter.h"

namespace heddle {

// The program's constants are the start of its frame, and it writes its result to the frame through raw memory. Its
// memory is all on the caller's stack, so calls may nest, and it leaves the floating-point mode as the caller set it.
class ScalarFunction {
public:
    ScalarFunction(Program program, const CSignature& signature, const CompileOptions& options, std::string_view name);
    ScalarFunction(const ScalarFunction&) = delete;
    ScalarFunction& operator=(const ScalarFunction&) = delete;

    using Address = void (*)();
    Address address() const { return address_; }

    // Without the entry from C: instruction_bytes() of instructions, then constants. The interpreter has none.
    std::span<const uint8_t> code() const { return code_; }
    uint32_t instruction_bytes() const { return instruction_bytes_; }

private:
    static void interpret(const std::byte* arguments, const void* self) noexcept;

    const uint32_t constant_bytes_;
    std::optional<Interpreter> interpreter_;
    std::optional<Executable> executable_;
    std::vector<uint8_t> tables_;
    std::span<const uint8_t> code_;
    uint32_t instruction_bytes_ = 0;
    Address address_ = nullptr;
};

}  // namespace heddle
