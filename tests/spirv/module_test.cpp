// Shapes that glslang never emits, the interface, source files, and what is refused.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "frontend/glsl/compile.h"
#include "ir/error.h"
#include "ir/validate.h"
#include "spirv/harness.h"

namespace heddle::test {
namespace {

struct Parts {
    std::string annotations{}, globals{}, functions{}, mode = "OpExecutionMode %main LocalSize 8 1 1", capabilities{};
};

// `body` goes on from block %entry, has the work-item's index in %i, and defines %result, which is stored to o[i].
Spirv assembly(const std::string& body, const Parts& parts = {}) {
    return assemble(parts.capabilities + R"(
        OpCapability Shader
        OpCapability Int64
        %glsl = OpExtInstImport "GLSL.std.450"
        %other = OpExtInstImport "NonSemantic.Other"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %index %buffer
    )" + parts.mode +
                    parts.annotations + R"(
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %ints ArrayStride 4
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid  %bool = OpTypeBool  %int = OpTypeInt 32 1  %long = OpTypeInt 64 1  %float = OpTypeFloat 32
        %c0 = OpConstant %int 0  %c1 = OpConstant %int 1  %c2 = OpConstant %int 2  %c3 = OpConstant %int 3
        %c5 = OpConstant %int 5  %c10 = OpConstant %int 10  %c1000 = OpConstant %int 1000
        %ints = OpTypeRuntimeArray %int  %Block = OpTypeStruct %ints
        %Procedure = OpTypeFunction %void
        %input = OpTypePointer Input %int  %stored = OpTypePointer StorageBuffer %int  %local = OpTypePointer Function %int
        %bound = OpTypePointer StorageBuffer %Block
        %index = OpVariable %input Input  %buffer = OpVariable %bound StorageBuffer
    )" + parts.globals +
                    R"(
        %main = OpFunction %void None %Procedure
        %entry = OpLabel
        %i = OpLoad %int %index
    )" + body + R"(
        %out = OpAccessChain %stored %buffer %c0 %i
        OpStore %out %result
        OpReturn
        OpFunctionEnd
    )" + parts.functions);
}

const Given as_written{.optimise_too = false};

TEST(Assembly, IntegerDotProducts) {
    const Parts parts{.globals =
                          "%x = OpConstant %int 0x7f0280ff  %y = OpConstant %int 0x01ff0102  %top = OpConstant %int "
                          "0x7ffffff0  %pair = OpTypeVector %int 2",
                      .capabilities = "OpCapability DotProduct  OpCapability DotProductInput4x8BitPacked"};
    const auto expect = [&](const std::string& operation, int32_t expected) {
        expect_ints(assembly("%v = OpCompositeConstruct %pair %c2 %c10  %result = " + operation, parts), {expected},
                    as_written);
    };
    expect("OpSDot %int %x %y PackedVectorFormat4x8Bit", -2 - 128 - 2 + 127);
    expect("OpUDot %int %x %y PackedVectorFormat4x8Bit", 510 + 128 + 510 + 127);
    expect("OpSUDotAccSat %int %x %y %c1 PackedVectorFormat4x8Bit", -2 - 128 + 510 + 127 + 1);
    expect("OpSDotAccSat %int %v %v %top", INT32_MAX);
    expect("OpUDotAccSat %int %v %v %top", INT32_MIN + 88);
}

