#include "opencl_language/harness.h"

namespace heddle::test {
namespace {

size_t count_private_accesses(const Program& p) {
    return count_insts(
        p, [&](const Inst& inst) { return is_access(inst.op) && p.memories[inst.memory].space == Space::private_; });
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

TEST(KernelPointers, AccessesThroughOnesThatAreNotTracedYetKeepTheirOrder) {
    // A struct frees its pointer after one round; an array with a run-time index never does.
    for (const char* holder : {"held.p[0]", "held.p[o[40]]"}) {
        expect_kernel(std::string("#define HELD ") + holder + R"(
            typedef struct { generic int* p[2]; } Holder;
            #define DIGITS(x) { Holder held = {{&x, 0}}; x = o[41] + 1; \
                int a = x, b = *HELD; *HELD = 2; int c = x, d = *HELD; x = 3; digits = digits * 7 + (((a * 4 + b) * 4 + c) * 4 + d) * 4 + *HELD; }
            kernel void k(global int* restrict o, global int* restrict other) {
                local int shared[32];
                int mine, digits = 0;
                DIGITS(mine) DIGITS(shared[ID]) DIGITS(other[ID])
                o[ID] = digits;
            })",
                      32, [](int) { return 57 * 363; }, {.arguments = {Ints(32)}});
    }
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

TEST(KernelPointers, GenericOnesKnowTheirSpace) {
    expect_checks(R"(local int shared[2]; int mine = 4;
        generic int* all[3] = {&mine, shared + 1, o};
        generic int *first = all[AT_RUN_TIME(0)], *second = all[AT_RUN_TIME(1)], *third = all[AT_RUN_TIME(2)];
        CHECK(*to_private(first) == 4 && !to_local(first) && !to_global(first));
        CHECK(to_local(second) == shared + 1 && !to_private(second) && get_fence(second) == CLK_LOCAL_MEM_FENCE);
        CHECK(to_global(third) == o && !to_local(third) && get_fence(third) == CLK_GLOBAL_MEM_FENCE);
    )");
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

TEST(KernelMemory, ASpinLockGuardsWhatFollowsIt) {
    for (const std::string wait :
         {"while (atomic_cmpxchg(o, 0, 1) != 0) {}", "while (atomic_xchg(o, 1 + get_local_id(0))) {}",
          "while (*(volatile global int*)o || atomic_or(o, 1)) {}",
          "for (int free = 0; !atomic_compare_exchange_weak((global atomic_int*)o, &free, 1);) free = 0;"}) {
        expect_output(build("kernel void k(global int* o) {" + wait + R"(
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            o[1] += ID;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_xchg(o, 0);
        })"),
                      {0, 496});
    }
}

TEST(KernelMemory, FloatsAreComparedAndExchanged) {
    expect_output(build(R"(kernel void k(global int* o) {
        local atomic_double wide;
        local atomic_float narrow;
        if (ID == 0) atomic_init(&wide, 0.5), atomic_init(&narrow, 0.25f);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (double seen = 0; !atomic_compare_exchange_strong(&wide, &seen, seen + ID);) {}
        for (float seen = 0; !atomic_compare_exchange_weak_explicit(&narrow, &seen, seen + 0.5f, memory_order_relaxed,
                                                                    memory_order_relaxed);) {}
        barrier(CLK_LOCAL_MEM_FENCE);
        o[0] = 2 * atomic_load(&wide);
        o[1] = 4 * atomic_load(&narrow);
    })"),
                  {993, 65});
}

}  // namespace
}  // namespace heddle::test
