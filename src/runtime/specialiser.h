// Compiles a kernel again for the launches that are long enough to pay for it.
//
// A specialisation fixes some of the kernel's parameters. A variant of it also assumes facts (opt/ranges.h) that hold
// away from the edges of one launch. A plan says, for one launch, in which box a variant's facts hold and what runs
// the rest. Every variant gives the same bits.
#pragma once
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/routine.h"

namespace heddle {

struct Plan {
    const Routine* interior = nullptr;  // runs `box`, which is a whole number of its gangs
    Box box{};
    const Routine* border = nullptr;  // runs the rest
    double ns_per_unit = 0;           // thread time for each work-item or group of the box, when it last ran
};

// Any number of threads may use it at once. Routines live as long as it does, and their number is capped.
class Specialiser {
public:
    Specialiser(Program prepared, bool spans_groups, const Pipeline& pipeline, const CompileOptions& options,
                std::string name);

    // The box of a launch, in the units that its routines count.
    Box whole_box(const Launch& launch) const;

    using Key = std::vector<uint32_t>;
    Plan plan(const Launch& launch, Key& key);
    // Tells it how long a plan took, summed over the threads.
    void record(const Key& key, const Plan& plan, const Box& whole, double ns);

    const Routine& latest() const;
    double compile_ms() const;  // spent on plans and variants

private:
    using Fixed = std::vector<std::optional<uint32_t>>;
    struct Variant {
        Variant(Facts facts, bool border, MachineCode code, std::string_view name)
            : assumed(std::move(facts)), is_border(border), routine(std::move(code), name) {}

        Facts assumed;
        bool is_border;
        Routine routine;
    };
    struct Specialisation {
        Fixed fixed;
        bool disjoint;
        Program program;
        std::deque<Variant> variants{};
    };
    struct Remembered {
        Key key;
        Plan plan;
        Specialisation* specialisation;
    };

    bool buffers_are_disjoint(const Launch& launch) const;
    void make_key(const Launch& launch, Key& key) const;
    bool can_afford(double expected_ns, double price_ns) const;
    Specialisation* find_specialisation(const Key& key, bool may_compile);
    Facts facts_in(const Specialisation& specialisation, const Launch& launch, Box box) const;
    const Variant* find_variant(Specialisation& specialisation, const Launch& launch, const Box& box, bool is_border,
                                bool may_compile);
    Box grow(const Specialisation& specialisation, const Variant& variant, const Launch& launch, Box box) const;
    Remembered make_plan(const Launch& launch, const Key& key, bool may_compile);
    void improve_border(Remembered& remembered, const Launch& launch);

    const Program prepared_;
    const bool spans_groups_;
    const Pipeline& pipeline_;
    const CompileOptions& options_;
    const std::string name_;
    const Routine baseline_;
    const double compile_ns_;  // roughly, for one variant
    std::vector<Value> parameters_;
    struct SlotUse {
        uint32_t slot;
        bool written, declared_disjoint;
    };
    std::vector<SlotUse> slots_;
    bool has_raw_pointers_ = false;

    mutable std::mutex mutex_;
    std::deque<Specialisation> specialisations_;
    std::vector<Remembered> plans_;  // the most recently used first
    const Routine* latest_ = &baseline_;
    double baseline_ns_per_unit_;
    bool measured_ = false;
    double compile_ms_ = 0;
    double owed_ns_ = 0;  // spent in the baseline since the last compile
};

}  // namespace heddle