TEST(Assembly, PointersAreChosenAtRunTime) {
    const Parts parts{.annotations = R"(
                          OpDecorate %stored ArrayStride 4  OpDecorate %second DescriptorSet 0  OpDecorate %second Binding 1)",
                      .globals = R"(%second = OpVariable %bound StorageBuffer  %null = OpConstantNull %stored
                          %shared = OpTypePointer Workgroup %int  %a = OpVariable %shared Workgroup  %b = OpVariable %shared Workgroup)",
                      .capabilities = "OpCapability VariablePointers"};
    // Items 0 to 2 step back from the second buffer's element 5; the others read past the end of the first.
    expect_ints(assembly(R"(
        %low = OpSLessThan %bool %i %c3
        %whole = OpSelect %bound %low %second %buffer
        %start = OpSelect %int %low %c5 %c1000
        %from = OpAccessChain %stored %whole %c0 %start
        %back = OpSNegate %int %i
        %at = OpPtrAccessChain %stored %from %back
        %x = OpLoad %int %at
        %distance = OpPtrDiff %int %from %at
        %cell = OpSelect %shared %low %a %b
        OpStore %cell %start
        %y = OpLoad %int %a
        %is_null = OpPtrEqual %bool %at %null
        %factor = OpSelect %int %is_null %c0 %y
        %product = OpIMul %int %distance %factor
        %result = OpIAdd %int %x %product)",
                         parts),
                {500, 405, 310, 15, 20, 25, 30, 35},
                {.inputs = {std::vector{0, 100, 200, 300, 400, 500}}, .optimise_too = false});
}

TEST(Assembly, FloatControlsMakeOperationsStrict) {
    const auto is_relaxed = [](const std::string& mode) {
        const Spirv module = assembly(
            "%x = OpConvertSToF %float %i  %y = OpFMul %float %x %x  %result = OpBitcast %int %y",
            {.mode = Parts{}.mode + "\nOpExecutionMode %main " + mode + " 32", .capabilities = "OpCapability " + mode});
        return std::ranges::count(spirv::read(module).program.insts, flag::relaxed, &Inst::flags) != 0;
    };
    EXPECT_TRUE(is_relaxed("RoundingModeRTE"));
    EXPECT_FALSE(is_relaxed("DenormPreserve") || is_relaxed("SignedZeroInfNanPreserve"));
}

TEST(Assembly, PhisSwapInASingleBlockLoop) {
    expect_ints(assembly(R"(
        OpBranch %loop
        %loop = OpLabel
        %a = OpPhi %int %c1 %entry %b %loop
        %b = OpPhi %int %c10 %entry %a %loop
        %k = OpPhi %int %c0 %entry %next %loop
        %next = OpIAdd %int %k %c1
        %more = OpSLessThan %bool %k %i
        OpLoopMerge %done %loop None
        OpBranchConditional %more %loop %done
        %done = OpLabel
        %result = OpIMul %int %a %next
    )"),
                {1, 20, 3, 40, 5, 60, 7, 80}, as_written);
}

TEST(Assembly, APointerOutlivesItsLoop) {
    expect_ints(assembly(R"(
        OpBranch %head
        %head = OpLabel
        %k = OpPhi %int %c0 %entry %next %continue
        OpLoopMerge %done %continue None
        OpBranch %body
        %body = OpLabel
        %p = OpAccessChain %stored %buffer %c0 %k
        %next = OpIAdd %int %k %c1
        %low = OpSLessThan %bool %k %c2
        OpSelectionMerge %rest None
        OpBranchConditional %low %continue %rest
        %rest = OpLabel
        OpBranch %continue
        %continue = OpLabel
        %found = OpIEqual %bool %k %i
        OpBranchConditional %found %done %head
        %done = OpLabel
        OpStore %p %next
        %result = OpLoad %int %p
    )"),
                {1, 2, 3, 4, 5, 6, 7, 8}, as_written);
}

TEST(Assembly, ASwitchServesAsABlockAndTakesWideLiterals) {
    expect_ints(assembly(R"(
        %wide = OpSConvert %long %i
        %big = OpShiftLeftLogical %long %wide %c31
        OpSelectionMerge %done None
        OpSwitch %c0 %inside
        %inside = OpLabel
        %small = OpSLessThan %bool %i %c2
        OpBranchConditional %small %done %choose
        %choose = OpLabel
        OpSelectionMerge %chosen None
        OpSwitch %big %never 4294967296 %two 6442450944 %chosen 8589934592 %two 10737418240 %two 12884901888 %two 15032385536 %chosen
        %never = OpLabel
        OpUnreachable
        %two = OpLabel
        OpBranch %chosen
        %chosen = OpLabel
        %picked = OpPhi %int %c2 %two %c3 %choose
        OpBranch %done
        %done = OpLabel
        %result = OpPhi %int %c10 %inside %picked %chosen
    )",
                         {.globals = "%c31 = OpConstant %int 31"}),
                {10, 10, 2, 3, 2, 2, 2, 3}, as_written);
}

