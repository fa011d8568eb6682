// That each name reaches the right formula. tests/math measures the formulas themselves.
#include "opencl_language/harness.h"

namespace heddle::test {
namespace {

constexpr const char* near = R"(
    #define R AT_RUN_TIME
    #define NEAR(x, y) CHECK(fabs((x) - (y)) <= 1e-3f * fabs((float)(y)))
)";

TEST(KernelBuiltIns, Math) {
    expect_checks(R"(float h = R(0.5f), two = R(2.0f), part; int n;
        NEAR(acos(h) + 2 * acospi(h) + 3 * asin(h) + 4 * asinpi(h) + 5 * atan(h) + 6 * atanpi(h), 7.15507f);
        NEAR(acosh(two) + 2 * asinh(h) + 3 * atanh(h) + 4 * atan2(h, two) + 5 * atan2pi(h, two), 5.29711f);
        NEAR(cos(h) + 2 * sin(h) + 3 * tan(h) + 4 * cosh(h) + 5 * sinh(h) + 6 * tanh(h), 13.36402f);
        NEAR(exp(h) + 2 * exp2(h) + 3 * exp10(h) + 4 * expm1(h) + 5 * erf(h) + 6 * erfc(h), 22.03837f);
        NEAR(log(two) + 2 * log2(two) + 3 * log10(two) + 4 * log1p(two) + 5 * lgamma(h) + 6 * tgamma(h), 21.48723f);
        NEAR(cbrt(two) + 2 * sqrt(two) + 3 * rsqrt(two) + 4 * hypot(h, two) + 5 * rootn(two, 4), 20.40192f);
        NEAR(pow(-two, 3 * h + 1.5f) + pown(two, R(-2)) + powr(two, h), -6.33579f);
        CHECK(sinpi(h) == 1 && cospi(two) == 1 && tanpi(h) == INFINITY && logb(h) == -1 && ilogb(two) == 1);
        CHECK(ceil(h) == 1 && floor(-h) == -1 && round(h) == 1 && rint(h) == 0 && trunc(-h) == 0 && fdim(two, h) == 1.5f);
        CHECK(fmod(7.5f, two) == 1.5f && remainder(7.5f, two) == -h && remquo(-7.5f, two, &n) == h && n == -4);
        CHECK(fract(-h / 2, &part) == 0.75f && part == -1 && modf(-2.5f * h, &part) == -0.25f && part == -1);
        CHECK(frexp(two, &n) == h && n == 2 && ldexp(h, 3) == 4 && sincos(0 * h, &part) == 0 && part == 1);
        CHECK(lgamma_r(-h, &n) > 1 && n == -1 && nextafter(two, 3.0f) == 2 + 0x1p-22f && isnan(nan(R(1u))));
        CHECK(maxmag(-two, h) == -2 && minmag(-two, h) == h && fmax(h, NAN) == h && fmin(NAN, h) == h && copysign(h, -two) == -h);
        CHECK(mix(h, two, h) == 1.25f && step(h, two) == 1 && smoothstep(0, two, 2 * h) == h && sign(R(NAN)) == 0);
        NEAR(degrees(h) + 100 * radians(two) + clamp(two, 0.0f, 1.0f) + mad(h, two, h) + fma(h, h, h), 35.38855f);
        NEAR(native_cos(h) + 2 * native_sin(h) + 3 * native_tan(h) + 4 * native_exp(h) + 5 * native_exp2(h) + 6 * native_exp10(h), 36.11496f);
        NEAR(half_cos(h) + 2 * half_sin(h) + 3 * half_tan(h) + 4 * half_exp(h) + 5 * half_exp2(h) + 6 * half_exp10(h), 36.11496f);
        NEAR(native_log(two) + 2 * native_log2(two) + 3 * native_log10(two) + 4 * native_powr(h, two) + 5 * native_rsqrt(two) + native_sqrt(two) * native_recip(h) + native_divide(h, two), 11.21020f);
        NEAR(half_log(two) + 2 * half_log2(two) + 3 * half_log10(two) + 4 * half_powr(h, two) + 5 * half_rsqrt(two) + half_sqrt(two) * half_recip(h) + half_divide(h, two), 11.21020f);
    )",
                  near);
}

TEST(KernelBuiltIns, Integers) {
    expect_checks(R"(int most = R(INT_MAX); uchar full = R((uchar)255); long least = R(LONG_MIN);
        CHECK(abs(-most) == most && abs_diff(-most, most) == 0xfffffffe && abs_diff((uchar)1, full) == 254);
        CHECK(add_sat(most, 1) == most && add_sat(full, full) == 255 && sub_sat(least, 1L) == least && sub_sat((uchar)1, full) == 0);
        CHECK(hadd(most, most - 1) == most - 1 && rhadd(most, most - 1) == most && hadd(full, (uchar)2) == 128 && rhadd(-most, 0) == -most / 2);
        CHECK(clz(full) == 0 && ctz(least) == 63 && ctz((uchar)(full + 1)) == 8 && popcount(most) == 31 && rotate(least, 2L) == 2);
        CHECK(mul_hi(least, 4L) == -2 && mad_hi((ulong)least, 4UL, 1UL) == 3 && mad24(R(-3), 4, 1) == -11 && mul24(R(3u), 5u) == 15);
        CHECK(mad_sat(most, -2, 0) == INT_MIN && mad_sat(least, -1L, -5L) == LONG_MAX - 4 && mad_sat(least, -1L, 0L) == LONG_MAX);
        CHECK(mad_sat(full, (uchar)1, (uchar)1) == 255 && mad_sat((ulong)least, 2UL, 0UL) == ULONG_MAX);
        CHECK(upsample((char)full, (uchar)2) == -254 && upsample(1u, (uint)most) == 0x17fffffff && clamp(-most, -3, 4) == -3);
    )",
                  near);
}

