// The passes that use what is known of a launch, and those that turn a work-item's program into a gang's.
#include "opt/fold_grid.h"
#include "opt/ranges.h"
#include "opt/spin_locks.h"
#include "passes/passes.h"
#include "spmd/passes.h"
#include "spmd/uniformity.h"

namespace heddle::test {
namespace {

// Both buffers hold 1000 words.
Facts facts_for(const Program& p, uint32_t begin, uint32_t end) {
    static constexpr BufferRange buffers[] = {{.size = 4000}, {.size = 4000}};
    return find_facts(p, {.items = {{begin, 0, 0}, {end, 1, 1}}, .buffers = buffers});
}

Fact fact_about(Op op, const std::string& text, uint32_t begin, uint32_t end) {
    const Program p = after(simplify, text);
    return facts_for(p, begin, end)[first(p, op)];
}

TEST(Facts, AnAccessIsInBoundsUpToItsLastByte) {
    EXPECT_EQ(fact_about(Op::store, "store @out[%id * 4], 1", 0, 1000), Fact{Fact::Kind::in_bounds});
    EXPECT_EQ(fact_about(Op::store, "store @out[%id * 4], 1", 0, 1001), Fact{});
    EXPECT_EQ(fact_about(Op::store, "store @out[%id * 4 + 1], 1", 0, 1000), Fact{});
    EXPECT_EQ(fact_about(Op::store, "%i = add %id, -1\n store @out[%i * 4], 1", 0, 10), Fact{});
    EXPECT_EQ(fact_about(Op::store, "%i = shl %id, 30\n store @out[%i * 4], 1", 0, 5), Fact{});
}

TEST(SpreadLoops, NeedsIterationsThatCannotMeet) {
    const auto spreads = [](const std::string& body) { return can_spread_loops(after(simplify, counted("%n", body))); };
    EXPECT_TRUE(spreads("%x:i32 = load @in[%i * 4 + 4]\n store @out[%i * 4], %x"));
    EXPECT_TRUE(spreads("%x:i32 = load @out[%i * 4]\n store @out[%i * 4 + 256], %x"));
    EXPECT_FALSE(spreads("%x:i32 = load @out[%i * 4]\n store @out[%i * 4 + 252], %x"));
    EXPECT_FALSE(spreads("%x:i32 = load @out[%m * 4]\n store @out[%i * 4], %x"));
    EXPECT_FALSE(spreads("%x:i32 = load @in[%i * 4]\n store @out[%id * 4], %x"));
    EXPECT_FALSE(spreads("%x = atomic_add @out[%i * 4], 1"));
}

TEST(SpinLocks, AreNotLoopsThatUpdateOrProbe) {
    const auto spins = [](const std::string& body) {
        return spins_on_a_lock(after(simplify, "loop $l (%i = %n) {\n" + body + R"(
            %won = eq %old, 0
            if %won {
                break $l
            }
            %next = add %i, 1
            repeat %next
        })"));
    };
    EXPECT_TRUE(spins("%old = atomic_swap @out[%id * 4], 1"));
    EXPECT_FALSE(spins("%old = atomic_swap @out[%i * 4], 1"));
    EXPECT_FALSE(spins("%old = atomic_add @out[0], 1"));
    EXPECT_FALSE(spins("%x:i32 = load @out[0]\n %old = atomic_swap @out[0], %x"));
    EXPECT_FALSE(spins("%old = atomic_swap @out[0], 1\n store @out[4], %old"));
}

TEST(Facts, RoundingDownKeepsARange) {
    const std::string text = "%base = and %id, -16\n %i = add %base, 15\n store @out[%i * 4], 1";
    EXPECT_EQ(fact_about(Op::store, text, 0, 992), Fact{Fact::Kind::in_bounds});
    EXPECT_EQ(fact_about(Op::store, text, 0, 993), Fact{});
}

TEST(Facts, AnIndexIsNarrowedByALaterBranch) {
    const std::string text = "%next = add %lid, 1\n %few = ult %lid, 63\n if %few {\n store @tile[%next * 4], 1\n }";
    EXPECT_EQ(fact_about(Op::store, text, 0, 64), Fact{Fact::Kind::in_bounds});
}

TEST(Facts, ARangeTestHoldsOnlyInItsOwnArm) {
    const auto guarded = [](const std::string& join) {
        return "%above = sle 0, %m\n %below = slt %m, 1000\n %test = " + join +
               " %above, %below\n if %test {\n store @out[%m * 4], 1\n }\n store @out[%m * 4], 2";
    };
    EXPECT_EQ(fact_about(Op::store, guarded("and"), 0, 1), Fact{Fact::Kind::in_bounds});
    EXPECT_EQ(fact_about(Op::store, guarded("or"), 0, 1), Fact{});
    const Program p = after(simplify, guarded("and"));
    EXPECT_EQ(facts_for(p, 0, 1)[first(p, Op::store, first(p, Op::end))], Fact{});
}

constexpr const char* clamped = R"(
    %left = add %id, -2
    %raised = smax %left, 0
    %x = smin %raised, 499
    store @out[2000000], %x)";

TEST(Facts, ClampsGoAwayInTheInteriorAlone) {
    const auto within = [](uint32_t begin, uint32_t end) {
        return [=](Program& p) { apply_facts(p, facts_for(p, begin, end)); };
    };
    EXPECT_TRUE(turns(within(2, 502), clamped, "%x = add %id, -2\n store @out[2000000], %x"));
    EXPECT_TRUE(keeps(within(1, 503), clamped));
}

TEST(Facts, CodeForABoxMayRunWithinItButNotBeyond) {
    const Program p = after(simplify, clamped);
    const Facts assumed = facts_for(p, 2, 502);
    EXPECT_TRUE(implies(facts_for(p, 100, 200), assumed));
    EXPECT_FALSE(implies(facts_for(p, 1, 502), assumed));
    EXPECT_FALSE(implies(facts_for(p, 2, 503), assumed));
}

TEST(Facts, AStridedLoopHasATripCountIfEveryWorkItemAgrees) {
    const auto strided = [](const char* end) { return counted(end, "store @out[%i * 4], 1", "%lid", "64"); };
    EXPECT_EQ(fact_about(Op::ule, strided("192"), 0, 64), (Fact{Fact::Kind::trips, 3}));
    EXPECT_EQ(fact_about(Op::ule, strided("193"), 0, 64), Fact{});
    EXPECT_EQ(fact_about(Op::ule, strided("191"), 0, 64), Fact{});
    Program p = after(simplify, strided("192"));
    EXPECT_FALSE(unroll_loops(p, 100));
    EXPECT_TRUE(apply_facts(p, find_facts(p)));
    EXPECT_TRUE(unroll_loops(p, 100));
    EXPECT_EQ(count(p, Op::store), 3);
}

TEST(Facts, ACounterThatMayWrapHasNoRange) {
    const std::string text = counted("0x7fffffff", "%sign = ashr %i, 31\n store @out[0], %sign", "%lid", "0x70000000");
    EXPECT_EQ(fact_about(Op::ule, text, 0, 64), Fact{});
}

Pass folding(uint32_t items) {
    return [items](Program& p) {
        if (const Fold fold = find_fold(p, items); fold.row != 0) fold_grid(p, fold);
    };
}

constexpr const char* cut_twice = R"(
    %x = urem %id, 20
    %rows = udiv %id, 20
    %y = and %rows, 3
    %z = ashr %rows, 2
    store @out[0], %x
    store @out[4], %y
    store @out[8], %z)";

