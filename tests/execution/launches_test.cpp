// Code that is made for one launch, in the launches that follow it and at the limits of their sizes.
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <thread>

#include "execution/execution.h"
#include "runtime/settings.h"

namespace heddle::test {
namespace {

// Two work-items cannot fill a register, so their loops are spread over the lanes where that is right.
TEST_P(Execution, ALoopAlongARowSeesItsEarlierIterations) {
    for (const int distance : {0, 1, -1, -15, -63, -64, -100}) {
        const Kernel kernel = compile(R"(group 1
            @rows = buffer slot=0
            @lengths = buffer slot=1
            %id = global_id.0
            %n:i32 = load @lengths[%id * 4]
            %row = mul %id, 500
            %end = loop $l (%i = 100, %odd = 1) {
                %done = sle %n, %i
                if %done {
                    break $l %odd
                }
                %at = add %row, %i
                %from = add %at, )" + std::to_string(distance) +
                                      R"(
                %x:i32 = load @rows[%from * 4]
                %y = add %x, %odd
                store @rows[%at * 4], %y
                %next = add %i, 1
                %next_odd = add %odd, 2
                repeat %next, %next_odd
            }
            store @lengths[%id * 4], %end)");
        for (Words lengths : {Words{0, 101}, Words{116, 479}, Words{~0U, 510}}) {
            Words rows = scrambled(1000), expected = rows, ends{1, 1};
            for (int id = 0; id < 2; ++id) {
                for (int at = (500 * id) + 100; at < (500 * id) + static_cast<int>(lengths[id]); ++at, ends[id] += 2) {
                    if (at < 1000) expected[at] = (at + distance < 1000 ? expected[at + distance] : 0) + ends[id];
                }
            }
            run(kernel, {2, 1, 1}, {rows, lengths});
            EXPECT_EQ(rows, expected) << distance;
            EXPECT_EQ(lengths, ends) << distance;
        }
    }
}

TEST_P(Execution, AValueLivesAcrossABarrierInAGroupOfOne) {
    const Kernel kernel = compile(R"(group 1
        @data = buffer slot=0
        @tile = shared size=4
        @own = private size=8
        %id = global_id.0
        %x:i32 = load @data[%id * 4]
        %place = and %x, 1
        store @own[%place * 4], %id
        store @tile[0], %x
        store @data[%id * 4], 0
        barrier
        %y:i32 = load @tile[0]
        %z:i32 = load @own[%place * 4]
        %product = mul %x, %y
        barrier
        %sum = add %product, %z
        store @data[%id * 4], %sum)");
    const Words before = scrambled(37);
    Words data = before;
    run(kernel, {37, 1, 1}, {data});
    EXPECT_EQ(data, tabulate(37, [&](uint32_t i) { return (before[i] * before[i]) + i; }));
}

TEST_P(Execution, WhatAWorkItemStoredBeforeReturningIsSeenAfterTheBarrier) {
    const Kernel kernel = compile(R"(group 32
        @data = buffer slot=0
        %id = global_id.0
        block $all {
            %idle = ule 16, %id
            if %idle {
                store @data[%id * 4], 7
                break $all
            }
            barrier
            %x:i32 = load @data[%id * 4 + 64]
            store @data[%id * 4], %x
        })");
    Words data(32);
    run(kernel, {1, 1, 1}, {data});
    EXPECT_EQ(data, Words(32, 7));
}

TEST_P(Execution, OneConditionGuardsWorkOnBothSidesOfAUniformReturn) {
    constexpr uint32_t items = 96;
    const Kernel kernel = compile(R"(group 96
        @data = buffer slot=0
        @push = constants size=4
        %id = local_index
        %x:i32 = load @data[%id * 12]
        %wanted = ult %x, 40
        block $body {
            if %wanted {
                %third = udiv 1000, %x
                store @data[%id * 12 + 4], %third
            }
            %stop:i32 = load @push[0]
            %stops = ne %stop, 0
            if %stops {
                break $body
            }
            if %wanted {
                %rest = urem 1000, %x
                store @data[%id * 12 + 8], %rest
            }
            barrier
        }
    )");
    Words data = tabulate(3 * items, [](uint32_t i) { return i % 3 == 0 ? (i / 3) + 1 : 7; });
    run(kernel, {1, 1, 1}, {data}, bytes_of(0));
    EXPECT_EQ(data, tabulate(3 * items, [](uint32_t i) {
                  const uint32_t x = (i / 3) + 1;
                  return i % 3 == 0 ? x : x >= 40 ? 7 : i % 3 == 1 ? 1000 / x : 1000 % x;
              }));
}

TEST_P(Execution, SmallBuffersThatAreOnlyUpdatedKeepWhatTheyHeld) {
    constexpr uint32_t items = 1 << 14;
    const Kernel kernel = compile(R"(group 64
        @counts = buffer slot=0
        @least = buffer slot=1
        @total = buffer slot=2
        %id = global_id.0
        %bin = urem %id, 9
        atomic_add @counts[%bin * 4], 1
        %above = add %id, 3
        atomic_umin @least[%bin * 4], %above
        atomic_fadd @total[0], 0.5
    )");
    Words counts(8, 100), least{5, 0, 9, 5, 99, 99, 99, 99};
    std::vector<float> total{1, -0.0F};
    run(kernel, {items / 64, 1, 1}, {counts, least, total});
    EXPECT_EQ(counts, tabulate(8, [](uint32_t bin) { return 100 + ((items + 8 - bin) / 9); }));
    EXPECT_EQ(least, (Words{3, 0, 5, 5, 7, 8, 9, 10}));
    EXPECT_EQ(total[0], 1 + (items / 2));
    EXPECT_TRUE(std::signbit(total[1]));
}

TEST_P(Execution, AnAtomicOutsideItsBufferGivesZeroEachTime) {
    const Kernel kernel = compile(R"(group 1
        @data = buffer slot=0
        @old = buffer slot=1
        %id = global_id.0
        %far:i32 = load @old[%id * 4]
        %seen = atomic_add @data[%far * 4], 5
        store @old[%id * 4], %seen
    )");
    Words data(2), old(40, 1000);
    run(kernel, {40, 1, 1}, {data, old});
    EXPECT_EQ(old, Words(40));
}

TEST_P(Execution, ALoadThatJoinsItsNeighbourSeesAStoreThatWaitsForItsOwn) {
    const Kernel kernel = compile(R"(group 16
        @pairs = buffer slot=0
        @out = buffer slot=1 disjoint
        %id = global_id.0
        store @pairs[%id * 8 + 4], %id
        %first:i32 = load @pairs[%id * 8]
        store @pairs[%id * 8], 0
        %second:i32 = load @pairs[%id * 8 + 4]
        %sum = add %first, %second
        store @out[%id * 4], %sum)");
    const Words before = scrambled(128);
    Words pairs = before, out(64);
    run(kernel, {4, 1, 1}, {pairs, out});
    EXPECT_EQ(out, tabulate(64, [&](uint32_t i) { return before[size_t{2} * i] + i; }));
}

TEST_P(Execution, TheOutsideOfShortConstantsSaysNothingOfLongerOnes) {
    const Kernel kernel = compile(R"(group 8
        @data = buffer slot=0
        @short = constants size=4
        @long = constants size=8
        %id = global_id.0
        %zero:i32 = load @short[4]
        %limit:i32 = load @long[4]
        %index = add %id, %zero
        %x = umin %id, %limit
        store @data[%index * 4], %x)");
    Words data(64);
    run(kernel, {8, 1, 1}, {data}, bytes_of(std::array{0U, 20U}));
    EXPECT_EQ(data, tabulate(64, [](uint32_t i) { return std::min(i, 20U); }));
}

TEST_P(Execution, TheLastWorkItemsReachTheLastBytesAndNoFurther) {
    constexpr size_t size = size_t{3} << 30, reachable = limits::buffer_bytes;
    const auto unmap = [](uint8_t* bytes) { munmap(bytes, size); };
    void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(mapped, MAP_FAILED);
    const std::unique_ptr<uint8_t[], decltype(unmap)> bytes(static_cast<uint8_t*>(mapped), unmap);
    const BufferRange buffer{mapped, size};
    // Each work-item adds one to each byte of its element. The second launch is all in bounds, and the others are not.
    for (const auto& [type, one, width, stride] :
         {std::tuple("i8", "1", 1U, 1U), std::tuple("i16", "0x101", 2U, 2U), std::tuple("i32", "0x1010101", 4U, 4U),
          std::tuple("i32", "0x1010101", 4U, 12U), std::tuple("i64", "0x101010101010101", 8U, 8U)}) {
        const std::string place = "@data[%i * " + std::to_string(stride) + "]";
        const Kernel kernel = compile(
            "group 16\n @data = buffer slot=0\n %id = global_id.0\n %i = add %id, 1100\n %x:" + std::string(type) +
            " = load " + place + "\n %y = add %x, " + one + "\n store " + place + ", %y");
        const uint32_t last = std::min<uint32_t>((reachable / stride - 1000) / 16, limits::grid_items / 16);
        const size_t from = reachable - (size_t{1} << 14);
        std::vector<uint8_t> expected(size_t{1} << 15);
        std::fill_n(&bytes[from], expected.size(), 0);
        for (const uint32_t first : {last - 20, last - 40, last - 20}) {
            kernel.launch({.groups = {20, 1, 1}, .first_group = {first, 0, 0}, .buffers = {&buffer, 1}});
            for (size_t i = (size_t{first} * 16) + 1100, end = i + 320; i < end; ++i) {
                for (size_t at = i * stride; at < (i * stride) + width && (i * stride) + width <= reachable; ++at)
                    ++expected.at(at - from);
            }
        }
        EXPECT_TRUE(std::ranges::equal(expected, std::span(&bytes[from], expected.size()))) << type << " " << stride;
    }
}

// A clamped window of a picture that is launched as a line: it is folded, and has borders, a tail and a trip count.
constexpr const char* window_sum = R"(heddle-ir 1
    group 16
    @in = buffer slot=0
    @out = buffer slot=1
    @push = constants size=4
    %id = global_id.0
    %width:i32 = load @push[0]
    %x = urem %id, %width
    %row = sub %id, %x
    %left = add %x, -3
    %right = add %x, 4
    %first = smax %left, 0
    %end = smin %right, %width
    %total = loop $taps (%i = %first, %sum = 0) {
        %done = sle %end, %i
        if %done {
            break $taps %sum
        }
        %index = add %row, %i
        %tap:i32 = load @in[%index * 4]
        %mixed = mul %sum, 31
        %next_sum = add %mixed, %tap
        %next_i = add %i, 1
        repeat %next_i, %next_sum
    }
    store @out[%id * 4], %total)";

