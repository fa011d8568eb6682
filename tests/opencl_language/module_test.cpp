#include <random>

#include "ir/error.h"
#include "ir/validate.h"
#include "opencl_language/harness.h"

namespace heddle::test {
namespace {

TEST(KernelInfo, DescribesArgumentsAndGroups) {
    using Kind = spirv::Argument::Kind;
    const std::vector<spirv::KernelInfo> kernels = spirv::list_kernels(build(R"(
        kernel void plain(global int* o) { o[ID] = get_global_size(0); }
        __attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(float4)))
        kernel void k(global const float* restrict in, char c, local int* scratch, double3 v, constant uint* table) {
            local short own[10];
            own[c] = 1;
        })"));
    ASSERT_EQ(kernels.size(), 2);
    EXPECT_FALSE(kernels[0].sees_group);
    const spirv::KernelInfo& k = kernels[1];
    EXPECT_EQ(std::tuple(k.sees_group, k.required_size, k.vector_hint, k.local_bytes, k.slots),
              std::tuple(true, Extent{8, 2, 1}, "float4", 20, 2));
    std::vector<std::tuple<Kind, std::string, std::string, uint32_t, bool>> arguments;
    for (const spirv::Argument& a : k.arguments)
        arguments.emplace_back(a.kind, a.name, a.type_name, a.size, a.is_const);
    EXPECT_EQ(arguments, (decltype(arguments){{Kind::global, "in", "float*", 8, true},
                                              {Kind::value, "c", "char", 1, false},
                                              {Kind::local, "scratch", "int*", 0, false},
                                              {Kind::value, "v", "double3", 32, false},
                                              {Kind::constant, "table", "uint*", 8, true}}));
}

TEST(KernelInfo, BuiltInVariablesMayBeConstants) {
    constexpr uint32_t type_pointer = 32, variable = 59, input = 1, uniform_constant = 0;
    std::vector<uint32_t> words = build("kernel void k(global int* o) { o[ID] = ID; }");
    int changed = 0;
    for (size_t at = 5; at < words.size(); at += words[at] >> 16) {
        const uint32_t op = words[at] & 0xffff;
        if (op != type_pointer && op != variable) continue;
        if (uint32_t& storage = words[at + (op == variable ? 3 : 2)]; storage == input) {
            storage = uniform_constant;
            ++changed;
        }
    }
    EXPECT_EQ(changed, 2);
    expect_output(words, counting(32));
}

TEST(KernelInfo, DamagedModulesAreRefusedOrValid) {
    const std::vector<uint32_t> rich = build(R"(
        typedef struct { char c; float3 v; global int* p; } S;
        constant int table[3] = {1, 2, 3};
        constant int* constant tables[2] = {table, table + 1};
        float f(S s, int* n) { s.v.x += *s.p; return frexp(s.v[*n], n); }
        kernel void k(global int* o, S s, local half* h) {
            local int shared[4];
            int n = o[0], mine[3] = {4, 5, 6};
            if (n) goto inside;
            for (size_t i = 0; i < get_global_size(n); ++i) {
                switch (n) { case 1: o += 2; default: n += f(s, mine + n); break; case 2: return; }
                inside: vstore_half2_rtz(convert_float2_rtp(vload2(n, tables[n])), n, h);
            }
            async_work_group_copy(shared, o, 4, 0);
            printf("%s %d", n ? "a" : "b", atomic_add(shared, n) + shuffle((int2)(n, 1), (uint2)n).x);
        })");
    std::mt19937 random(1);
    int accepted = 0;
    for (int round = 0; round < 6000; ++round) {
        std::vector<uint32_t> damaged = rich;
        uint32_t& word = damaged[5 + (random() % (rich.size() - 5))];
        word =
            std::array<size_t, 4>{random() % rich[3], word + 1, word - 1, word ^ (1U << random() % 32)}[random() % 4];
        Module module;
        try {
            module = spirv::read_kernel(damaged, {.name = "k"});
            ++accepted;
        } catch (const Error& error) {
            ASSERT_PRED_FORMAT2(testing::IsNotSubstring, "internal", error.what());
        }
        ASSERT_NO_THROW(validate(module.program)) << "round " << round;
    }
    EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace heddle::test
