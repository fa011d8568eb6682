#include "library/compiled_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "inspect/disassemble.h"

namespace heddle {
namespace detail {
namespace {

// A launch with no more buffers than this allocates nothing. Clearing room for more would slow every launch.
constexpr size_t usual_slots = 5;

Interface interface_of(const std::string& name, std::span<const Input> inputs) {
    Interface interface{.name = name};
    for (const Input& input : inputs) {
        const ScalarInfo& scalar = describe(input.type == Scalar::boolean ? Scalar::u8 : input.type);
        const std::string label = input.name.empty() ? "_" + std::to_string(&input - inputs.data() + 1) : input.name;
        if (input.kind == Input::Kind::buffer) {
            interface.bindings.push_back({.name = label,
                                          .binding = input.slot,
                                          .element = scalar.type,
                                          .written = input.written,
                                          .is_signed = scalar.is_signed});
        } else if (input.kind == Input::Kind::scalar) {
            interface.parameters.push_back({label, scalar.type, scalar.is_signed, -1, input.offset});
        }
    }
    return interface;
}

}  // namespace

CompiledKernel::CompiledKernel(Module source, std::vector<Input> inputs, Origin origin, const Options& options)
    : Compiled(std::move(source), options),
      inputs_(std::move(inputs)),
      origin_(origin),
      kernel_(source_, options_),
      constant_bytes_(kernel_.constant_bytes()) {}

std::string CompiledKernel::machine_code() const {
    // A launch on another thread may change which code is the latest.
    for (;;) {
        const std::vector<uint8_t> code = kernel_.code();
        const uint32_t instruction_bytes = kernel_.stats().code_bytes;
        if (code == kernel_.code()) return disassemble(code, instruction_bytes);
    }
}

void CompiledKernel::refuse(const Input& input, std::string_view problem) const {
    const auto same = [&](const Input& other) {
        return other.kind == input.kind && other.slot == input.slot && other.offset == input.offset;
    };
    const std::string label = !input.name.empty()
                                  ? "'" + input.name + "'"
                                  : std::to_string(std::ranges::find_if(inputs_, same) - inputs_.begin() + 1);
    throw Error(fmt::format("{}: argument {}: {}", name(), label, problem));
}

BufferRange CompiledKernel::bind_buffer(const Input& input, const Argument& argument, std::byte* constants) const {
    const Scalar given = argument.number.type;
    if (!argument.is_memory)
        refuse(input, fmt::format("a value of type {} is given where a buffer is needed", describe(given).name));
    if (argument.is_const && input.written) refuse(input, "it is const, and the kernel writes to it");
    if (given != input.type && given != Scalar::none && input.type != Scalar::none &&
        describe(given).type != describe(input.type).type) {
        refuse(input, fmt::format("a buffer of {} is given where one of {} is needed", describe(given).name,
                                  describe(input.type).name));
    }
    size_t bytes = argument.bytes;
    if (argument.shape) {
        const auto [width, height, stride, element_bytes] = *argument.shape;
        if (stride < width) refuse(input, fmt::format("its stride of {} is less than its width of {}", stride, width));
        // Products of numbers this small cannot overflow.
        const bool fits = std::max(height, stride) <= limits::buffer_bytes;
        const size_t elements = !fits ? SIZE_MAX : width == 0 || height == 0 ? 0 : ((height - 1) * stride) + width;
        bytes = std::min<size_t>(elements, size_t{limits::buffer_bytes} + 1) * element_bytes;
        const Extent shape{static_cast<uint32_t>(width), static_cast<uint32_t>(height), static_cast<uint32_t>(stride)};
        std::memcpy(constants + input.offset, shape.data(), input.bytes);
    }
    if (input.element_bytes != 0 && (!argument.shape || argument.shape->element_bytes != input.element_bytes))
        refuse(input, fmt::format("it must be a View2D whose elements have {} bytes", input.element_bytes));
    if (bytes > limits::buffer_bytes) refuse(input, fmt::format("a buffer has at most {} bytes", limits::buffer_bytes));
    if (bytes != 0 && argument.data == nullptr) refuse(input, "it has a size but no memory");
    return {const_cast<void*>(argument.data), bytes};
}

void CompiledKernel::bind_value(const Input& input, const Argument& argument, std::byte* constants) const {
    if (input.kind == Input::Kind::bytes) {
        // A C++ struct may have padding at its end that a shader's block lacks.
        if (argument.bytes < input.bytes || (origin_ == Origin::lambda && argument.bytes != input.bytes))
            refuse(input, fmt::format("it must be a span or array of {} bytes, not {}", input.bytes, argument.bytes));
        std::memcpy(constants + input.offset, argument.data, input.bytes);
        return;
    }
    if (argument.is_memory)
        refuse(input, fmt::format("a buffer is given where {} is needed", describe(input.type).name));
    uint64_t bits = argument.number.bits;
    try {
        if (argument.number.type != input.type) bits = bits_as(input.type, argument.number);
    } catch (const Error& error) {
        refuse(input, error.what());
    }
    input.bytes == 4 ? std::memcpy(constants + input.offset, &bits, 4)
                     : std::memcpy(constants + input.offset, &bits, input.bytes);
}

void CompiledKernel::run(const Grid& items, std::span<const Input> inputs, std::span<const Argument> arguments) const {
    std::array<std::byte, limits::constant_bytes> constants;
    if (origin_ == Origin::shader) std::memset(constants.data(), 0, constant_bytes_);
    Launch launch{.constants = std::span(constants).first(constant_bytes_)};
    for (unsigned axis = 0; axis < 3; ++axis) {
        if (items.size[axis] < 0 || items.size[axis] > limits::grid_items) {
            throw Error(fmt::format("{}: a launch has from 0 to {} work-items along each axis, not {}", name(),
                                    limits::grid_items, items.size[axis]));
        }
        const uint32_t count = static_cast<uint32_t>(items.size[axis]), size = group_size()[axis];
        launch.groups[axis] = size == 1 ? count : (count + size - 1) / size;
        if (origin_ == Origin::lambda) std::memcpy(&constants[4 * axis], &count, 4);
    }
    const size_t slots = source_.interface.bindings.size();
    std::array<BufferRange, usual_slots> few;
    const auto many = slots > usual_slots ? std::make_unique<BufferRange[]>(slots) : nullptr;
    BufferRange* buffers = many ? many.get() : few.data();
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i].kind == Input::Kind::buffer) {
            buffers[inputs[i].slot] = bind_buffer(inputs[i], arguments[i], constants.data());
        } else {
            bind_value(inputs[i], arguments[i], constants.data());
        }
    }
    launch.buffers = {buffers, slots};
    kernel_.launch(launch);
}

