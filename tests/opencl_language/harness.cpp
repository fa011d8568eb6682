#include "opencl_language/harness.h"

#include "frontend/opencl_c/compile.h"
#include "frontend/spirv/kernel_constants.h"
#include "ir/validate.h"
#include "opt/analysis.h"
#include "support/configurations.h"
#include "support/run.h"

namespace heddle::test {
namespace {

using Kind = spirv::Argument::Kind;

std::vector<std::byte> values_of(const spirv::KernelInfo& info, const KernelRun& given) {
    std::vector<std::byte> constants(info.constant_bytes);
    for (size_t i = 0; i < given.arguments.size(); ++i) {
        const spirv::Argument& layout = info.arguments[i + 1];
        const auto bytes = std::as_bytes(std::span(given.arguments[i]));
        if (layout.kind == Kind::value)
            std::copy_n(bytes.begin(), std::min<size_t>(bytes.size(), layout.size), &constants[layout.offset]);
    }
    spirv::complete_constants(info, given.grid, std::vector<BufferRange>(info.slots), constants);
    return constants;
}

Module read(const std::vector<uint32_t>& words, const KernelRun& given) {
    spirv::KernelOptions options = given.options;
    const spirv::KernelInfo info = spirv::list_kernels(words).back();
    if (given.knows_sizes)
        options.small = find_small_sizes(info, values_of(info, given), {given.groups * options.group_size[0], 1, 1});
    return read_kernel(words, options);
}

// Buffers end at a guard page.
Ints launch(const Kernel& kernel, const spirv::KernelInfo& info, size_t count, const KernelRun& given) {
    std::vector<Ints> arguments = given.arguments;
    arguments.insert(arguments.begin(), Ints(count));
    arguments.resize(info.arguments.size());
    std::vector<std::unique_ptr<GuardedBuffer>> pages;
    std::vector<BufferRange> buffers;
    for (size_t i = 0; i < arguments.size(); ++i) {
        if (info.arguments[i].kind == Kind::value || info.arguments[i].kind == Kind::local) continue;
        const Bytes bytes(arguments[i]);
        void* data = pages.emplace_back(std::make_unique<GuardedBuffer>(bytes.size()))->place(bytes).data();
        buffers.push_back({bytes.empty() ? nullptr : data, bytes.size()});
    }
    std::vector<std::byte> constants = values_of(info, given);
    spirv::complete_constants(info, given.grid, buffers, constants);
    kernel.launch({.groups = {given.groups, 1, 1}, .buffers = buffers, .constants = constants});
    for (const auto& buffer : pages) EXPECT_TRUE(buffer->surroundings_intact());
    const auto* output = static_cast<const int32_t*>(buffers[0].data);
    return {output, output + count};
}

}  // namespace

std::vector<uint32_t> build(const std::string& source) {
    const opencl_c::SourceFile file{
        "test.cl", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define ID ((int)get_global_id(0))\n" + source};
    opencl_c::Output output = compile({&file, 1}, parse_options("-cl-std=CL3.0 -w", opencl_c::Stage::compile), "");
    if (output.spirv.empty()) throw std::runtime_error(output.log);
    return std::move(output.spirv);
}

Module translate(const std::string& source, const KernelRun& given) { return read(build(source), given); }

void expect_output(const std::vector<uint32_t>& words, const Ints& expected, const KernelRun& given) {
    const Module module = read(words, given);
    validate(module.program);
    const spirv::KernelInfo info = spirv::list_kernels(words).back();
    const std::vector<CompileOptions> few{configurations().front(), configurations().back()};
    for (const CompileOptions& options : given.everywhere ? configurations() : few) {
        const Ints actual = launch(Kernel(module, options), info, expected.size(), given);
        for (size_t i = 0; i < expected.size(); ++i)
            ASSERT_EQ(actual[i], expected[i]) << "o[" << i << "] on " << describe(options);
    }
}

void expect_kernel(const std::string& source, int count, const std::function<int32_t(int)>& expected,
                   const KernelRun& given) {
    Ints values(count);
    for (int i = 0; i < count; ++i) values[i] = expected(i);
    expect_output(build(source), values, given);
}

void expect_traced(const std::string& source, const std::function<int32_t(int)>& expected, const KernelRun& given) {
    expect_kernel(source, 32, expected, given);
    const Program p = translate(source, given).program;
    EXPECT_EQ(count_raw_accesses(p), 0);
    EXPECT_EQ(count_wide_values(p), 0);
}

// A check that fails leaves its line among the statements.
void expect_checks(const std::string& statements, const std::string& declarations) {
    const std::string source = declarations + R"(
        #define CHECK(...) if (!(__VA_ARGS__)) o[0] = __LINE__
        #define AT_RUN_TIME(x) ((__typeof__(x))(o[2 + ID] == 0 ? (x) : (__typeof__(x))0))
        kernel void k(global int* o) {
        #line 1
    )" + statements + "\n o[1] = 1; }";
    expect_output(build(source), {0, 1});
}

size_t count_insts(const Program& p, const std::function<bool(const Inst&)>& wanted) {
    const std::vector<uint8_t> live = find_live(p);
    size_t count = 0;
    for (Value v = 1; v < p.size(); ++v) count += live[v] != 0 && wanted(p[v]) ? 1 : 0;
    return count;
}

size_t count_raw_accesses(const Program& p) {
    return count_insts(p, [&](const Inst& inst) { return p.accesses(inst, Space::raw); });
}

size_t count_wide_values(const Program& p) {
    return count_insts(p, [](const Inst& inst) { return inst.type == Type::i64; });
}

}  // namespace heddle::test
