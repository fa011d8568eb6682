#include <gtest/gtest.h>

#include <algorithm>

#include "ir/text.h"
#include "ir/validate.h"
#include "random/fuzz/check.h"
#include "random/fuzz/rewrite.h"
#include "random/fuzz/shrink.h"
#include "support/configurations.h"

namespace heddle::fuzz {
namespace {

bool uses(const Program& program, Op op) { return std::ranges::count(program.insts, op, &Inst::op) != 0; }

TEST(RandomPrograms, MatchTheInterpreter) {
    Checker checker;
    for (uint64_t seed = 0; seed < 1000; ++seed) {
        const Sample sample = generate(seed);
        checker.expect(sample);
        for (const CompileOptions& options : rotation(test::configurations(), seed, 2)) {
            ASSERT_EQ(checker.check(options).value_or(""), "")
                << "heddle-fuzz --shrink --count 1 --first " << seed << " --config " << test::describe(options);
        }
    }
}

TEST(RandomPrograms, UseEveryOperationThatHasOneMeaning) {
    std::array<bool, op_count> used{};
    for (const Op op : {Op::each, Op::any, Op::is_item, Op::call, Op::rsqrt_estimate})
        used[static_cast<size_t>(op)] = true;
    for (auto op = static_cast<size_t>(Op::clock); op <= static_cast<size_t>(Op::is_active); ++op) used[op] = true;
    for (uint64_t seed = 0; seed < 10000; ++seed) {
        const Sample sample = generate(seed);
        for (const Inst& inst : sample.module.program.insts) used[static_cast<size_t>(inst.op)] = true;
    }
    for (unsigned op = 0; op < op_count; ++op) {
        EXPECT_TRUE(used[op] || property::table[op].signature == Signature::machine) << property::table[op].name;
    }
}

TEST(RandomPrograms, MeanTheSameAfterPrintingParsingAndSimplifying) {
    Checker checker;
    for (uint64_t seed = 2000; seed < 2300; ++seed) {
        Sample sample = generate(seed);
        checker.expect(sample);
        Program& program = sample.module.program;
        const std::string text = print(program);
        program = parse(text).program;
        ASSERT_EQ(print(program), text) << "seed " << seed;
        program = edited(program, std::vector<Edit>(program.size()), Builder::Mode::simplify);
        ASSERT_EQ(checker.check(test::configurations()[0]).value_or(""), "") << "seed " << seed;
    }
}

// The stand-in for a miscompile is a copy of the program in which each fsub adds.
TEST(RandomPrograms, FindAndShrinkAPlantedFault) {
    Checker checker;
    const auto fails = [&](Sample sample) {
        checker.expect(sample);
        for (Inst& inst : sample.module.program.insts) inst.op = inst.op == Op::fsub ? Op::fadd : inst.op;
        return checker.check(test::configurations()[0]).has_value();
    };
    uint64_t seed = 0;
    while (seed < 200 && (generate(seed).module.program.size() < 400 || !fails(generate(seed)))) ++seed;
    ASSERT_LT(seed, 200);
    const Sample small = shrink(generate(seed), fails);
    EXPECT_TRUE(fails(small));
    EXPECT_TRUE(uses(small.module.program, Op::fsub));
    EXPECT_LT(small.module.program.size(), generate(seed).module.program.size() / 2) << describe(small);
    EXPECT_EQ(small.runs.size(), 1);
}

}  // namespace
}  // namespace heddle::fuzz
