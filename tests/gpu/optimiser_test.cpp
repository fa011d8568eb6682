// What the optimiser must keep, and what it must not introduce.
#include "gpu/shaders.h"

namespace heddle::test {
namespace {

Spirv shader(const std::string& declarations, const std::string& body) {
    return glsl::compile("#version 460\n" + declarations + "\nlayout(binding = 0) buffer Data { int data[]; };\n" +
                         "void main() { uint i = gl_GlobalInvocationID.x; " + body + " }");
}

std::string listing(const Spirv& words) {
    std::string text;
    spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Disassemble(words, &text);
    return text;
}

size_t count(const std::string& text, const std::string& part) {
    size_t found = 0;
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
    return found;
}

void expect_kept(const Spirv& words, std::initializer_list<const char*> parts) {
    const std::string before = listing(words), after = listing(optimised(words));
    for (const char* part : parts) {
        EXPECT_GT(count(before, part), 0) << part << " in\n" << before;
        EXPECT_EQ(count(after, part), count(before, part)) << part << " in\n" << after;
    }
}

TEST(Optimiser, KeepsTheInterfaceEvenWhereItIsUnused) {
    expect_kept(shader(R"(layout(local_size_x_id = 7, local_size_y = 2) in;
                          layout(constant_id = 4) const float unused = 2;
                          layout(set = 3, binding = 5, row_major) uniform Block { mat3 m; layout(offset = 64) vec2 v; };
                          layout(push_constant) uniform Push { layout(offset = 12) int n; };
                          layout(binding = 9, rgba8) uniform writeonly image2D picture;)",
                       "data[i] = 1;"),
                {"OpCapability", "\"main\"", "SpecId 7", "SpecId 4", "WorkgroupSize", "DescriptorSet 3", "Binding 5",
                 "Binding 9", "RowMajor", "MatrixStride", "Offset 64", "Offset 12", "NonReadable", "\"picture\""});
}

TEST(Optimiser, LeavesSpecialisationConstantsOpen) {
    const Spirv words = optimised(shader("layout(constant_id = 0) const int n = 1; shared int cells[2 * n];", R"(
        int local[n + 1];
        for (int k = 0; k <= n; ++k) local[k] = k;
        if (n > 2) data[0] = local[n] * cells.length();)"),
                                  Level::aggressive);
    EXPECT_EQ(results(words, {-1}), std::vector{-1});
    EXPECT_EQ(results(words, {-1}, {.specialisations = {{0, 5}}}), std::vector{50});
}

TEST(Optimiser, KeepsWideAccessesNativeMathAndImages) {
    expect_kept(shader(R"(layout(binding = 1) buffer Wide { vec4 wide[]; };
                          layout(binding = 2) uniform sampler2D source;
                          layout(binding = 3, rgba32f) uniform image2D target;)",
                       R"(wide[i] = normalize(sin(wide[i + 1])) * inversesqrt(textureLod(source, vec2(i), 0).x);
                          imageStore(target, ivec2(i), textureGatherOffset(source, vec2(0), ivec2(1, 2)));)"),
                {"OpLoad %v4float", " Sin ", " Normalize ", " InverseSqrt ", "OpVectorTimesScalar", "ConstOffset",
                 "OpImageSampleExplicitLod", "OpImageGather", "OpImageWrite", "OpCapability"});
}

TEST(Optimiser, KeepsDecorationsAndHints) {
    expect_kept(shader(R"(#extension GL_EXT_nonuniform_qualifier : require
                          #extension GL_EXT_control_flow_attributes : require
                          layout(binding = 1) buffer Floats { float x[]; } many[];)",
                       R"(precise float exact = many[nonuniformEXT(i)].x[0] * float(i) + 1.0;
                          [[dont_unroll]] for (int k = 0; k < 4; ++k) data[k] = int(exact);
                          [[unroll]] for (int k = 0; k < 4; ++k) data[k + 8] = k;)"),
                {"NoContraction", " NonUniform\n", " Unroll", " DontUnroll"});
    const std::string rough = listing(optimised(shader("", "mediump float x = data[0]; data[1] = int(x * x);")));
    const size_t product = rough.find(" = OpFMul"), name = rough.rfind('%', product);
    EXPECT_EQ(count(rough, rough.substr(name, product - name) + " RelaxedPrecision"), 1) << rough;
}

TEST(Optimiser, UnrollsOnlyWhenAggressiveAndAllowed) {
    const auto loops = [](const std::string& hint, Level level) {
        const Spirv words = shader("#extension GL_EXT_control_flow_attributes : require",
                                   hint + " for (int k = 0; k < 3; ++k) data[k] = k;");
        return count(listing(optimised(words, level)), "OpLoopMerge");
    };
    EXPECT_EQ(loops("", Level::default_), 1);
    EXPECT_EQ(loops("", Level::aggressive), 0);
    EXPECT_EQ(loops("[[dont_unroll]]", Level::aggressive), 1);
}