TEST(Assembly, AWideIndexDoesNotWrap) {
    expect_ints(assembly(R"(
        %wide = OpSConvert %long %i
        %wild = OpShiftLeftLogical %long %wide %c32
        %p = OpAccessChain %stored %buffer %c0 %wild
        %old = OpAtomicIIncrement %int %p %c1 %c0
        %result = OpAtomicLoad %int %p %c1 %c0
    )",
                         {.globals = "%c32 = OpConstant %int 32"}),
                {1, 0, 0}, as_written);
}

TEST(Assembly, GroupsDecorateAndCopiesConvertLayouts) {
    const Spirv module = assembly(R"(
        %whole = OpLoad %Spaced %data
        %plain = OpCopyLogical %Plain %whole
        %changed = OpCompositeInsert %Plain %i %plain 0
        OpStore %first %changed
        OpCopyMemory %second %first
        %copy = OpLoad %Plain %second
        %a = OpCompositeExtract %int %copy 0
        %b = OpCompositeExtract %int %copy 1
        %ignored = OpExtInst %void %other 7 %a
        %result = OpIAdd %int %a %b
    )",
                                  {.annotations = R"(
        OpDecorate %slot Binding 1  OpDecorate %slot DescriptorSet 0  %slot = OpDecorationGroup  OpGroupDecorate %slot %data
        OpDecorate %late Offset 8  %late = OpDecorationGroup  OpGroupMemberDecorate %late %Spaced 1
        OpMemberDecorate %Spaced 0 Offset 0  OpDecorate %Spaced BufferBlock
    )",
                                   .globals = R"(
        %Spaced = OpTypeStruct %int %int  %Plain = OpTypeStruct %int %int
        %uniform = OpTypePointer Uniform %Spaced  %private = OpTypePointer Private %Plain
        %data = OpVariable %uniform Uniform  %first = OpVariable %private Private  %second = OpVariable %private Private
    )",
                                   .mode = "OpExecutionModeId %main LocalSizeId %c3 %c1 %c1"});
    expect_ints(module, {70, 71, 72, 0}, {.inputs = {std::vector{50, 60, 70}}, .optimise_too = false});
}

const Parts large_values{.globals = R"(
    %Large = OpTypeArray %int %c1000  %zeros = OpConstantNull %Large  %unknown = OpUndef %Large
    %group = OpTypePointer Workgroup %Large  %in_group = OpTypePointer Workgroup %int
    %shared = OpVariable %group Workgroup %zeros
)"};
const char* const large_values_body = R"(
    %start = OpCompositeInsert %Large %i %zeros 999
    OpBranch %loop
    %loop = OpLabel
    %a = OpPhi %Large %start %entry %b %loop
    %b = OpPhi %Large %zeros %entry %a %loop
    %k = OpPhi %int %c0 %entry %next %loop
    %next = OpIAdd %int %k %c1
    %more = OpSLessThan %bool %k %i
    OpLoopMerge %done %loop None
    OpBranchConditional %more %loop %done
    %done = OpLabel
    %chosen = OpSelect %Large %more %unknown %a
    %last = OpCompositeExtract %int %chosen 999
    %p = OpAccessChain %in_group %shared %i
    %zero = OpLoad %int %p
    %result = OpIAdd %int %last %zero
)";

TEST(Assembly, LargeValuesPassThroughPhisAndSelects) {
    expect_ints(assembly(large_values_body, large_values), {0, 0, 2, 0, 4, 0, 6, 0}, as_written);
}

