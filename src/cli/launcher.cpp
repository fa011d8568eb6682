#include "cli/launcher.h"

#include <algorithm>

#include "cli/fail.h"
#include "cli/report.h"
#include "cli/stopwatch.h"
#include "runtime/gpu/device_kernel.h"
#include "runtime/kernel.h"
#include "runtime/settings.h"
#include "support/cpu.h"

namespace heddle::cli {
namespace {

template <class AnyKernel>
std::vector<double> timed_launches(const AnyKernel& kernel, const Launch& launch, unsigned count) {
    std::vector<std::string> initial(launch.buffers.size());
    for (size_t slot = 0; slot < initial.size() && count > 1; ++slot) {
        const BufferRange& buffer = launch.buffers[slot];
        if (kernel.interface().bindings[slot].written)
            initial[slot].assign(static_cast<char*>(buffer.data), buffer.size);
    }
    std::vector<double> times(count);
    for (double& time : times) {
        for (size_t slot = 0; slot < initial.size(); ++slot) {
            std::ranges::copy(initial[slot], static_cast<char*>(launch.buffers[slot].data));
        }
        const Stopwatch running;
        kernel.launch(launch);
        time = running.milliseconds();
    }
    return times;
}

void print_time(std::string_view name, double milliseconds) {
    fmt::print(stderr, "{:<18}{:10.3f} ms\n", name, milliseconds);
}

}  // namespace

void compile_and_launch(Source source, const Launch& launch, const KernelFlags& flags, const TimingFlags& timing) {
    const CompileOptions options = compile_options(flags);
    if (!cpu_can_run(options.target)) fail("this CPU cannot run {} code", target_name(options.target));

    const Stopwatch compiling;
    double compile_ms = source.read_ms;
    std::vector<double> times;
    const auto launch_timed = [&](const auto& kernel) {
        compile_ms += compiling.milliseconds();
        times = at(flags.file, [&] { return timed_launches(kernel, launch, timing.repeat); });
    };
    if (flags.device >= 0) {
        if (std::ranges::count(flags.emit, "stats") != 0) fail("--emit stats: a device does not report any");
        if (source.variables.bytes != 0) fail("--device: variables outside any kernel work only on the CPU");
        const auto kernel = at(flags.file, [&] { return gpu::DeviceKernel(source.module, options, flags.device); });
        launch_timed(kernel);
        if (!flags.emit.empty()) fmt::print("{}", kernel.assembly());
    } else {
        const Kernel kernel = at(flags.file, [&] { return Kernel(std::move(source.module), options); });
        launch_timed(kernel);
        for (const std::string& view : flags.emit)
            print_view(view, options.target, kernel.code(), kernel.stats(), source.read_ms);
    }
    if (!timing.print && timing.repeat == 1) return;
    if (source.to_spirv_ms > 0) print_time("source to SPIR-V", source.to_spirv_ms);
    print_time("compile", compile_ms);
    if (times.size() > 1) print_time("first run", times[0]);
    print_time(times.size() > 1 ? "best run" : "run", std::ranges::min(times));
}

Extent groups_for(const Extent& items, const Extent& group_size) {
    Extent groups{};
    std::ranges::transform(items, group_size, groups.begin(),
                           [](uint64_t count, uint32_t size) { return (count + size - 1) / size; });
    return groups;
}

}  // namespace heddle::cli