TEST(FoldGrid, TurnsQuotientsAndRemaindersIntoIds) {
    const Fold fold = find_fold(after(simplify, cut_twice), 832);
    EXPECT_EQ(fold.box_for(832), (Box{.end = {20, 4, 10}}));
    EXPECT_TRUE(fold.suits(8000));
    EXPECT_FALSE(fold.suits(64));
    const Program p = after(folding(832), cut_twice);
    for (Value store = 0, axis = 0; axis < 3; ++axis) {
        store = first(p, Op::store, store + 1);
        EXPECT_EQ(p[p[store].args[2]], (Inst{.op = Op::global_id, .type = Type::i32, .imm = axis})) << print(p);
    }
}

TEST(FoldGrid, LeavesRowsThatAreShortUnknownShiftedOrLongerThanTheLaunch) {
    for (const char* cut : {"%x = urem %id, 3", "%x = urem %id, %n", "%next = add %id, 1\n %x = urem %next, 20",
                            "%x = urem %id, 1000", "%x = and %id, 30"})
        EXPECT_TRUE(keeps(folding(960), std::string(cut) + "\n store @out[0], %x")) << cut;
}

TEST(Uniformity, ACounterVariesOnlyAfterALoopThatLanesLeaveApart) {
    const auto loop_to = [](const std::string& end) {
        return after(simplify, "%last = loop $l (%i = 0) {\n %done = ule " + end + R"(, %i
                if %done {
                    break $l %i
                }
                %next = add %i, 1
                repeat %next
            }
            store @out[%id * 4], %last)");
    };
    for (const bool apart : {false, true}) {
        const Program p = loop_to(apart ? "%id" : "%n");
        const Uniformity uniformity(p);
        const Value loop = first(p, Op::loop);
        EXPECT_FALSE(uniformity.varies(loop + 1));
        EXPECT_EQ(uniformity.varies(p[loop].end() + 1), apart);
        EXPECT_EQ(uniformity.is_masked(loop), apart);
        EXPECT_EQ(uniformity.leaks(first(p, Op::if_)), apart);
        EXPECT_EQ(uniformity.diverges(), apart);
    }
}