TEST(KernelBuiltIns, ClangsChecksForOverflow) {
    expect_checks(R"(
        for (int i = 0; i < 81; ++i) {
            const int x = edges[i / 9], y = edges[i % 9];
            EXACT(int, long, add, +); EXACT(int, long, sub, -); EXACT(int, long, mul, *);
            EXACT(uint, ulong, add, +); EXACT(uint, ulong, sub, -); EXACT(uint, ulong, mul, *);
        })",
                  R"(
        constant int edges[] = {0, 1, -1, 2, -3, 46341, 65536, INT_MAX, INT_MIN};
        #define EXACT(T, Wide, name, op) { T r; const Wide exact = (Wide)(T)x op (T)y; \
            CHECK(__builtin_##name##_overflow((T)x, (T)y, &r) == (exact != (T)exact) && r == (T)exact); })");
}

TEST(KernelBuiltIns, Conversions) {
    expect_checks(R"(float x = R(-2.5f); int odd = R(0x1000001);
        CHECK(convert_int(x) == -2 && convert_int_rte(x) == -2 && convert_int_rtp(x) == -2 && convert_int_rtn(x) == -3);
        CHECK(convert_uchar_sat(x) == 0 && convert_char_sat_rtp(-200 * x) == 127 && convert_long_sat(R(NAN)) == 0);
        CHECK(convert_ushort_sat(-odd) == 0 && convert_short_sat((uint)-odd) == 32767 && convert_uint_sat(-(long)odd) == 0);
        CHECK(convert_ulong_sat(-odd) == 0 && convert_int_sat((uint)-odd) == INT_MAX && convert_long_sat((uint)-odd) == (uint)-odd);
        CHECK(convert_float(odd) == 0x1p24f && convert_float_rtp(odd) == 0x1p24f + 2 && convert_float_rtn(-odd) == -0x1p24f - 2);
        CHECK(convert_float_rtz(R(1e300)) == FLT_MAX && convert_float_rtp(R(1e-300)) == 0x1p-149f && convert_half_rtz(odd) == 65504);
        CHECK(as_uint2(R(1.0)).y == 0x3ff00000 && as_int(R((uchar4)(1, 2, 3, 4))) == 0x04030201);
    )",
                  near);
}

TEST(KernelBuiltIns, Vectors) {
    expect_checks(R"(int16 v = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) * R(1);
        CHECK(all(v.hi.odd == (int4)(9, 11, 13, 15)) && any(v == 7) && !any(v < 0) && v[R(11)] == 11);
        CHECK(all(shuffle(v, R((uint2)(3, 29))) == (int2)(3, 13)) && shuffle2(v.lo, -v.lo, R((uint2)(10, 1))).x == -2);
        CHECK(all(select(v.s01, v.s23, R((int2)(1, -1))) == (int2)(0, 3)) && select(1, 2, R(1)) == 2 && bitselect(1.0f, -2.0f, R(-0.0f)) == -1);
        int memory[16]; vstore16(v, 0, memory); vstore3(v.sfed, R(1), memory + 1);
        CHECK(all(vload4(1, memory) == (int4)(15, 14, 13, 7)) && vload3(R(3), memory).x == 9);
        ushort halves[8] = {0}; float3 f = R((float3)(1.0001f, 2, 3));
        vstorea_half3_rtp(f, 1, (half*)halves); vstore_half(f.x, 0, (half*)halves);
        CHECK(halves[4] == 0x3c01 && vload_half(0, (half*)halves) == 1 && vload_half3(1, (half*)halves).z == 2 && vloada_half3(1, (half*)halves).z == 3);
        float4 odd = R((float4)(NAN, INFINITY, 0x1p-140f, -1));
        CHECK(all(isfinite(odd) == (int4)(0, 0, -1, -1)) && all(isnormal(odd) == (int4)(0, 0, 0, -1)) && signbit(odd.w) == 1);
        CHECK(isunordered(odd.x, 1.0f) && isordered(odd.y, 1.0f) && !islessgreater(odd.x, 1.0f) && isnotequal(odd.x, odd.x));
    )",
                  near);
}

TEST(KernelBuiltIns, GeometryHasTheWholeRange) {
    expect_checks(R"(float2 side = R((float2)(3, 4));
        CHECK(length(side * 0x1p120f) == 0x5p120f && length(side * 0x1p-140f) == 0x5p-140f && distance(side, -side) == 10);
        CHECK(length(convert_double2(side) * 0x1p1000) == 0x5p1000 && length(convert_half2(side * 1000)) == 5000 && dot(side, side) == 25);
        NEAR(normalize(side * 0x1p120f).x + normalize(side * 0x1p-140f).y + fast_normalize(side).x + fast_length(side), 7);
        CHECK(all(normalize(side * 0) == 0) && all(normalize((float2)(-INFINITY, side.x)) == (float2)(-1, 0)));
        CHECK(all(isnan(normalize((float3)(NAN, side)))) && fast_normalize(side * 0).x == 0);
        CHECK(all(cross((float4)(side, 0, 9), (float4)(0, 0, 1, 9)) == (float4)(4, -3, 0, 0)));
    )",
                  near);
}

}  // namespace
}  // namespace heddle::test
