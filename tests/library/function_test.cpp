#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <thread>
#include <utility>

#include "library/harness.h"

namespace {

TEST(Functions, TakeArgumentsInRegistersAndOnTheStack) {
    everywhere([](const Options& options) {
        const auto f = compile_function(options, [](I8 a, F32 b, U16 c, F64 d, Bool e, I64 g, F32 h, U8 i, I32 j, F64 k,
                                                    I16 l, F32 m, F32 n, F32 o, F32 p, F64 q, F16 r, F32 s) {
            F64 total;
            for (const F64& x : {F64(a), F64(b), F64(c), d, F64(e), F64(g), F64(h), F64(i), F64(j), k, F64(l), F64(m),
                                 F64(n), F64(o), F64(p), q, F64(r), F64(s)})
                total = (total * 3) + x;
            return total;
        });
        double wanted = 0;
        for (const int x : {-1, 2, 60000, 4, 1, -6, 7, 200, -9, 10, -11, 12, 13, 14, 15, 16, 2, 18})
            wanted = (wanted * 3) + x;
        EXPECT_EQ(f.pointer()(-1, 2, 60000, 4, true, -6, 7, 200, -9, 10, -11, 12, 13, 14, 15, 16, {0x4000}, 18),
                  wanted);
    });
}

TEST(Functions, GiveEachKindOfResult) {
    everywhere([](const Options& options) {
        EXPECT_EQ(compile_function(options, [](I8 x) { return x / 3; })(-100), -33);
        EXPECT_EQ(compile_function(options, [](U64 x) { return x % 1000000007; })(~0ULL), ~0ULL % 1000000007);
        EXPECT_TRUE(compile_function(options, [](F32 x) { return x > 1; })(2));
        EXPECT_FLOAT_EQ(compile_function(options, [](F32 x) { return sin(x); })(1), std::sin(1.0F));
        EXPECT_EQ(compile_function(options, [](F64 x) { return F16(x); })(2).bits, 0x4000);
        EXPECT_EQ(compile_function(options, [](U16Pair x) { return (x * x) >> 1; })({256, 4}).high, 8);
        EXPECT_EQ(compile_function(options, [] { return I32(42); })(), 42);
    });
}

struct Node {
    int32_t value;
    Node* next;
};

TEST(Functions, TakeAddressesAndDistances) {
    everywhere([](const Options& options) {
        Node nodes[5]{};
        const auto link =
            compile_function(options, [](Pointer<Node> first, I32 n) { return &(*(n + first))[&Node::next]; });
        EXPECT_EQ(link(nodes, 3), &nodes[3].next);
        const auto distance = compile_function(options, [](Pointer<const Node> a, Pointer<Node> b) { return b - a; });
        EXPECT_EQ(distance(nodes + 4, nodes + 1), -3);
    });
    expect_error("only what a Pointer leads to", [] { compile("k", [](Buffer<int> xs) { return void(&xs[0]); }); });
}

TEST(Functions, FollowPointersAndReturnEarly) {
    everywhere([](const Options& options) {
        const Function<Node*(Node*, int32_t)> find(options, [](Pointer<Node> node, I32 wanted) {
            While(node != nullptr) {
                const I32 value = (*node)[&Node::value];
                (*node)[&Node::value]--;
                If(value == wanted) Return(node);
                node = (*node)[&Node::next];
            }
            return nullptr;
        });
        Node third{3, nullptr}, second{2, &third}, first{1, &second};
        EXPECT_EQ(find(&first, 2), &second);
        EXPECT_EQ(find(&first, 7), nullptr);
        EXPECT_EQ(first.value + second.value + third.value, 1);
    });
}

TEST(Functions, CanBeGivenToC) {
    everywhere([](const Options& options) {
        const auto descending = compile_function(options, [](Pointer<const void> a, Pointer<const void> b) {
            return *Pointer<const int32_t>(b) - *Pointer<const int32_t>(a);
        });
        Ints xs{3, 9, 1, 4};
        std::qsort(xs.data(), xs.size(), sizeof xs[0], descending.pointer());
        EXPECT_EQ(xs, (Ints{9, 4, 3, 1}));
    });
}

void fill(float* to, int count) { std::iota(to, to + count, 1.0F); }

TEST(Functions, KeepTheirValuesAcrossHostCalls) {
    everywhere([](const Options& options) {
        std::vector<double> seen;
        const auto square = compile_function(options, [](F64 x) { return x * x; });
        const auto f = compile_function(options, [&](I32 n, F32 x) {
            std::vector<I32> many;
            for (int k = 0; k < 20; ++k) many.push_back(n * k);
            const Array<float> local(3000);
            call(fill, local.data(), local.size());
            F32 total = x;
            for (const I32 i : range(n)) {
                total += local[i * 1000] * F32(call([&seen](double a, bool odd) { return seen.push_back(a), odd; },
                                                    call(square, F64(i)), i % 2 == 1));
                for (I32& value : many) value += i;
            }
            for (const I32& value : many) total += F32(value);
            return total;
        });
        EXPECT_EQ(f(4, 0.5F), 0.5F + 1001 + (4 * 190) + (20 * 6));
        EXPECT_EQ(seen, (std::vector<double>{0, 1, 4, 9}));
    });
}

TEST(Functions, PassOnWhatTheHostThrows) {
    everywhere([](const Options& options) {
        const auto f = compile_function(options, [](Pointer<int32_t> done) {
            for (const I32 i : range(10)) {
                call(
                    [](int n) {
                        if (n == 3) throw std::out_of_range("three");
                    },
                    i);
                *done += 1;
            }
        });
        int32_t done = 0;
        EXPECT_THROW(f(&done), std::out_of_range);
        EXPECT_EQ(done, 3);
    });
}

TEST(Functions, RunOnManyThreadsWithAtomics) {
    everywhere([](const Options& options) {
        const auto f = compile_function(options, [](Pointer<int64_t> total, Pointer<float> halves) {
            const Table<int64_t> steps{1, 2};
            for (const I32 i : range(500)) {
                If(atomic_add(*total, steps[i % 2]) >= 0) atomic_add(*halves, 0.5);
            }
        });
        int64_t total = 0;
        float halves = 0;
        std::thread other(f.pointer(), &total, &halves);
        f(&total, &halves);
        other.join();
        EXPECT_EQ(total, 1500);
        EXPECT_EQ(halves, 500);
    });
}

Coroutine<int64_t(int64_t)> fibonacci(const Options& options) {
    return compile_coroutine<int64_t>(options, [](I64 first) {
        I64 a = first, b = 1;
        While(true) {
            Yield(a);
            b += std::exchange(a, b);
        }
    });
}

TEST(Coroutines, StreamsAreIndependentAndOutliveTheirCoroutine) {
    everywhere([](const Options& options) {
        std::optional coroutine = fibonacci(options);
        Stream<int64_t> plain = (*coroutine)(0), lucas = (*coroutine)(2);
        coroutine.reset();
        std::vector<int64_t> mixed;
        for (int i = 0; i < 6; ++i) mixed.insert(mixed.end(), {plain.await().value_or(-1), lucas.await().value_or(-1)});
        EXPECT_EQ(mixed, (std::vector<int64_t>{0, 2, 1, 1, 1, 3, 2, 4, 3, 7, 5, 11}));
        std::thread([moved = std::move(plain)]() mutable { EXPECT_EQ(moved.await(), 8); }).join();
    });
}

TEST(Coroutines, RunLazilyKeepArraysAndStayFinished) {
    everywhere([](const Options& options) {
        const auto reversed = compile_coroutine<float>(options, [](Pointer<float> from, I32 count, Bool with_end) {
            const Array<float> kept(4);
            for (const I32 i : range(count)) kept[i] = from[i];
            For(I32 i = count - 1, i >= 0, --i) Yield(kept[i]);
            If(!with_end) Return();
            Yield(-1);
        });
        Floats xs{1, 2, 3};
        Stream<float> stream = reversed(xs.data(), 3, true);
        xs[2] = 30;
        EXPECT_EQ(stream.await(), 30);
        xs[0] = 10;
        Floats rest;
        std::ranges::copy(stream, std::back_inserter(rest));
        EXPECT_EQ(rest, (Floats{2, 1, -1}));
        EXPECT_EQ(stream.await(), std::nullopt);
        EXPECT_EQ(reversed(nullptr, 0, false).await(), std::nullopt);
    });
}

TEST(Coroutines, KeepTheResultsOfMathThatLoops) {
    everywhere([](const Options& options) {
        Stream<double> stream = compile_coroutine<double>(options, [](F64 x) {
            const F64 rest = fmod(x, 7);
            Yield(x);
            Yield(rest + fmod(x, 3));
        })(1e30);
        EXPECT_EQ(stream.await(), 1e30);
        EXPECT_EQ(stream.await(), std::fmod(1e30, 7) + std::fmod(1e30, 3));
    });
}

TEST(Coroutines, EndWhenTheHostThrows) {
    everywhere([](const Options& options) {
        Stream<int> stream = compile_coroutine<int>(options, [] {
            for (const I32 i : range(5)) Yield(call([](size_t n) { return std::array{5, 6}.at(n); }, U64(i)));
        })();
        EXPECT_EQ(stream.await(), 5);
        EXPECT_EQ(stream.await(), 6);
        EXPECT_THROW(stream.await(), std::out_of_range);
        EXPECT_EQ(stream.await(), std::nullopt);
    });
}

}  // namespace
