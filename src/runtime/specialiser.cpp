#include "runtime/specialiser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "ir/slots.h"
#include "opt/parameters.h"
#include "runtime/tiles.h"
#include "spmd/frame.h"

namespace heddle {
namespace {

// Past the first count, parameters that have differed are left open; the last specialisation fixes none.
constexpr size_t exact_specialisations = 12, most_specialisations = 16;
constexpr size_t most_plans = 256;
constexpr double tiny_ns = 40;
constexpr double shortest_typical_ns = 10e3;  // a gang that wins within the cache is a bad start for other launches
constexpr double planning_share = 0.1;        // of the price of a compile
constexpr double typical_gain = 4;            // of an interior over the baseline

// What a specialisation may rely on, other than parameters. A line is a launch along x alone, from the origin.
// `copied` says that each thread has its own copy of the accumulators.
enum Trait : uint32_t { disjoint = 1, line = 2, copied = 4 };

// Adds the time that it lives to a total.
class Stopwatch {
public:
    explicit Stopwatch(double& total_ms) : total_ms_(total_ms) {}
    ~Stopwatch() {
        total_ms_ += std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_).count();
    }
    Stopwatch(const Stopwatch&) = delete;
    Stopwatch& operator=(const Stopwatch&) = delete;

private:
    double& total_ms_;
    const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

double guess_ns_per_item(const Program& p, unsigned lanes) {
    double total = 0, weight = 1;
    unsigned depth = 0;
    for (const Inst& inst : p.insts) {
        if (inst.op == Op::loop) weight *= depth++ == 0 ? 32 : 4;
        if (inst.op == Op::end && p[inst.construct()].op == Op::loop) weight /= --depth == 0 ? 32 : 4;
        total += weight * info(inst.op).cost;
    }
    return 0.2 * (total + 4) / lanes;
}

MachineCode compile_baseline(const Program& prepared, bool spans_groups, const Pipeline& pipeline) {
    // When it is all that will ever run, it gets the optimisations that need no launch.
    const bool is_final = pipeline.options().specialise == Specialise::never;
    Program p = prepared;
    if (is_final) {
        pipeline.optimise(p);
        pipeline.apply_facts(p, find_facts(p));
    }
    return pipeline.generate(std::move(p), pipeline.request_gang(spans_groups, {1024, 1, 1}, !is_final), false);
}

uint32_t read_parameter(const Program& p, const Inst& load, const Launch& launch) {
    const Memory& memory = p.memories[load.memory];
    const bool is_bound = memory.space != Space::constants;
    const auto* data =
        is_bound ? static_cast<const std::byte*>(launch.buffers[memory.slot].data) : launch.constants.data();
    const size_t size = is_bound ? launch.buffers[memory.slot].usable_size() : memory.size;
    uint32_t value = 0;
    if (size_t{load.offset()} + 4 <= size) std::memcpy(&value, data + load.offset(), 4);
    return value;
}

std::string describe(const Gang& gang) {
    if (gang.loop_registers != 0) return fmt::format("{} registers along loops", gang.loop_registers);
    if (gang.scalar) return "one work-item";
    const std::string shape = gang.per_region ? "a width for each region"
                                              : fmt::format("{} registers of {} lanes", fmt::join(gang.registers, "x"),
                                                            fmt::join(gang.lanes, "x"));
    return shape + (gang.guesses ? ", guessing" : "") + (gang.untangles ? ", untangled" : "") +
           (gang.prefetches ? ", prefetching" : "");
}

// Both slabs along an axis, side by side.
Box slabs_of(const Plan& plan, unsigned axis) {
    Box slabs = plan.whole;
    slabs.end[axis] -= plan.box.length(axis);
    for (unsigned outer = axis + 1; outer < 3; ++outer) slabs.end[outer] = slabs.begin[outer] + plan.box.length(outer);
    return slabs;
}

}  // namespace

Specialiser::Specialiser(Program prepared, bool spans_groups, const Pipeline& pipeline, std::string name)
    : prepared_(std::move(prepared)),
      spans_groups_(spans_groups),
      units_(spans_groups ? prepared_.group_size : Extent{1, 1, 1}),
      pipeline_(pipeline),
      name_(std::move(name)),
      baseline_(compile_baseline(prepared_, spans_groups, pipeline), name_),
      compile_ns_(100e3 + (2e3 * prepared_.size())),
      baseline_ns_per_unit_(guess_ns_per_item(prepared_, pipeline.target()->machine.lanes) *
                            (spans_groups ? 1 : prepared_.group_items())) {
    std::vector<bool> written(prepared_.memories.size());
    for (const Inst& inst : prepared_.insts) {
        if (is_access(inst.op) && inst.op != Op::load) written[inst.memory] = true;
    }
    for (size_t i = 0; i < written.size(); ++i) {
        const Memory& memory = prepared_.memories[i];
        has_raw_pointers_ |= memory.space == Space::raw;
        if (has_slot(memory.space)) slots_.push_back({memory.slot, written[i], !memory.may_overlap()});
    }
    parameters_ = find_parameters(prepared_);
    accumulators_ = find_accumulators(prepared_);
    if (!prepared_.uses(Op::loop) && pipeline.options().specialise != Specialise::always)
        tiny_groups_ =
            static_cast<uint32_t>(tiny_ns / baseline_ns_per_unit_ / (spans_groups ? prepared_.group_items() : 1));
}

const Routine& Specialiser::latest() const {
    const std::scoped_lock lock(mutex_);
    return *latest_;
}

double Specialiser::compile_ms() const {
    const std::scoped_lock lock(mutex_);
    return compile_ms_;
}

bool Specialiser::buffers_are_disjoint(const Launch& launch) const {
    constexpr size_t most_compared = 64;
    if (has_raw_pointers_ || slots_.size() > most_compared) return false;
    for (const SlotUse& writer : slots_) {
        if (!writer.written || writer.declared_disjoint) continue;
        const BufferRange& x = launch.buffers[writer.slot];
        for (const SlotUse& other : slots_) {
            const BufferRange& y = launch.buffers[other.slot];
            const auto from_x = reinterpret_cast<uintptr_t>(y.data) - reinterpret_cast<uintptr_t>(x.data);
            if (&other != &writer && !other.declared_disjoint && (from_x < x.size || 0 - from_x < y.size)) return false;
        }
    }
    return true;
}

// All that a plan depends on: its traits, the parameters, the grid, and the sizes of the buffers.
[[gnu::flatten]] bool Specialiser::update_key(const Launch& launch, Key& key) const {
    const size_t size = 1 + parameters_.size() + launch.groups.size() + launch.first_group.size() + slots_.size();
    uint32_t changes = key.size() != size ? 1 : 0;
    key.resize(size);
    auto put = [&, next = key.data()](uint32_t word) mutable { changes |= std::exchange(*next++, word) ^ word; };
    const auto [x, y, z] = launch.first_group;
    const Extent& group = prepared_.group_size;
    const bool is_line =
        spans_groups_ && (x | y | z) == 0 && (launch.groups[1] | launch.groups[2] | group[1] | group[2]) == 1;
    const bool is_disjoint = buffers_are_disjoint(launch);
    const bool is_copied =
        is_disjoint && !accumulators_.empty() &&
        are_worth_copying(accumulators_, launch, Box{.end = launch.groups}.volume() * prepared_.group_items());
    put((is_disjoint ? disjoint : 0U) | (is_line ? line : 0U) | (is_copied ? copied : 0U));
    for (const Value load : parameters_) put(read_parameter(prepared_, prepared_[load], launch));
    for (const Extent* extent : {&launch.groups, &launch.first_group}) {
#pragma GCC unroll 3
        for (const uint32_t word : *extent) put(word);
    }
    for (const SlotUse& use : slots_) put(launch.buffers[use.slot].usable_size());
    return changes != 0;
}

// The analysis sees only the constants that are in the key.
Situation Specialiser::situation_of(const Launch& launch, Constants& constants) const {
    for (const Value load : parameters_) {
        const Inst& inst = prepared_[load];
        if (prepared_.memories[inst.memory].space == Space::constants)
            constants.emplace_back(inst.offset(), read_parameter(prepared_, inst, launch));
    }
    return {.groups = launch.groups, .buffers = launch.buffers, .constants = constants};
}

// Compiling once the slow code has cost as much as a compile never loses more than half.
bool Specialiser::can_afford(double ns, double price_ns) const {
    return pipeline_.options().specialise == Specialise::always || ns > price_ns;
}

Specialisation* Specialiser::find_specialisation(const Launch& launch, const Key& key, bool may_compile) {
    uint32_t traits = key[0];
    Fixed fixed(key.begin() + 1, key.begin() + 1 + std::ssize(parameters_));
    Fixed agreed = fixed;
    for (const Known& known : known_) {
        bool matches = (known.traits & ~traits) == 0;
        for (size_t i = 0; i < fixed.size(); ++i) {
            matches &= !known.fixed[i] || known.fixed[i] == fixed[i];
            if (known.fixed[i] != fixed[i]) agreed[i].reset();
        }
        const bool is_as_good =
            (traits & ~known.traits & (disjoint | copied)) == 0 || known_.size() == most_specialisations;
        if ((traits & line) != 0) matches &= known.specialisation->fold().suits(whole_box(launch).end[0]);
        if (matches && is_as_good) return known.specialisation.get();
    }
    if (!may_compile) return nullptr;
    if (known_.size() >= exact_specialisations) fixed = agreed;
    if (known_.size() + 1 == most_specialisations) std::tie(fixed, traits) = std::pair(Fixed(fixed.size()), 0);
    Program p = prepared_;
    if ((traits & disjoint) != 0) {
        for (Memory& memory : p.memories) memory.disjoint = true;
        mark_invariant_memories(p);
    }
    if ((traits & copied) != 0) own_accumulators(p, accumulators_);
    pipeline_.fix_parameters(p, parameters_, fixed);
    const Fold fold = (traits & line) != 0 ? pipeline_.fold_grid(p, whole_box(launch).end[0]) : Fold{};
    pipeline_.optimise(p);
    known_.push_back({std::move(fixed), fold.row != 0 ? traits : traits & ~line,
                      std::make_unique<Specialisation>(std::move(p), spans_groups_, fold, pipeline_, name_)});
    return known_.back().specialisation.get();
}

void Specialiser::use(Remembered& remembered, const Variant& interior) {
    remembered.plan.interior = &interior.routine;
    remembered.plan.box = whole_gangs_in(remembered.room, interior.routine.gang);
}

// Says whether it found an interior.
bool Specialiser::make_plan(Remembered& made, const Launch& launch, bool may_compile) {
    const Stopwatch stopwatch(compile_ms_);
    made = {.key = made.key, .specialisation = find_specialisation(launch, made.key, may_compile)};
    if (made.specialisation == nullptr) return false;
    Plan& plan = made.plan;
    plan.whole = whole_box(launch);
    if ((made.key[0] & copied) != 0) plan.accumulators = accumulators_;
    plan.argument_bytes = frame::slot_offset(count_constant_bytes(prepared_), count_slots(prepared_));
    plan.expected_ns = plan.whole.volume() * baseline_ns_per_unit_;
    if (const Fold& fold = made.specialisation->fold(); fold.row != 0) {
        plan.tail = std::exchange(plan.whole, fold.box_for(plan.whole.end[0]));
        plan.tail.begin[0] = static_cast<uint32_t>(plan.whole.volume());
        plan.unfolded = &baseline_;
    } else {
        plan.borders.fill(&baseline_);
    }
    Constants constants;
    const Situation situation = situation_of(launch, constants);
    plan.whole = made.specialisation->busy_part(situation, plan.whole);
    made.best = made.specialisation->find_interior(situation, plan.whole, may_compile, made.room, made.is_provisional);
    if (made.best == nullptr) return false;
    if (may_compile) owed_ns_ = 0;
    walk_blindly(made);
    use(made, *made.best);
    latest_ = plan.interior;
    return true;
}

void Specialiser::compile_border(Remembered& remembered, const Launch& launch, unsigned axis, const Extent& slab) {
    const Stopwatch stopwatch(compile_ms_);
    Box cover = remembered.room;
    for (unsigned inner = 0; inner <= axis; ++inner) {
        cover.begin[inner] = remembered.plan.whole.begin[inner];
        cover.end[inner] = remembered.plan.whole.end[inner];
    }
    Constants constants;
    remembered.plan.borders[axis] =
        &remembered.specialisation->find_border(situation_of(launch, constants), axis, cover, slab).routine;
    remembered.owed_ns[axis] = -INFINITY;
}

// The baseline cannot run a folded launch, so there a border is compiled as soon as it is needed.
void Specialiser::improve_borders(Remembered& remembered, const Launch& launch, unsigned launches) {
    Plan& plan = remembered.plan;
    for (unsigned axis = 0; axis < 3; ++axis) {
        const Box slabs = slabs_of(plan, axis);
        if (slabs.empty() || remembered.owed_ns[axis] < 0) continue;
        // A thin slab leaves most of the baseline's lanes idle.
        const double idle = spans_groups_ ? std::max(1.0 * baseline_.gang.width() / slabs.length(0), 1.0) : 1;
        remembered.owed_ns[axis] += launches * slabs.volume() * idle * baseline_ns_per_unit_;
        if (plan.borders[axis] != nullptr && !can_afford(remembered.owed_ns[axis], compile_ns_)) continue;
        Extent slab = slabs.lengths();
        const uint32_t before = plan.box.empty() ? 0 : plan.box.begin[axis] - plan.whole.begin[axis];
        slab[axis] = std::max(before, slab[axis] - before);
        compile_border(remembered, launch, axis, slab);
    }
}

void Specialiser::tune(Remembered& remembered) {
    const Routine& best = remembered.best->routine;
    // Every thread waits while one compiles.
    const double price_ns =
        (compile_ns_ + (250.0 * best.stats.instructions)) * threads_for(remembered.plan.expected_ns);
    if (remembered.is_provisional || !remembered.tuner.is_due(price_ns)) return;
    const Stopwatch stopwatch(compile_ms_);
    const std::vector<Gang> gangs = remembered.specialisation->alternatives(*remembered.best, remembered.room);
    const std::optional<Gang> gang = remembered.tuner.start_trial(best.gang, gangs);
    if (!gang) return;
    remembered.challenger = &remembered.specialisation->recompile(*remembered.best, *gang);
    use(remembered, *remembered.challenger);
}

void Specialiser::walk_blindly(Remembered& remembered) {
    for (unsigned step = 0; step < pipeline_.options().tuning_steps; ++step) {
        const Variant& from = *remembered.best;
        const std::vector<Gang> gangs = remembered.specialisation->alternatives(from, remembered.room);
        if (gangs.empty()) return;
        // The rarer kinds of gang come first.
        const size_t choice = from.routine.stats.instructions % (2 * gangs.size());
        remembered.best = &remembered.specialisation->recompile(from, gangs[choice < gangs.size() ? choice : 0]);
    }
}

Plan Specialiser::plan(const Launch& launch, const Key& key, unsigned unrecorded, double unrecorded_ns) {
    const CompileOptions& options = pipeline_.options();
    const bool specialises = options.specialise != Specialise::never && options.level != Level::none;
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(plans_, [&](const auto& plan) { return plan->key == key; });
    if (found != plans_.end()) {
        std::rotate(plans_.begin(), found, found + 1);
        plans_.front()->owed_ns[interior_role] += unrecorded_ns;
        plans_.front()->tuner.count_untimed(unrecorded_ns);
    } else {
        owed_ns_ += unrecorded_ns;
        // Until a launch has been timed, a loop may be far longer than it was guessed to be. One group is the test.
        const Box whole = whole_box(launch);
        const double doubt = timed_ != Timed::nothing           ? 1
                             : launch.groups == Extent{1, 1, 1} ? 0
                             : prepared_.uses(Op::loop)         ? 16
                                                                : 1;
        const double expected_ns = whole.volume() * baseline_ns_per_unit_ * doubt;
        const Plan baseline{.whole = whole, .borders = {nullptr, nullptr, &baseline_}, .expected_ns = expected_ns};
        if (!specialises || !can_afford(owed_ns_ + expected_ns, planning_share * compile_ns_)) return baseline;
        auto made = std::make_unique<Remembered>(Remembered{.key = key});
        if (!make_plan(*made, launch, can_afford(owed_ns_ + expected_ns, compile_ns_))) return baseline;
        made->plan.expected_ns = expected_ns;
        if (plans_.size() == most_plans) plans_.pop_back();
        plans_.insert(plans_.begin(), std::move(made));
    }
    Remembered& remembered = *plans_.front();
    if (remembered.is_provisional && can_afford(remembered.owed_ns[interior_role], 2 * compile_ns_)) {
        Remembered better{.key = key};
        if (make_plan(better, launch, true)) remembered = std::move(better);
    }
    tune(remembered);
    improve_borders(remembered, launch, 1 + unrecorded);
    return remembered.plan;
}

void Specialiser::record(const Key& key, const Plan& plan, double ns) {
    const std::scoped_lock lock(mutex_);
    if (plan.interior == nullptr) {
        baseline_ns_per_unit_ = ns / plan.whole.volume();
        timed_ = Timed::baseline;
        owed_ns_ += ns;
        return;
    }
    if (timed_ != Timed::baseline) {
        baseline_ns_per_unit_ = typical_gain * ns / plan.whole.volume();
        timed_ = Timed::interior;
    }
    if (plans_.front()->key != key || plans_.front()->plan.interior != plan.interior) return;
    Remembered& remembered = *plans_.front();
    remembered.plan.expected_ns = ns;
    remembered.owed_ns[interior_role] += ns;
    if (remembered.challenger == nullptr) return remembered.tuner.record_best(ns);
    const Tuner::Verdict verdict = remembered.tuner.record_trial(ns);
    if (verdict == Tuner::Verdict::undecided) return;
    Variant* challenger = std::exchange(remembered.challenger, nullptr);
    if (pipeline_.phases().is_dumped("tune")) {
        fmt::print(stderr, "; {}: {} takes {:.2f} times as long as {}\n", name_, describe(challenger->routine.gang),
                   remembered.tuner.ratio(), describe(remembered.best->routine.gang));
    }
    if (verdict == Tuner::Verdict::faster) {
        if (ns > shortest_typical_ns) {
            remembered.best->on_trial = true;
            challenger->on_trial = false;
        }
        remembered.best = challenger;
        latest_ = &challenger->routine;
    }
    use(remembered, *remembered.best);
}

}  // namespace heddle
