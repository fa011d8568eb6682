#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "library/harness.h"

namespace {

// Memory that ends at a page which faults.
class Guarded {
public:
    Guarded() { mprotect(pages_ + page_, page_, PROT_NONE); }
    ~Guarded() { munmap(pages_, 2 * page_); }
    Guarded(const Guarded&) = delete;
    Guarded& operator=(const Guarded&) = delete;

    template <class T>
    std::span<T> last(size_t count) {
        std::memset(pages_, 1, page_);
        return {reinterpret_cast<T*>(pages_ + page_) - count, count};
    }

private:
    const size_t page_ = sysconf(_SC_PAGESIZE);
    char* const pages_ =
        static_cast<char*>(mmap(nullptr, 2 * page_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

template <class T>
void check_every_count() {
    Guarded memory;
    everywhere([&](const Options& options) {
        const auto kernel = compile(options, [](Buffer<T> xs) { xs[index()] += 1; });
        for (const size_t count : {0, 1, 2, 7, 8, 9, 16, 31, 33, 100}) {
            // The launch is shorter than the buffer, as long, and longer.
            for (const size_t items : {count / 2, count, count + 40}) {
                const std::span<T> xs = memory.last<T>(count);
                kernel(items, xs);
                const auto* bytes = reinterpret_cast<const uint8_t*>(xs.data());
                const size_t changed = std::count(bytes - 64, bytes + xs.size_bytes(), 2);
                ASSERT_EQ(changed, std::min(items, count) * Uniform<T>::heddle_components) << count << " of " << items;
            }
        }
    });
}

TEST(Memory, NoByteIsTouchedPastTheCountOrTheEnd) {
    check_every_count<uint8_t>();
    check_every_count<int16_t>();
    check_every_count<uint32_t>();
    check_every_count<int64_t>();
    check_every_count<std::array<uint8_t, 3>>();
    check_every_count<std::array<uint8_t, 4>>();
    check_every_count<std::array<uint16_t, 4>>();
    check_every_count<std::array<uint32_t, 3>>();
}

TEST(Memory, GridsHaveThreeDimensions) {
    everywhere([](const Options& options) {
        Ints cells(5 * 3 * 2);
        const auto kernel = compile(options, [](Buffer<int32_t> out) {
            const I32 place = (((index(2) * count(1)) + index(1)) * count(0)) + index(0);
            out[place] += place;
        });
        kernel({5, 3, 2}, cells);
        kernel({5, 0, 2}, cells);
        EXPECT_EQ(cells, counting(cells.size()));
    });
}

TEST(Memory, GathersScattersAndStridesAreChecked) {
    everywhere([](const Options& options) {
        const std::vector<int64_t> places{3, -1, 0, int64_t{1} << 32, 2, 4};
        Ints scattered(4, -1), strided(18, -1);
        compile(options, [](Buffer<const int64_t> at, Buffer<const int32_t> in, Buffer<int32_t> out,
                            Buffer<int32_t> wide, Uniform<int> stride) {
            const I32 i = index();
            out[at[i]] = i;
            wide[i * stride] = in[at[i]] + in[I8(-1)] + in.size();
        })(6, places, Ints{10, 20, 30, 40}, scattered, strided, 3);
        EXPECT_EQ(scattered, (Ints{2, -1, 4, 0}));
        EXPECT_EQ(strided, (Ints{44, -1, -1, 4, -1, -1, 14, -1, -1, 4, -1, -1, 34, -1, -1, 4, -1, -1}));
    });
}

TEST(Memory, AnElementHeldInAVariableIsACopy) {
    everywhere([](const Options& options) {
        Ints xs{1, 2, 0, 0};
        compile(options, [](Buffer<int32_t> v) {
            auto first = v[0];
            v[0] = v[1];
            v[1] = first;
            first += 10;
            v[2] = first;
            ++v[3];
        })(1, xs);
        EXPECT_EQ(xs, (Ints{2, 1, 11, 1}));
    });
}

struct Particle {
    std::array<float, 3> position;
    bool alive;
    int16_t counts[2];
};
struct Step {
    double unused;
    std::array<float, 3> velocity;
};

TEST(Memory, StructsAreReachedByTheirMembers) {
    everywhere([](const Options& options) {
        std::vector<Particle> particles(19, {{1, 2, 3}, true, {5, 6}});
        particles[4].alive = false;
        compile(options, [](Buffer<Particle> ps, Uniform<Step> step, Uniform<std::array<int16_t, 2>> more) {
            const auto p = ps[index()];
            If(p[&Particle::alive]) p[&Particle::position] += step[&Step::velocity] * 2;
            p[&Particle::position][0] = F32(index());
            p[&Particle::counts][1] += more.y;
            p[&Particle::alive] = index() < 2;
        })(particles.size(), particles, {0, {1, 1, 0.5}}, {0, 10});
        for (size_t i = 0; i < particles.size(); ++i) {
            const float moved = i == 4 ? 0 : 1;
            EXPECT_EQ(particles[i].position, (std::array<float, 3>{static_cast<float>(i), 2 + (2 * moved), 3 + moved}));
            EXPECT_EQ(particles[i].alive, i < 2);
            EXPECT_EQ(particles[i].counts[0] + particles[i].counts[1], 21);
        }
    });
}

TEST(Memory, ArraysWithinElementsTakeAnyIndexAndKeepToTheirBounds) {
    using Row = std::array<int32_t, 5>;
    everywhere([](const Options& options) {
        std::vector<Row> rows(2, Row{1, 1, 1, 1, 1});
        compile(options, [](Buffer<Row> table, Uniform<Row> weights) {
            const I32 i = index() - 1;
            Array<Row> own(2);
            own[1][i] = weights[4 - i];
            table[0][i] += own[1][i];
            table[U32(0x33333334)][i] = -1;  // five times this wraps to 4
        })(8, rows, {10, 20, 30, 40, 50});
        EXPECT_EQ(rows, (std::vector<Row>{{51, 41, 31, 21, 11}, {1, 1, 1, 1, 1}}));

        if (options.device) return;
        const auto pick = compile_function(options, [](Pointer<Row> from, I32 i) {
            Array<Row> own(2);
            own[0] = from[0];
            own[1] = from[1];
            return own[0][i] + from[1][i & 3];
        });
        EXPECT_EQ(pick(rows.data(), 2), 32);
        EXPECT_EQ(pick(rows.data(), 5), 1);
    });
}

TEST(Memory, StructsAreCopiedWhole) {
    everywhere([](const Options& options) {
        std::vector<Particle> from(19), to(21, {{}, true, {}});
        for (int16_t i = 0; Particle& p : from) p = {{1, 2, 3}, true, {7, i++}};
        compile(options, [](Buffer<const Particle> in, Buffer<Particle> out) {
            auto element = out[index()];
            element = in[18 - index()];
        })(20, from, to);
        for (int i = 0; i < 19; ++i) EXPECT_EQ(to[i].position[2] + to[i].counts[0] + to[i].counts[1], 28 - i);
        EXPECT_FALSE(to[19].alive);
        EXPECT_TRUE(to[20].alive);
    });
}

TEST(Memory, ElementsOfOneTypeAvoidTheFunctionsOfStd) {
    std::vector<std::array<float, 2>> pairs{{1, 5}, {4, 2}, {9, 0}};
    compile("least", [](Buffer<std::array<float, 2>> v) {
        using std::max;
        v[0] = min(v[0], v[1]) + max(+v[1], +v[2]) + clamp(v[2], v[1], v[1]);
    })(1, pairs);
    EXPECT_EQ(pairs[0], (std::array<float, 2>{14, 6}));
}

TEST(Memory, BytesCanBeReadAsOtherTypes) {
    everywhere([](const Options& options) {
        std::vector<uint32_t> out(3);
        compile(options, [](Buffer<const uint8_t> bytes, Buffer<uint32_t> words) {
            words[0] = bytes.at<uint32_t>(index() + 1);
            words[1] = U32(bytes.as<uint16_t>()[2]);
            words.as<std::array<uint8_t, 4>>()[2] = {1, 2, bytes[3], 4};
        })(1, counting<uint8_t>(6), out);
        EXPECT_EQ(out, (std::vector<uint32_t>{0x04030201, 0x0504, 0x04030201}));
    });
}

TEST(Memory, RectanglesKeepToTheirRows) {
    everywhere([](const Options& options) {
        const Ints in{1, 2, 3, -1, 4, 5, 6};
        Ints out(10, -1);
        compile(options, [](Buffer2D<const int32_t> from, Buffer2D<int32_t> to) {
            const I32 x = index(0), y = index(1);
            to(x, y) = (from(x + 1, y) * 10) + from.clamped(x - 1, y + 1);
        })({9, 3}, {in.data(), 3, 2, 4}, View2D(out.data(), 3, 2, 5));
        EXPECT_EQ(out, (Ints{24, 34, 5, -1, -1, 54, 64, 5, -1, -1}));
    });
}

TEST(Memory, ArraysAndTablesAreChecked) {
    expect_each(
        20,
        [](I32 i) {
            const Table<int16_t> primes{2, 3, 5, 7, 11};
            const Array<std::array<int16_t, 2>> own(6);
            for (const I32 k : range(8)) own[k] = {primes[k], I16(i)};
            return I32(sum(I16x2(own[i % 8]))) + (100 * own.size());
        },
        [](int i) { return 600 + std::array{2, 3, 5, 7, 11, 0, 0, 0}[i % 8] + (i % 8 < 6 ? i : 0); });
}

TEST(Memory, AtomicsCountEveryWorkItem) {
    everywhere([](const Options& options) {
        Ints words{0, -1, 0, 0, 0, -2000, 0, 0};
        std::vector<uint64_t> wide{0, 5};
        Floats floats{0, -1};
        compile(options, [](Buffer<int32_t> w, Buffer<uint64_t> l, Buffer<float> f) {
            const I32 i = index();
            atomic_or(w[0], 1 << (i % 9));
            atomic_and(w[1], ~(1 << (i % 4)));
            atomic_xor(w[2], i + 1);
            atomic_min(w[4], -i);
            atomic_max(w[5], i - 1500);
            If(atomic_compare_exchange(w[6], 0, 7) == 0) atomic_add(w[7], 1);
            atomic_max(l[1], atomic_add(l[0], uint64_t{1} << 32));
            atomic_add(f[0], 0.5F);
            If(atomic_exchange(f[1], 2) < 0) atomic_add(w[3], 1);
        })(1000, words, wide, floats);
        EXPECT_EQ(words, (Ints{511, -16, 1000, 1, -999, -501, 7, 1}));
        EXPECT_EQ(wide, (std::vector<uint64_t>{uint64_t{1000} << 32, uint64_t{999} << 32}));
        EXPECT_EQ(floats, (Floats{500, 2}));
    });
}

TEST(Memory, KernelsTakeRawPointers) {
    everywhere([](const Options& options) {
        Floats xs = counting<float>(11);
        compile(options, [](Pointer<float> p) { p[index()] *= 2; })(10, xs.data());
        EXPECT_EQ(xs, (Floats{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 10}));
    });
}

TEST(Memory, AKernelMayHaveManyParameters) {
    everywhere([](const Options& options) {
        const AnyKernel kernel = compile(options, [] {
            I32 total;
            for (int n = 0; n < 50; ++n) {
                const I32 x = parameter<Buffer<const int32_t>>()[index()];
                total += x * parameter<I32>();
            }
            parameter<Buffer<int32_t>>("out")[index()] = total;
        });
        const Ints in{1, 2, 3};
        Ints out(3);
        std::vector<Argument> arguments;
        for (int n = 0; n < 50; ++n) arguments.insert(arguments.end(), {in, n});
        arguments.emplace_back("out", out);
        kernel.launch(3, arguments);
        EXPECT_EQ(out, (Ints{1225, 2450, 3675}));
    });
}

}  // namespace
