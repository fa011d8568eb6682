// Kernels from SPIR-V, GLSL and IR text.
#include "frontend/glsl/compile.h"
#include "frontend/spirv/reader.h"
#include "inspect/validate_spirv.h"
#include "ir/text.h"
#include "library/compiled_kernel.h"

namespace heddle {
namespace {

using detail::Input;

// A parameter in a uniform buffer comes with the caller's memory for that buffer.
AnyKernel load(Module module, const Options& options) {
    std::vector<Input> inputs;
    for (const Binding& binding : module.interface.bindings) {
        inputs.push_back({binding.name, Input::Kind::buffer, detail::scalar_for(binding.element, binding.is_signed),
                          binding.written, static_cast<uint32_t>(inputs.size())});
    }
    for (const Parameter& parameter : module.interface.parameters) {
        if (parameter.slot >= 0) continue;
        inputs.push_back({.name = parameter.name,
                          .type = detail::scalar_for(parameter.type, parameter.is_signed),
                          .offset = parameter.offset,
                          .bytes = byte_width(parameter.type)});
    }
    if (options.name != Options{}.name) module.interface.name = options.name;
    return AnyKernel(std::make_shared<detail::CompiledKernel>(std::move(module), std::move(inputs),
                                                              detail::CompiledKernel::Origin::shader, options));
}

}  // namespace

AnyKernel load_spirv(std::span<const uint32_t> words, const Options& options) {
    validate_spirv(words);
    return load(spirv::read(words, {.entry_point = options.name != Options{}.name ? options.name : ""}), options);
}

AnyKernel load_glsl(std::string_view source, const Options& options) {
    return load(spirv::read(glsl::compile(source, {.file_name = options.name})), options);
}

AnyKernel load_ir(std::string_view text, const Options& options) { return load(parse(text), options); }

}  // namespace heddle
