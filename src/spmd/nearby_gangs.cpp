#include "spmd/nearby_gangs.h"

#include <algorithm>

#include "spmd/uniformity.h"

namespace heddle {
namespace {

// Code that is longer than this is not made wider.
constexpr uint32_t most_instructions = 6000;
// With fewer, the data is likely to stay in the caches.
constexpr double fewest_uncached_items = 1e6;

void add_widths(const Gang& gang, const CodeTraits& traits, std::vector<Gang>& gangs) {
    const uint32_t count = traits.widest_registers;
    for (const uint32_t registers : {2 * count, count / 2, count, count / 4}) {
        Gang& added = gangs.emplace_back(gang);
        added.registers[0] = registers;
        added.per_region = false;
    }
}

void add_shapes(const Gang& gang, std::vector<Gang>& gangs) {
    const auto [x, y, z] = gang.registers;
    const auto half = [](uint32_t n) { return n / 2; };
    const auto third_more = [](uint32_t n) { return n % 2 == 0 ? 3 * n / 2 : 0; };
    const auto quarter_less = [](uint32_t n) { return n % 4 == 0 ? 3 * n / 4 : 0; };
    const Extent shapes[] = {{2 * x, y, z},           {x, 2 * y, z},         {half(x), y, z},
                             {x, half(y), z},         {half(x), 2 * y, z},   {2 * x, half(y), z},
                             {x, y, 2 * z},           {x, y, half(z)},       {third_more(x), y, z},
                             {quarter_less(x), y, z}, {x, third_more(y), z}, {x, quarter_less(y), z}};
    for (const Extent& registers : shapes) gangs.emplace_back(gang).registers = registers;
}

// Where lanes go their own ways, in control or in memory, those of a compact gang differ less.
void add_for_divergence(const Machine& machine, const Gang& gang, std::vector<Gang>& gangs) {
    gangs.push_back({.spans_groups = true, .thorough = true, .scalar = true});
    Gang& turned = gangs.emplace_back(gang);
    const uint32_t across = gang.lanes[0] == machine.lanes ? std::min(machine.lanes / 2, 4U) : machine.lanes;
    turned.lanes = {across, machine.lanes / across, 1};
}

}  // namespace

std::vector<Gang> nearby_gangs(const Program& p, const Machine& machine, const Gang& gang, const Box& room,
                               const CodeTraits& traits) {
    std::vector<Gang> gangs;
    if (gang.loop_registers != 0 && gang.loop_registers < most_loop_registers)
        gangs.emplace_back(gang).loop_registers *= 2;
    if (gang.scalar) return gangs;
    if (traits.could_spread) gangs.push_back(spreading_gang);
    if (traits.could_guess) gangs.emplace_back(gang).guesses = !gang.guesses;
    // A wider gang is there to be interleaved.
    Gang plain = gang;
    plain.untangles = false;
    gang.spans_groups ? add_shapes(plain, gangs) : add_widths(plain, traits, gangs);
    if (traits.is_tangled) gangs.emplace_back(gang).untangles = !gang.untangles;
    const bool is_irregular = traits.could_guess || (p.uses(Op::loop) && Uniformity(p).diverges());
    if (gang.spans_groups && is_irregular) add_for_divergence(machine, gang, gangs);
    const double volume = room.volume() * (gang.spans_groups ? 1 : p.group_items());
    if (machine.prefetches && volume >= fewest_uncached_items) gangs.emplace_back(gang).prefetches = !gang.prefetches;
    std::erase_if(gangs, [&](const Gang& other) {
        const unsigned count = other.register_count();
        if (count < subgroup_registers(p, machine) || count > most_registers) return true;
        if (other.lanes[0] < std::min(p.subgroup_size, machine.lanes)) return true;
        if (other.per_region) return false;
        if (other.registers == gang.registers && other.untangles != gang.untangles && !traits.is_tangled) return true;
        if (count > traits.widest_registers && traits.instructions > most_instructions) return true;
        if (!other.spans_groups) return padded_items(p, machine) / machine.lanes % count != 0;
        // What whole gangs leave over runs in slower code.
        return whole_gangs_in(room, other).volume() <= 0.9 * whole_gangs_in(room, gang).volume();
    });
    return gangs;
}

}  // namespace heddle