// %x is NaN for work-item 0, and i - 2 for the others.
TEST(Assembly, FloatOperationsThatGlslLacks) {
    const auto of = [](const std::string& operation, const std::string& to_int) {
        return assembly(R"(
            %f = OpConvertSToF %float %i  %one = OpFDiv %float %f %f  %less = OpFSub %float %f %two  %x = OpFMul %float %less %one
            %y = )" + operation +
                            "\n%result = " + to_int,
                        {.globals = "%two = OpConstant %float 2  %nil = OpConstant %float 0"});
    };
    const std::string truth = "OpSelect %int %y %c1 %c0", number = "OpConvertFToS %int %y";
    expect_ints(of("OpFOrdNotEqual %bool %x %nil", truth), {0, 1, 0, 1}, as_written);
    expect_ints(of("OpFUnordEqual %bool %x %nil", truth), {1, 0, 1, 0}, as_written);
    expect_ints(of("OpFUnordLessThan %bool %x %nil", truth), {1, 1, 0, 0}, as_written);
    expect_ints(of("OpFUnordLessThanEqual %bool %x %nil", truth), {1, 1, 1, 0}, as_written);
    expect_ints(of("OpFUnordGreaterThan %bool %x %nil", truth), {1, 0, 0, 1}, as_written);
    expect_ints(of("OpFUnordGreaterThanEqual %bool %x %nil", truth), {1, 0, 1, 1}, as_written);
    expect_ints(of("OpExtInst %float %glsl NMin %two %x", number), {2, -1, 0, 1}, as_written);
    expect_ints(of("OpExtInst %float %glsl NClamp %x %nil %two", number), {0, 0, 0, 1, 2, 2}, as_written);
    expect_ints(of("OpFRem %float %less %two", number), {0, -1, 0, 1}, as_written);
}

TEST(Interface, NamesBindingsAndParameters) {
    const Module module = spirv::read(shader("int", 1, R"(
        layout(set = 1, binding = 0) restrict readonly buffer Mixed { float f; int n; };
        layout(binding = 5) uniform Settings { uint steps; } settings;
        layout(push_constant) uniform P { ivec2 origin; layout(offset = 16) float weights[2]; };
    )",
                                             "o[0] = n + int(settings.steps) + origin.x;"));
    std::string text;
    for (const Binding& b : module.interface.bindings) {
        text += b.name + " " + std::to_string(b.set) + "." + std::to_string(b.binding) + " " +
                std::string(type_name(b.element)) + (b.written ? " written; " : "; ");
    }
    EXPECT_EQ(text, "o 0.0 i32 written; settings 0.5 i32; Mixed 1.0 none; ");
    text.clear();
    for (const Parameter& p : module.interface.parameters) {
        text +=
            p.name + (p.is_signed ? " signed " : " ") + std::to_string(p.slot) + "+" + std::to_string(p.offset) + "; ";
    }
    EXPECT_EQ(text, "origin.x signed -1+0; origin.y signed -1+4; weights[0] -1+16; weights[1] -1+20; steps 1+0; ");
    const std::vector<Memory>& memories = module.program.memories;
    EXPECT_EQ(std::ranges::find(memories, Space::constants, &Memory::space)->size, 24);
    EXPECT_EQ(std::ranges::find(memories, true, &Memory::disjoint)->slot, 2);
}

TEST(Interface, InstructionsKeepTheirLineAndPrecision) {
    const Program program = spirv::read(glsl::compile(R"(#version 450
        layout(binding = 0) volatile buffer B { float x, y, z; };
        void main() {
            precise float exact = x * y;
            z = exact - y;
        })"))
                                .program;
    const auto find = [&](Op op) {
        return static_cast<Value>(std::ranges::find(program.insts, op, &Inst::op) - program.insts.begin());
    };
    EXPECT_EQ(program.lines.at(find(Op::fmul)), 4);
    EXPECT_EQ(program.insts.at(find(Op::fmul)).flags, 0);
    EXPECT_EQ(program.lines.at(find(Op::fsub)), 5);
    EXPECT_EQ(program.insts.at(find(Op::fsub)).flags, flag::relaxed);
    EXPECT_EQ(program.insts.at(find(Op::load)).flags, flag::volatile_);
}

TEST(Source, HlslRegistersDoNotCollide) {
    const Spirv module = glsl::compile(R"(
        RWStructuredBuffer<int> o : register(u0);
        StructuredBuffer<int2> pairs : register(t0);
        cbuffer Settings : register(b0) { int scale; };
        int sum(StructuredBuffer<int2> from, uint i) { return from[i].x + from[i].y; }
        [numthreads(2, 1, 1)] void run(uint3 id : SV_DispatchThreadID) { o[id.x] = sum(pairs, id.x) * scale; }
    )",
                                       {.language = glsl::Language::hlsl, .entry_point = "run"});
    expect_ints(module, {30, 70},
                {.inputs = {std::vector{1, 2, 3, 4}, std::vector{10}}, .options = {.entry_point = "run"}});
    EXPECT_EQ(refusal([] { glsl::compile("void f() {}", {.language = glsl::Language::hlsl}); }),
              "shader: there is no function 'main'");
}

