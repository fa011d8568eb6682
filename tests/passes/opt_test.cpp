// The passes that reshape the program of one work-item.
#include <bit>

#include "opt/ranges.h"
#include "passes/passes.h"

namespace heddle::test {
namespace {

TEST(BuildSsa, GivesPhisOnlyToVariablesThatChange) {
    Program p = program(R"(
        %steady = var %m
        %sum = var 0
        loop $l {
            %old = get %sum
            %done = ule %n, %old
            if %done {
                break $l
            }
            %step = get %steady
            %new = add %old, %step
            set %sum, %new
        }
        %total = get %sum
        store @out[%id * 4], %total)");
    build_ssa(p);
    validate(p);
    simplify(p);
    EXPECT_EQ(count(p, Op::var) + count(p, Op::get) + count(p, Op::set), 0);
    const Value loop = first(p, Op::loop);
    ASSERT_EQ(p.operands(loop).size(), 1) << print(p);
    const Inst& next = p[p.operands(p.repeat(loop))[0]];
    EXPECT_EQ(next.op, Op::add);
    EXPECT_EQ(p[next.args[0]].offset(), 4);
    EXPECT_EQ(next.args[1], loop + 1);
}

TEST(BuildSsa, LeavesAProgramWithoutVariables) { EXPECT_TRUE(keeps(build_ssa, "store @out[%id * 4], %n")); }

// Whether a loop that adds to @tile[%lid], and does `more`, still loads from it.
bool reloads(const std::string& more, const std::string& index = "%lid * 4") {
    const Pass pass = [](Program& p) {
        apply_facts(p, find_facts(p));
        promote_cells(p);
    };
    const std::string cell = "@tile[" + index + "]";
    const Program p = after(
        pass, counted("%n", "%old:i32 = load " + cell + "\n%new = add %old, %i\nstore " + cell + ", %new\n" + more));
    return std::any_of(p.insts.begin() + first(p, Op::loop), p.insts.end(),
                       [](const Inst& inst) { return inst.op == Op::load; });
}

TEST(PromoteCells, TakesOnlyAPlaceThatNothingElseCanReach) {
    EXPECT_FALSE(reloads(""));
    EXPECT_FALSE(reloads("store @out[%i * 4], %new"));
    EXPECT_TRUE(reloads("store @tile[%i * 4], %new"));
    EXPECT_TRUE(reloads("store @tile[%lid * 4 + 1], 1:i8"));
    EXPECT_TRUE(reloads("barrier"));
    EXPECT_TRUE(reloads("", "%id * 4"));
}

void promote(Program& p) {
    if (split_arrays(p)) build_ssa(p);
}

TEST(SplitArrays, ForwardsStoresAtConstantPlacesAndDropsThoseOutside) {
    EXPECT_TRUE(turns(promote, R"(
        store @array[0], %n
        store @array[12], %id
        store @array[16], %m
        %x:i32 = load @array[0]
        %y:i32 = load @array[12]
        %outside:i32 = load @array[16]
        %difference = sub %x, %y
        %z = add %difference, %outside
        store @out[%id * 4], %z)",
                      "%z = sub %n, %id\n store @out[%id * 4], %z"));
}

TEST(SplitArrays, LeavesAnArrayWithAComputedIndex) {
    EXPECT_TRUE(keeps(promote, "store @array[0], %n\n %x:i32 = load @array[%m * 4]\n store @out[%id * 4], %x"));
}

std::string choice_of(const std::string& x) {
    return "%r = if %low {\n" + x + "\n yield %x\n } else {\n yield %m\n }\n store @out[%id * 4], %r";
}

TEST(ConvertIfs, MakesSelectsOfCheapArms) {
    EXPECT_TRUE(turns(convert_ifs, choice_of("%x = mul %id, 3"),
                      "%x = mul %id, 3\n %r = select %low, %x, %m\n store @out[%id * 4], %r"));
}

TEST(ConvertIfs, LeavesArmsThatAreDearOrTouchMemory) {
    EXPECT_TRUE(keeps(convert_ifs, choice_of("%q = udiv %id, %m\n %x = urem %q, %n")));
    EXPECT_TRUE(keeps(convert_ifs, choice_of("%x:i32 = load @in[%id * 4]")));
    EXPECT_TRUE(keeps(convert_ifs, choice_of("%x = mul %id, 3\n store @out[0], %x")));
}

std::string stores_then(const std::string& second_arm) {
    return "if %low {\n %i = mul %id, %m\n store @out[%i * 4], %n\n } else {\n %i = mul %id, %m\n" + second_arm + "\n}";
}

TEST(MergeStores, StoresOnceAfterArmsThatComputeOneIndex) {
    EXPECT_TRUE(turns(merge_stores, stores_then("store @out[%i * 4], 5"),
                      "%x = select %low, %n, 5\n %i = mul %id, %m\n store @out[%i * 4], %x"));
}

TEST(MergeStores, LeavesStoresThatDifferOrAreNotLast) {
    for (const char* arm : {"store @out[%id * 4], %id", "store @out[%i * 4 + 4], %id", "store @in[%i * 4], %id",
                            "store @out[%i * 4], 1.5", "store @out[%i * 4], %id volatile",
                            "store @out[%i * 4], %id\n store @out[0], %id"})
        EXPECT_TRUE(keeps(merge_stores, stores_then(arm))) << arm;
}

TEST(MergeStores, KeepsAStoreBeforeAFenceThatOtherWorkItemsPass) {
    EXPECT_TRUE(keeps(merge_stores, stores_then("fence\n store @out[%i * 4], 5")));
}

// The value of a sum of %a, %b and %c, which are 2, 3 and 5, and their products, with the count of its operations.
struct Fused {
    float value;
    int64_t fmas, others;
};

Fused fused(const std::string& sum) {
    Program p = after(fuse_multiplies, R"(
        %a:f32 = load @in[0]
        %b:f32 = load @in[4]
        %c:f32 = load @in[8]
        %ab = fmul %a, %b relaxed
        %bc = fmul %b, %c relaxed
        %ac = fmul %a, %c relaxed
        )" + sum + "\n store @out[0], %sum");
    const int64_t fmas = count(p, Op::fma), others = count(p, Op::fmul) + count(p, Op::fadd) + count(p, Op::fsub);
    for (Inst& inst : p.insts) {
        if (inst.op != Op::load) continue;
        const float known = std::array{2.F, 3.F, 5.F}.at(inst.offset() / 4);
        inst = {.op = Op::constant, .type = Type::f32, .imm = std::bit_cast<uint32_t>(known)};
    }
    simplify(p);
    const Value stored = p[first(p, Op::store)].args[2];
    EXPECT_TRUE(p.is_constant(stored));
    return {std::bit_cast<float>(p[stored].low()), fmas, others};
}

TEST(WidenHalves, RoundsOnlyWhereARelaxedResultLeaves) {
    const auto sum = [](const std::string& flags) {
        return after(widen_halves,
                     "%zero:f16 = load @in[0]\n%sum = var %zero\n" +
                         counted("%n", "%x:f16 = load @in[%i * 2]\n%old = get %sum\n%new = fadd %old, %x " + flags +
                                           "\nset %sum, %new") +
                         "%total = get %sum\nstore @out[0], %total");
    };
    const Program relaxed = sum("relaxed"), strict = sum("");
    EXPECT_EQ(relaxed[first(relaxed, Op::fadd)].type, Type::f32);
    EXPECT_EQ(count(relaxed, Op::fconvert), 3);  // two loads and the store
    EXPECT_EQ(strict[first(strict, Op::fadd)].type, Type::f16);
    EXPECT_EQ(count(strict, Op::fconvert), 0);
}

TEST(FuseMultiplies, KeepsTheSignOfEveryTerm) {
    const std::tuple<std::string, float, int> cases[] = {
        {"%sum = fadd %ab, %c relaxed", 11, 1},
        {"%sum = fsub %ab, %c relaxed", 1, 1},
        {"%sum = fsub %c, %ab relaxed", -1, 1},
        {"%x = fsub %ab, %bc relaxed\n %sum = fadd %x, 100 relaxed", 91, 2},
        {"%x = fsub %bc, %ac relaxed\n %y = fsub %ab, %x relaxed\n %sum = fadd %y, 100 relaxed", 101, 3},
        {"%x = fadd %bc, %ac relaxed\n %y = fsub %ab, %x relaxed\n %sum = fadd %y, 100 relaxed", 81, 3},
    };
    for (const auto& [sum, value, fmas] : cases) {
        const Fused got = fused(sum);
        EXPECT_EQ(got.value, value) << sum;
        EXPECT_EQ(got.fmas, fmas) << sum;
        EXPECT_EQ(got.others, 0) << sum;
    }
}

TEST(FuseMultiplies, LeavesStrictOperationsAndProductsThatAreNeededAnyway) {
    EXPECT_EQ(fused("%sum = fadd %ab, %c").fmas, 0);
    EXPECT_EQ(fused("%strict = fmul %a, %a\n %sum = fadd %strict, %c relaxed").fmas, 0);
    EXPECT_EQ(fused("%x = fadd %ab, %c relaxed\n %sum = fdiv %x, %ab").fmas, 0);
}

void unroll(Program& p) { unroll_loops(p, 100); }

TEST(UnrollLoops, CopiesTheBodyOnceForEachTrip) {
    EXPECT_TRUE(turns(unroll, counted("3", "store @out[%i * 8], %id"),
                      "store @out[0], %id\n store @out[8], %id\n store @out[16], %id"));
    EXPECT_EQ(count(after(unroll, counted("0", "store @out[%i * 8], %id")), Op::store), 0);
}

TEST(UnrollLoops, LeavesLoopsThatAreLongOrOfUnknownLength) {
    EXPECT_TRUE(keeps(unroll, counted("1000", "store @out[%i * 8], %id")));
    EXPECT_TRUE(keeps(unroll, counted("%n", "store @out[%i * 8], %id")));
}

TEST(UnrollLoops, GivesEachCopyOfAnInnerLoopItsOwnUnchangingParameter) {
    // Straight from the text, where the parameter is still one. The private array makes the outer loop worth it.
    Program p = program(counted("3", R"(
        store @array[%i * 4], %i
        loop $inner (%j = 0, %same = %i) {
            %stop = ule %n, %j
            if %stop {
                break $inner
            }
            store @out[%j * 4], %same
            %later = add %j, 1
            repeat %later, %same
        })"));
    ASSERT_TRUE(unroll_loops(p, 100));
    validate(p);
    simplify(p);
    ASSERT_EQ(count(p, Op::loop), 3);
    for (Value loop = 0, copy = 0; copy < 3; ++copy) {
        loop = first(p, Op::loop, loop + 1);
        Value stored = p[first(p, Op::store, loop)].args[2];
        if (p[stored].op == Op::phi) stored = p.operands(loop)[p[stored].position()];
        EXPECT_TRUE(p.is_constant(stored, copy)) << print(p);
    }
}

TEST(MoveCode, HoistsInvariantArithmeticAndReadsOutOfLoops) {
    const std::string invariant = "%j = mul %id, %m\n %x:i32 = load @in[%j * 4]\n", store = "store @out[%i * 4], %x";
    EXPECT_TRUE(turns(move_code, counted("%n", invariant + store), invariant + counted("%n", store)));
}

TEST(MoveCode, SinksAValueIntoTheArmThatNeedsIt) {
    const Program p = after(move_code, "%x = udiv %id, %m\n if %low {\n store @out[%id * 4], %x\n }");
    EXPECT_TRUE(p.contains(first(p, Op::if_), first(p, Op::udiv)));
}

TEST(MoveCode, LeavesReadsOfMemoryThatChanges) {
    EXPECT_TRUE(keeps(move_code, counted("%n", "%x:i32 = load @out[%id * 4]\n store @out[%i * 4], %x")));
}

TEST(MoveCode, KeepsAnUncheckedReadBehindTheExitThatGuardsIt) {
    Program p = after(simplify, counted("%n", "%x:i32 = load @in[%id * 4]\n store @out[%i * 4], %x"));
    p.insts[first(p, Op::load, first(p, Op::loop))].flags |= flag::in_bounds;
    move_code(p);
    EXPECT_TRUE(p.contains(first(p, Op::loop), first(p, Op::load, first(p, Op::if_))));
}

}  // namespace
}  // namespace heddle::test
