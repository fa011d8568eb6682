#include "runtime/specialisation.h"

#include <algorithm>
#include <ranges>

#include "spmd/nearby_gangs.h"

namespace heddle {
namespace {

// In each role. The last assumes nothing about the launch.
constexpr size_t most_variants = 4;
constexpr size_t most_trials = 32;

// The middle three quarters. Facts that hold all over it are about the interior, and are no accident of one place.
Box probe_of(Box box) {
    for (unsigned axis = 0; axis < 3; ++axis) {
        const uint32_t margin = box.length(axis) < 3 ? 0 : std::max(box.length(axis) / 8, 1U);
        box.begin[axis] += margin;
        box.end[axis] -= margin;
    }
    return box;
}

// The least margin that is enough, given that `enough` is. It bisects, trying the thin ones first.
template <class Test>
uint32_t least_margin(uint32_t enough, const Test& is_enough) {
    for (uint32_t too_thin = 0, margin = 0; too_thin < enough;
         margin = std::min((too_thin + enough) / 2, 4 * too_thin)) {
        if (is_enough(margin)) {
            enough = margin;
        } else {
            too_thin = margin + 1;
        }
    }
    return enough;
}

}  // namespace

Specialisation::Specialisation(Program optimised, bool spans_groups, Fold fold, const Pipeline& pipeline,
                               const std::string& name)
    : program_(std::move(optimised)), spans_groups_(spans_groups), fold_(fold), pipeline_(pipeline), name_(name) {}

Facts Specialisation::facts_in(Situation launch, Box box) const {
    for (unsigned axis = 0; axis < 3 && !spans_groups_; ++axis) {
        box.begin[axis] *= program_.group_size[axis];
        box.end[axis] *= program_.group_size[axis];
    }
    launch.items = box;
    return find_facts(program_, launch);
}

// A small box may have stronger facts in place of those that always hold.
bool Specialisation::allows(const Facts& found, const Facts& assumed) const {
    return implies(found, assumed) || assumed == general_;
}

Box Specialisation::busy_part(const Situation& launch, Box whole) const {
    const auto is_busy = [&](const Box& slab) {
        const Facts facts = facts_in(launch, slab);
        for (Value v = 1; v < program_.size(); ++v) {
            if (has(program_[v].op, property::effect) && facts[v].kind != Fact::Kind::unreachable) return true;
        }
        return false;
    };
    // A work-item with no effect of its own may still hand values to its subgroup.
    for (unsigned axis = 0; axis < 3 && spans_groups_ && program_.subgroup_size == 1; ++axis) {
        whole.end[axis] -= least_margin(whole.length(axis) - 1, [&](uint32_t margin) {
            Box slab = whole;
            slab.begin[axis] = whole.end[axis] - margin - 1;
            return is_busy(slab);
        });
    }
    return whole;
}

// Moves each side of the box out as far as the facts hold.
Box Specialisation::grow(const Situation& launch, const Facts& assumed, const Box& whole, Box box) const {
    const auto holds = [&](const Box& candidate) { return allows(facts_in(launch, candidate), assumed); };
    if (holds(whole)) return whole;
    for (unsigned axis = 0; axis < 3; ++axis) {
        for (const bool upper : {false, true}) {
            Box trial = box;
            uint32_t& side = (upper ? trial.end : trial.begin)[axis];
            const uint32_t edge = (upper ? whole.end : whole.begin)[axis];
            const auto leave = [&](uint32_t margin) { side = upper ? edge - margin : edge + margin; };
            leave(least_margin(upper ? edge - side : side - edge, [&](uint32_t margin) {
                leave(margin);
                return holds(trial);
            }));
            box = trial;
        }
    }
    return box;
}

size_t Specialisation::count_variants(unsigned role) const {
    return std::ranges::count(variants_, role, &Variant::role) - (role == interior_role ? trials_ : 0);
}

Variant& Specialisation::compile(Facts facts, unsigned role, const GangRequest& request) {
    Program p = program_;
    pipeline_.apply_facts(p, facts);
    MachineCode code = pipeline_.generate(std::move(p), request, role == interior_role);
    const char* suffix = role == interior_role ? ".interior" : ".border";
    return variants_.emplace_back(std::move(facts), role, std::move(code), name_ + suffix);
}

Variant* Specialisation::find_interior(const Situation& launch, const Box& whole, bool may_compile, Box& box,
                                       bool& is_provisional) {
    const Box probe = probe_of(whole);
    Facts facts = facts_in(launch, probe);
    const size_t rivals = count_variants(interior_role);
    Variant* found = nullptr;
    bool fits = false;
    for (Variant& variant : std::views::reverse(variants_)) {
        if (fits || variant.role != interior_role || variant.on_trial || !allows(facts, variant.assumed)) continue;
        fits = implies(variant.assumed, facts) &&
               2 * whole_gangs_in(whole, variant.routine.gang).volume() > whole.volume();
        if (fits || found == nullptr) found = &variant;
    }
    const bool wants_more = !fits && rivals < most_variants;
    is_provisional = wants_more && !may_compile;
    if (!wants_more || !may_compile) {
        if (found != nullptr) box = grow(launch, found->assumed, whole, probe);
        return found;
    }
    if (rivals + 1 == most_variants) facts = general_ = find_facts(program_);
    box = grow(launch, facts, whole, probe);
    GangRequest request = pipeline_.request_gang(spans_groups_, box.lengths());
    request.room = box;
    return &compile(std::move(facts), interior_role, request);
}

const Variant& Specialisation::find_border(const Situation& launch, unsigned axis, const Box& cover,
                                           const Extent& slab) {
    Facts facts = facts_in(launch, cover);
    for (const Variant& variant : variants_) {
        const bool serves = variant.role == axis || (!spans_groups_ && implies(variant.assumed, facts));
        if (serves && allows(facts, variant.assumed)) return variant;
    }
    if (count_variants(axis) + 1 == most_variants) facts = general_ = find_facts(program_);
    return compile(std::move(facts), axis, pipeline_.request_gang(spans_groups_, slab));
}

std::vector<Gang> Specialisation::alternatives(const Variant& variant, const Box& room) const {
    const Routine& routine = variant.routine;
    const bool is_free = pipeline_.options().gang_registers == 0 && pipeline_.phases().is_enabled("tune");
    if (trials_ == most_trials || !routine.gang.thorough || !is_free) return {};
    return nearby_gangs(program_, pipeline_.target()->machine, routine.gang, room, routine.traits);
}

Variant& Specialisation::recompile(const Variant& variant, const Gang& gang) {
    for (Variant& known : variants_) {
        if (known.role == interior_role && known.routine.gang == gang && known.assumed == variant.assumed) return known;
    }
    Variant& made = compile(variant.assumed, interior_role, {.thorough = true, .exact = &gang});
    made.on_trial = true;
    ++trials_;
    return made;
}

}  // namespace heddle