TEST(Source, IncludesAndDefinesWorkInUntidyFiles) {
    const std::filesystem::path folder = testing::TempDir() + "heddle é " + std::to_string(std::random_device()());
    std::filesystem::create_directories(folder / "sub");
    std::ofstream(folder / "sub/a.h") << "\xEF\xBB\xBF#include \"b.h\"\r\n";
    std::ofstream(folder / "sub/b.h") << "// é\r\nconst int b = B;\r\n";
    std::ofstream(folder / "self.h") << "#include \"self.h\"\n";
    const auto compile = [&](const std::string& header, const std::vector<std::string>& defines) {
        return glsl::compile("\xEF\xBB\xBF#version 450\r\n#include \"" + header +
                                 "\"\r\nlayout(binding = 0) buffer O { int o; };\r\nvoid main() { o = b + ONE; }\r\n",
                             {.file_name = folder / "main.comp", .defines = defines});
    };
    expect_ints(compile("sub/a.h", {"B=4 * 10", "ONE"}), {41});
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "sub/b.h:2: 'B'", refusal([&] { compile("sub/a.h", {}); }));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "main.comp:2: '#include' : No such file",
                        refusal([&] { compile("none.h", {}); }));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "too many nested", refusal([&] { compile("self.h", {}); }));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "is not NAME", refusal([&] { compile("sub/a.h", {"=1"}); }));
    std::filesystem::remove_all(folder);
}

TEST(Source, ThreadsCompileAtOnce) {
    std::vector<Spirv> modules(4);
    {
        std::vector<std::jthread> threads;
        for (Spirv& module : modules)
            threads.emplace_back([&module] { module = shader("int", 2, "", "o[i] = i + 1;"); });
    }
    for (const Spirv& module : modules) EXPECT_EQ(module, modules[0]);
    expect_ints(modules[0], {1, 2});
}

TEST(Refusals, AnEntryPointNeedsAFunction) {
    Spirv module = shader("int", 1, "", "");
    constexpr uint32_t entry_point = 15;
    size_t at = 5;
    while ((module[at] & 0xffff) != entry_point) at += module[at] >> 16;
    module[at + 2] = 0;
    expect_refusal(module, "an entry point has no function");
}

TEST(Refusals, NameWhatIsMissing) {
    expect_refusal(
        shader("int", 1, "layout(binding = 1, r32i) uniform iimage2DMS image;", "o[0] = imageSize(image).x;"),
        "the capability StorageImageMultisample is not supported");
    expect_refusal(shader("int", 1, "layout(binding = 1) uniform sampler2DShadow depths;",
                          "o[0] = int(texture(depths, vec3(0)));"),
                   "OpImageSampleDrefExplicitLod");
    expect_refusal(shader("int", 1, "", ""), "no compute entry point named 'other'", {.entry_point = "other"});
    expect_refusal(assembly("%none = OpFunctionCall %void %main  %result = OpCopyObject %int %i"), "recursion");
    expect_refusal(assembly("OpLine %main 12 0  %result = OpSizeOf %int %i"),
                   "OpSizeOf is not supported (line 12, OpSizeOf at word");
    expect_refusal({0x07230203, 0x10700, 0, 1, 0}, "SPIR-V 1.7");
}

