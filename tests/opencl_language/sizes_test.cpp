#include <fmt/format.h>

#include <random>

#include "opencl_language/harness.h"

namespace heddle::test {
namespace {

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

TEST(KernelIds, CountersNarrowOnlyWhereTheyFit) {
    const std::string source = R"(kernel void k(global int* o, long first, long n) {
        int sum = 0;
        for (size_t i = first + ID; i < n; i += get_global_size(0)) sum += 1 + (i > 0xffffffff);
        for (size_t s = get_local_size(0) / 2; s > 0; s >>= 1) sum += get_local_id(0) < s ? 100 : 0;
        for (long s = 1; s <= n; s *= 3) sum += 10000;
        for (size_t i = get_local_id(0); i > 0; --i) sum += i > 29 ? 1000000 : 0;
        o[ID] = sum;
    })";
    const auto expect = [&](auto check, int64_t first, int64_t n) {
        const auto words = [](int64_t x) { return Ints{static_cast<int32_t>(x), static_cast<int32_t>(x >> 32)}; };
        const auto expected = [&](int id) {
            int sum = std::max(id - 29, 0) * 1000000;
            for (int64_t i = first + id; i < n; i += 32) sum += i > UINT32_MAX ? 2 : 1;
            for (int s = 16; s > id; s /= 2) sum += 100;
            for (int64_t s = 1; s <= n; s *= 3) sum += 10000;
            return sum;
        };
        check(expected, KernelRun{.arguments = {words(first), words(n)}});
    };
    const auto narrow = [&](const auto& expected, const KernelRun& given) { expect_traced(source, expected, given); };
    const auto wide = [&](const auto& expected, const KernelRun& given) { expect_kernel(source, 32, expected, given); };
    expect(narrow, (1 << 28) - 70, 1 << 28);
    expect(wide, INT32_MAX - 70, INT32_MAX);
    expect(wide, UINT32_MAX - 70, int64_t{UINT32_MAX} + 50);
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
        expect_output(build(source + "}"), expected,
                      {.arguments = {inputs, {9, 0}, {2, 1}}, .everywhere = false, .knows_sizes = seed % 2 == 0});
    }
}

}  // namespace
}  // namespace heddle::test
