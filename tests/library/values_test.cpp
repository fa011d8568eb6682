#include <algorithm>
#include <cmath>
#include <limits>

#include "library/harness.h"

namespace {

using Wide = __int128;

// Runs `formulas`, which gives the same number of results for each pair of inputs, and gives them all.
template <class In, class Out = In>
std::vector<std::vector<Out>> evaluate(
    const Options& options, const std::vector<In>& xs, const std::vector<In>& ys,
    std::type_identity_t<std::vector<Value<Out>> (*)(Value<In>, Value<In>)> formulas) {
    const int count = static_cast<int>(xs.size());
    int size = 0;
    const auto kernel = compile(options, [&](Buffer<const In> x, Buffer<const In> y, Buffer<Out> out) {
        for (const Value<Out>& result : formulas(x[index()], y[index()])) {
            out[index() + size] = result;
            size += count;
        }
    });
    std::vector<Out> all(size);
    kernel(count, xs, ys, all);
    std::vector<std::vector<Out>> results;
    for (int at = 0; at < size; at += count) results.emplace_back(all.begin() + at, all.begin() + at + count);
    return results;
}

// C++'s answers, widened so that nothing overflows.
std::vector<Wide> integer_reference(Wide x, Wide y, int width) {
    const int count = static_cast<int>(y & (width - 1));
    const uint64_t bits = static_cast<uint64_t>(x) & (~uint64_t{0} >> (64 - width));
    const auto product = static_cast<unsigned __int128>(x) * static_cast<unsigned __int128>(y);
    return {x + y,
            x - y,
            static_cast<Wide>(product),
            static_cast<Wide>(product >> width),
            x & y,
            x | y,
            x ^ y,
            ~x,
            -x,
            x * (Wide{1} << count),
            x >> count,
            std::min(x, y),
            std::max(x, y),
            (x < y) + (2 * (x <= y)) + (4 * (x == y)) + (8 * (x != y)) + (16 * (x > y)) + (32 * (x >= y)),
            y == 0 ? -1 : x / y,
            y == 0 ? x : x % y,
            x < 0 ? -x : x,
            (x > 0) - (x < 0),
            std::popcount(bits),
            std::countl_zero(bits) - 64 + width,
            std::min(std::countr_zero(bits), width),
            Wide{bits} << count | Wide{bits} >> (width - count),
            (x + y) >> 1,
            (x + y + 1) >> 1};
}

template <class T>
void check_integers() {
    using V = Value<T>;
    const std::vector<T> xs = samples<T>(67, 1), ys = samples<T>(67, 2);
    everywhere([&](const Options& options) {
        const auto results = evaluate<T>(options, xs, ys, [](V x, V y) {
            const V order =
                V(x < y) + (V(x <= y) * 2) + (V(x == y) * 4) + (V(x != y) * 8) + (V(x > y) * 16) + (V(x >= y) * 32);
            return std::vector<V>{x + y,       x - y,  x * y,  mul_hi(x, y), x & y,      x | y,
                                  x ^ y,       ~x,     -x,     x << y,       x >> y,     min(x, y),
                                  max(x, y),   order,  x / y,  x % y,        abs(x),     sign(x),
                                  popcount(x), clz(x), ctz(x), rotl(x, y),   hadd(x, y), rhadd(x, y)};
        });
        for (size_t i = 0; i < xs.size(); ++i) {
            const std::vector<Wide> wanted = integer_reference(xs[i], ys[i], 8 * sizeof(T));
            for (size_t n = 0; n < wanted.size(); ++n)
                ASSERT_TRUE(results[n][i] == static_cast<T>(wanted[n]))
                    << "formula " << n << " of " << +xs[i] << ", " << +ys[i];
        }
    });
}

TEST(Values, IntegersAgreeWithCpp) {
    check_integers<int8_t>();
    check_integers<uint16_t>();
    check_integers<int32_t>();
    check_integers<uint32_t>();
    check_integers<int64_t>();
}

template <class T>
void check_pairs() {
    using V = Value<Pair<T>>;
    std::vector<Pair<T>> xs, ys;
    const std::vector<T> halves = samples<T>(4 * 67, 3);
    for (size_t i = 0; i < halves.size(); i += 4) {
        xs.push_back({halves[i], halves[i + 1]});
        ys.push_back({halves[i + 2], halves[i + 3]});
    }
    everywhere([&](const Options& options) {
        const auto results = evaluate<Pair<T>>(options, xs, ys, [](V x, V y) {
            const U32 count = bit_cast<U32>(y);
            const V order = ((x < y) & 1) | ((x <= y) & 2) | ((x == y) & 4) | ((x != y) & 8) | ((x > y) & 16) |
                            select(x >= y, 32, 0);
            return std::vector<V>{x + y, x - y, x * y,      mul_hi(x, y), x & y,     x | y,     x ^ y,
                                  ~x,    -x,    x << count, x >> count,   min(x, y), max(x, y), order};
        });
        for (size_t i = 0; i < xs.size(); ++i) {
            for (size_t n = 0; n < results.size(); ++n) {
                const bool shifts = n == 9 || n == 10;
                ASSERT_EQ(results[n][i].low, static_cast<T>(integer_reference(xs[i].low, ys[i].low, 16)[n])) << n;
                ASSERT_EQ(results[n][i].high,
                          static_cast<T>(integer_reference(xs[i].high, shifts ? ys[i].low : ys[i].high, 16)[n]))
                    << n;
            }
        }
    });
}

TEST(Values, PairsShiftByConstants) {
    for (const int n : {0, 1, 8, 15}) {
        const auto word = [](int i) { return static_cast<uint32_t>(i) * 0x9e3779b9; };
        expect_each(
            20,
            [=](I32 i) {
                const U16Pair x = bit_cast<U16Pair>(U32(i) * 0x9e3779b9);
                return bit_cast<I32>((x << n) ^ (x >> n) ^ mul_hi(x, 1));
            },
            [=](int i) {
                const uint32_t kept = (0xffffU >> n) * 0x10001;
                return static_cast<int>(((word(i) & kept) << n) ^ (word(i) >> n & kept));
            });
    }
}

TEST(Values, PairsActOnEachHalf) {
    check_pairs<uint16_t>();
    check_pairs<int16_t>();
}

template <class T>
void expect_close(T got, long double wanted, int ulps, size_t formula) {
    const auto rounded = static_cast<T>(wanted);
    if (std::isnan(rounded) || std::isinf(rounded) || rounded == 0) {
        EXPECT_TRUE(std::isnan(rounded) ? std::isnan(got) : got == rounded) << "formula " << formula << " gave " << got;
    } else {
        EXPECT_LE(std::fabs(got - rounded), ulps * std::fabs(rounded) * std::numeric_limits<T>::epsilon())
            << "formula " << formula;
    }
}

// tests/math measures the errors. This checks that each name means the right function, with one result everywhere.
#define FLOAT_FORMULAS(x, y)                                                                                          \
    x + y, x - y, x *y, x / y, -x, fma(x, y, x), abs(x), floor(x), ceil(x), trunc(x), round(x), sqrt(x), exp(x),      \
        exp2(x), log(x), log2(x), pow(x, y), sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), atan2(x, y), sinh(x), \
        cosh(x), tanh(x), asinh(x), acosh(x), atanh(x), copysign(x, y), fmin(x, y), fmax(x, y), ldexp(x, 3),          \
        fmod(x, y), remainder(x, y), fdim(x, y), logb(x), cbrt(x), hypot(x, y), expm1(x), log10(x), log1p(x), erf(x), \
        erfc(x / 4), tgamma(x)

