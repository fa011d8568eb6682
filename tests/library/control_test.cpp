#include <algorithm>
#include <random>

#include "library/harness.h"

namespace {

TEST(Control, ElseIfChainsTakeOneArm) {
    expect_each(
        20,
        [](I32 i) {
            I32 result = 7;
            If(i < 3) { result = 1; }
            Else If(i < 9) { If(i % 2 == 0) result += i; }
            Else { result = -i; }
            return result;
        },
        [](int i) { return i < 3   ? 1
                           : i < 9 ? (i % 2 == 0 ? 7 + i : 7)
                                   : -i; });
}

TEST(Control, WhileSeesWhatItsBodyAssignsLater) {
    expect_each(
        30,
        [](I32 i) {
            I32 n = i + 1, steps;
            While(n != 1) {
                n = select(n % 2 == 0, n / 2, (3 * n) + 1);
                ++steps;
            }
            return steps;
        },
        [](int i) {
            int steps = 0;
            for (int n = i + 1; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : (3 * n) + 1;
            return steps;
        });
}

TEST(Control, BreakAndContinueReachTheInnermostLoop) {
    expect_each(
        25,
        [](I32 i) {
            I32 total = 0;
            For(I32 a = 0, a < i, a++) {
                If(a % 3 == 0) Continue();
                for (const I32 b : range(1, 20, 2)) {
                    If(b > a) Break();
                    If(b == 3) Continue();
                    total += a * b;
                }
                If(total > 2000) Break();
            }
            return total;
        },
        [](int i) {
            int total = 0;
            for (int a = 0; a < i && total <= 2000; ++a) {
                for (int b = 1; a % 3 != 0 && b < 20 && b <= a; b += 2) total += b == 3 ? 0 : a * b;
            }
            return total;
        });
}

TEST(Control, ARangeWithANegativeStepCountsDown) {
    const auto digits = [](const I32& first) {
        I32 all = 0;
        for (const I32 i : range(first, 1, -2)) all = (10 * all) + i;
        return all;
    };
    expect_each(7, digits, [](int i) { return std::array{0, 0, 2, 3, 42, 53, 642}[i]; });
}

TEST(Control, ReturnEndsTheWorkItem) {
    expect_each(
        20,
        [](I32 i) {
            for (const I32 k : range(4)) If(i == 5 * k) Return();
            return i;
        },
        [](int i) { return i % 5 == 0 ? -99 : i; });
}

void order(I32& a, I32& b) { If(b < a) std::swap(a, b); }

TEST(Control, CppFunctionsLoopsAndContainersAreMacros) {
    expect_each(
        24,
        [](I32 i) {
            std::vector<I32> digits;
            for (const int divisor : {7, 5, 3, 4}) digits.push_back(i % divisor);
            for (int pass = 0; pass < 3; ++pass) {
                for (size_t k = 0; k + 1 < digits.size(); ++k) order(digits[k], digits[k + 1]);
            }
            return (((((digits[0] * 10) + digits[1]) * 10) + digits[2]) * 10) + digits[3];
        },
        [](int i) {
            int digits[] = {i % 7, i % 5, i % 3, i % 4};
            std::sort(std::begin(digits), std::end(digits));
            return (((((digits[0] * 10) + digits[1]) * 10) + digits[2]) * 10) + digits[3];
        });
}

// A random program of assignments, copies, branches, loops and yields, run both as C++ and as a trace.
struct Statement {
    enum Kind : uint8_t { assign, constant, copy, emit, branch, loop, break_, continue_ } kind;
    unsigned a, b;
    std::vector<Statement> first{}, second{};
};

std::vector<Statement> random_statements(std::mt19937& random, int depth, bool in_loop) {
    std::vector<Statement> list(1 + (random() % 4));
    for (Statement& s : list) {
        s = {static_cast<Statement::Kind>(random() % (depth == 0 ? 4
                                                      : in_loop  ? 8
                                                                 : 6)),
             static_cast<unsigned>(random() % 64), static_cast<unsigned>(random() % 64)};
        if (s.kind == Statement::branch || s.kind == Statement::loop)
            s.first = random_statements(random, depth - 1, in_loop || s.kind == Statement::loop);
        if (s.kind == Statement::branch) s.second = random_statements(random, depth - 1, in_loop);
    }
    return list;
}

// Gives the kind of jump that ended the list, or `assign`.
Statement::Kind interpret(const std::vector<Statement>& list, std::vector<uint32_t*> vars,
                          std::vector<uint32_t>& emitted) {
    uint32_t local = 0;
    for (const Statement& s : list) {
        uint32_t &a = *vars[s.a % vars.size()], &b = *vars[s.b % vars.size()];
        switch (s.kind) {
        case Statement::assign: a = (a * 3) + (b >> 1) + 1; break;
        case Statement::constant: a = s.b; break;
        case Statement::copy: local = a, vars[s.b % vars.size()] = &local; break;
        case Statement::emit: emitted.push_back(a); break;
        case Statement::branch:
            if (const auto jump = interpret((a & 1) != 0 ? s.first : s.second, vars, emitted)) return jump;
            break;
        case Statement::loop:
            for (uint32_t i = 0, end = a % 4; i < end && interpret(s.first, vars, emitted) != Statement::break_;) ++i;
            break;
        default:
            if (s.b < 8 || (a & 2) != 0) return s.kind;
        }
    }
    return Statement::assign;
}

void trace(const std::vector<Statement>& list, std::vector<U32*> vars, const std::function<void(U32)>& emit) {
    U32 local = 0;
    for (const Statement& s : list) {
        U32 &a = *vars[s.a % vars.size()], &b = *vars[s.b % vars.size()];
        switch (s.kind) {
        case Statement::assign: a = (a * 3) + (b >> 1) + 1; break;
        case Statement::constant: a = s.b; break;
        case Statement::copy: local = a, vars[s.b % vars.size()] = &local; break;
        case Statement::emit: emit(a); break;
        case Statement::branch:
            If((a & 1) != 0) trace(s.first, vars, emit);
            Else trace(s.second, vars, emit);
            break;
        case Statement::loop:
            for ([[maybe_unused]] const U32 i : range(a % 4)) trace(s.first, vars, emit);
            break;
        default: If(s.b < 8 || (a & 2) != 0) s.kind == Statement::break_ ? Break() : Continue();
        }
    }
}

TEST(Control, RandomProgramsAgreeWithCppAsKernelsAndAsCoroutines) {
    for (unsigned seed = 0; seed < 120 && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        std::vector<Statement> program = random_statements(random, 4, false);
        for (unsigned var = 0; var < 3; ++var) program.push_back({Statement::emit, var, 0});
        const auto build = [&](U32 x, const std::function<void(U32)>& emit) {
            U32 y = x * 7, z = 1;
            trace(program, {&x, &y, &z}, emit);
        };
        const Options options{.level = static_cast<Level>(seed % 4),
                              .target = seed % 5 == 0 ? std::optional(TargetKind::interpreter) : std::nullopt};
        const auto coroutine = compile_coroutine<uint32_t>(options, [&](U32 x) { build(x, Yield<U32>); });
        std::vector<uint32_t> hashes(11);
        compile(test_device() ? Options{.level = options.level, .device = test_device()} : options,
                [&](Buffer<uint32_t> out) {
                    U32 hash;
                    build(U32(index()), [&](U32 value) { hash = (hash * 31) + value; });
                    out[index()] = hash;
                })(hashes.size(), hashes);
        for (uint32_t i = 0; i < hashes.size(); ++i) {
            uint32_t x = i, y = i * 7, z = 1;
            std::vector<uint32_t> wanted, yielded;
            interpret(program, {&x, &y, &z}, wanted);
            for (const uint32_t value : coroutine(i)) yielded.push_back(value);
            EXPECT_EQ(yielded, wanted);
            EXPECT_EQ(hashes[i], std::accumulate(wanted.begin(), wanted.end(), 0U,
                                                 [](uint32_t hash, uint32_t value) { return (hash * 31) + value; }));
        }
    }
}

TEST(Groups, ShareMemoryAcrossBarriers) {
    expect_each(
        128,
        [](I32 i) {
            const Shared<int32_t> sums(64);
            const I32 own = local_index();
            sums[own] = i;
            For(I32 stride = group_size() / 2, stride > 0, stride /= 2) {
                barrier();
                If(own < stride) sums[own] += sums[own + stride];
            }
            barrier();
            return sums[0] + (10000 * group_index()) + (100000 * group_count());
        },
        [](int i) { return 200000 + (i < 64 ? 2016 : 10000 + 2016 + 4096); }, 64);
}

TEST(Groups, RunWholeAndKnowTheCountThatWasAskedFor) {
    everywhere([](Options options) {
        options.group = {4, 2};
        Ints seen(3);
        compile(options, [](Buffer<int32_t> out) {
            atomic_add(out[0], 1);
            If(index(0) < count(0) && index(1) < count(1)) atomic_add(out[1], 1);
            atomic_max(out[2], (local_index(1) * 10) + group_index(1));
        })({5, 5}, seen);
        EXPECT_EQ(seen, (Ints{48, 25, 12}));
    });
}

TEST(Groups, LanesShuffleVoteAndReduce) {
    expect_each(
        32, [](I32 i) { return shuffle(i, lane_index() ^ 1) + (100 * shuffle(I32x2(i, i * 2), i / 3).y); },
        [](int i) { return (i ^ 1) + (200 * ((i & ~7) + (i / 3 % 8))); }, 16);
    expect_each(16, [](I32 i) { return I32(ballot(i % 3 == 0)); }, [](int i) { return i < 8 ? 0x49 : 0x92; }, 16);
    expect_each(
        32,
        [](I32 i) {
            return subgroup_reduce(i, Combine::max) + (100 * subgroup_prefix(I32(2))) +
                   (10000 * I32(subgroup_scan(F32(1))));
        },
        [](int i) { return (i | 7) + (200 * (i % 8)) + (10000 * ((i % 8) + 1)); }, 32);
    expect_each(
        40, [](I32 i) { return group_reduce(i) + (1000 * group_prefix(I32(1))) + (100000 * group_broadcast(i, 19)); },
        [](int i) { return (i < 20 ? 190 : 590) + (1000 * (i % 20)) + (100000 * (i < 20 ? 19 : 39)); }, 20);
}

TEST(Printing, ShowsEachTypeAndVectors) {
    everywhere([](const Options& options) {
        const auto kernel = compile(options, [](Uniform<float> x) {
            If(index() == 2) print("{{{}}} {} {:.2f} {} {:04x} {} {} 5%\n", index(), I8(-3), x, F32x2(x, 1), U8(255),
                                   x > 0, U64(~0ULL));
        });
        testing::internal::CaptureStdout();
        kernel(9, 0.5F);
        EXPECT_EQ(testing::internal::GetCapturedStdout(), "{2} -3 0.50 (0.5, 1) 00ff true 18446744073709551615 5%\n");
    });
}

}  // namespace
