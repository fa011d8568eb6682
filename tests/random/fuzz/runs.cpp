// The launches of a program: grids, constants and the sizes of buffers.
#include <algorithm>

#include "random/fuzz/generator.h"

namespace heddle::fuzz {
namespace {

uint32_t near(Dice& dice, uint32_t n) {
    if (dice.percent(5)) return dice.one_of({0U, 1U, n / 2, 2 * n});
    return dice.percent(40) ? n : n + 2 - dice.below(std::min(n + 3, 20U));
}

// A wide grid has an interior, where a specialised kernel needs no checks.
Extent choose_groups(Dice& dice, const Plan& plan, uint32_t divisor) {
    const Extent size = plan.group_size;
    Extent groups{dice.between(1, 3), 1, 1};
    for (unsigned axis = 1; axis < plan.dimensions; ++axis) groups[axis] = dice.between(1, 2);
    const uint32_t period = plan.period * (plan.period_has_divisor ? std::max(divisor, 1U) : 1);
    if (dice.percent(period > 1 ? 85 : plan.is_blind ? 50 : 25)) {
        groups[0] = (dice.between(100, 300) / size[0]) + 1;
        if (plan.dimensions > 1) groups[1] = (dice.between(3, 12) / size[1]) + dice.between(1, 3);
    }
    const uint64_t affordable = dice.percent(10) ? 1500000 : 150000;
    const uint64_t group_cost = std::max<uint64_t>(plan.cost, 100) * size[0] * size[1] * size[2];
    while (group_cost * groups[0] * groups[1] * groups[2] > affordable && groups != Extent{1, 1, 1}) {
        uint32_t& count = dice.pick(groups);
        count = (count + 1) / 2;
    }
    // Whole periods, or a few work-items more, can be folded into rows.
    const uint32_t items = groups[0] * size[0];
    if (period > 1 && items >= period && dice.percent(80))
        groups[0] = (items - (items % period) + dice.one_of({0, 0, 1, 3}) + size[0] - 1) / size[0];
    return groups;
}

Contents choose_contents(Dice& dice, const Slot& slot, uint32_t items, uint32_t reach) {
    uint32_t size = slot.bytes_per_item * reach;
    if (slot.may_be_short) {
        const uint32_t exact = slot.bytes_per_item * items;
        size = dice.one_of({exact, exact, size, size, size, (2 * size) + 256, (4 * size) + 1024,
                            exact - dice.below(std::min(exact, 40U)), dice.below(exact)});
        if (dice.percent(4)) size = dice.one_of({0, 0, 1, 4});
    }
    if (slot.has_atomics) size &= ~7U;
    const auto side = dice.percent(75) ? test::GuardedBuffer::Side::end : test::GuardedBuffer::Side::start;
    return {.size = size, .fill = slot.fill, .phase = dice.below(4096), .side = side, .same_as = slot.same_as};
}

Run plan_run(Dice& dice, const Plan& plan) {
    const auto divisor = dice.one_of<uint32_t>({0, 1, 2, 3, 4, 7, 8, 8, 12, 16, 24, 32, 100});
    Run run{.groups = choose_groups(dice, plan, divisor)};
    const bool based = dice.percent(15);
    Extent length{}, end{};
    for (unsigned axis = 0; axis < 3; ++axis) {
        if (based && axis < plan.dimensions) run.first_group[axis] = dice.below(3);
        length[axis] = run.groups[axis] * plan.group_size[axis];
        end[axis] = length[axis] + (run.first_group[axis] * plan.group_size[axis]);
    }
    const uint32_t rows = ((end[2] - 1) * length[1]) + end[1], items = ((rows - 1) * length[0]) + end[0];
    Arguments& arguments = run.arguments = {.count = near(dice, items),
                                            .width = near(dice, end[0]),
                                            .height = near(dice, rows),
                                            .pitch = length[0] + dice.one_of({0, 0, 1, 8}),
                                            .trips = dice.below(8),
                                            .divisor = divisor};
    for (uint64_t& word : arguments.data) {
        word = dice.constant(dice.one_of({Type::i32, Type::i64, Type::f32, Type::f64}));
        if (word >> 32 == 0 && dice.percent(70)) word |= dice.constant(Type::f32) << 32;
    }
    const uint32_t reach = std::max(items, rows * arguments.pitch);
    for (const Slot& slot : plan.slots) run.buffers.push_back(choose_contents(dice, slot, items, reach));
    if (plan.pointer_slot) {
        arguments.pointer_cells = run.buffers[*plan.pointer_slot].size / plan.slots[*plan.pointer_slot].bytes_per_item;
    } else if (dice.percent(5)) {
        run.argument_bytes = dice.between(offsetof(Arguments, data), sizeof arguments);
    }
    return run;
}

}  // namespace

std::vector<Run> plan_runs(Dice& dice, const Plan& plan) {
    std::vector<Run> runs{plan_run(dice, plan), plan_run(dice, plan)};
    // A launch that differs from the last in just one thing must not get a variant that relied on it.
    if (!plan.pointer_slot && dice.percent(40)) {
        Run& run = runs.emplace_back(Run(runs.back()));
        if (dice.percent(50)) {
            uint32_t& size = dice.pick(run.buffers).size;
            size = size / 16 * 8;
        } else {
            *dice.one_of({&run.arguments.count, &run.arguments.width, &run.arguments.trips, &run.arguments.divisor}) ^=
                1;
        }
    }
    return runs;
}

}  // namespace heddle::fuzz