template <class T>
void check_floats() {
    using V = Value<T>;
    const std::vector<T> xs{0, 0.25, -0.75, 1, 2.5, -3.5, 17.125, INFINITY, -INFINITY, NAN},
        ys{1, 3, 2, -0.5, 0, -4, NAN, 2, 1, 5};
    std::vector<std::vector<T>> first;
    everywhere([&](const Options& options) {
        const auto results =
            evaluate<T>(options, xs, ys, [](V x, V y) { return std::vector<V>{FLOAT_FORMULAS(x, y)}; });
        if (first.empty()) first = results;
        for (size_t i = 0; i < xs.size(); ++i) {
            using namespace std;
            const long double x = xs[i], y = ys[i], wanted[] = {FLOAT_FORMULAS(x, y)};
            for (size_t n = 0; n < results.size(); ++n) {
                expect_close(results[n][i], wanted[n], 16, n);
                EXPECT_TRUE(std::isnan(first[n][i]) ||
                            detail::number(results[n][i]).bits == detail::number(first[n][i]).bits);
            }
        }
    });
}

TEST(Values, StrictFloatsAreAccurateAndTheSameEverywhere) {
    check_floats<float>();
    check_floats<double>();
}

TEST(Values, ShaderFunctionsAndPartsOfFloats) {
    everywhere([](const Options& options) {
        const auto results = evaluate<float>(options, {-2.5F}, {4.0F}, [](F32 x, F32 y) {
            const auto [significand, exponent] = frexp(x);
            const auto [whole, fraction] = modf(x);
            return std::vector<F32>{fract(x),
                                    mod(x, y),
                                    mix(x, y, 0.5),
                                    step(x, y),
                                    smoothstep(0, 8, y),
                                    clamp(x, -1, 1),
                                    sign(x),
                                    round_even(x),
                                    rsqrt(y),
                                    significand,
                                    F32(exponent),
                                    whole,
                                    fraction,
                                    F32(isnan(x / 0 * 0)),
                                    F32(isinf(x / 0)),
                                    F32(isfinite(x)),
                                    F32(to_unorm(1 / y, 5)),
                                    from_unorm(U32(y), 3),
                                    sinpi(x)};
        });
        const Floats wanted{0.5, 1.5, 0.75, 1, 0.5, -1, -1, -2, 0.5, -0.625, 2, -2, -0.5, 1, 1, 1, 8, 4.0F / 7, -1};
        for (size_t n = 0; n < wanted.size(); ++n) EXPECT_EQ(results[n][0], wanted[n]) << n;
    });
}

