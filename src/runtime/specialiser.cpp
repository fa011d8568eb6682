#include "runtime/specialiser.h"

#include <algorithm>
#include <cstring>

#include "opt/parameters.h"

namespace heddle {
namespace {

// Past the first count, parameters that have differed are left open; the last specialisation fixes none.
constexpr size_t exact_specialisations = 12, most_specialisations = 16;
// The last variant of each kind assumes nothing about the launch.
constexpr size_t most_variants = 4;
constexpr size_t most_plans = 256;
constexpr double planning_share = 0.1;  // of the price of a compile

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

MachineCode compile_baseline(const Program& prepared, bool spans_groups, const Pipeline& pipeline,
                             const CompileOptions& options) {
    // When it is all that will ever run, it gets the optimisations that need no launch.
    const bool is_final = options.specialise == Specialise::never,
               thorough = is_final && options.level >= Level::default_;
    Program p = prepared;
    if (is_final) {
        pipeline.optimise(p);
        pipeline.apply_facts(p, find_facts(p));
    }
    const unsigned registers = options.gang_registers != 0 || thorough ? options.gang_registers : 1;
    return pipeline.generate(std::move(p), {spans_groups, thorough, registers, {1024, 1, 1}}, false);
}

uint32_t read_parameter(const Program& p, const Inst& load, const Launch& launch) {
    const Memory& memory = p.memories[load.memory];
    const bool is_bound = memory.space != Space::constants;
    const auto* data =
        is_bound ? static_cast<const std::byte*>(launch.buffers[memory.slot].data) : launch.constants.data();
    const size_t size =
        is_bound ? std::min<size_t>(launch.buffers[memory.slot].size, limits::buffer_bytes) : memory.size;
    uint32_t value = 0;
    if (size_t{load.offset()} + 4 <= size) std::memcpy(&value, data + load.offset(), 4);
    return value;
}

// The middle three quarters. Facts that hold all over it are about the interior, and are no accident of one place.
Box probe_of(Box box) {
    for (unsigned axis = 0; axis < 3; ++axis) {
        const uint32_t margin = box.length(axis) < 3 ? 0 : std::max(box.length(axis) / 8, 1U);
        box.begin[axis] += margin;
        box.end[axis] -= margin;
    }
    return box;
}

Box whole_gangs_in(Box box, const Gang& gang) {
    for (unsigned axis = 0; axis < 3 && gang.spans_groups; ++axis) {
        const uint32_t aligned =
            std::min((box.begin[axis] + gang.lanes[axis] - 1) & (0 - gang.lanes[axis]), box.end[axis]);
        box.begin[axis] = aligned;
        box.end[axis] -= box.length(axis) % gang.length(axis);
    }
    return box;
}

}  // namespace

Specialiser::Specialiser(Program prepared, bool spans_groups, const Pipeline& pipeline, const CompileOptions& options,
                         std::string name)
    : prepared_(std::move(prepared)),
      spans_groups_(spans_groups),
      pipeline_(pipeline),
      options_(options),
      name_(std::move(name)),
      baseline_(compile_baseline(prepared_, spans_groups, pipeline, options), name_),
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
        if (memory.space == Space::buffer || memory.space == Space::uniform)
            slots_.push_back({memory.slot, written[i], !memory.may_overlap()});
    }
    parameters_ = find_parameters(prepared_);
}

