// What a kernel cannot do to its caller: stray out of bounds, trap, or share state with other threads.
#include <algorithm>
#include <cfenv>
#include <limits>
#include <thread>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "execution/execution.h"

namespace heddle::test {
namespace {

TEST_P(Execution, AccessesOutsideABufferReadZeroAndWriteNothing) {
    const Kernel kernel = compile(R"(group 32
        @in = buffer slot=0
        @out = buffer slot=1
        @seen = buffer slot=2
        @push = constants size=4
        %id = global_id.0
        %shift:i32 = load @push[0]
        %index = add %id, %shift
        %x:i32 = load @in[%index * 4]
        store @seen[%id * 4], %x
        store @out[%index * 4], -1)");
    // The last word of 182 bytes is only half there.
    for (const uint32_t bytes : {0, 3, 182, 384}) {
        for (const uint32_t shift : {0U, 7U, 0U - 9, 1U << 30, (1U << 31) - 40}) {
            std::vector<uint8_t> in(bytes, 1), out(bytes), expected(bytes);
            Words seen(96, 5);
            const auto inside = [&](uint32_t id) { return id + shift < bytes / 4; };
            for (uint32_t id = 0; id < 96; ++id) {
                if (inside(id)) std::fill_n(&expected[4UL * (id + shift)], 4, 0xff);
            }
            run(kernel, {3, 1, 1}, {in, out, seen}, bytes_of(shift));
            EXPECT_EQ(seen, tabulate(96, [&](uint32_t id) { return inside(id) ? 0x01010101 : 0; }))
                << bytes << " " << shift;
            EXPECT_EQ(out, expected) << bytes << " " << shift;
        }
    }
}

TEST_P(Execution, AccessesOutsideAnArrayLeaveItsNeighboursAlone) {
    for (const std::string space : {"shared", "private"}) {
        const Kernel kernel =
            compile("@before = " + space + " size=80\n@array = " + space + " size=80\n@after = " + space + R"( size=80
            group 20
            @data = buffer slot=0
            %id = local_index
            %wild:i32 = load @data[%id * 4]
            store @before[%id * 4], 1
            store @array[%id * 4], 20
            store @after[%id * 4], 300
            barrier
            store @array[%wild * 4], 4000
            %old = atomic_add @array[%wild * 4], 50000
            barrier
            %a:i32 = load @before[%id * 4]
            %b:i32 = load @array[%id * 4]
            %c:i32 = load @after[%id * 4]
            %d:i32 = load @array[%wild * 4]
            %ab = add %a, %b
            %cd = add %c, %d
            %sum = add %ab, %cd
            %result = add %sum, %old
            store @data[%id * 4], %result)");
        Words data = tabulate(20, [](uint32_t i) { return i + std::array{20U, 0U - 20, 1U << 30, 1U << 31}[i % 4]; });
        run(kernel, {1, 1, 1}, {data});
        EXPECT_EQ(data, Words(20, 321)) << space;
    }
}

TEST_P(Execution, MissingConstantsAndTheOutsideOfATableReadZero) {
    const Kernel kernel = compile(R"(group 4
        @out = buffer slot=0
        @push = constants size=12
        @digits = table data=030104
        %id = local_index
        %x:i32 = load @push[%id * 4]
        %byte:i8 = load @digits[%id]
        %y:i32 = zext %byte
        %sum = add %x, %y
        store @out[%id * 4], %sum)");
    Words out(4);
    run(kernel, {1, 1, 1}, {out}, bytes_of(std::array<uint16_t, 3>{10, 0, 20}));
    EXPECT_EQ(out, (Words{13, 21, 4, 0}));
}

template <class Integer>
void expect_total_division(const Kernel& kernel) {
    constexpr Integer least = std::numeric_limits<Integer>::min();
    std::vector<Integer> data{7, 0, 0, 0, least, -1, 0, 0, -7, 0, 0, 0};
    run(kernel, {3, 1, 1}, {data});
    EXPECT_EQ(data, (std::vector<Integer>{-1, 7, -1, 7, least, 0, 0, least, -1, -7, -1, -7}))
        << sizeof(Integer) << " bytes";
}

TEST_P(Execution, DivisionNeverTraps) {
    const auto dividing = [](unsigned bytes) {
        const auto field = [&](unsigned i) {
            return "@data[%id * " + std::to_string(4 * bytes) + " + " + std::to_string(i * bytes) + "]";
        };
        const std::string type = "i" + std::to_string(8 * bytes);
        std::string text = "@data = buffer slot=0\n%id = global_id.0\n%a:" + type + " = load " + field(0) +
                           "\n%b:" + type + " = load " + field(1);
        unsigned next = 0;
        for (const std::string op : {"sdiv", "srem", "udiv", "urem"}) {
            text += "\n%" + op + " = " + op + " %a, %b\nstore " + field(next++) + ", %" + op;
        }
        return compile(text);
    };
    expect_total_division<int8_t>(dividing(1));
    expect_total_division<int16_t>(dividing(2));
    expect_total_division<int32_t>(dividing(4));
    expect_total_division<int64_t>(dividing(8));
}

TEST_P(Execution, ManyThreadsCompileAndLaunchAtOnce) {
    const std::string text = R"(group 24
        @data = buffer slot=0
        @total = buffer slot=1
        @push = constants size=4
        @tile = shared size=96
        %id = global_id.0
        %lid = local_index
        %factor:i32 = load @push[0]
        %x = mul %id, %factor
        store @tile[%lid * 4], %x
        barrier
        %partner = xor %lid, 1
        %y:i32 = load @tile[%partner * 4]
        store @data[%id * 4], %y
        atomic_add @total[0], 1)";
    constexpr uint32_t threads = 6, launches = 8, groups = 40, items = groups * 24;
    const Kernel common = compile(text);
    uint32_t total = 0;
    const auto work = [&](uint32_t thread) {
        const Kernel own = compile(text);
        for (uint32_t i = 0; i < launches; ++i) {
            const uint32_t factor = thread + i;
            Words data(items);
            const BufferRange buffers[] = {{data.data(), 4 * data.size()}, {&total, sizeof total}};
            (i % 2 == 0 ? common : own)
                .launch({.groups = {groups, 1, 1}, .buffers = buffers, .constants = bytes_of(factor)});
            EXPECT_EQ(data, tabulate(items, [&](uint32_t id) { return (id ^ 1) * factor; }));
        }
    };
    std::vector<std::thread> running;
    for (uint32_t thread = 0; thread < threads; ++thread) running.emplace_back(work, thread);
    for (std::thread& thread : running) thread.join();
    EXPECT_EQ(total, threads * launches * items);
}

// Rounds upwards, traps on division by zero where the CPU can, and flushes denormals.
class OddFloatingPoint {
public:
    OddFloatingPoint() {
        std::feclearexcept(FE_ALL_EXCEPT);
        std::fesetround(FE_UPWARD);
        feenableexcept(FE_DIVBYZERO);
#if defined(__x86_64__)
        _mm_setcsr(_mm_getcsr() | 0x8040);
#else
        __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1U << 24);
#endif
    }
    ~OddFloatingPoint() { std::fesetenv(FE_DFL_ENV); }
    OddFloatingPoint(const OddFloatingPoint&) = delete;
    OddFloatingPoint& operator=(const OddFloatingPoint&) = delete;

