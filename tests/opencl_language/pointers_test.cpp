#include <fmt/format.h>

#include <numeric>
#include <random>

#include "opencl_language/harness.h"

namespace heddle::test {
namespace {

Ints counting(int count, int first = 0) {
    Ints values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

size_t count_private_accesses(const Program& p) {
    return count_insts(
        p, [&](const Inst& inst) { return is_access(inst.op) && p.memories[inst.memory].space == Space::private_; });
}

// Every access must be checked, and no 64-bit arithmetic may be left.
void expect_traced(const std::string& source, const std::function<int32_t(int)>& expected,
                   const KernelRun& given = {}) {
    expect_kernel(source, 32, expected, given);
    const Program p = translate(source, given).program;
    EXPECT_EQ(count_raw_accesses(p), 0);
    EXPECT_EQ(count_wide_values(p), 0);
}

TEST(KernelPointers, AccessesOutsideTheirMemoryDoNothing) {
    expect_traced(R"(constant int table[2] = {7, 7};
        kernel void k(global int* o, global int* in, global int* null) {
            local int shared[4];
            int mine[4] = {1, 1, 1, 1}, i = ID - 8;
            shared[i] = mine[i + 100] = in[i + 1000] = null[i] = 2;
            barrier(CLK_LOCAL_MEM_FENCE);
            o[ID] = in[i] + shared[i] + mine[i] + table[i] + null[0] + in[-1] + in[1L << 40];
        })",
                  [](int i) { return i < 8 || i >= 12 ? 0 : 95 + i + (i < 10 ? 7 : 0); },
                  {.arguments = {counting(4, 100)}});
}

TEST(KernelPointers, NegativeIndicesFromAMovedPointerAreInBounds) {
    expect_traced(R"(kernel void k(global int* o, global int* in) {
        global int* middle = in + 40;
        global int2* end = (global int2*)in + 32;
        o[ID] = middle[-ID] + 100 * end[-1 - ID].y + 10000 * ((global uchar*)middle - 4 * ID)[-4];
    })",
                  [](int i) { return 40 - i + (100 * (63 - (2 * i))) + (10000 * (39 - i)); },
                  {.arguments = {counting(64)}});
}

TEST(KernelPointers, AreTracedThroughLoopsCallsAndStructs) {
    expect_traced(R"(
        typedef struct { char tag; global const int* next; int* total; } Reader;
        typedef struct { Reader* reader; } Outer;
        void read(Outer* outer) { *outer->reader->total += *outer->reader->next; outer->reader->next += 3; }
        Reader make(global const int* from, int* total) { Reader r = {1, from, total}; return r; }
        kernel void k(global int* o, global const int* in) {
            int total = 0;
            Reader reader = make(in + 1, &total);
            Outer outer = {&reader};
            for (int n = 0; n < ID; ++n) read(&outer);
            o[ID] = total;
        })",
                  [](int i) { return i + (3 * i * (i - 1) / 2); }, {.arguments = {counting(100)}});
}

TEST(KernelPointers, AChoiceOfAFewMemoriesIsStillChecked) {
    KernelRun given{.arguments = {counting(16, 100), counting(32, 200)}};
    given.options.arguments = {{}, {}, {}, {.local_bytes = 128}};
    expect_traced(
        R"(kernel void k(global int* o, global int* a, global int* b, local int* from) {
        local int other[32];
        local int* to = other;
        global int* none = 0;
        if (ID % 2 == 0) none = a;
        from[ID] = (ID % 2 == 0 ? none : b + 1)[ID];
        for (int n = 0; n < a[3] - 100; ++n) {
            barrier(CLK_LOCAL_MEM_FENCE);
            to[ID] = from[31 - ID] + 1;
            local int* swap = to; to = from; from = swap;
        }
        o[ID] = from[ID];
    })",
        [](int i) {
            const int j = 31 - i;
            return 3 + (j % 2 == 0 ? (j < 16 ? 100 + j : 0) : (j < 31 ? 201 + j : 0));
        },
        given);
}