void CompiledKernel::launch_by_name(const Grid& items, std::span<const Argument> arguments) const {
    std::vector<Input> inputs = inputs_;
    const size_t slots = source_.interface.bindings.size();
    const bool has_block = origin_ == Origin::shader && constant_bytes_ != 0 && arguments.size() == slots + 1 &&
                           std::ranges::all_of(arguments, &Argument::is_memory) && arguments.back().name.empty();
    if (has_block) {
        inputs.resize(slots);
        inputs.push_back({.name = "push constants", .kind = Input::Kind::bytes, .bytes = constant_bytes_});
    }
    if (arguments.size() > inputs.size())
        throw Error(fmt::format("{}: the kernel takes {} arguments, not {}", name(), inputs.size(), arguments.size()));
    std::vector<const Argument*> given(inputs.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
        const std::string_view wanted = arguments[i].name;
        const size_t place = wanted.empty() ? i : std::ranges::find(inputs, wanted, &Input::name) - inputs.begin();
        if (place == inputs.size()) {
            std::string names;
            for (const Input& input : inputs) names += input.name.empty() ? "" : " '" + input.name + "'";
            throw Error(fmt::format("{}: there is no parameter named '{}'; the names are:{}", name(), wanted, names));
        }
        if (std::exchange(given[place], &arguments[i]) != nullptr) refuse(inputs[place], "it is given twice");
    }
    std::vector<Argument> ordered;
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (given[i] == nullptr) refuse(inputs[i], "it is missing");
        ordered.push_back(*given[i]);
    }
    run(items, inputs, ordered);
}

void CompiledKernel::launch(const Grid& items, std::span<const Argument> arguments) const {
    const bool in_order =
        arguments.size() == inputs_.size() &&
        std::ranges::all_of(arguments, [](const Argument& argument) { return argument.name.empty(); });
    const bool may_end_in_block =
        origin_ == Origin::shader && !arguments.empty() && arguments.back().is_memory && constant_bytes_ != 0;
    in_order && !may_end_in_block ? run(items, inputs_, arguments) : launch_by_name(items, arguments);
}

AnyKernel compile_kernel(const Options& options, Callback body, std::optional<size_t> count) {
    return naming(options.name, [&] {
        Recording recording = Trace::record(Trace::Kind::kernel, options, Scalar::none, body, count);
        Module module{interface_of(options.name, recording.inputs), std::move(recording.program)};
        return AnyKernel(std::make_shared<CompiledKernel>(std::move(module), std::move(recording.inputs),
                                                          CompiledKernel::Origin::lambda, options));
    });
}

}  // namespace detail

void AnyKernel::launch(const Grid& items, std::span<const Argument> arguments) const {
    static_cast<const detail::CompiledKernel&>(*compiled_).launch(items, arguments);
}

Grid AnyKernel::group() const {
    const auto [x, y, z] = static_cast<const detail::CompiledKernel&>(*compiled_).group_size();
    return {x, y, z};
}

}  // namespace heddle
