// Decides when a kernel is compiled again for a launch. Time that slower code has cost, or is about to, pays for each
// compile: first of the interior, then of the borders, then of the gangs that the tuner tries.
#pragma once
#include <memory>
#include <mutex>

#include "runtime/specialisation.h"
#include "runtime/tuner.h"

namespace heddle {

// Any number of threads may use it at once. Routines live as long as it does, and their number is capped.
class Specialiser {
public:
    Specialiser(Program prepared, bool spans_groups, const Pipeline& pipeline, std::string name);

    // Runs the baseline, if the launch is sure to take no longer than looking for better code would.
    bool run_if_tiny(const Extent& first_group, const Extent& groups, const std::byte* arguments) const {
        const auto [x, y, z] = groups;
        if (std::max({x, y, z}) > tiny_groups_ || uint64_t{x} * y * z > tiny_groups_) return false;
        baseline_.run(arguments, whole_box(first_group, groups));
        return true;
    }

    // A plan suits every launch with the same key.
    using Key = std::vector<uint32_t>;
    bool update_key(const Launch& launch, Key& key) const;  // says whether that changed it
    // The caller has run its last plan for this key `unrecorded` more times, for about `unrecorded_ns` in all.
    Plan plan(const Launch& launch, const Key& key, unsigned unrecorded, double unrecorded_ns);
    // Tells it how long a plan took, summed over the threads.
    void record(const Key& key, const Plan& plan, double ns);

    const Routine& latest() const;
    double compile_ms() const;  // spent on plans and variants

private:
    using Fixed = std::vector<std::optional<uint32_t>>;
    using Constants = std::vector<std::pair<uint32_t, uint32_t>>;
    struct Known {
        Fixed fixed;
        uint32_t traits;  // of the launches that it may run
        std::unique_ptr<Specialisation> specialisation;
    };
    struct Remembered {
        Key key;
        Specialisation* specialisation = nullptr;
        Plan plan{};
        Box room{};  // where the facts of its interior hold
        Variant* best = nullptr;
        Variant* challenger = nullptr;
        bool is_provisional = false;
        std::array<double, 4> owed_ns{};  // by role: spent in code that a compile would improve; negative once it has
        Tuner tuner{};
    };

    Box whole_box(const Extent& first_group, const Extent& groups) const {
        const auto [x, y, z] = first_group;
        const auto [width, height, depth] = units_;
        return {{x * width, y * height, z * depth},
                {(x + groups[0]) * width, (y + groups[1]) * height, (z + groups[2]) * depth}};
    }
    Box whole_box(const Launch& launch) const { return whole_box(launch.first_group, launch.groups); }
    bool buffers_are_disjoint(const Launch& launch) const;
    Situation situation_of(const Launch& launch, Constants& constants) const;
    bool can_afford(double ns, double price_ns) const;
    Specialisation* find_specialisation(const Launch& launch, const Key& key, bool may_compile);
    bool make_plan(Remembered& made, const Launch& launch, bool may_compile);
    void compile_border(Remembered& remembered, const Launch& launch, unsigned axis, const Extent& slab);
    void improve_borders(Remembered& remembered, const Launch& launch, unsigned launches);
    void tune(Remembered& remembered);
    void walk_blindly(Remembered& remembered);
    static void use(Remembered& remembered, const Variant& interior);

    const Program prepared_;
    const bool spans_groups_;
    const Extent units_;  // of a box, in a group
    const Pipeline& pipeline_;
    const std::string name_;
    const Routine baseline_;
    const double compile_ns_;  // roughly, for one variant
    std::vector<Value> parameters_;
    std::vector<Accumulator> accumulators_;
    struct SlotUse {
        uint32_t slot;
        bool written, declared_disjoint;
    };
    std::vector<SlotUse> slots_;
    bool has_raw_pointers_ = false;
    uint32_t tiny_groups_ = 0;

    mutable std::mutex mutex_;
    std::vector<Known> known_;
    std::vector<std::unique_ptr<Remembered>> plans_;  // the most recently used first
    const Routine* latest_ = &baseline_;
    double baseline_ns_per_unit_;
    enum class Timed : uint8_t { nothing, interior, baseline } timed_ = Timed::nothing;  // what that comes from
    double compile_ms_ = 0;
    double owed_ns_ = 0;  // spent in the baseline since the last compile
};

}  // namespace heddle