TEST(KernelPointers, ThoseKeptInMemoryWorkInEverySpace) {
    expect_kernel(R"(
        constant int low[2] = {10, 20}, high[2] = {30, 40};
        constant int* constant tables[3] = {low, high + 1, low + 1};
        kernel void k(global int* o, global int* restrict a, constant int* c) {
            local int shared[32];
            int mine[2] = {1, 2};
            shared[ID] = ID;
            barrier(CLK_LOCAL_MEM_FENCE);
            generic int* all[3] = {mine + 1, shared + ID, a + ID};
            constant int* fixed[2] = {c, tables[ID % 3]};
            *all[ID % 3] += 1000;
            o[ID] = mine[1] + shared[ID] + a[ID] + *fixed[ID % 2];
        })",
                  32, [](int i) { return 1002 + (2 * i) + (i % 2 == 0 ? 5 : std::array{10, 40, 20}[i % 3]); },
                  {.arguments = {counting(32), {5}}});
}

TEST(KernelPointers, CompareSubtractAndConvert) {
    expect_kernel(R"(kernel void k(global int* o, global int* in, global int* null) {
        int mine[8], sum = 0;
        for (int* p = mine; p != mine + 8; ++p) *p = p - mine;
        for (global int *p = in, *end = in + ID; p < end; ++p) sum += *p;
        global int* aligned = (global int*)(((ulong)(in + 1) + 15) & ~15UL);
        o[ID] = sum + mine[ID % 8] + 1000 * *aligned + (null ? 1 : 0) + (in ? 0 : 1);
    })",
                  32, [](int i) { return (i * (i - 1) / 2) + (i % 8) + 4000; }, {.arguments = {counting(32)}});
}

TEST(KernelPointers, AnUncheckedArgumentUsesOnlyItsAddress) {
    KernelRun given{.arguments = {counting(32)}};
    given.options.arguments = {{}, {.unchecked = true}};
    const std::string source = "kernel void k(global int* o, global int* in) { o[ID] = in[31 - ID]; }";
    expect_kernel(source, 32, [](int i) { return 31 - i; }, given);
    EXPECT_EQ(count_raw_accesses(translate(source, given).program), 1);
}

TEST(KernelMemory, StructsLieAsInC) {
    expect_checks(R"(
        Packed packed[3] = {{1, 2, 3}, {4, 0x12345678, 6.5}};
        int one = AT_RUN_TIME(1);
        packed[one + 1] = packed[one];
        CHECK(packed[2].i == 0x12345678 && packed[one].d == 6.5 && ((uchar*)packed)[13 + one] == 0x78);
        Mixed mixed = {1, (float3)(2, 3, 4), 5}, copy = mixed;
        CHECK(((float*)&copy)[4 + one] == 3 && ((short*)&copy)[15 + one] == 5);
        Either either, other;
        for (int i = 0; i < 48; ++i) either.bytes[i] = i;
        other = either;
        CHECK(other.bytes[one] == 1 && other.bytes[28 + one] == 29);
        union { ulong whole; ushort parts[4]; float floats[2]; } bits = {AT_RUN_TIME(0x0004000300020001)};
        bits.parts[2] = 0; bits.parts[3] += 0x3f7c;
        CHECK(bits.whole == 0x3f80000000020001 && bits.floats[1] == 1 && bits.parts[1] == 2);
        Big big = {0};
        big.values[299 * one] = 8;
        CHECK(change(big, 299) == 9 && big.values[299] == 8 && big.values[5] == 0);
        CHECK(overwrite(mixed, &mixed) == 5 && mixed.s == 6);
    )",
                  R"(
        typedef struct __attribute__((packed)) { char c; int i; double d; } Packed;
        typedef struct { char c; float3 v; short s; } Mixed;
        typedef union { Mixed mixed; uchar bytes[48]; } Either;
        typedef struct { int values[300]; } Big;
        int change(Big big, int i) { return ++big.values[i]; }
        int overwrite(Mixed copy, Mixed* original) { original->s = 6; return copy.s; }
    )");
}

TEST(KernelMemory, WhatIsOnlyReadIsNotCopied) {
    const std::string source = R"(typedef struct { char c; int values[4]; } Given;
        int pick(Given given, int i) { return given.values[i]; }
        kernel void k(global int* o, char c, Given given, int3 v) {
            int weights[4] = {10, 20, 30, 40};
            float3 split = convert_float3(v);
            o[ID] = pick(given, ID % 4) + weights[ID % 4] + split.z + c;
        })";
    const KernelRun given{.arguments = {{-1}, {0, 1, 2, 3, 4}, {0, 0, 500}}};
    expect_traced(source, [](int i) { return 499 + (11 * ((i % 4) + 1)); }, given);
    EXPECT_EQ(count_private_accesses(translate(source).program), 0);
}