TEST(Values, OnlyFastMathFuses) {
    const auto residue = [](Options options, Math math) {
        options.math = math;
        return evaluate<float>(options, {1 + 0x1p-12F}, {1 + 0x1p-11F},
                               [](F32 x, F32 y) { return std::vector<F32>{(x * x) - y}; })[0][0];
    };
    everywhere([&](const Options& options) {
        EXPECT_EQ(residue(options, Math::strict), 0);
        if (options.device) return;  // it fuses as it likes
        EXPECT_EQ(residue(options, Math::fast), options.level == Level::none ? 0 : 0x1p-24F);
    });
}

template <class To, class From>
void check_saturation(const std::vector<From>& xs) {
    everywhere([&](const Options& options) {
        const auto results = evaluate<From, To>(
            options, xs, xs, [](Value<From> x, Value<From>) { return std::vector{saturate<Value<To>>(x)}; });
        for (size_t i = 0; i < xs.size(); ++i) {
            const long double x = xs[i];
            const auto nearest =
                std::clamp<long double>(x, std::numeric_limits<To>::min(), std::numeric_limits<To>::max());
            ASSERT_TRUE(results[0][i] == (std::isnan(x) ? 0 : static_cast<To>(nearest))) << x;
        }
    });
}

TEST(Values, SaturatingConversionsClamp) {
    const Floats edges{0,     -0.9F,   -1,       127.5F,  128,     255.9F,   256,      -129, 40000,
                       70000, 0x1p31F, -0x1p31F, 0x1p32F, 0x1p63F, -0x1p64F, INFINITY, NAN};
    check_saturation<uint8_t>(edges);
    check_saturation<uint16_t>(edges);
    check_saturation<int8_t>(edges);
    check_saturation<int32_t>(edges);
    check_saturation<uint32_t>(edges);
    check_saturation<int64_t>(edges);
    check_saturation<int32_t>(
        std::vector<double>{2147483646.5, 2147483647, 2147483648, -2147483648.5, -2147483649, NAN});
    check_saturation<uint8_t>(samples<int32_t>(40, 4));
    check_saturation<int16_t>(samples<uint64_t>(40, 5));
    check_saturation<uint64_t>(samples<int8_t>(40, 6));
    check_saturation<int32_t>(samples<uint32_t>(40, 7));
}

