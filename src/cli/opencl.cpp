#include "cli/opencl.h"

#include "cli/fail.h"
#include "cli/stopwatch.h"
#include "frontend/opencl_c/compile.h"
#include "runtime/settings.h"

namespace heddle::cli {
namespace {

using Kind = spirv::Argument::Kind;

constexpr Extent default_group{64, 1, 1};

spirv::KernelInfo choose_kernel(const std::vector<spirv::KernelInfo>& kernels, const std::string& name) {
    std::vector<std::string_view> names;
    for (const spirv::KernelInfo& kernel : kernels) {
        if (kernel.name == name || (name.empty() && kernels.size() == 1)) return kernel;
        names.push_back(kernel.name);
    }
    if (names.empty()) fail("it has no kernel");
    fail("choose one of its kernels with --entry: {}", fmt::join(names, ", "));
}

Extent choose_group(const spirv::KernelInfo& kernel, const std::string& flag) {
    const bool is_required = kernel.required_size != Extent{};
    if (flag.empty() && is_required) return kernel.required_size;
    if (flag.empty()) return kernel.sees_group ? default_group : Extent{1, 1, 1};
    const Extent size = at("--local", [&] { return parse_extent(flag, 3, limits::group_size); });
    if (is_required && size != kernel.required_size)
        fail("--local: the kernel requires {}", fmt::join(kernel.required_size, "x"));
    return size;
}

spirv::ArgumentSetting take_setting(const spirv::Argument& argument, std::vector<Assignment>& values) {
    if (argument.kind == Kind::image || argument.kind == Kind::sampler)
        fail("'{}' is an image or a sampler, which only the OpenCL driver can supply", argument.name);
    if (argument.kind != Kind::local) return {};
    const std::optional<uint64_t> bytes = take_scalar(values, {argument.name}, Type::i32, false);
    if (!bytes) fail("give the size of the local argument with --set {}=BYTES", argument.name);
    return {.local_bytes = static_cast<uint32_t>(*bytes)};
}

}  // namespace

void load_opencl(const KernelFlags& flags, const std::string& text, Source& source) {
    opencl_c::Options options = at("--options", [&] {
        return opencl_c::parse_options(flags.options, opencl_c::Stage::compile,
                                       settings().compile.checking != Checking::off);
    });
    for (const std::string& define : flags.defines) options.clang.push_back("-D" + define);
    const Stopwatch compiling;
    const opencl_c::SourceFile file{flags.file, text};
    const opencl_c::Output output = opencl_c::compile({&file, 1}, options, settings().cache);
    source.to_spirv_ms = compiling.milliseconds();
    if (output.spirv.empty()) fail("{}", output.log.substr(0, output.log.find_last_not_of('\n') + 1));
    fmt::print(stderr, "{}", output.log);

    const Stopwatch reading;
    source.module = at(flags.file, [&] {
        const auto& kernel = source.opencl.emplace(choose_kernel(spirv::list_kernels(output.spirv), flags.entry_point));
        spirv::KernelOptions chosen{kernel.name, choose_group(kernel, flags.local)};
        chosen.relaxed_math = options.relaxed_math;
        source.variables = spirv::make_variables(output.spirv, {});
        chosen.variables = source.variables.lines.get();
        for (const spirv::Argument& argument : kernel.arguments)
            chosen.arguments.push_back(take_setting(argument, source.values));
        return spirv::read_kernel(output.spirv, chosen);
    });
    source.read_ms = reading.milliseconds();
}

}  // namespace heddle::cli
