#include "library/compiled_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "inspect/disassemble.h"
#include "runtime/copy_words.h"
#include "spmd/frame.h"

namespace heddle {
namespace detail {
namespace {

// A launch with no more buffers than this allocates nothing. Clearing room for more would slow every launch.
constexpr size_t usual_slots = 5;

void put_bits(const Input& input, uint64_t bits, std::byte* constants) {
    std::byte* place = constants + input.offset;
    input.bytes == 4 ? std::memcpy(place, &bits, 4) : std::memcpy(place, &bits, input.bytes);
}

// It names all of the constants, so that a kernel's IR can be loaded and launched again.
Module module_of(const std::string& name, Recording& lambda) {
    Interface interface{.name = name};
    const auto add_words = [&](const std::string& label, uint32_t offset, uint32_t bytes) {
        for (uint32_t i = 0; 4 * i < bytes; ++i)
            interface.parameters.push_back({fmt::format("{}[{}]", label, i), Type::i32, false, -1, offset + (4 * i)});
    };
    for (size_t number = 1; const Input& input : lambda.inputs) {
        const ScalarInfo& scalar = describe(input.type == Scalar::boolean ? Scalar::u8 : input.type);
        const std::string label = input.name.empty() ? "_" + std::to_string(number) : input.name;
        if (input.kind == Input::Kind::buffer)
            interface.bindings.push_back({label, 0, input.slot, 0, scalar.type, input.written, scalar.is_signed});
        if (input.kind == Input::Kind::scalar) {
            interface.parameters.push_back({label, scalar.type, scalar.is_signed, -1, input.offset});
        } else {
            add_words(label, input.offset, input.bytes);
        }
        ++number;
    }
    if (lambda.count_offset) add_words("count", *lambda.count_offset, sizeof(Extent));
    return {std::move(interface), std::move(lambda.program)};
}

// A parameter in a uniform buffer comes with the caller's memory for that buffer.
std::vector<Input> inputs_of(const Interface& interface) {
    std::vector<Input> inputs;
    for (const Binding& binding : interface.bindings) {
        const std::string name = binding.name.empty() ? "buffer" + std::to_string(inputs.size()) : binding.name;
        inputs.push_back({name, Input::Kind::buffer, scalar_for(binding.element, binding.is_signed), binding.written,
                          static_cast<uint32_t>(inputs.size())});
    }
    for (const Parameter& parameter : interface.parameters) {
        if (parameter.slot >= 0) continue;
        inputs.push_back({.name = parameter.name,
                          .type = scalar_for(parameter.type, parameter.is_signed),
                          .offset = parameter.offset,
                          .bytes = byte_width(parameter.type)});
    }
    return inputs;
}

}  // namespace

CompiledKernel::CompiledKernel(Recording lambda, const Options& options)
    : Compiled(module_of(options.name, lambda), options),
      inputs_(std::move(lambda.inputs)),
      count_offset_(lambda.count_offset),
      constant_bytes_(compile(options)) {}

CompiledKernel::CompiledKernel(Module shader, const Options& options)
    : Compiled(std::move(shader), options),
      inputs_(inputs_of(source_.interface)),
      constant_bytes_(compile(options)),
      has_push_constants_(constant_bytes_ != 0) {}

uint32_t CompiledKernel::compile(const Options& options) {
    if (!options.device) return kernel_.emplace(source_, options_).constant_bytes();
    if (options.target) throw Error("a kernel has a target or a device, not both");
    return device_kernel_.emplace(source_, options_, *options.device).constant_bytes();
}

std::string CompiledKernel::machine_code() const {
    if (!kernel_) return device_kernel_.value().assembly();
    // A launch on another thread may change which code is the latest.
    for (;;) {
        const std::vector<uint8_t> code = kernel_->code();
        const uint32_t instruction_bytes = kernel_->stats().code_bytes;
        if (code == kernel_->code()) return disassemble(code, instruction_bytes);
    }
}

template <class... Values>
void CompiledKernel::refuse(const Input* input, const char* problem, Values... values) const {
    const std::string place = input == nullptr      ? ""
                              : input->name.empty() ? fmt::format("argument {}: ", input - inputs_.data() + 1)
                                                    : fmt::format("argument '{}': ", input->name);
    throw Error(name() + ": " + place + fmt::format(fmt::runtime(problem), values...));
}

// Gives the bytes that it spans.
size_t CompiledKernel::bind_rectangle(const Input& input, const Argument& argument, std::byte* constants) const {
    if (input.element_bytes != 0 && argument.shape.element_bytes != input.element_bytes)
        refuse(&input, "it must be a View2D whose elements have {} bytes", input.element_bytes);
    const auto [width, height, stride, element_bytes] = argument.shape;
    if (stride < width) refuse(&input, "its stride of {} is less than its width of {}", stride, width);
    // Below this limit, the products cannot overflow.
    if (std::max(height, stride) > limits::buffer_bytes) return SIZE_MAX;
    const Extent shape{static_cast<uint32_t>(width), static_cast<uint32_t>(height), static_cast<uint32_t>(stride)};
    std::memcpy(constants + input.offset, shape.data(), input.bytes);
    const size_t elements = width == 0 || height == 0 ? 0 : ((height - 1) * stride) + width;
    return elements > limits::buffer_bytes ? SIZE_MAX : elements * element_bytes;
}

BufferRange CompiledKernel::range_of(const Input& input, const void* data, size_t bytes) const {
    if (bytes > limits::buffer_bytes) refuse(&input, "a buffer has at most {} bytes", limits::buffer_bytes);
    if (data == nullptr && bytes != 0) refuse(&input, "it has a size but no memory");
    return {const_cast<void*>(data), bytes};
}

BufferRange CompiledKernel::bind_buffer(const Input& input, const Argument& argument, std::byte* constants) const {
    const Scalar given = argument.number.type;
    if (!argument.is_memory)
        refuse(&input, "a value of type {} is given where a buffer is needed", describe(given).name);
    if (argument.is_const && input.written) refuse(&input, "it is const, and the kernel writes to it");
    if (given != input.type && given != Scalar::none && input.type != Scalar::none &&
        describe(given).type != describe(input.type).type)
        refuse(&input, "a buffer of {} is given where one of {} is needed", describe(given).name,
               describe(input.type).name);
    const bool is_rectangle = input.element_bytes != 0 || argument.shape.element_bytes != 0;
    return range_of(input, argument.data, is_rectangle ? bind_rectangle(input, argument, constants) : argument.bytes);
}

uint64_t CompiledKernel::converted(const Input& input, Number number) const {
    try {
        return bits_as(input.type, number);
    } catch (const Error& error) {
        refuse(&input, "{}", error.what());
    }
}

void CompiledKernel::bind_value(const Input& input, const Argument& argument, std::byte* constants) const {
    if (input.kind == Input::Kind::bytes) {
        // A C++ struct may have padding at its end that a shader's block lacks.
        if (argument.bytes < input.bytes || (!has_push_constants_ && argument.bytes != input.bytes))
            refuse(&input, "it must be a span or array of {} bytes, not {}", input.bytes, argument.bytes);
        std::memcpy(constants + input.offset, argument.data, input.bytes);
        return;
    }
    if (argument.is_memory) refuse(&input, "a buffer is given where {} is needed", describe(input.type).name);
    put_bits(input, argument.number.type == input.type ? argument.number.bits : converted(input, argument.number),
             constants);
}

uint32_t CompiledKernel::groups_along(unsigned axis, const Grid& items, std::byte* constants) const {
    const uint32_t size = group_size()[axis], count = static_cast<uint32_t>(items.size[axis]);
    const uint32_t groups = size == 1 ? count : (count + size - 1) / size;
    if (std::max<uint64_t>(items.size[axis], uint64_t{groups} * size) > limits::grid_items)
        refuse(nullptr, "a launch has from 0 to {} work-items along each axis, not {}",
               limits::grid_items / size * size, items.size[axis]);
    if (count_offset_) std::memcpy(constants + *count_offset_ + (4 * axis), &count, 4);
    return groups;
}

[[gnu::flatten]] void CompiledKernel::run(const Grid& items, std::span<const Input> inputs,
                                          std::span<const Argument> arguments) const {
    std::array<std::byte, limits::constant_bytes> constants;
    if (has_push_constants_) std::memset(constants.data(), 0, constant_bytes_);
    const size_t slots = source_.interface.bindings.size();
    std::array<BufferRange, usual_slots> few;
    const auto many = slots > usual_slots ? std::make_unique<BufferRange[]>(slots) : nullptr;
    BufferRange* buffers = many ? many.get() : few.data();
    for (const Argument* argument = arguments.data(); const Input& input : inputs) {
        if (input.kind == Input::Kind::buffer) {
            buffers[input.slot] = bind_buffer(input, *argument++, constants.data());
        } else {
            bind_value(input, *argument++, constants.data());
        }
    }
    Launch launch;  // with braces, GCC would first clear it with a slow string instruction
    for (unsigned axis = 0; axis < 3; ++axis) launch.groups[axis] = groups_along(axis, items, constants.data());
    launch.buffers = {buffers, slots};
    launch.constants = std::span(constants).first(constant_bytes_);
    kernel_ ? kernel_->launch(launch) : device_kernel_.value().launch(launch);
}

void CompiledKernel::launch_by_name(const Grid& items, std::span<const Argument> arguments) const {
    std::span<const Input> inputs = inputs_;
    std::vector<Input> with_block;
    const size_t slots = source_.interface.bindings.size();
    if (has_push_constants_ && arguments.size() == slots + 1 && std::ranges::all_of(arguments, &Argument::is_memory) &&
        arguments.back().name.empty()) {
        with_block.assign(inputs.begin(), inputs.begin() + std::ssize(source_.interface.bindings));
        with_block.push_back({.name = "push constants", .kind = Input::Kind::bytes, .bytes = constant_bytes_});
        inputs = with_block;
    }
    if (arguments.size() > inputs.size())
        refuse(nullptr, "the kernel takes {} arguments, not {}", inputs.size(), arguments.size());
    std::vector<const Argument*> given(inputs.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
        const std::string_view wanted = arguments[i].name;
        const size_t place = wanted.empty() ? i : std::ranges::find(inputs, wanted, &Input::name) - inputs.begin();
        if (place == inputs.size()) {
            std::string names;
            for (const Input& input : inputs) names += input.name.empty() ? "" : " '" + input.name + "'";
            refuse(nullptr, "there is no parameter named '{}'; the names are:{}", wanted, names);
        }
        if (std::exchange(given[place], &arguments[i]) != nullptr) refuse(&inputs[place], "it is given twice");
    }
    std::vector<Argument> ordered;
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (given[i] == nullptr) refuse(&inputs[i], "it is missing");
        ordered.push_back(*given[i]);
    }
    run(items, inputs, ordered);
}

void CompiledKernel::launch(const Grid& items, std::span<const Argument> arguments) const {
    bool is_plain = arguments.size() == inputs_.size();
    for (const Argument& argument : arguments) is_plain &= argument.name.empty();
    if (has_push_constants_ && !arguments.empty()) is_plain &= !arguments.back().is_memory;
    is_plain ? run(items, inputs_, arguments) : launch_by_name(items, arguments);
}

// The arguments go straight to where machine code reads them.
[[gnu::flatten]] void CompiledKernel::launch_plain(const Grid& items, const PlainArgument* arguments) const {
    static_assert((most_plain_arguments + 3) * sizeof(frame::Slot) <= frame::usual_bytes,
                  "with the counts and padding");
    alignas(frame::Arguments) std::byte laid_out[frame::usual_bytes];
    std::byte* const constants = laid_out + sizeof(frame::Arguments);
    auto* const slots = reinterpret_cast<frame::Slot*>(laid_out + frame::slot_offset(constant_bytes_, 0));
    for (const Input& input : inputs_) {
        const auto [data, bytes_or_bits] = *arguments++;
        if (input.kind == Input::Kind::buffer) {
            new (slots + input.slot) frame::Slot(range_of(input, data, bytes_or_bits));
        } else {
            put_bits(input, bytes_or_bits, constants);
        }
    }
    const Extent groups{groups_along(0, items, constants), groups_along(1, items, constants),
                        groups_along(2, items, constants)};
    copy_words(laid_out, groups.data(), sizeof groups);
    if (kernel_) return kernel_->launch_laid_out(laid_out);
    device_kernel_.value().launch({.groups = groups,
                                   .buffers = {slots, source_.interface.bindings.size()},
                                   .constants = {constants, constant_bytes_}});
}

AnyKernel compile_kernel(const Options& options, Callback body, std::optional<size_t> count) {
    return naming(options.name, [&] {
        return AnyKernel(std::make_shared<CompiledKernel>(
            Trace::record(Trace::Kind::kernel, options, Scalar::none, body, count), options));
    });
}

}  // namespace detail

void AnyKernel::launch(const Grid& items, std::span<const Argument> arguments) const {
    static_cast<const detail::CompiledKernel&>(*compiled_).launch(items, arguments);
}

void AnyKernel::launch_plain(const Grid& items, const detail::PlainArgument* arguments) const {
    static_cast<const detail::CompiledKernel&>(*compiled_).launch_plain(items, arguments);
}

Grid AnyKernel::group() const {
    const auto [x, y, z] = static_cast<const detail::CompiledKernel&>(*compiled_).group_size();
    return {x, y, z};
}

}  // namespace heddle