TEST(Optimiser, ChangesNoFloat) {
    const Spirv words = shader("layout(binding = 1) buffer Floats { float x[]; };",
                               "x[0] = (x[1] + 1e8) - 1e8; x[2] = x[3] * 0.0 + 0.0; x[4] = x[5] / 3.0 * 5.0 * 7.0;");
    expect_kept(words, {"OpFAdd", "OpFSub", "OpFMul", "OpFDiv"});
    EXPECT_EQ(count(listing(optimised(words, Level::aggressive)), "Fma"), 0);
}

// Vulkan leaves the remainder of a negative number, and a division by zero, undefined.
TEST(Optimiser, IntroducesNothingUndefined) {
    const std::string text = listing(optimised(
        shader("", "int a = data[0], b = data[1], c = 0; if (b != 0) c = a / b; data[2] = c + (a - a / 7 * 7);")));
    EXPECT_EQ(count(text, "OpSRem") + count(text, "OpSMod"), 0) << text;
    EXPECT_LT(text.find("OpBranchConditional"), text.find("OpSDiv")) << text;
}

TEST(Optimiser, MergesOnlyTheLoadsThatNothingCanChange) {
    const auto loads = [](const std::string& qualifier, const std::string& between) {
        const Spirv words = shader("layout(binding = 1) " + qualifier + " buffer Other { float x; };",
                                   "float first = x; " + between + " data[0] = int(first + x);");
        return count(listing(optimised(words)), "OpLoad %float");
    };
    EXPECT_EQ(loads("", ""), 1);
    EXPECT_EQ(loads("", "data[1] = 0;"), 2);
    EXPECT_EQ(loads("", "barrier();"), 2);
    EXPECT_EQ(loads("volatile", ""), 2);
    EXPECT_EQ(loads("coherent", ""), 2);
}

TEST(Optimiser, InlinesFoldsAndDropsDeadCode) {
    const Spirv words = optimised(shader("struct S { ivec2 v; }; int twice(S s) { return s.v.y * 2; }",
                                         "S s = S(ivec2(data[1], 20)); if (twice(s) > 5) data[0] = twice(s) + 2;"));
    EXPECT_EQ(count_spirv(words).code_instructions, 7) << listing(words);  // a line, a pointer and a store
    EXPECT_EQ(results(words, {0, 0}), (std::vector{42, 0}));
}

TEST(Optimiser, FollowsLongChainsOfShuffles) {
    std::string body = "ivec4 v = ivec4(data[0], data[1], data[2], data[3]) + 1;";
    for (int i = 0; i < 5001; ++i) body += "v = v.yzwx;";
    EXPECT_EQ(results(optimised(shader("", body + "data[0] = (v.wzyx).wzyx[0];")), {1, 2, 3, 4})[0], 3);
}

TEST(Optimiser, KeepsEveryEntryPoint) {
    Spirv words;
    ASSERT_TRUE(spvtools::SpirvTools(SPV_ENV_VULKAN_1_1)
                    .Assemble(R"(
        OpCapability Shader  OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %one "one"  OpEntryPoint GLCompute %two "two"
        OpExecutionMode %one LocalSize 1 1 1  OpExecutionMode %two LocalSize 1 1 1
        OpDecorate %Block Block  OpMemberDecorate %Block 0 Offset 0
        OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0
        %void = OpTypeVoid  %int = OpTypeInt 32 1  %Block = OpTypeStruct %int
        %c0 = OpConstant %int 0  %c1 = OpConstant %int 1  %c2 = OpConstant %int 2
        %Main = OpTypeFunction %void  %Set = OpTypeFunction %void %int
        %whole = OpTypePointer StorageBuffer %Block  %part = OpTypePointer StorageBuffer %int
        %data = OpVariable %whole StorageBuffer
        %set = OpFunction %void None %Set  %x = OpFunctionParameter %int  %a = OpLabel
        %place = OpAccessChain %part %data %c0  OpStore %place %x  OpReturn  OpFunctionEnd
        %one = OpFunction %void None %Main  %b = OpLabel  %r = OpFunctionCall %void %set %c1  OpReturn  OpFunctionEnd
        %two = OpFunction %void None %Main  %c = OpLabel  %s = OpFunctionCall %void %set %c2  OpReturn  OpFunctionEnd
    )",
                              &words));
    EXPECT_EQ(results(optimised(words), {0}, {.entry_point = "one"})[0], 1);
    EXPECT_EQ(results(optimised(words), {0}, {.entry_point = "two"})[0], 2);
}

}  // namespace
}  // namespace heddle::test
