#include "cli/source.h"

#include <algorithm>

#include "cli/fail.h"
#include "cli/opencl.h"
#include "cli/shadertoy.h"
#include "cli/stopwatch.h"
#include "compiler/compile.h"
#include "frontend/cache/cache.h"
#include "frontend/glsl/compile.h"
#include "frontend/spirv/reader.h"
#include "inspect/validate_spirv.h"
#include "ir/text.h"
#include "runtime/settings.h"
#include "support/files.h"
#include "support/words.h"
#include "targets/spirv/output.h"

namespace heddle::cli {
namespace {

constexpr size_t most_source_bytes = size_t{1} << 28;

using Words = std::vector<uint32_t>;

std::string_view guess_language(const std::string& path, std::string_view contents) {
    const auto mentions = [&](std::string_view word) { return contents.find(word) != contents.npos; };
    const std::string suffix = extension(path);
    if (suffix == ".spv" || contents.starts_with("\x03\x02\x23\x07")) return "spirv";
    if (suffix == ".hir") return "ir";
    if (suffix == ".cl") return "opencl";
    if (suffix == ".hlsl") return "hlsl";
    if (mentions("#version")) return "glsl";
    if (mentions("numthreads")) return "hlsl";
    if (mentions("heddle-ir")) return "ir";
    if (mentions("mainImage")) return "shadertoy";
    if (contents.find('\0') != contents.npos) fail("{}: it is neither SPIR-V nor a kernel's source in UTF-8", path);
    return "glsl";
}

// glslang spends some 60 ms on its built-in functions before it reads a process's first shader.
Words compile_or_recall(const std::string& text, glsl::Options options) {
    if (settings().cache.empty()) return glsl::compile(text, options);
    const std::string key =
        cache::pack({cache::identity_of("/proc/self/exe"), options.language == glsl::Language::hlsl ? "hlsl" : "glsl",
                     options.file_name, options.entry_point, cache::pack(options.defines), text});
    const cache::Entry entry(std::filesystem::path(settings().cache) / "glsl", key);
    if (const std::optional<cache::Record> kept = entry.load()) return as_words((*kept)[cache::answer::spirv]);
    cache::Dependencies included;
    options.before_include = [&](const std::string& path) { included.note(path); };
    Words words = glsl::compile(text, options);
    entry.store({std::string(as_text(words)), "", included.packed()});
    return words;
}

Words compile_shader(const KernelFlags& flags, std::string_view language, const std::string& contents) {
    glsl::Options options{.file_name = flags.file, .defines = flags.defines};
    if (language == "hlsl") options.language = glsl::Language::hlsl;
    if (!flags.entry_point.empty()) options.entry_point = flags.entry_point;
    if (language != "shadertoy") return compile_or_recall(contents, options);
    return compile_or_recall(at(flags.file, [&] { return wrap_shadertoy(contents); }), options);
}

// Removes the assignments that name a specialisation constant or give its id.
std::vector<spirv::Specialisation> take_specialisations(const std::string& file, const Words& words,
                                                        std::vector<Assignment>& values) {
    std::vector<spirv::Specialisation> taken;
    if (values.empty()) return taken;
    for (const spirv::SpecConstant& constant : at(file, [&] { return spirv::spec_constants(words); })) {
        const auto bits =
            take_scalar(values, {constant.name, std::to_string(constant.id)}, constant.type, constant.is_signed);
        if (bits) taken.push_back({constant.id, *bits});
    }
    return taken;
}

Level parse_level(const std::string& text) {
    if (text.size() == 1 && text[0] >= '0' && text[0] <= '3') return static_cast<Level>(text[0] - '0');
    const auto level = level_named(text);
    if (!level) fail("-O: '{}' is not none, less, default, aggressive or 0 to 3", text);
    return *level;
}

void add_passes(std::vector<std::string>& list, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        const std::vector<std::string_view> passes = pass_names();
        if (name != "all" && std::ranges::count(passes, name) == 0) {
            fail("there is no pass named '{}'; the passes are {}", name, fmt::join(passes, ", "));
        }
        list.push_back(name);
    }
}

}  // namespace

Words read_spirv(const std::string& path) {
    const std::string contents = read_file(path, most_source_bytes);
    return at(path, [&] { return spirv::as_module(contents); });
}

Source load_source(const KernelFlags& flags) {
    Source source;
    for (const std::string& text : flags.values) {
        source.values.push_back(at("--set", [&] { return parse_assignment(text); }));
    }
    const std::string contents = read_file(flags.file, most_source_bytes);
    const std::string_view language = flags.language.empty() ? guess_language(flags.file, contents) : flags.language;
    source.draws = language == "shadertoy";
    if ((language == "ir" || language == "spirv") && !flags.defines.empty())
        fail("-D needs source in GLSL, HLSL or OpenCL C");
    if (language == "opencl") {
        load_opencl(flags, contents, source);
        return source;
    }
    if (!flags.local.empty() || !flags.options.empty()) fail("--local and --options are only for OpenCL C");

    if (language == "ir") {
        const Stopwatch reading;
        source.module = at(flags.file, [&] { return parse(contents); });
        source.read_ms = reading.milliseconds();
        if (!flags.entry_point.empty() && flags.entry_point != source.module.interface.name) {
            fail("{} has no entry point named '{}'", flags.file, flags.entry_point);
        }
        return source;
    }

    Words words;
    if (language == "spirv") {
        words = at(flags.file, [&] { return spirv::as_module(contents); });
    } else {
        const Stopwatch compiling;
        words = compile_shader(flags, language, contents);
        source.to_spirv_ms = compiling.milliseconds();
    }
    const spirv::ReadOptions options{flags.entry_point, take_specialisations(flags.file, words, source.values)};
    const Stopwatch reading;
    source.module = at(flags.file, [&] { return spirv::read(words, options); });
    source.read_ms = reading.milliseconds();
    // Second, since it takes very long over a module that is past the limits.
    if (language == "spirv") at(flags.file, [&] { validate_spirv(words); });
    return source;
}

CompileOptions compile_options(const KernelFlags& flags) {
    CompileOptions options = settings().compile;
    if (!flags.target.empty()) {
        const auto target = target_named(flags.target);
        if (!target) fail("--target: there is no target named '{}'; `heddle info` lists them", flags.target);
        options.target = *target;
    }
    if (!flags.level.empty()) options.level = parse_level(flags.level);
    if (flags.gang_registers != 0) options.gang_registers = flags.gang_registers;
    add_passes(options.dump, flags.dump);
    add_passes(options.time, flags.time);
    add_passes(options.disable, flags.disable);
    return options;
}

}  // namespace heddle::cli