TEST(KernelMemory, EachWorkItemHasItsOwnCopyOfAnArgument) {
    expect_traced(
        "typedef struct { int a[2]; } S; kernel void k(global int* o, S s) { s.a[ID % 2] += ID; o[ID] = s.a[1]; }",
        [](int i) { return i % 2 == 1 ? 5 + i : 5; }, {.arguments = {{4, 5}}});
}

TEST(KernelMemory, AsyncCopies) {
    expect_kernel(R"(kernel void k(global int* o, global int3* in) {
        local int3 vectors[40];
        local int sums[32];
        event_t copied = async_work_group_strided_copy(vectors, in, 40, 2, 0);
        wait_group_events(1, &copied);
        sums[ID] = vectors[39 - ID].z;
        barrier(CLK_LOCAL_MEM_FENCE);
        copied = async_work_group_strided_copy(o, sums, 20, 3, 0);
        wait_group_events(1, &copied);
    })",
                  70, [](int i) { return i % 3 == 0 && i < 60 ? (8 * (39 - (i / 3))) + 2 : 0; },
                  {.arguments = {counting(320)}});
}

TEST(KernelMemory, Atomics) {
    expect_output(build(R"(kernel void k(global int* o, int order) {
        local long total;
        if (ID == 0) total = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atom_add(&total, (long)ID << 32);
        atomic_inc(o); atomic_max(o + 1, ID); atomic_sub(o + 2, 2);
        atomic_fetch_or_explicit((global atomic_int*)o + 3, 1 << ID % 8, order, memory_scope_device);
        if (!atomic_flag_test_and_set((global atomic_flag*)o + 4)) atomic_add(o + 5, 7);
        int seen = 0;
        while (!atomic_compare_exchange_strong((global atomic_int*)o + 6, &seen, seen + 3)) {}
        barrier(CLK_LOCAL_MEM_FENCE);
        o[7] = total >> 32;
    })"),
                  {32, 31, -64, 255, 1, 7, 96, 496}, {.arguments = {{5}}});
}

TEST(KernelIds, OffsetsSizesAndAxesPastTheLast) {
    KernelRun given{.groups = 2, .grid = {.global_offset = {1ULL << 33, 5, 0}, .dimensions = 2}};
    given.options.global_offset = true;
    expect_kernel(
        R"(kernel void k(global int* o) {
        size_t i = get_global_id(0) - get_global_offset(0);
        uint axis = i % 5;
        o[get_global_linear_id()] = (get_global_id(0) >> 32) + 10 * get_global_id(1) + 100 * get_work_dim() +
            1000 * get_global_size(axis) + get_group_id(axis) + get_local_size(7) + get_local_id(3);
    })",
        64, [](int i) { return 253 + (i % 5 == 0 ? 64000 + (i / 32) : 1000); }, given);
}

TEST(KernelIds, SizesNarrowWhereThatIsTheSame) {
    expect_traced(R"(kernel void k(global int* o, global int* in, int width, ulong n, uint rounds) {
        size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0), x = i % width, y = i / width;
        if (i >= n || i + 1 > width * 100) return;
        for (size_t k = 0; k < rounds; ++k) o[i] += in[y * width + x + k] + (float)(i >> 1);
    })",
                  [](int i) { return i < 30 ? (2 * (i + (i / 2))) + 1 : 0; },
                  {.arguments = {counting(40), {5}, {30, 0}, {2}}});
}

// An expression on longs, with its value in each work-item.
struct Expression {
    std::string text;
    std::array<uint64_t, 32> values{};
};

class RandomExpressions {
public:
    explicit RandomExpressions(unsigned seed) : random_(seed) {}

    static constexpr std::array<int32_t, 8> inputs{0, 1, -1, 7, INT32_MAX, INT32_MIN, -1000, 65536};

