// What only a Vulkan device has. The other kernel tests run on it too where HEDDLE_TEST_DEVICE is set.
#include <cmath>
#include <random>
#include <thread>

#include "library/harness.h"

namespace {

class Devices : public testing::Test {
protected:
    void SetUp() override {
        if (!test_device()) GTEST_SKIP() << "HEDDLE_TEST_DEVICE is not set";
    }

    const size_t device = test_device().value_or(0);
    const Options options{.device = device};
};

TEST_F(Devices, BuffersStayThereBetweenLaunches) {
    EXPECT_FALSE(devices().at(device).name.empty());
    const DeviceBuffer<int32_t> xs(device, 1000);
    const auto add = compile(options, [](Buffer<int32_t> v) { v[index()] += index(); });
    add(xs.size(), xs);
    xs[7] = -7;
    add(xs.size(), xs);
    add(2, std::span(xs).subspan(3, 2));  // at an offset that no descriptor can have
    EXPECT_EQ(Ints(xs.begin(), xs.begin() + 9), (Ints{0, 2, 4, 6, 9, 10, 12, 0, 16}));
    EXPECT_EQ(xs[999], 1998);
    EXPECT_NE(add.assembly().find("OpEntryPoint GLCompute"), std::string::npos);
}

TEST_F(Devices, OverlappingArgumentsShareTheirMemory) {
    Ints xs{1, 2};
    compile(options, [](Buffer<int32_t> a, Buffer<int32_t> b) {
        a[0] = 5;
        b[1] = b[0] + 1;
    })(1, xs, xs);
    EXPECT_EQ(xs, (Ints{5, 6}));
}

TEST_F(Devices, AGridMayHaveMoreGroupsThanOneDispatch) {
    Ints seen(2);
    compile(options, [](Buffer<int32_t> out) {
        atomic_add(out[0], 1);
        atomic_max(out[1], index(1));
    })({2, 70000}, seen);
    EXPECT_EQ(seen, (Ints{140000, 69999}));
}

TEST_F(Devices, ThreadsShareAKernel) {
    const auto fill = compile(options, [](Buffer<int32_t> out, I32 x) { out[index()] = x; });
    std::vector<std::jthread> threads;
    for (int n = 0; n < 4; ++n) {
        threads.emplace_back([&, n] {
            Ints xs(100);
            for (int round = 0; round < 10; ++round) fill(xs.size(), xs, n);
            EXPECT_EQ(xs, Ints(100, n));
        });
    }
}

// Many of the sums cancel, or fall next to a tie.
template <class T>
void check_fma(const Options& options) {
    std::mt19937_64 random(1);
    const auto number = [&](int bits) {
        const T size =
            std::ldexp(static_cast<T>((random() >> (64 - bits)) | 1), static_cast<int>(random() % 20) - bits);
        return random() % 2 == 0 ? size : -size;
    };
    constexpr int digits = std::numeric_limits<T>::digits;
    std::vector<std::array<T, 3>> terms{{INFINITY, 2, 1}, {-0.0, 1, -0.0}, {3, 5, -INFINITY}};
    for (int i = 0; i < 20000; ++i) {
        const T x = number(i % 2 == 0 ? digits : (digits / 2) + 1), y = number(i % 2 == 0 ? digits : (digits / 2) + 1);
        terms.push_back({x, y, i % 3 == 0 ? -x * y : std::ldexp(number(digits), i % 3 == 1 ? 0 : -60)});
    }
    std::vector<T> sums(terms.size());
    compile(options, [](Buffer<const std::array<T, 3>> in, Buffer<T> out) {
        const Vec<T, 3> v = in[index()];
        out[index()] = fma(v.x, v.y, v.z);
    })(sums.size(), terms, sums);
    for (size_t i = 0; i < sums.size(); ++i)
        ASSERT_EQ(detail::number(sums[i]).bits, detail::number(std::fma(terms[i][0], terms[i][1], terms[i][2])).bits)
            << i;
}

TEST_F(Devices, FmaRoundsOnceWhetherOrNotTheDeviceFuses) {
    check_fma<float>(options);
    check_fma<double>(options);
}

TEST_F(Devices, RefuseByNameWhatTheyCannotRun) {
    expect_error("no Vulkan device 99", [] { compile({.device = 99}, [] {}); });
    expect_error("can allocate at once", [&] { DeviceBuffer<double>(device, SIZE_MAX / 2); });
    expect_error("not both", [&] { compile({.target = TargetKind::interpreter, .device = device}, [] {}); });
    expect_error("only a kernel", [&] { compile_function(options, [] {}); });
    expect_error("a pointer into the host's memory", [&] { compile(options, [](Pointer<float> p) { *p = 1; }); });
    expect_error("bytes of shared memory", [&] {
        compile(options, [](Buffer<int32_t> out) {
            const Shared<int32_t> cells(200000);
            cells[out[0]] = 1;
            out[1] = cells[out[2]];
        });
    });
}

TEST(Optimising, GivesAModuleOrAReasonOrAnError) {
    // clang-format off
    std::vector<uint32_t> words{
        0x07230203, 0x10300, 0, 6, 0, 0x20011, 1, 0x3000e, 0, 1, 0x4000f, 5, 1, 'f', 0x60010, 1, 17, 1, 1, 1,
        0x20013, 2, 0x30021, 3, 2, 0x30016, 4, 32,  // the float is not used
        0x50036, 2, 1, 0, 3, 0x200f8, 5, 0x100fd, 0x10038};
    // clang-format on
    const OptimisedSpirv result = optimise_spirv(words);
    EXPECT_EQ(result.fallback, "");
    EXPECT_EQ(result.words.size(), words.size() - 3);
    words.insert(words.begin() + 7, {0x2000a, 'x'});
    expect_error("the extension x is not supported", [&] { optimise_spirv(words, {.fallback = false}); });
    words.pop_back();
    expect_error("invalid SPIR-V", [&] { optimise_spirv(words); });
    expect_error("invalid SPIR-V", [] { optimise_spirv({}); });
}

}  // namespace
