// A kernel, and how the arguments of a launch reach it.
#pragma once
#include "library/compiled.h"
#include "library/trace.h"
#include "runtime/gpu/device_kernel.h"
#include "runtime/kernel.h"

namespace heddle::detail {

class CompiledKernel final : public Compiled {
public:
    CompiledKernel(Recording lambda, const Options& options);
    CompiledKernel(Module shader, const Options& options);

    void launch(const Grid& items, std::span<const Argument> arguments) const;
    void launch_plain(const Grid& items, const PlainArgument* arguments) const;
    const Extent& group_size() const { return source_.program.group_size; }

private:
    uint32_t compile(const Options& options);  // gives the bytes of constants
    std::string machine_code() const override;
    bool has_work_items() const override { return true; }

    template <class... Values>
    [[noreturn, gnu::noinline, gnu::cold]] void refuse(const Input* input, const char* problem, Values... values) const;
    [[gnu::noinline]] void launch_by_name(const Grid& items, std::span<const Argument> arguments) const;
    void run(const Grid& items, std::span<const Input> inputs, std::span<const Argument> arguments) const;
    [[gnu::noinline]] size_t bind_rectangle(const Input& input, const Argument& argument, std::byte* constants) const;
    [[gnu::noinline]] uint64_t converted(const Input& input, Number number) const;
    BufferRange range_of(const Input& input, const void* data, size_t bytes) const;
    uint32_t groups_along(unsigned axis, const Grid& items, std::byte* constants) const;
    BufferRange bind_buffer(const Input& input, const Argument& argument, std::byte* constants) const;
    void bind_value(const Input& input, const Argument& argument, std::byte* constants) const;

    const std::vector<Input> inputs_;
    const std::optional<uint32_t> count_offset_;
    std::optional<Kernel> kernel_;
    std::optional<gpu::DeviceKernel> device_kernel_;  // in its place
    const uint32_t constant_bytes_;
    const bool has_push_constants_ = false;
};

}  // namespace heddle::detail