    Expression make(int depth) {
        if (depth == 0 || random_() % 5 == 0) return leaf();
        const Expression a = make(depth - 1), b = make(depth - 1);
        const auto& [format, apply] = operations[random_() % std::size(operations)];
        return tabulate(fmt::format(fmt::runtime(format), a.text, b.text),
                        [&, apply = apply](int i) { return apply(a.values[i], b.values[i]); });
    }

private:
    using U = uint64_t;
    using S = int64_t;
    static constexpr std::pair<const char*, U (*)(U, U)> operations[] = {
        {"({} + {})", [](U a, U b) { return a + b; }},
        {"({} - {})", [](U a, U b) { return a - b; }},
        {"({} * {})", [](U a, U b) { return a * b; }},
        {"({} & {})", [](U a, U b) { return a & b; }},
        {"({} ^ {})", [](U a, U b) { return a ^ b; }},
        {"({} / ({} | 1))", [](U a, U b) { return a / (b | 1); }},
        {"({} % ({} | 1))", [](U a, U b) { return a % (b | 1); }},
        {"(ulong)((long){} / (long)({} | 1))", [](U a, U b) -> U { return S(b | 1) == -1 ? -a : S(a) / S(b | 1); }},
        {"({} >> ({} & 31))", [](U a, U b) { return a >> (b & 31); }},
        {"(ulong)((long){} >> {})", [](U a, U b) -> U { return S(a) >> (b & 63); }},
        {"(({} << 3) + {})", [](U a, U b) { return (a << 3) + b; }},
        {"min({}, {})", [](U a, U b) { return std::min(a, b); }},
        {"max({}, {})", [](U a, U b) { return std::max(a, b); }},
        {"(ulong)max((long){}, (long){})", [](U a, U b) -> U { return std::max(S(a), S(b)); }},
        {"(ulong)({} < {})", [](U a, U b) -> U { return a < b ? 1 : 0; }},
        {"(ulong)((long){} <= (long){})", [](U a, U b) -> U { return S(a) <= S(b) ? 1 : 0; }},
        {"(ulong)({} == {})", [](U a, U b) -> U { return a == b ? 1 : 0; }},
    };

    static Expression tabulate(std::string text, const std::function<U(int)>& value) {
        Expression made{std::move(text)};
        for (int i = 0; i < 32; ++i) made.values[i] = value(i);
        return made;
    }

    Expression leaf() {
        const U constant = std::array<U, 6>{3, 1U << 31, ~0U, 1ULL << 32, ~0ULL, 20}[random_() % 6];
        switch (random_() % 7) {
        case 0: return tabulate("get_global_id(0)", [](int i) { return i; });
        case 1: return tabulate("get_local_id(0)", [](int i) { return i; });
        case 2: return tabulate("(ulong)in[ID % 8]", [](int i) { return inputs[i % 8]; });
        case 3: return tabulate("(ulong)(uint)in[ID / 4]", [](int i) { return static_cast<uint32_t>(inputs[i / 4]); });
        case 4: return tabulate("small", [](int) { return 9; });
        case 5: return tabulate("large", [](int) { return (1ULL << 32) + 2; });
        default: return tabulate(fmt::format("{}UL", constant), [&](int) { return constant; });
        }
    }

    std::mt19937 random_;
};

TEST(KernelIds, NarrowingChangesNoResult) {
    for (unsigned seed = 0; seed < 20 && !HasFailure(); ++seed) {
        RandomExpressions random(seed);
        std::string source = "kernel void k(global ulong* o, global int* in, ulong small, ulong large) {\n";
        Ints expected;
        for (int n = 0; n < 60; ++n) {
            const Expression made = random.make(1 + (n % 3));
            source += fmt::format("o[{} + ID] = {};\n", 32 * n, made.text);
            for (const uint64_t value : made.values)
                expected.insert(expected.end(), {static_cast<int32_t>(value), static_cast<int32_t>(value >> 32)});
        }
        SCOPED_TRACE(source);
        const Ints inputs(RandomExpressions::inputs.begin(), RandomExpressions::inputs.end());
        expect_output(build(source + "}"), expected, {.arguments = {inputs, {9, 0}, {2, 1}}, .everywhere = false});
    }
}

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

}  // namespace
}  // namespace heddle::test
