// A kernel with some of its parameters fixed, and the variants of its machine code. A variant also assumes facts
// (opt/ranges.h), so it may run only the boxes of a launch in which they hold. Every variant gives the same bits.
#pragma once
#include <deque>
#include <string>

#include "runtime/plan.h"

namespace heddle {

// A plan's borders are named by their axes.
inline constexpr unsigned interior_role = 3;

struct Variant {
    Variant(Facts facts, unsigned its_role, MachineCode code, std::string_view name)
        : assumed(std::move(facts)), role(its_role), routine(std::move(code), name) {}

    const Facts assumed;
    const unsigned role;
    const Routine routine;
    bool on_trial = false;  // or it lost its trial
};

// Routines live as long as it does, and their number is capped.
class Specialisation {
public:
    Specialisation(Program optimised, bool spans_groups, Fold fold, const Pipeline& pipeline, const std::string& name);

    const Fold& fold() const { return fold_; }

    // Situation::items is ignored in all of these, and boxes count what routines do.

    // Without the far ends of a grid that was rounded up to whole groups, where work-items provably do nothing.
    Box busy_part(const Situation& launch, Box whole) const;
    // A variant for most of `whole`, and the box in which it may run. Null if there is none and it may not compile one.
    // `is_provisional` says that a compile would give a better one.
    Variant* find_interior(const Situation& launch, const Box& whole, bool may_compile, Box& box, bool& is_provisional);
    // A variant that may run all of `cover`, of which it gets slabs of the size `slab`.
    const Variant& find_border(const Situation& launch, unsigned axis, const Box& cover, const Extent& slab);

    // What the tuner may try in place of a variant that runs this box.
    std::vector<Gang> alternatives(const Variant& variant, const Box& room) const;
    Variant& recompile(const Variant& variant, const Gang& gang);

private:
    Facts facts_in(Situation launch, Box box) const;
    bool allows(const Facts& found, const Facts& assumed) const;
    Box grow(const Situation& launch, const Facts& assumed, const Box& whole, Box box) const;
    size_t count_variants(unsigned role) const;
    Variant& compile(Facts facts, unsigned role, const GangRequest& request);

    const Program program_;
    const bool spans_groups_;
    const Fold fold_;
    const Pipeline& pipeline_;
    const std::string& name_;
    std::deque<Variant> variants_;
    Facts general_;  // those that always hold, once a variant assumes no more
    size_t trials_ = 0;
};

}  // namespace heddle
