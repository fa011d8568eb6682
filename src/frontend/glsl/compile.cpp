#include "frontend/glsl/compile.h"

#include <fmt/core.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <filesystem>
#include <fstream>
#include <list>
#include <sstream>

#include "frontend/glsl/limits.h"
#include "frontend/glsl/macro_meter.h"
#include "ir/error.h"
#include "ir/program.h"
#include "support/stack.h"

namespace heddle::glsl {
namespace {

constexpr size_t max_include_depth = 64, max_includes = 10000, max_source_bytes = 1U << 26;
constexpr int default_version = 450;

// HLSL numbers each kind of register from zero, and Vulkan has one range of bindings for all.
constexpr unsigned first_t_binding = 1000, first_b_binding = 2000;

std::string_view without_bom(std::string_view text) { return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text; }

// Looks for a header beside the file that includes it.
class Includer final : public glslang::TShader::Includer {
public:
    explicit Includer(const Options& options) : options_(options) {}

    IncludeResult* includeLocal(const char* header, const char* includer, size_t depth) override {
        if (depth > max_include_depth || files_.size() >= max_includes) return failure("too many nested #includes");
        const std::filesystem::path path = std::filesystem::path(includer).parent_path() / header;
        if (options_.before_include) options_.before_include(path);
        std::error_code error;
        const uintmax_t size = std::filesystem::file_size(path, error);
        if (error) return failure(error.message());
        if (size > max_source_bytes - bytes_) return failure("the #included files are larger than 64 MiB");
        bytes_ += size;
        std::string text(size, '\0');
        if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) {
            return failure("cannot read the file");
        }
        IncludeResult* const result = keep(path.string(), without_bom(text));
        const std::string fault = meter(files_.back().text);
        return fault.empty() ? result : failure(fault);
    }

    // Says what is wrong with the macros so far, if anything.
    std::string meter(std::string_view text) {
        const std::string_view macro = macros_.add(text);
        if (macro.empty()) return {};
        return fmt::format("macros are past the limit of {} tokens or a nesting of {}, at '{}'",
                           MacroMeter::most_tokens, MacroMeter::deepest, macro);
    }

    IncludeResult* includeSystem(const char* header, const char* includer, size_t depth) override {
        return includeLocal(header, includer, depth);
    }

    void releaseInclude(IncludeResult* /*result*/) override {}

private:
    struct File {
        File(const std::string& name, std::string_view contents)
            : text(contents), result(name, text.data(), text.size(), nullptr) {}
        std::string text;
        IncludeResult result;
    };

    IncludeResult* keep(const std::string& name, std::string_view text) {
        return &files_.emplace_back(name, text).result;
    }
    IncludeResult* failure(std::string_view reason) { return keep("", reason); }

    const Options& options_;
    std::list<File> files_;
    MacroMeter macros_;
    size_t bytes_ = 0;
};

std::string preamble(const Options& options) {
    std::string text = options.language == Language::glsl ? "#extension GL_GOOGLE_include_directive : enable\n" : "";
    for (const std::string& define : options.defines) {
        const size_t equals = define.find('=');
        if (define.empty() || equals == 0 || define.find_first_of("\r\n") != std::string::npos) {
            throw Error("the definition '" + define + "' is not NAME or NAME=VALUE");
        }
        const std::string value = equals == std::string::npos ? "1" : define.substr(equals + 1);
        text += "#define " + define.substr(0, equals) + " " + value + "\n";
    }
    return text;
}

// Keeps the errors of glslang's log, without its closing remarks, and has each name a file.
[[noreturn]] void refuse(const char* log, const Options& options) {
    constexpr std::string_view mark = "ERROR: ";
    std::istringstream lines(log);
    std::string message;
    for (std::string line; std::getline(lines, line);) {
        const auto says = [&](std::string_view words) { return line.find(words) != std::string::npos; };
        if (!says(mark) && !says("error at column") && !says(" calling ")) continue;
        if (const size_t at = line.find("'' :  memory exhausted");
            at != std::string::npos)  // its parser's stack is full
            line.replace(at, line.size(), "the source is nested too deeply");
        if (says("No code generated") || says("compilation terminated")) continue;
        if (line.starts_with(mark)) line.erase(0, mark.size());
        line.erase(line.find_last_not_of(' ') + 1);
        message += (message.empty() ? "" : "\n") + line;
    }
    if (message.find(options.file_name) == std::string::npos) {
        message = options.file_name + ": " + (message.empty() ? log : message);
    }
    throw Error(message);
}

TBuiltInResource resources() {
    TBuiltInResource limits = *GetDefaultResources();
    limits.maxComputeWorkGroupSizeX = limits.maxComputeWorkGroupSizeY = limits.maxComputeWorkGroupSizeZ =
        limits::group_size;
    return limits;
}

void configure(glslang::TShader& shader, const Options& options) {
    const bool hlsl = options.language == Language::hlsl;
    shader.setEnvInput(hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan,
                       100);
    // From SPIR-V 1.4 on, glslang 12 crashes on an HLSL function that takes a buffer.
    const bool older = options.for_vulkan_1_1 || hlsl;
    shader.setEnvClient(glslang::EShClientVulkan, older ? glslang::EShTargetVulkan_1_1 : glslang::EShTargetVulkan_1_2);
    shader.setEnvTarget(glslang::EShTargetSpv, older ? glslang::EShTargetSpv_1_3 : glslang::EShTargetSpv_1_5);
    shader.setEntryPoint(options.entry_point.c_str());
    if (!hlsl) {
        shader.setSourceEntryPoint("main");
        return;
    }
    shader.setHlslIoMapping(true);
    shader.setAutoMapBindings(true);
    shader.setShiftBinding(glslang::EResTexture, first_t_binding);
    shader.setShiftBinding(glslang::EResUbo, first_b_binding);
}

// What each of glslang's runs over a source needs.
struct Input {
    Input(std::string_view source, const Options& options)
        : text(source.empty() ? "" : source.data()),
          length(static_cast<int>(source.size())),
          name(options.file_name.c_str()),
          definitions(preamble(options)),
          includer(options) {
        shader.setStringsWithLengthsAndNames(&text, &length, &name, 1);
        shader.setPreamble(definitions.c_str());
        configure(shader, options);
        for (const std::string_view part : {std::string_view(definitions), source}) {
            if (const std::string fault = includer.meter(part); !fault.empty())
                throw Error(options.file_name + ": " + fault);
        }
    }

