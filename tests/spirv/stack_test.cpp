// Shaders at the limits of nesting, compiled and run on a thread with a small stack.
#include "support/stack.h"
#include "runtime/settings.h"
#include "spirv/harness.h"
#include "support/run.h"

namespace heddle::test {
namespace {

std::string repeated(int count, const std::string& text) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
}

// The body adds to n, which starts as 0 in each of four work-items.
void expect_count(const std::string& body, int expected, const std::string& declarations = "") {
    run_with_stack(256 << 10, [&] {
        const Spirv words = shader("int", 4, declarations, "int n = o[i];\n" + body + "\no[i] = n;");
        for (const Checking checking : {Checking::off, Checking::fail}) {
            CompileOptions options = settings().compile;
            options.specialise = Specialise::always;
            options.checking = checking;
            std::vector<int32_t> counts(4);
            run(spirv::read(words, {}), options, {1, 1, 1}, {counts});
            EXPECT_EQ(counts, std::vector<int32_t>(4, expected));
        }
    });
}

TEST(SmallStack, Ifs) { expect_count(repeated(505, "if (o[i] == n) { o[i] = ++n;\n") + repeated(505, "}"), 505); }

TEST(SmallStack, IfsAroundABarrier) {
    expect_count(repeated(505, "if (o[i] == n) { o[i] = ++n;\n") + "barrier();" + repeated(505, "}"), 505);
}

TEST(SmallStack, Loops) { expect_count(repeated(165, "while (n < 200) { ++n;\n") + repeated(165, "}"), 200); }

TEST(SmallStack, Switches) {
    expect_count(repeated(250, "switch (n >> 10) { case 1: n = 0; break; case 0: ++n;\n") + repeated(250, "}"), 250);
}

TEST(SmallStack, Calls) {
    std::string functions = "int f0(int n) { return n; }\n";
    for (int k = 1; k <= 500; ++k)
        functions += "int f" + std::to_string(k) + "(int n) { return f" + std::to_string(k - 1) + "(n + 1); }\n";
    expect_count("n = f500(n);", 500, functions);
}

TEST(SmallStack, ALongExpression) { expect_count("n = n" + repeated(5000, " + (n ^ 1)") + ";", 5000); }

}  // namespace
}  // namespace heddle::test