struct Picture {
    uint32_t width, groups, readable;
};

// Says whether every launch gave the right result.
bool launch_repeatedly(const Kernel& kernel, const Picture& picture, unsigned launches) {
    const auto [width, groups, readable] = picture;
    Words in = scrambled(readable), out(size_t{groups} * 16);
    const Words expected = tabulate(out.size(), [&](uint32_t id) {
        const uint32_t x = id % picture.width;
        uint32_t sum = 0;
        for (uint32_t i = id - std::min(x, 3U); i < id + std::min(picture.width - x, 4U); ++i)
            sum = (sum * 31) + (i < in.size() ? in[i] : 0);
        return sum;
    });
    const BufferRange buffers[] = {{in.data(), 4 * in.size()}, {out.data(), 4 * out.size()}};
    for (; launches > 0; --launches) {
        std::memset(out.data(), 0xff, 4 * out.size());
        kernel.launch({.groups = {groups, 1, 1}, .buffers = buffers, .constants = bytes_of(picture.width)});
        if (out != expected) return false;
    }
    return true;
}

TEST(Launches, KeepTheirResultsWhileTheCodeIsReplaced) {
    const TargetKind target = settings().compile.target;
    const unsigned launches = target == TargetKind::interpreter ? 1 : 400;
    const Kernel kernel(parse(window_sum), {.target = target, .validate = true});
    const std::vector<uint8_t> baseline = kernel.code();
    // The first times the baseline. The third does not pay for a compile at once, so it starts on the second's code.
    const Picture pictures[] = {{100, 25, 0}, {100, 500, 0}, {100, 500, 8000}, {500, 6251, 100016}};
    for (const Picture& picture : pictures)
        EXPECT_TRUE(launch_repeatedly(kernel, picture, &picture == pictures ? 3 : launches));
    EXPECT_EQ(kernel.code() == baseline, target == TargetKind::interpreter);
    // These share a specialisation with the last, or its grid, but not its facts.
    const Picture others[] = {{500, 6251, 70001}, {500, 6251, 0}, {500, 3125, 100016}, {499, 6251, 100016}};
    std::vector<std::jthread> threads;
    for (const Picture& picture : others)
        threads.emplace_back([&] { EXPECT_TRUE(launch_repeatedly(kernel, picture, (launches + 3) / 4)); });
}

TEST(Launches, KeepTheirResultsPastTheCapsOnVariants) {
    const Kernel kernel(parse(window_sum), {.target = settings().compile.target, .specialise = Specialise::always});
    for (uint32_t i = 0; i < 300; ++i) {
        const Picture picture{i < 100 ? 24 : 1 + (i * 7 % 41), 1 + (i * 13 % 30), i * 37 % 600};
        ASSERT_TRUE(launch_repeatedly(kernel, picture, 1)) << "launch " << i;
    }
}

}  // namespace
}  // namespace heddle::test