    static std::vector<int> state() {
        std::vector<int> state{std::fegetround(), fegetexcept(), std::fetestexcept(FE_ALL_EXCEPT)};
#if defined(__x86_64__)
        state.push_back(static_cast<int>(_mm_getcsr()));
#else
        state.push_back(static_cast<int>(__builtin_aarch64_get_fpcr()));
#endif
        return state;
    }
};

// The last two results are folded while compiling. There are enough groups to reach other threads.
TEST_P(Execution, TheCallersFloatingPointStateIsIgnoredAndKept) {
    const Module module = parse(R"(heddle-ir 1
        group 64
        @data = buffer slot=0
        %id = global_id.0
        %one:f32 = load @data[%id * 20]
        %denormal:f32 = load @data[%id * 20 + 4]
        %zero:f32 = load @data[%id * 20 + 8]
        %a = fadd %one, 1e-10
        %b = fadd %denormal, %denormal
        %c = fdiv %one, %zero
        %d = fadd 1.0, 1e-10
        %e = fmul 0x3:f32, 2.0
        store @data[%id * 20], %a
        store @data[%id * 20 + 4], %b
        store @data[%id * 20 + 8], %c
        store @data[%id * 20 + 12], %d
        store @data[%id * 20 + 16], %e)");
    constexpr uint32_t groups = 512, words = groups * 64 * 5, one = 0x3f800000, infinity = 0x7f800000;
    Words data = tabulate(words, [](uint32_t i) { return std::array{one, 3U, 0U, 0U, 0U}[i % 5]; });
    {
        const OddFloatingPoint odd;
        const std::vector<int> before = OddFloatingPoint::state();
        const Kernel kernel(module, configurations()[GetParam()]);
        EXPECT_EQ(OddFloatingPoint::state(), before) << "after compiling";
        run(kernel, {groups, 1, 1}, {data});
        EXPECT_EQ(OddFloatingPoint::state(), before) << "after launching";
    }
    EXPECT_EQ(data, tabulate(words, [](uint32_t i) { return std::array{one, 6U, infinity, one, 6U}[i % 5]; }));
}

}  // namespace
}  // namespace heddle::test
