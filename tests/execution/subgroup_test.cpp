#include "builtins/subgroup.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "execution/execution.h"

namespace heddle::test {
namespace {

using namespace lang;

constexpr uint32_t groups = 2, untouched = 0xdeadbeef;

struct Layout {
    Extent group;
    uint32_t subgroup;

    uint32_t items() const { return group[0] * group[1] * group[2]; }
};
constexpr Layout layouts[] = {{{64, 1, 1}, 8}, {{8, 1, 1}, 8}, {{7, 3, 2}, 16}, {{40, 1, 1}, 32}, {{3, 1, 1}, 1}};

// What one work-item can see of the others that run with it.
struct Peers {
    uint32_t own = 0, lane = 0;
    std::vector<std::pair<uint32_t, uint32_t>> lanes_and_values{};

    uint32_t sum(uint32_t first, uint32_t end) const {
        uint32_t total = 0;
        for (const auto& [l, value] : lanes_and_values) total += l >= first && l < end ? value : 0;
        return total;
    }
    uint32_t at(uint32_t l) const { return sum(l, l + 1); }
    uint32_t mask(const std::function<bool(uint32_t)>& holds) const {
        uint32_t bits = 0;
        for (const auto& [l, value] : lanes_and_values) bits |= holds(value) ? 1U << l : 0;
        return bits;
    }
    uint32_t first_lane() const { return lanes_and_values[0].first; }
};

bool takes_part(uint32_t x) { return x % 3 != 0; }
UInt number(Handle flag) { return select(Bool(flag), 1, UInt(*flag.builder, flag.builder->i32(0))); }

// Runs the formula in the work-items that take part, or in all of a group.
Words run_formula(const CompileOptions& options, Layout layout, bool diverges,
                  const std::function<Handle(UInt)>& formula) {
    Builder b(layout.group);
    b.set_subgroup_size(layout.subgroup);
    const UInt i = (UInt(b, b.id(Op::group_id)) * layout.items()) + UInt(b, b.id(Op::local_index));
    const UInt x(b, b.load(Type::i32, {b.add_memory({.slot = 0}), i.value, 4}));
    b.begin_if(diverges ? (x % 3 != 0).value : b.boolean(true));
    b.store({b.add_memory({.slot = 1}), i.value, 4}, formula(x).value);
    b.end();
    Words in = scrambled(groups * layout.items()), out(in.size(), untouched);
    run({{}, b.finish()}, options, {groups, 1, 1}, {in, out});
    return out;
}

// The peers are the subgroup's active work-items, or the whole group's.
void expect_formula(size_t configuration, bool in_subgroups, const std::function<Handle(UInt)>& formula,
                    const std::function<uint32_t(const Peers&, uint32_t size)>& reference) {
    for (const Layout& layout : layouts) {
        const Words in = scrambled(groups * layout.items());
        const uint32_t size = in_subgroups ? layout.subgroup : layout.items();
        const Words expected = tabulate(in.size(), [&](uint32_t i) {
            const uint32_t local = i % layout.items();
            Peers peers{in[i], local % size};
            for (uint32_t l = 0; l < size && local - peers.lane + l < layout.items(); ++l) {
                const uint32_t x = in[i - peers.lane + l];
                if (!in_subgroups || takes_part(x)) peers.lanes_and_values.emplace_back(l, x);
            }
            return !in_subgroups || takes_part(in[i]) ? reference(peers, size) : untouched;
        });
        EXPECT_EQ(run_formula(configurations()[configuration], layout, in_subgroups, formula), expected)
            << "subgroups of " << layout.subgroup;
    }
}

TEST_P(Execution, VotesSeeOnlyActiveLanes) {
    const auto odd = [](uint32_t x) { return x % 2 != 0; };
    expect_formula(
        GetParam(), true, [](UInt x) { return ballot(x % 2 != 0); },
        [&](const Peers& peers, uint32_t) { return peers.mask(odd); });
    expect_formula(
        GetParam(), true,
        [](UInt x) {
            return number(elect(*x.builder)) + (2 * number(subgroup_all(x % 3 != 0))) +
                   (4 * number(subgroup_any(x % 8 == 0))) + (8 * number(subgroup_all_equal(x % 3))) +
                   (16 * number(subgroup_fold(Fold::exclusive_scan, Op::xor_, x % 2 != 0)));
        },
        [&](const Peers& peers, uint32_t) {
            const bool any = peers.mask([](uint32_t x) { return x % 8 == 0; }) != 0;
            const bool equal = peers.mask([&](uint32_t x) { return x % 3 != peers.own % 3; }) == 0;
            return (peers.lane == peers.first_lane() ? 1 : 0) + 2 + (any ? 4 : 0) + (equal ? 8 : 0) +
                   (16 * (std::popcount(peers.mask(odd) & ((1U << peers.lane) - 1)) % 2));
        });
}

TEST_P(Execution, ShufflesReadOtherLanes) {
    expect_formula(
        GetParam(), true,
        [](UInt x) {
            const UInt lane = subgroup_lane(*x.builder), wide = (x.resize(64) << 32) | 5;
            return UInt(shuffle(x, lane ^ 9)) + (3 * UInt(shuffle(x, x >> 7))) + (5 * UInt(broadcast_first(x))) +
                   (7 * (UInt(shuffle(wide, x >> 3)) >> 32).resize(32)) +
                   (UInt(shuffle(wide, lane + 3)) >> 32).resize(32);
        },
        [](const Peers& p, uint32_t size) {
            return p.at((p.lane ^ 9) % size) + (3 * p.at((p.own >> 7) % size)) + (5 * p.at(p.first_lane())) +
                   (7 * p.at((p.own >> 3) % size)) + p.at((p.lane + 3) % size);
        });
}

uint32_t three_sums(const Peers& p, uint32_t size) {
    return p.sum(0, size) + (3 * p.sum(0, p.lane + 1)) + (5 * p.sum(0, p.lane));
}

TEST_P(Execution, SubgroupsReduceAndScan) {
    expect_formula(
        GetParam(), true,
        [](UInt x) {
            const auto sum = [&](Fold fold, uint32_t cluster = 0) {
                return UInt(subgroup_fold(fold, Op::add, x, cluster));
            };
            return sum(Fold::reduce) + (3 * sum(Fold::inclusive_scan)) + (5 * sum(Fold::exclusive_scan)) +
                   (7 * sum(Fold::reduce, 4));
        },
        [](const Peers& p, uint32_t size) {
            return three_sums(p, size) + (7 * p.sum(p.lane & ~3U, (p.lane | 3) + 1));
        });
}

TEST_P(Execution, GroupsReduceScanAndBroadcast) {
    expect_formula(
        GetParam(), false,
        [](UInt x) {
            Builder& b = *x.builder;
            // In a loop, so that the shared memory is used again.
            const Label loop = b.begin_loop(std::array{b.i32(0)});
            const UInt round(b, b.parameter(loop, 0)), y = x + 2 - round;
            const auto sum = [&](Fold fold) { return UInt(group_fold(fold, Op::add, y)); };
            const UInt result = sum(Fold::reduce) + (3 * sum(Fold::inclusive_scan)) + (5 * sum(Fold::exclusive_scan)) +
                                (7 * UInt(group_broadcast(y, round)));
            b.break_if((round == 2).value, loop, std::array{result.value});
            return UInt(b, b.end(std::array{(round + 1).value})[0]);
        },
        [](const Peers& p, uint32_t size) { return three_sums(p, size) + (7 * p.at(2)); });
}

TEST_P(Execution, FloatsAreSummedInOneOrder) {
    const Kernel kernel = compile(R"(group 32
subgroup 32
@xs = buffer slot=0
%i = local_index
%x:f32 = load @xs[%i * 4]
%sum = subgroup_reduce.32 fadd %x
store @xs[%i * 4], %sum)");
    std::vector<float> xs(32);
    std::ranges::transform(scrambled(32), xs.begin(), [](uint32_t bits) { return static_cast<float>(bits) * 1e-3F; });
    std::vector<float> tree = xs;
    for (size_t d = 16; d > 0; d /= 2) {
        for (size_t l = 0; l < d; ++l) tree[l] += tree[l + d];
    }
    run(kernel, {1, 1, 1}, {xs});
    EXPECT_EQ(xs, std::vector(32, tree[0]));
}

}  // namespace
}  // namespace heddle::test
