#include "library/harness.h"

#include <cstdlib>
#include <random>

std::optional<size_t> test_device() {
    const char* number = std::getenv("HEDDLE_TEST_DEVICE");
    return number != nullptr ? std::optional(std::stoul(number)) : std::nullopt;
}

void everywhere(const std::function<void(Options)>& test) {
    if (test_device()) {
        for (const Level level : {Level::none, Level::default_}) test({.level = level, .device = test_device()});
        return;
    }
    for (const TargetKind target : {TargetKind::interpreter, TargetKind::avx2, TargetKind::avx512, TargetKind::neon}) {
        for (const Level level : {Level::none, Level::less, Level::default_, Level::aggressive}) {
            if (!can_run(target) || testing::Test::HasFailure()) continue;
            SCOPED_TRACE(testing::Message()
                         << "target " << static_cast<int>(target) << ", level " << static_cast<int>(level));
            test({.level = level, .target = target});
        }
    }
}

void expect_error(std::string_view words, const std::function<void()>& action) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, std::string(words), test::refusal(action));
}

std::vector<uint64_t> sample_bits(unsigned width, size_t count, unsigned seed) {
    const uint64_t sign = uint64_t{1} << (width - 1);
    const uint64_t edges[] = {0, 1, 2, 7, 255, 256, sign - 1, sign, sign + 1, ~uint64_t{0}, ~uint64_t{1}};
    std::mt19937_64 random(seed);
    std::vector<uint64_t> bits(count);
    for (uint64_t& sample : bits) sample = random() % 3 == 0 ? edges[random() % std::size(edges)] : random();
    return bits;
}

void expect_each(int count, const std::function<I32(I32)>& formula, const std::function<int(int)>& expected,
                 Grid group) {
    Ints wanted;
    for (int i = 0; i < count; ++i) wanted.push_back(expected(i));
    everywhere([&](Options options) {
        options.group = group;
        Ints results(count, -99);
        compile(options, [&](Buffer<int32_t> out) { out[index()] = formula(index()); })(count, results);
        EXPECT_EQ(results, wanted);
    });
}
