// The command line. CLI11 is slow to compile, so no other file includes it.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>
#include <new>

#include "cli/commands.h"

namespace heddle::cli {
namespace {

// A flag that may be repeated, and takes one argument each time.
CLI::Option* add_list(CLI::App& app, const char* names, std::vector<std::string>& list, const char* form,
                      const char* help) {
    return app.add_option(names, list, help)->allow_extra_args(false)->type_name(form);
}

void add_kernel_flags(CLI::App& app, KernelFlags& flags, const std::vector<std::string>& views) {
    app.add_option("file", flags.file, "The kernel's source")->required()->type_name("FILE");
    add_list(app, "-D,--define", flags.defines, "NAME[=VALUE]", "Define a macro");
    add_list(app, "-s,--set", flags.values, "NAME=VALUE[,...]", "Set a constant or a member of a uniform block");
    add_list(app, "--emit", flags.emit, "WHAT", "Print the compiled kernel")
        ->delimiter(',')
        ->check(CLI::IsMember(views));

    app.option_defaults()->group("Compiler options");
    app.add_option("--target", flags.target, "A target from `heddle info`")->type_name("NAME");
    app.add_option("-O,--opt", flags.level, "none, less, default or aggressive, or 0 to 3")->type_name("LEVEL");
    app.add_option("--gang", flags.gang_registers, "Vector registers per value")->check(CLI::IsMember({1, 2, 4, 8}));
    add_list(app, "--dump", flags.dump, "PASS", "Print the program after a pass, or after all")->delimiter(',');
    add_list(app, "--disable", flags.disable, "PASS", "Switch a pass off")->delimiter(',');
    app.option_defaults()->group("Options");
}

void add_language_flags(CLI::App& app, KernelFlags& flags) {
    app.add_option("-x,--language", flags.language, "By default, told from the file's name and contents")
        ->check(CLI::IsMember({"glsl", "hlsl", "opencl", "shadertoy", "spirv", "ir"}));
    app.add_option("-e,--entry", flags.entry_point, "The entry point")->type_name("NAME");
    app.add_option("--local", flags.local, "The group size of an OpenCL kernel")->type_name("X[xY[xZ]]");
    app.add_option("--options", flags.options, "OpenCL build options, such as -I DIR")->type_name("TEXT");
}

void add_timing_flags(CLI::App& app, TimingFlags& flags, const char* names) {
    app.add_flag(names, flags.print, "Print the compile and run times");
    app.add_option("--repeat", flags.repeat, "Launch this many times, and print the best time")
        ->check(CLI::Range(1, 1000000));
}

struct Flags {
    KernelFlags kernel;
    TimingFlags timing;
    RunFlags run;
    RenderFlags render;
    OptFlags opt;
};

void add_run(CLI::App& parent, Flags& flags) {
    CLI::App& app = *parent.add_subcommand("run", "Run a compute kernel on .npy or raw files");
    add_list(app, "-i,--in", flags.run.inputs, "BUFFER=FILE", "Fill a buffer from a file");
    add_list(app, "-o,--out", flags.run.outputs, "BUFFER=FILE[:SHAPE][:TYPE]", "Save a buffer; the file - prints it");
    add_list(app, "--inout", flags.run.inouts, "BUFFER=FILE", "Fill a buffer from a file, and save it there");
    auto* items = app.add_option("-n,--items,--grid", flags.run.items, "Work-items, rounded up to whole groups");
    auto* groups = app.add_option("-g,--groups", flags.run.groups, "Groups");
    items->type_name("X[xY[xZ]]")->excludes(groups->type_name("X[xY[xZ]]"));
    add_kernel_flags(app, flags.kernel, {"asm", "stats"});
    add_language_flags(app, flags.kernel);
    app.add_option("--device", flags.kernel.device, "Run on a Vulkan device from `heddle devices`")
        ->check(CLI::Range(0, 1000))
        ->excludes("--target");
    add_timing_flags(app, flags.timing, "--timing,--time");
    app.footer("Example: heddle run scale.comp --in x=x.npy --out y=y.npy --set factor=2.5");
    app.callback([&flags] { run(flags.kernel, flags.run, flags.timing); });
}

void add_render(CLI::App& parent, Flags& flags) {
    CLI::App& app = *parent.add_subcommand("render", "Draw a Shadertoy-style mainImage shader to a PNG");
    app.add_option("-o,--out,--output", flags.render.output, "By default, the shader's name with .png")
        ->type_name("FILE");
    app.add_option("--size", flags.render.size, "In pixels")->type_name("WxH")->capture_default_str();
    app.add_option("-t,--time", flags.render.seconds, "iTime")->type_name("SECONDS");
    add_kernel_flags(app, flags.kernel, {"asm", "stats"});
    add_timing_flags(app, flags.timing, "--timing");
    app.footer("Example: heddle render examples/demo.frag --size 1280x720 --time 2 --set iMouse=640,360,0,0");
    app.callback([&flags] { render(flags.kernel, flags.render, flags.timing); });
}

void add_compile(CLI::App& parent, Flags& flags) {
    CLI::App& app = *parent.add_subcommand("compile", "Show a kernel's optimised IR, machine code or statistics");
    add_kernel_flags(app, flags.kernel, {"ir", "asm", "stats"});
    add_language_flags(app, flags.kernel);
    add_list(app, "--time", flags.kernel.time, "PASS", "Print the time that a pass takes, or that all do")
        ->delimiter(',');
    app.footer("Example: heddle compile scale.comp --target avx2 --emit asm");
    app.callback([&flags] { compile(flags.kernel); });
}

void add_opt(CLI::App& parent, Flags& flags) {
    CLI::App& app = *parent.add_subcommand("opt", "Optimise SPIR-V compute shaders");
    app.add_option("inputs", flags.opt.inputs, "Modules, or folders of .spv files")->required()->type_name("PATH");
    app.add_option("-o,--out,--output", flags.opt.output, "A file, or a folder for many")->type_name("PATH");
    app.add_flag("--no-fallback", flags.opt.no_fallback, "Fail, rather than leave a module unchanged");
    app.add_flag("--dry-run", flags.opt.dry_run, "Write nothing");
    app.add_flag("--stats", flags.opt.stats, "Print the sizes before and after");
    app.add_option("-O,--opt", flags.kernel.level, "none, less, default or aggressive, or 0 to 3")->type_name("LEVEL");
    app.footer("Example: heddle opt shader.spv -o small.spv");
    app.callback([&flags] { opt(flags.kernel, flags.opt); });
}

void dispatch(int argc, char** argv) {
    Flags flags;
    CLI::App app("Heddle runs GPU kernels on the CPU's vector units.", "heddle");
    app.set_version_flag("--version", "heddle " HEDDLE_VERSION);
    app.require_subcommand(0, 1);
    add_run(app, flags);
    add_render(app, flags);
    add_compile(app, flags);
    add_opt(app, flags);
    app.add_subcommand("devices", "List the Vulkan devices")->callback(devices);
    app.add_subcommand("info", "Describe the CPU and the target")->callback(info);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return;
    }
    if (app.get_subcommands().empty()) throw std::runtime_error("no subcommand was given\n\n" + app.help());
}

int report(const char* message, const char* advice = "") {
    std::fprintf(stderr, "heddle: %s%s\n", message, advice);
    return 1;
}

}  // namespace
}  // namespace heddle::cli

int main(int argc, char** argv) {
    using heddle::cli::report;
    try {
        heddle::cli::dispatch(argc, argv);
        return std::fflush(stdout) == 0 ? 0 : report("cannot write to standard output");
    } catch (const CLI::ParseError& error) {
        return report(error.what(), " (see --help)");
    } catch (const std::bad_alloc&) {
        return report("out of memory");
    } catch (const std::exception& error) {
        return report(error.what());
    }
}
