// Kernels from SPIR-V, GLSL and IR text.
#include "frontend/glsl/compile.h"
#include "frontend/spirv/reader.h"
#include "inspect/validate_spirv.h"
#include "ir/text.h"
#include "library/compiled_kernel.h"

namespace heddle {
namespace {

AnyKernel load(Module module, const Options& options) {
    if (options.name != Options{}.name) module.interface.name = options.name;
    return AnyKernel(std::make_shared<detail::CompiledKernel>(std::move(module), options));
}

}  // namespace

AnyKernel load_spirv(std::span<const uint32_t> words, const Options& options) {
    Module module = spirv::read(words, {.entry_point = options.name != Options{}.name ? options.name : ""});
    validate_spirv(words);  // second, since it takes very long over a module that is past the limits
    return load(std::move(module), options);
}

AnyKernel load_glsl(std::string_view source, const Options& options) {
    return load(spirv::read(glsl::compile(source, {.file_name = options.name})), options);
}

AnyKernel load_ir(std::string_view text, const Options& options) { return load(parse(text), options); }

}  // namespace heddle
