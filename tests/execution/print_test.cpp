#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "execution/execution.h"
#include "ir/evaluate.h"
#include "runtime/print_format.h"

namespace heddle::test {
namespace {

std::vector<std::string> sorted_lines(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream in(text);
    for (std::string line; std::getline(in, line);) lines.push_back(line);
    std::ranges::sort(lines);
    return lines;
}

TEST_P(Execution, EachActiveItemPrintsOnceAndWhole) {
    const Kernel kernel = compile(R"(group 12
string 0 "%s %d %.1f %lx %hhd %g %d\0a"
string 1 "odd"
string 2 "after\0a"
%i = global_id.0
%low = and %i, 1
%odd = ne %low, 0
if %odd {
    %f:f32 = utof %i
    %wide:i64 = zext %i
    %high = shl %wide, 32
    %h:f16 = utof %i
    print.0 1, %i, %f, %high, -2:i8, %h, %odd
}
barrier
print.2)");
    std::string printed;
    kernel.launch({.groups = {3, 1, 1}, .printed = &printed});
    std::ostringstream expected;
    for (int i = 0; i < 36; ++i) {
        if (i % 2 != 0)
            expected << "odd " << i << " " << i << ".0 " << std::hex << i << std::dec << "00000000 -2 " << i << " 1\n";
        expected << "after\n";
    }
    EXPECT_EQ(sorted_lines(printed), sorted_lines(expected.str()));
}

TEST_P(Execution, AFullPrintBufferIsReported) {
    const Kernel kernel = compile(R"(group 20
@fitted = buffer slot=0
string 0 "%d %d\0a"
%i = global_id.0
%fits = print.0 %i, %i
%flag = select %fits, 1, 0
store @fitted[%i * 4], %flag)");
    for (const uint32_t bytes : {0, 12, 64, 239, 240}) {
        Words fitted(20);
        const BufferRange range{fitted.data(), 80};
        std::string printed, expected;
        kernel.launch({.buffers = {&range, 1}, .printed = &printed, .print_bytes = bytes});
        for (size_t i = 0; i < 20; ++i)
            expected += fitted[i] != 0 ? std::to_string(i) + " " + std::to_string(i) + "\n" : "";
        EXPECT_EQ(sorted_lines(printed), sorted_lines(expected));
        EXPECT_EQ(std::accumulate(fitted.begin(), fitted.end(), 0U), bytes / 12);
    }
}

TEST_P(Execution, TheClockAdvances) {
    const Kernel kernel = compile(R"(group 16
@ticks = buffer slot=0
%i = global_id.0
%start = clock
%end = loop $wait {
    %now = clock
    %moved = ne %now, %start
    if %moved {
        break $wait %now
    }
}
%elapsed = sub %end, %start
store @ticks[%i * 8], %elapsed)");
    std::vector<int64_t> ticks(32);
    run(kernel, {2, 1, 1}, {ticks});
    EXPECT_GT(std::ranges::min(ticks), 0);
}

std::string formatted(std::string_view format, const std::vector<PrintedValue>& values) {
    std::string out;
    append_formatted(out, format, values, std::vector<std::string>{"zero", "%s%n"});
    return out;
}

PrintedValue real(double x) { return {Type::f32, float_bits(Type::f32, x)}; }
PrintedValue word(uint32_t bits) { return {Type::i32, bits}; }

TEST(PrintFormat, HasEveryConversionAndFlag) {
    EXPECT_EQ(formatted("%d|%i|%u|%o|%x|%X|%%", std::vector(6, word(-20))),
              "-20|-20|4294967276|37777777754|ffffffec|FFFFFFEC|%");
    EXPECT_EQ(formatted("%5d|%-5d|%05d|%+d|% d|%#x|%.4d", std::vector(7, word(42))),
              "   42|42   |00042|+42| 42|0x2a|0042");
    EXPECT_EQ(formatted("%f|%.2e|%G|%a|%#.0f|%+08.1F", std::vector(6, real(1.5))),
              "1.500000|1.50e+00|1.5|0x1.8p+0|2.|+00001.5");
    EXPECT_EQ(formatted("%f %F", {real(-NAN), real(-INFINITY)}), "nan -INF");
    EXPECT_EQ(formatted("%c%3c|%s|%-6.2s|%s", {word('a'), word('b'), word(1), word(0), word(9)}),
              "a  b|%s%n|ze    |(null)");
    EXPECT_EQ(formatted("%hhd %hu %ld %p", {word(0x1ff), word(-1), {Type::i64, ~0ULL}, {Type::i64, 0xab00000000}}),
              "-1 65535 -1 0xab00000000");
}

TEST(PrintFormat, PartsAVectorWithCommas) {
    EXPECT_EQ(formatted("%#v2hhx %4.1v3hlf", {{Type::i8, 0xfa}, {Type::i8, 1}, real(1), real(2), real(3)}),
              "0xfa,0x1  1.0, 2.0, 3.0");
}

TEST(PrintFormat, LeavesBadSpecificationsAsTheyStand) {
    for (const char* format : {"%n", "%", "100% ", "%*d", "%99999999999d", "%.5000f", "%v0d", "%v2d", "%1$d"})
        EXPECT_EQ(formatted(format, {word(1)}), format);
    EXPECT_EQ(formatted("%d %d %s", {word(1)}), "1 %d %s");
    EXPECT_EQ(formatted("%.4096f", {{Type::f64, float_bits(Type::f64, -1e308)}}).size(), 4096 + 311);
}

}  // namespace
}  // namespace heddle::test
