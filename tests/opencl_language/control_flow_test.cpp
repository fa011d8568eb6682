#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "ir/error.h"
#include "opencl_language/harness.h"
#include "opt/passes.h"

namespace heddle::test {
namespace {

// The body of `int f(int i)`, compiled both as C++ and as OpenCL C.
#define EXPECT_AS_IN_C(...)                                                                              \
    expect_kernel("int f(int i) {" #__VA_ARGS__ "} kernel void k(global int* o) { o[ID] = f(ID); }", 64, \
                  [](int i) -> int { __VA_ARGS__ }, {.groups = 2})

size_t count_op(const Program& p, Op op) {
    return count_insts(p, [&](const Inst& inst) { return inst.op == op; });
}

// clang-format off
TEST(KernelControlFlow, LoopsWithEveryKindOfExit) {
    EXPECT_AS_IN_C(
        int sum = 0;
        for (int a = 0; a < i && sum < 200; ++a) {
            if (a % 3 == 1 || a == 6) continue;
            int b = 0;
            do {
                if (a * b == 35) { sum += 1000; goto out; }
                if (b > 6 && i % 2 == 0) { sum -= 3; break; }
                if (sum == 17) return -i;
                sum += b;
            } while (++b < a);
        }
        sum *= 2;
        out: return sum + 1;);
}

TEST(KernelControlFlow, SwitchesThatFallThroughAndJumpIntoLoops) {
    EXPECT_AS_IN_C(
        int n = (i + 3) / 4, x = 1;
        switch (i % 4) {
        case 0: do { x = (x * 3) % 1001; __attribute__((fallthrough));
        case 3: x += 5; __attribute__((fallthrough));
        default: x ^= 9; __attribute__((fallthrough));
        case 1: x += n; } while (--n > 0);
        }
        switch (x * 0x100000001L % 0x500000005L) {
        case 0x100000001L: case 0x300000003L: return -x;
        case 0: break;
        default: x += 7;
        }
        return x;);
}
// clang-format on

// Blocks that jump anywhere make irreducible loops, nested and side by side.
class RandomGraph {
public:
    explicit RandomGraph(unsigned seed) : random_(seed), blocks_(3 + (seed % 12)) {
        for (size_t i = 0; i < blocks_.size(); ++i) {
            blocks_[i].resize(1 + (random_() % 3));
            for (size_t& target : blocks_[i]) target = random_() % 2 == 0 ? i + 1 : random_() % (blocks_.size() + 1);
        }
    }

    std::string source() const {
        std::string text = "kernel void k(global int* o) { uint x = ID, fuel = 40;\n";
        for (size_t i = 0; i < blocks_.size(); ++i) {
            const std::vector<size_t>& to = blocks_[i];
            text += fmt::format("b{}: ", i);
            if (!is_empty(i)) text += fmt::format("x = x * 69069 + {};", i);
            if (goes_back(i)) text += fmt::format("if (--fuel == 0) goto b{};", blocks_.size());
            if (to.size() == 2) text += fmt::format("if ((x >> 9) % 2 == 1) goto b{};", to[1]);
            if (to.size() == 3)
                text += fmt::format("switch ((x >> 9) % 3) {{ case 1: goto b{}; case 2: goto b{}; }}", to[1], to[2]);
            text += fmt::format("goto b{};\n", to[0]);
        }
        return text + fmt::format("b{}: o[ID] = x + fuel; }}", blocks_.size());
    }

    int32_t result(uint32_t x) const {
        uint32_t fuel = 40;
        for (size_t i = 0; i < blocks_.size(); i = blocks_[i][(x >> 9) % blocks_[i].size()]) {
            if (!is_empty(i)) x = (x * 69069) + i;
            if (goes_back(i) && --fuel == 0) break;
        }
        return static_cast<int32_t>(x + fuel);
    }

private:
    static bool is_empty(size_t i) { return i % 4 == 3; }
    bool goes_back(size_t i) const { return std::ranges::min(blocks_[i]) <= i; }

    std::mt19937 random_;
    std::vector<std::vector<size_t>> blocks_;  // the targets of each; one past the last is the end
};

TEST(KernelControlFlow, RandomJumps) {
    for (unsigned seed = 0; seed < 150 && !HasFailure(); ++seed) {
        const RandomGraph graph(seed);
        SCOPED_TRACE(graph.source());
        expect_kernel(graph.source(), 32, [&](int i) { return graph.result(i); }, {.everywhere = seed % 25 == 0});
    }
}

TEST(KernelControlFlow, CountedLoopsCanBeUnrolled) {
    Program p = translate(R"(kernel void k(global int* o) {
        if (ID >= 100 || o[0] < 0) return;
        for (size_t a = 0; a < 4; ++a) { if (o[a] == 5) continue; if (o[a] == 6) { o[1] = 1; break; } o[a] += 2; }
        int b = 8; do o[b] = b; while (--b > 2);
    })")
                    .program;
    EXPECT_EQ(count_op(p, Op::loop), 2);
    simplify(p);
    while (unroll_loops(p, 500)) simplify(p);
    EXPECT_EQ(count_op(p, Op::loop), 0);
}

TEST(KernelControlFlow, WhatFollowsALoopIsOutsideIt) {
    expect_kernel(R"(kernel void k(global int* o) {
        local int counts[32];
        int n = 0;
        while (1) { if (n * n >= ID) break; ++n; }
        counts[ID] = n;
        barrier(CLK_LOCAL_MEM_FENCE);
        o[ID] = counts[31 - ID];
    })",
                  32, [](int i) { return static_cast<int>(std::ceil(std::sqrt(31 - i))); });
}

TEST(KernelControlFlow, LongChainsOfTestsStayFlat) {
    std::string source = "int f(int i) {";
    for (int n = 0; n < 700; ++n) source += fmt::format("if (i == {}) return {};", n, n * n);
    expect_kernel(source + "return 0; } kernel void k(global int* o) { o[ID] = f(ID * 20); }", 32,
                  [](int i) { return 400 * i * i; }, {.everywhere = false});
}

TEST(KernelControlFlow, RecursionAndMissingFunctionsAreNamed) {
    const auto refusal = [](const char* source) { return test::refusal([&] { translate(source); }); };
    EXPECT_PRED_FORMAT2(
        testing::IsSubstring, "recursion in f",
        refusal("int f(int n) { return n ? f(n - 1) : 0; } kernel void k(global int* o) { *o = f(*o); }"));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "kernel k calls absent, which is not defined",
                        refusal("int absent(void); kernel void k(global int* o) { *o = absent(); }"));
}

}  // namespace
}  // namespace heddle::test
