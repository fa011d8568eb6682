#include "spirv/harness.h"

#include <algorithm>
#include <cmath>
#include <spirv-tools/optimizer.hpp>

#include "compiler/gpu/optimise_spirv.h"
#include "frontend/glsl/compile.h"
#include "inspect/validate_spirv.h"
#include "ir/error.h"
#include "ir/validate.h"
#include "support/configurations.h"
#include "support/run.h"

namespace heddle::test {
namespace {

constexpr spv_target_env environment = SPV_ENV_VULKAN_1_3;

void report(spv_message_level_t level, const char* /*source*/, const spv_position_t& at, const char* message) {
    if (level <= SPV_MSG_ERROR) ADD_FAILURE() << "line " << at.line + 1 << ": " << message;
}

template <class T, class Agree>
void expect_on(std::span<const CompileOptions> chosen, const Spirv& words, const std::vector<T>& expected,
               const Given& given, const Agree& agree) {
    const Module module = spirv::read(words, given.options);
    validate(module.program);
    for (const CompileOptions& options : chosen) {
        std::vector<T> actual(expected.size());
        std::vector<Data> inputs = given.inputs;
        std::vector<Bytes> buffers{actual};
        for (Data& input : inputs) buffers.emplace_back(input.bytes);
        run(module, options, given.groups, buffers, given.constants.bytes);
        for (size_t i = 0; i < expected.size(); ++i) {
            ASSERT_TRUE(agree(actual[i], expected[i]))
                << "o[" << i << "] is " << actual[i] << ", not " << expected[i] << ", on " << describe(options);
        }
    }
}

template <class T, class Agree>
void expect(const Spirv& words, const std::vector<T>& expected, const Given& given, const Agree& agree) {
    for (const bool optimised : {false, true}) {
        if (optimised && !given.optimise_too) continue;
        SCOPED_TRACE(optimised ? "after spirv-opt" : "as it is");
        const Spirv module = optimised ? optimise(words) : words;
        expect_on(configurations(), module, expected, given, agree);
        for (const Level level : {Level::none, Level::default_, Level::aggressive}) {
            SCOPED_TRACE(testing::Message() << "after heddle opt -O" << static_cast<int>(level));
            expect_on(std::span(configurations()).first(1), round_trip(module, level), expected, given, agree);
        }
    }
}

}  // namespace

Spirv shader(const std::string& output, unsigned group_width, const std::string& declarations,
             const std::string& body) {
    const std::string head = R"(#version 460
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_shader_atomic_int64 : require
        #extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_scalar_block_layout : require
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_nonuniform_qualifier : require
    )";
    return glsl::compile(head + declarations + "\nlayout(local_size_x = " + std::to_string(group_width) +
                         ") in;\nlayout(binding = 0) buffer Output { " + output +
                         " o[]; };\nvoid main() {\nint i = int(gl_GlobalInvocationID.x);\n" + body + "\n}\n");
}

Spirv assemble(const std::string& text) {
    spvtools::SpirvTools tools(environment);
    tools.SetMessageConsumer(report);
    Spirv words;
    tools.Assemble(text, &words);
    return words;
}

Spirv optimise(const Spirv& module) {
    spvtools::Optimizer optimiser(environment);
    optimiser.SetMessageConsumer(report);
    spvtools::ValidatorOptions rules;
    rules.SetScalarBlockLayout(true);
    Spirv words;
    EXPECT_TRUE(optimiser.RegisterPerformancePasses().Run(module.data(), module.size(), &words, rules, false));
    return words;
}

Spirv round_trip(const Spirv& module, Level level) {
    const Spirv rewritten = rewrite_spirv(module, {.level = level, .validate = true});
    // A few tests' modules leave variables out of their entry point's interface.
    if (refusal([&] { validate_spirv(module); }).empty()) validate_spirv(rewritten);
    return rewritten;
}

void expect_ints(const Spirv& module, const std::vector<int32_t>& expected, const Given& given) {
    expect(module, expected, given, std::equal_to());
}

void expect_floats(const Spirv& module, const std::vector<float>& expected, double tolerance, const Given& given) {
    expect(module, expected, given, [&](double actual, double wanted) {
        return actual == wanted || std::abs(actual - wanted) <= tolerance * std::max(1.0, std::abs(wanted));
    });
}

std::vector<int32_t> tabulate(int count, const std::function<int32_t(int)>& f) {
    std::vector<int32_t> values(count);
    for (int i = 0; i < count; ++i) values[i] = f(i);
    return values;
}

void expect_refusal(const Spirv& module, const std::string& words, const spirv::ReadOptions& options) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, refusal([&] { spirv::read(module, options); }));
}

}  // namespace heddle::test
