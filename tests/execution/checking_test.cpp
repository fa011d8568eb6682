#include <fnmatch.h>

#include "execution/execution.h"
#include "support/helpers.h"

namespace heddle::test {
namespace {

bool mentions(const std::string& text, const std::string& glob) {
    return fnmatch(("*" + glob + "*").c_str(), text.c_str(), 0) == 0;
}

class Checked : public testing::TestWithParam<size_t> {
protected:
    // Of two groups. The text may use @out, of 64 words, @tile, of 20, and %i, the local index.
    static std::string findings(const std::string& body, const std::string& header = "") {
        CompileOptions options = configurations()[GetParam()];
        options.checking = Checking::fail;
        const std::string text = "heddle-ir 1\ngroup 20\n" + header +
                                 "@out = buffer slot=0\n@tile = shared size=80\n%i = local_index\n%g = global_id.0\n" +
                                 body;
        Words out(64);
        return refusal([&] { run(parse(text), options, {2, 1, 1}, {out}); });
    }
};

TEST_P(Checked, AccessesOutOfBoundsAreNamed) {
    EXPECT_EQ(
        findings("line 7\n%j = add %g, 25\nstore @out[%j * 4], %i"),
        "kernel 'main', line 7: out of bounds: work-item (39, 0, 0) writes byte 256 of buffer 'buffer0', which has "
        "256 bytes");
    EXPECT_PRED2(mentions, findings("%j = sub %g, 1\n%x:i32 = load @out[%j * 4]\nstore @tile[%i * 4], %x"),
                 "work-item (0, 0, 0) reads byte -4 of buffer");
    EXPECT_PRED2(mentions, findings("%old = atomic_add @tile[%i * 4 + 4], 1"),
                 "atomically updates byte 80 of shared array '@tile', which has 80 bytes (2 times");
    EXPECT_PRED2(mentions, findings("store @own[%i * 4], 1", "@own = private size=76\n"), "byte 76 of private");
    EXPECT_PRED2(mentions, findings("store @out[%g * 4 + 97], 1"), "byte 253 of buffer");
    EXPECT_EQ(findings("store @out[%g * 4 + 96], 1"), "");
}

TEST_P(Checked, BarriersThatSomeWorkItemsMissAreFound) {
    EXPECT_PRED2(mentions, findings("%few = ult %g, 27\nif %few {\nline 3\nbarrier\n}"),
                 "line 3: partial barrier: only 7 of the group's 20 work-items reach it, work-item (2[0-6],");
    EXPECT_EQ(findings("%first = ult %g, 20\nif %first {\nbarrier\nbarrier\n}"), "");
}

const std::string write_own = "line 1\nstore @tile[%i * 4], %g\n";
const std::string read_next = "line 2\n%n = xor %i, 1\n%x:i32 = load @tile[%n * 4]\nstore @out[%g * 4], %x\n";

TEST_P(Checked, RacesOnSharedMemoryAreFound) {
    EXPECT_PRED2(mentions, findings(write_own + read_next), "line 2: race: * reads byte * writes it at line 1");
    EXPECT_PRED2(mentions, findings(write_own + "barrier\n" + read_next + write_own),
                 "line 1: race: * reads it at line 2");
    EXPECT_PRED2(mentions, findings("store @tile[0], %i"), "writes byte 0 of shared array '@tile', and * writes it");
    EXPECT_PRED2(mentions, findings(write_own + "%old = atomic_add @tile[0], 1"), "race: * atomically updates");
    EXPECT_PRED2(mentions, findings(write_own + "fence\n" + read_next), "race");
    // The last of many readers writes, and a byte meets a word.
    EXPECT_PRED2(
        mentions,
        findings(
            "%x:i32 = load @tile[0]\n%last = eq %i, 19\nif %last {\nstore @tile[0], %x\n}\nstore @out[%g * 4], %x"),
        "race");
    EXPECT_PRED2(mentions, findings(write_own + "%x:i8 = load @tile[79]\nstore @out[%g * 1], %x"), "byte 79");
}

TEST_P(Checked, OrderedAccessesAreNoRaces) {
    EXPECT_EQ(findings(write_own + "barrier\n" + read_next + "barrier\n" + write_own), "");
    EXPECT_EQ(findings("store @tile[0], 1"), "");
    EXPECT_EQ(findings("store @tile[%i * 1], 1:i8\n%x:i8 = load @tile[%i * 1]\nstore @out[%g * 1], %x"), "");
    EXPECT_EQ(findings("%old = atomic_add @tile[0], 1\n%x:i32 = load @tile[0] atomic\nstore @out[%g * 4], %x"), "");
    EXPECT_EQ(findings(write_own + "fence\n" + read_next, "subgroup 8\n"), "");
    // The last work-item to count itself in reads what the others wrote.
    EXPECT_EQ(findings("store @count[0], 0\nbarrier\n" + write_own +
                           "fence\n%old = atomic_add @count[0], 1\nfence\n%last = eq %old, 19\nif %last {\n" +
                           read_next + "}",
                       "@count = shared size=4\n"),
              "");
}

INSTANTIATE_TEST_SUITE_P(, Checked, testing::Range<size_t>(0, configurations().size()));

}  // namespace
}  // namespace heddle::test