TEST(Uniformity, AnIdVariesOnlyAlongTheGangsAxes) {
    const Program p = after(simplify, "%y = global_id.1\n %x:i32 = load @in[%y * 4]\n store @out[0], %x");
    EXPECT_FALSE(Uniformity(p, 1).varies(first(p, Op::load)));
    EXPECT_TRUE(Uniformity(p, 3).varies(first(p, Op::load)));
}

constexpr Gang full_gang{.lanes = {8, 1, 1}, .always_full = true};

void mask(Program& p) { lower_masks(p, full_gang); }

TEST(LowerMasks, TurnsAVaryingBranchIntoAMask) {
    EXPECT_TRUE(turns(mask, "if %low {\n store @out[%id * 4], %m\n }", "store @out[%id * 4], %m if %low"));
}

TEST(LowerMasks, RunsALoopWhileAnyLaneIsOn) {
    const Program p = after(mask, counted("%id", "store @out[%i * 4], %id"));
    EXPECT_FALSE(Uniformity(p).diverges());
    EXPECT_TRUE(p.contains(first(p, Op::loop), first(p, Op::any)));
    EXPECT_FALSE(p.is_true(p[first(p, Op::store)].args[1]));
}

TEST(LowerMasks, LeavesUniformBranchesAndMasksOnlyAGangThatMayBePartial) {
    const std::string text = "%same = eq %n, %m\n if %same {\n store @out[%id * 4], %m\n }";
    EXPECT_TRUE(keeps(mask, text));
    const Program p = after([](Program& partial) { lower_masks(partial, {.lanes = {8, 1, 1}}); }, text);
    EXPECT_EQ(count(p, Op::if_), 1);
    EXPECT_EQ(p[p[first(p, Op::store)].args[1]].op, Op::is_item);
}

void split(Program& p) { split_at_barriers(p, full_gang, 64); }

TEST(SplitAtBarriers, SavesWhatWasLoadedAndRecomputesWhatComesFromIds) {
    const size_t declared = program("").memories.size();
    for (const bool loaded : {false, true}) {
        const Program p = after(split, std::string(loaded ? "%x:i32 = load @out[%id * 4]" : "%x = mul %id, 3") +
                                           "\n store @tile[%lid * 4], %x\n barrier\n store @out[%id * 4], %x");
        EXPECT_EQ(count(p, Op::barrier), 0);
        EXPECT_EQ(count(p, Op::each), 2);
        ASSERT_EQ(p.memories.size(), declared + (loaded ? 1 : 0));
        EXPECT_EQ(loaded ? p.memories.back().size : count(p, Op::mul), loaded ? 64 * 4 : 2);
    }
}

TEST(SplitAtBarriers, RunsALoopWithABarrierOnceForTheGroup) {
    const Program p = after(split, counted("%n", "store @tile[%lid * 4], %i\n barrier"));
    EXPECT_EQ(count(p, Op::each), 1);
    EXPECT_TRUE(p.contains(first(p, Op::loop), first(p, Op::each)));
}

TEST(SplitAtBarriers, LeavesAProgramWithoutOne) { EXPECT_TRUE(keeps(split, "store @tile[%lid * 4], %id\n fence")); }

}  // namespace
}  // namespace heddle::test