    const char* const text;
    const int length;
    const char* const name;
    const std::string definitions;
    const TBuiltInResource limits = resources();
    Includer includer;
    glslang::TShader shader{EShLangCompute};
};

EShMessages rules_for(const Options& options) {
    const unsigned hlsl = EShMsgReadHlsl | EShMsgHlslOffsets | EShMsgHlslLegalization;
    return static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules |
                                    (options.language == Language::hlsl ? hlsl : 0));
}

// As much as the preprocessor gets through. Errors are left to the parser, which meets them again.
std::string expand(std::string_view source, const Options& options) {
    Input input(source, options);
    std::string expanded;
    input.shader.preprocess(&input.limits, default_version, ENoProfile, false, false, rules_for(options), &expanded,
                            input.includer);
    return expanded;
}

std::vector<uint32_t> run_glslang(std::string_view source, const Options& options) {
    const bool hlsl = options.language == Language::hlsl;
    const EShMessages rules = rules_for(options);
    Input input(source, options);
    glslang::TShader& shader = input.shader;
    if (!shader.parse(&input.limits, default_version, false, rules, input.includer))
        refuse(shader.getInfoLog(), options);
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules)) refuse(program.getInfoLog(), options);
    // For HLSL, glslang only warns about this.
    if (std::string_view(program.getInfoLog()).find("Entry point not found") != std::string_view::npos) {
        throw Error(options.file_name + ": there is no function '" + options.entry_point + "'");
    }
    if (hlsl && !program.mapIO()) refuse(program.getInfoLog(), options);

    const auto translate = [&](bool optimises) {
        glslang::SpvOptions output{.generateDebugInfo = true, .disableOptimizer = !optimises};
        std::vector<uint32_t> words;
        glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words, &output);
        return words;
    };
    // What glslang makes of HLSL is valid only after the optimiser.
    if (hlsl) check_inlined_size(options.file_name, translate(false));
    return translate(hlsl);
}

// Some of glslang's recursion, as over a chain of `else if` in HLSL, is bounded only by the length of the text.
size_t stack_for(std::string_view text) {
    constexpr size_t least_stack = 32 << 20, stack_per_character = 512, most_stack = 1 << 30;
    return std::min(least_stack + (stack_per_character * text.size()), most_stack);
}

}  // namespace

std::vector<uint32_t> compile(std::string_view source, const Options& options) {
    // Never finalised: another thread may still be compiling when the process exits.
    static const bool initialised = glslang::InitializeProcess();
    ensure(initialised, "glslang failed to start");

    if (source.size() > max_source_bytes) throw Error(options.file_name + ": the source is larger than 64 MiB");
    source = without_bom(source);
    std::string expanded;
    run_with_stack(stack_for(source), [&] { expanded = expand(source, options); });
    check_nesting(options.file_name, expanded);
    std::vector<uint32_t> words;
    run_with_stack(stack_for(expanded), [&] { words = run_glslang(source, options); });
    return words;
}

}  // namespace heddle::glsl
