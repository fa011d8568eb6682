#include "runtime/kernel.h"
#include "spirv/harness.h"

namespace heddle::test {
namespace {

// A group of 20 leaves the last subgroup partial at every size.
constexpr int items = 20;

void expect_at_each_size(const std::string& body, const std::function<int32_t(int i, int first, int end)>& expected) {
    std::string extensions = "#extension GL_EXT_shader_subgroup_extended_types_int8 : require\n";
    for (const char* name : {"vote", "ballot", "arithmetic", "shuffle", "shuffle_relative", "clustered", "quad"})
        extensions += std::string("#extension GL_KHR_shader_subgroup_") + name + " : require\n";
    const Spirv module = shader("int", items, extensions, "uint lane = gl_SubgroupInvocationID;\n" + body);
    for (const int size : {8, 16, 32}) {
        SCOPED_TRACE(size);
        const auto at = [&](int i) { return expected(i, i & -size, std::min((i & -size) + size, items)); };
        expect_ints(module, tabulate(items, at),
                    {.options = {.subgroup_size = static_cast<uint32_t>(size)}, .optimise_too = size == 16});
    }
}

TEST(Subgroups, KnowTheirPlace) {
    expect_at_each_size(R"(
        subgroupBarrier();
        bool fits = gl_SubgroupID * gl_SubgroupSize + lane == i && gl_NumSubgroups == 19 / gl_SubgroupSize + 1 &&
                    subgroupBallotBitCount(gl_SubgroupGeMask) == gl_SubgroupSize - lane &&
                    (gl_SubgroupGtMask | gl_SubgroupEqMask) == gl_SubgroupGeMask &&
                    (gl_SubgroupLeMask ^ gl_SubgroupLtMask) == uvec4(1u << lane, 0, 0, 0);
        o[i] = fits ? int(gl_SubgroupLtMask.x) : -1;)",
                        [](int i, int first, int) { return (1 << (i - first)) - 1; });
}

TEST(Subgroups, VoteUnderDivergence) {
    expect_at_each_size(
        R"(
        if (i % 2 == 0) return;
        uvec4 mask = subgroupBallot(true);
        bool fits = subgroupAll(i % 2 == 1) && !subgroupAny(lane == 0) && subgroupAllEqual(ivec2(i & 1, 7)) &&
                    !subgroupAllEqual(vec2(7, i)) && subgroupElect() == (lane == 1) && subgroupInverseBallot(mask) &&
                    !subgroupBallotBitExtract(mask, 2) && subgroupBallotFindLSB(mask) == 1 &&
                    subgroupBallotInclusiveBitCount(mask) == subgroupBallotExclusiveBitCount(mask) + 1;
        o[i] = fits ? int(subgroupBallotFindMSB(mask) * 100 + subgroupBallotExclusiveBitCount(mask)) : -1;)",
        [](int i, int first, int end) { return i % 2 * ((100 * (end - first - 1)) + ((i - first) / 2)); });
}

TEST(Subgroups, Shuffle) {
    expect_at_each_size(R"(
        int up = subgroupShuffleUp(i, 1), down = subgroupShuffleDown(i, 1);
        bool fits = subgroupShuffleXor(i, 3) == (i ^ 3) && (lane == 0 || up == i - 1) && (i % 4 == 3 || down == i + 1) &&
                    subgroupQuadSwapVertical(i) == (i ^ 2) && subgroupQuadBroadcast(i, 2) == (i & ~3) + 2 &&
                    subgroupShuffle(dvec2(0, i), i % 3).y == subgroupBroadcastFirst(i) + i % 3 &&
                    subgroupQuadSwapHorizontal(i % 2 == 0) == (i % 2 == 1);
        o[i] = fits ? subgroupBroadcast(i, 3) : -1;)",
                        [](int, int first, int) { return first + 3; });
}

TEST(Subgroups, ReduceAndScan) {
    expect_at_each_size(R"(
        int first = i - int(lane);
        bool fits = subgroupMin(int8_t(i - 9)) == first - 9 && subgroupInclusiveMax(vec2(i, -i)) == vec2(i, -first) &&
                    subgroupExclusiveMul(2.0) == float(1 << lane) && subgroupClusteredOr(1 << (i & 3), 4) == 15 &&
                    subgroupInclusiveAnd(lane != 2) == (lane < 2) && subgroupInclusiveXor(1) == (~lane & 1) &&
                    subgroupMax(i % 2 == 0 ? 1.0 : intBitsToFloat(-1)) == 1.0;
        o[i] = fits ? subgroupAdd(i) : -1;)",
                        [](int, int first, int end) { return (first + end - 1) * (end - first) / 2; });
}

TEST(Debugging, AShaderPrintsAndReadsTheClock) {
    const Spirv module =
        shader("int", 2, "#extension GL_EXT_debug_printf : require\n#extension GL_ARB_shader_clock : require", R"(
        uint64_t start = packUint2x32(clock2x32ARB());
        if (i == 1) debugPrintfEXT("%d %.1v2f %ul %d", i, vec2(i, 2), 1ul << 40, clockARB() >= start ? 1 : 0);)");
    std::string printed;
    std::string again;
    Kernel(spirv::read(module), {}).launch({.buffers = std::array<BufferRange, 1>{}, .printed = &printed});
    Kernel(spirv::read(round_trip(module)), {}).launch({.buffers = std::array<BufferRange, 1>{}, .printed = &again});
    EXPECT_EQ(again, printed);
    EXPECT_EQ(printed, "1 1.0,2.0 1099511627776 1");
}

}  // namespace
}  // namespace heddle::test