TEST(Refusals, NameWhatIsMalformed) {
    expect_refusal({}, "shorter than a header");
    expect_refusal({1, 2, 3, 4, 5}, "magic number");
    expect_refusal(assembly("%result = OpFAdd %int %i %i"), "wrong type");
    expect_refusal(assembly("%result = OpIAdd %int %i %nothing"), "has no value");
    expect_refusal(
        assembly("OpBranch %again  %again = OpLabel  OpBranch %again  %end = OpLabel  %result = OpUndef %int"),
        "not structured");
    expect_refusal(assembly(R"(
        %c = OpSLessThan %bool %i %c1  OpSelectionMerge %end None  OpBranchConditional %c %arm %end
        %arm = OpLabel  %result = OpIMul %int %i %i  OpBranch %end
        %end = OpLabel  OpStore %result %i)"),
                   "not a pointer");
}

// Each function calls the next `calls` times.
Spirv call_chain(int length, int calls) {
    std::string functions;
    for (int f = 0; f < length; ++f) {
        const std::string n = std::to_string(f);
        functions += "%f" + n + " = OpFunction %void None %Procedure %l" + n + " = OpLabel\n";
        for (int c = 0; c < calls && f + 1 < length; ++c) {
            functions +=
                "%r" + n + "_" + std::to_string(c) + " = OpFunctionCall %void %f" + std::to_string(f + 1) + "\n";
        }
        functions += "OpReturn OpFunctionEnd\n";
    }
    return assembly("%none = OpFunctionCall %void %f0  %result = OpCopyObject %int %i", {.functions = functions});
}

TEST(Refusals, NameTheLimit) {
    expect_ints(call_chain(500, 1), {0, 1, 2}, as_written);
    expect_refusal(call_chain(600, 1), "nesting of control flow and calls is past the limit of 512");
    expect_refusal(call_chain(60, 2), "instructions");
    expect_refusal(shader("int", 1, "shared int s[300000];", "o[0] = s[i];"), "shared memory");
    expect_refusal(shader("int", 1, "", "int a[100000][100000]; a[i][i] = i; o[0] = a[0][i];"), "private arrays");
    expect_refusal(shader("int", 1, "layout(push_constant) uniform P { int p[1025]; };", "o[0] = p[i];"),
                   "push constants");
    expect_refusal(shader("int", 64, "layout(local_size_y = 32) in;", ""), "a group of 64x32x1");
}

// Whatever the reader accepts must be a valid program.
TEST(Refusals, DamagedModulesAreRefusedOrValid) {
    const Spirv rich = shader("float", 4, R"(
        struct S { mat2 m; bool b; };
        layout(binding = 1) buffer In { S s[2]; uint n; float rest[]; } in_[2];
        layout(push_constant) uniform P { vec3 p; };
        layout(constant_id = 0) const int count = 3;
        shared float t[count + 1];
        float f(inout vec2 v, int k) { switch (k) { case 1: v.x++; default: v *= 2.0; break; case 2: return 0.0; } return v[k]; }
    )",
                              R"(
        vec2 v = p.xy;
        for (int k = 0; k < count; k++) { if (in_[k].s[i].b) continue; t[i] = f(v, k); barrier(); }
        o[atomicAdd(in_[0].n, 1)] = t[0] + length(inverse(in_[1].s[0].m) * v) + float[](1.0, 2.0)[i] + in_[0].rest.length();
    )");
    std::mt19937 random(1);  // NOLINT(*-msc*, *-random-generator-seed)
    for (const Spirv& module : {rich, optimise(rich), assembly(large_values_body, large_values)}) {
        for (size_t length = 0; length < module.size(); length += 3) {
            EXPECT_THROW(spirv::read(std::span(module).first(length)), Error) << length;
        }
        for (int round = 0; round < 3000; ++round) {
            Spirv damaged = module;
            uint32_t& word = damaged[5 + (random() % (module.size() - 5))];
            const size_t choices[] = {random() % module[3], word + 1, word - 1, word ^ (1U << random() % 32)};
            word = static_cast<uint32_t>(choices[random() % 4]);
            Module result;
            const std::string message = refusal([&] { result = spirv::read(damaged); });
            ASSERT_EQ(message.find("internal"), std::string::npos) << message;
            ASSERT_NO_THROW(validate(result.program)) << "round " << round;
        }
    }
}

}  // namespace
}  // namespace heddle::test