Box Specialiser::whole_box(const Launch& launch) const {
    Box box;
    for (unsigned axis = 0; axis < 3; ++axis) {
        const uint32_t unit = spans_groups_ ? prepared_.group_size[axis] : 1;
        box.begin[axis] = launch.first_group[axis] * unit;
        box.end[axis] = box.begin[axis] + (launch.groups[axis] * unit);
    }
    return box;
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

// All that a plan depends on: disjointness, the parameters, the grid, and the sizes of the buffers.
void Specialiser::make_key(const Launch& launch, Key& key) const {
    key.assign(1, buffers_are_disjoint(launch) ? 1 : 0);
    for (const Value load : parameters_) key.push_back(read_parameter(prepared_, prepared_[load], launch));
    key.insert(key.end(), launch.groups.begin(), launch.groups.end());
    key.insert(key.end(), launch.first_group.begin(), launch.first_group.end());
    for (const SlotUse& use : slots_)
        key.push_back(std::min<size_t>(launch.buffers[use.slot].size, limits::buffer_bytes));
}

// Compiling once the slow code has cost as much as a compile never loses more than half.
bool Specialiser::can_afford(double expected_ns, double price_ns) const {
    return options_.specialise == Specialise::always || owed_ns_ + expected_ns > price_ns;
}

Specialiser::Specialisation* Specialiser::find_specialisation(const Key& key, bool may_compile) {
    const bool disjoint = key[0] != 0;
    Fixed fixed(key.begin() + 1, key.begin() + 1 + std::ssize(parameters_));
    Fixed agreed = fixed;
    for (Specialisation& known : specialisations_) {
        bool matches = disjoint || !known.disjoint;
        for (size_t i = 0; i < fixed.size(); ++i) {
            matches &= !known.fixed[i] || known.fixed[i] == fixed[i];
            if (known.fixed[i] != fixed[i]) agreed[i].reset();
        }
        if (matches && (known.disjoint == disjoint || specialisations_.size() == most_specialisations)) return &known;
    }
    if (!may_compile) return nullptr;
    const bool is_last = specialisations_.size() + 1 == most_specialisations;
    if (specialisations_.size() >= exact_specialisations) fixed = is_last ? Fixed(fixed.size()) : agreed;
    Program p = prepared_;
    if (disjoint && !is_last) {
        for (Memory& memory : p.memories) memory.disjoint = true;
        mark_invariant_memories(p);
    }
    pipeline_.fix_parameters(p, parameters_, fixed);
    pipeline_.optimise(p);
    return &specialisations_.emplace_back(Specialisation{std::move(fixed), disjoint && !is_last, std::move(p)});
}

Facts Specialiser::facts_in(const Specialisation& specialisation, const Launch& launch, Box box) const {
    for (unsigned axis = 0; axis < 3 && !spans_groups_; ++axis) {
        box.begin[axis] *= prepared_.group_size[axis];
        box.end[axis] *= prepared_.group_size[axis];
    }
    // The analysis sees only the constants that are in the key.
    std::vector<std::pair<uint32_t, uint32_t>> constants;
    for (const Value load : parameters_) {
        const Inst& inst = prepared_[load];
        if (prepared_.memories[inst.memory].space == Space::constants)
            constants.emplace_back(inst.offset(), read_parameter(prepared_, inst, launch));
    }
    return find_facts(specialisation.program,
                      {.items = box, .groups = launch.groups, .buffers = launch.buffers, .constants = constants});
}

const Specialiser::Variant* Specialiser::find_variant(Specialisation& specialisation, const Launch& launch,
                                                      const Box& box, bool is_border, bool may_compile) {
    Facts facts = facts_in(specialisation, launch, box);
    const Box whole = whole_box(launch);
    size_t rivals = 0;
    const Variant* usable = nullptr;
    for (const Variant& variant : specialisation.variants) {
        if (variant.is_border != is_border) continue;
        ++rivals;
        if (!implies(facts, variant.assumed)) continue;
        usable = &variant;
        if (is_border || 2 * whole_gangs_in(whole, variant.routine.gang).volume() > whole.volume()) return usable;
    }
    if (!may_compile || rivals == most_variants) return usable;
    if (rivals + 1 == most_variants) facts = find_facts(specialisation.program);
    Program p = specialisation.program;
    pipeline_.apply_facts(p, facts);
    const bool thorough = options_.level >= Level::default_, narrow = !thorough || (is_border && spans_groups_);
    const GangRequest request{.spans_groups = spans_groups_,
                              .thorough = thorough,
                              .registers = options_.gang_registers == 0 && narrow ? 1 : options_.gang_registers,
                              .items = {whole.length(0), whole.length(1), whole.length(2)}};
    owed_ns_ = 0;
    MachineCode code = pipeline_.generate(std::move(p), request, !is_border);
    return &specialisation.variants.emplace_back(std::move(facts), is_border, std::move(code),
                                                 name_ + (is_border ? ".border" : ".interior"));
}

// Moves each side of the box out as far as the variant's facts hold.
Box Specialiser::grow(const Specialisation& specialisation, const Variant& variant, const Launch& launch,
                      Box box) const {
    const Box whole = whole_box(launch);
    const auto holds = [&](const Box& candidate) {
        return implies(facts_in(specialisation, launch, candidate), variant.assumed);
    };
    if (holds(whole)) return whole;
    for (unsigned axis = 0; axis < 3; ++axis) {
        for (const bool upper : {false, true}) {
            Box trial = box;
            uint32_t& side = (upper ? trial.end : trial.begin)[axis];
            const uint32_t edge = (upper ? whole.end : whole.begin)[axis];
            // Bisects on the margin left outside, trying the thin ones first.
            uint32_t enough = upper ? edge - side : side - edge;
            for (uint32_t too_thin = 0, margin = 0; too_thin < enough;
                 margin = std::min((too_thin + enough) / 2, 4 * too_thin)) {
                side = upper ? edge - margin : edge + margin;
                if (holds(trial)) {
                    enough = margin;
                } else {
                    too_thin = margin + 1;
                }
            }
            side = upper ? edge - enough : edge + enough;
            box = trial;
        }
    }
    return box;
}

Specialiser::Remembered Specialiser::make_plan(const Launch& launch, const Key& key, bool may_compile) {
    const Stopwatch stopwatch(compile_ms_);
    Remembered made{
        key, {.border = &baseline_, .ns_per_unit = baseline_ns_per_unit_}, find_specialisation(key, may_compile)};
    if (made.specialisation == nullptr) return made;
    const Box probe = probe_of(whole_box(launch));
    const Variant* variant = find_variant(*made.specialisation, launch, probe, false, may_compile);
    if (variant == nullptr) return made;
    latest_ = made.plan.interior = &variant->routine;
    made.plan.box = whole_gangs_in(grow(*made.specialisation, *variant, launch, probe), variant->routine.gang);
    return made;
}

void Specialiser::improve_border(Remembered& remembered, const Launch& launch) {
    const Box whole = whole_box(launch);
    const double outside = whole.volume() - remembered.plan.box.volume();
    if (outside == 0 || remembered.plan.border != &baseline_ ||
        !can_afford(outside * baseline_ns_per_unit_, compile_ns_))
        return;
    const Stopwatch stopwatch(compile_ms_);
    remembered.plan.border = &find_variant(*remembered.specialisation, launch, whole, true, true)->routine;
}

Plan Specialiser::plan(const Launch& launch, Key& key) {
    const bool specialises = options_.specialise != Specialise::never && options_.level != Level::none;
    const double units = whole_box(launch).volume();
    key.clear();
    if (specialises) make_key(launch, key);
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(plans_, key, &Remembered::key);
    if (found != plans_.end()) {
        std::rotate(plans_.begin(), found, found + 1);
    } else {
        // Until a launch has been timed, a loop may be far longer than it was guessed to be.
        const bool in_doubt = !measured_ && launch.groups != Extent{1, 1, 1} && prepared_.uses(Op::loop);
        const double expected_ns = units * baseline_ns_per_unit_ * (in_doubt ? 16 : 1);
        Remembered made{{}, {.border = &baseline_, .ns_per_unit = expected_ns / units}, nullptr};
        if (specialises && can_afford(expected_ns, planning_share * compile_ns_))
            made = make_plan(launch, key, can_afford(expected_ns, compile_ns_));
        if (made.plan.interior == nullptr) return {.border = &baseline_, .ns_per_unit = expected_ns / units};
        if (plans_.size() == most_plans) plans_.pop_back();
        plans_.insert(plans_.begin(), std::move(made));
    }
    improve_border(plans_.front(), launch);
    return plans_.front().plan;
}

void Specialiser::record(const Key& key, const Plan& plan, const Box& whole, double ns) {
    const std::scoped_lock lock(mutex_);
    if (plan.interior == nullptr) {
        baseline_ns_per_unit_ = ns / whole.volume();
        measured_ = true;
    } else if (!plans_.empty() && plans_.front().key == key) {
        plans_.front().plan.ns_per_unit = ns / whole.volume();
    }
    if (plan.border == &baseline_)
        owed_ns_ += std::min(ns, (whole.volume() - plan.box.volume()) * baseline_ns_per_unit_);
}

}  // namespace heddle
