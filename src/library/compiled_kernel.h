// A kernel, and how the arguments of a launch reach it.
#pragma once
#include "library/compiled.h"
#include "library/trace.h"
#include "runtime/kernel.h"

namespace heddle::detail {

class CompiledKernel final : public Compiled {
public:
    // A lambda's constants start with the count of work-items. A shader's are its push constants.
    enum class Origin : uint8_t { lambda, shader };

    CompiledKernel(Module source, std::vector<Input> inputs, Origin origin, const Options& options);

    void launch(const Grid& items, std::span<const Argument> arguments) const;
    const Extent& group_size() const { return source_.program.group_size; }

private:
    std::string machine_code() const override;
    bool has_work_items() const override { return true; }

    [[noreturn]] void refuse(const Input& input, std::string_view problem) const;
    void launch_by_name(const Grid& items, std::span<const Argument> arguments) const;
    void run(const Grid& items, std::span<const Input> inputs, std::span<const Argument> arguments) const;
    BufferRange bind_buffer(const Input& input, const Argument& argument, std::byte* constants) const;
    void bind_value(const Input& input, const Argument& argument, std::byte* constants) const;

    const std::vector<Input> inputs_;
    const Origin origin_;
    const Kernel kernel_;
    const uint32_t constant_bytes_;
};

}  // namespace heddle::detail