TEST(Values, ShortFloatsRoundToNearestEven) {
    const Floats xs{1, 1 + 0x1p-8F, 1 + 0x3p-8F, 1 + 0x1p-11F, -65520, NAN};
    everywhere([&](const Options& options) {
        const auto results = evaluate<float, uint16_t>(options, xs, xs, [](F32 x, F32) {
            const F16 half = select(isnan(x), 0, F16(x));
            return std::vector<U16>{bit_cast<U16>(BF16(x)), bit_cast<U16>(half), bit_cast<U16>(half + half),
                                    U16(F32(BF16(x)) == 1), bit_cast<U16>(BF16(-2))};
        });
        EXPECT_EQ(results, (std::vector<std::vector<uint16_t>>{{0x3f80, 0x3f80, 0x3f82, 0x3f80, 0xc780, 0x7fc0},
                                                               {0x3c00, 0x3c04, 0x3c0c, 0x3c00, 0xfc00, 0},
                                                               {0x4000, 0x4004, 0x400c, 0x4000, 0xfc00, 0},
                                                               {1, 1, 0, 1, 0, 0},
                                                               std::vector<uint16_t>(6, 0xc000)}));
    });
}

TEST(Values, TheHostConvertsShortFloats) {
    EXPECT_EQ(to_float16(1 + 0x3p-11F).bits, 0x3c02);
    EXPECT_EQ(to_bfloat16(1 + 0x3p-8F).bits, 0x3f82);
    EXPECT_EQ(to_float(float16{0x8001}), -0x1p-24F);
    EXPECT_EQ(to_float(bfloat16{0xc780}), -65536);
}

TEST(Values, BitFieldsCastsAndPacking) {
    everywhere([](const Options& options) {
        const auto results = evaluate<uint32_t>(options, {0x80ff4001}, {12}, [](U32 x, U32 y) {
            const U8x4 bytes = bit_cast<U8x4>(x);
            return std::vector<U32>{extract_bits(x, y, 8),
                                    U32(extract_bits(I32(x), y, 8)),
                                    insert_bits(x, y, 4, 4),
                                    rotr(x, 8),
                                    reverse_bits(x),
                                    bit_cast<U32>(bytes.swizzle<"bgra">()),
                                    U32(bit_cast<U64>(U32x2(x, y)) >> 28),
                                    U32(bit_cast<U16x2>(bytes).y),
                                    pack<Packing::unorm>(unpack<Packing::unorm>(x).swizzle<"wzyx">()),
                                    pack<Packing::half>(F32x2(1, F32(y))),
                                    bit_cast<U32>(unpack<Packing::snorm>(x).w)};
        });
        const uint32_t wanted[] = {0xf4, 0xfffffff4, 0x80ff40c1, 0x0180ff40, 0x8002ff01, 0x800140ff,
                                   0xc8, 0x80ff,     0x0140ff80, 0x4a003c00, 0xbf800000};
        for (size_t n = 0; n < std::size(wanted); ++n) EXPECT_EQ(results[n][0], wanted[n]) << n;
    });
}

TEST(Values, VectorsActOnEachComponent) {
    everywhere([](const Options& options) {
        const auto results = evaluate<float>(options, {3}, {4}, [](F32 x, F32 y) {
            F32x3 v(F32x2(x, y), 0);
            const F32x3 across = cross(v, F32x3(0, 0, 2));
            const F32 size = length(v);
            v.set<"zx">(v.swizzle<"xy">() * F32x2(10, 100));
            v /= v.y;
            v[1] += 5;
            const F32x3 chosen = select(v > 7, v, -1);
            return std::vector<F32>{across.x,
                                    across.y,
                                    size,
                                    v.x,
                                    v.y,
                                    v.z,
                                    sum(chosen),
                                    F32(any(v > 7)),
                                    F32(all(v > 7)),
                                    F32(I32x3(v).z),
                                    normalize(F32x2(0, y)).y,
                                    F32x4(x).w};
        });
        const Floats wanted{8, -6, 5, 100, 6, 7.5, 106.5, 1, 0, 7, 1, 3};
        for (size_t n = 0; n < wanted.size(); ++n) EXPECT_EQ(results[n][0], wanted[n]) << n;
    });
}

TEST(Values, BoolsCombineAndCompare) {
    expect_each(
        12,
        [](I32 i) {
            const Bool even = i % 2 == 0, third = !Bool(i % 3);
            return I32(even && third) + (2 * I32(even || third)) + (4 * I32(even == third)) +
                   select(even != third, 8, 0);
        },
        [](int i) {
            const bool even = i % 2 == 0, third = i % 3 == 0;
            return (even && third) + (2 * (even || third)) + (even == third ? 4 : 8);
        });
}

}  // namespace
