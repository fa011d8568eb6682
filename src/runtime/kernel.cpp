#include "runtime/kernel.h"

#include <algorithm>
#include <chrono>

#include "compiler/floating_point.h"
#include "ir/slots.h"
#include "runtime/bound_kernel.h"
#include "runtime/check_launch.h"
#include "runtime/copy_words.h"
#include "runtime/specialiser.h"
#include "runtime/tiles.h"
#include "spmd/frame.h"
#include "support/unique_number.h"
#include "targets/interpreter/interpreter.h"

namespace heddle {
namespace {

using Clock = std::chrono::steady_clock;

// Planning and timing a launch takes two locks and two readings of the clock, some 200 ns. So a thread that has run a
// short launch runs the next few like it with the same plan.
constexpr double short_ns = 8e3;
constexpr unsigned most_unrecorded = 127;

struct RecentLaunch {
    uint64_t kernel = 0;
    Specialiser::Key key;
    Plan plan;
    double ns = 0;
    unsigned unrecorded = 0;
};

}  // namespace

struct Kernel::State {
    State(Module module, CompileOptions compile_options)
        : interface(std::move(module.interface)),
          options(std::move(compile_options)),
          pipeline(options),
          group_size(module.program.group_size),
          constant_bytes(count_constant_bytes(module.program)),
          slots(count_slots(module.program)) {
        const auto start = Clock::now();
        const DefaultFloatingPoint scope;
        Program& program = module.program;
        if (BoundKernel::is_needed_for(program, options)) {
            bound.emplace(interface, std::move(program), options);
            return;
        }
        const bool spans_groups = pipeline.prepare(program);
        if (pipeline.target() != nullptr) {
            specialiser.emplace(std::move(program), spans_groups, pipeline, interface.name);
        } else {
            pipeline.optimise(program);
            interpreted_size = program.size();
            interpreter.emplace(std::move(program));
        }
        compile_ms = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    }

    void write_arguments(const Launch& launch, std::byte* bytes) const {
        copy_words(bytes, launch.groups.data(), sizeof launch.groups);
        std::byte* constants = bytes + sizeof(frame::Arguments);
        const size_t given = std::min<size_t>(launch.constants.size(), constant_bytes);
        if (given == constant_bytes && given <= 64 && given % 4 == 0) {
            copy_words(constants, launch.constants.data(), given);
        } else {
            std::fill_n(std::copy_n(launch.constants.begin(), given, constants), constant_bytes - given, std::byte{});
        }
        for (uint32_t i = 0; i < slots; ++i) {
            new (bytes + frame::slot_offset(constant_bytes, i))
                frame::Slot{launch.buffers[i].data, launch.buffers[i].usable_size()};
        }
    }

    [[gnu::noinline]] void run_planned(Specialiser& routines, const Launch& launch, const std::byte* arguments) const {
        thread_local std::array<RecentLaunch, 16> recent;
        RecentLaunch& last = recent[number % recent.size()];
        const bool is_alike = !routines.update_key(launch, last.key) && last.kernel == number;
        if (is_alike && last.ns < short_ns && last.unrecorded < most_unrecorded) {
            ++last.unrecorded;
            return run_plan_here(last.plan, arguments);
        }
        last.kernel = 0;  // in case planning throws
        const unsigned unrecorded = is_alike ? last.unrecorded : 0;
        last.plan = routines.plan(launch, last.key, unrecorded, unrecorded * last.ns);
        last.ns = run_plan(last.plan, arguments);
        routines.record(last.key, last.plan, last.ns);
        last.kernel = number;
        last.unrecorded = 0;
    }

    void run_compiled(Specialiser& routines, const Launch& launch) const {
        alignas(frame::Arguments) std::byte usual[frame::usual_bytes];
        const uint32_t size = frame::slot_offset(constant_bytes, slots);
        const auto large = size > sizeof usual ? std::make_unique_for_overwrite<std::byte[]>(size) : nullptr;
        std::byte* arguments = large ? large.get() : usual;
        write_arguments(launch, arguments);
        if (routines.run_if_tiny(launch.first_group, launch.groups, arguments)) return;
        if (launch.constants.size() >= constant_bytes) return run_planned(routines, launch, arguments);
        Launch padded = launch;
        padded.constants = {arguments + sizeof(frame::Arguments), constant_bytes};
        run_planned(routines, padded, arguments);
    }

    [[gnu::noinline]] void run_interpreted(const Interpreter& program, const Launch& launch) const {
        constexpr double ns_per_instruction = 5;
        Box groups{.begin = launch.first_group};
        for (unsigned axis = 0; axis < 3; ++axis) groups.end[axis] = groups.begin[axis] + launch.groups[axis];
        const double items = groups.volume() * group_size[0] * group_size[1] * group_size[2];
        Tiles(groups, groups, {1, 1, 1}, items * interpreted_size * ns_per_instruction)
            .run([&](const Tiles::Next& next) {
                for (Box tile; next(tile);) program.run(launch, tile);
            });
    }

    const uint64_t number = unique_number();
    const Interface interface;
    const CompileOptions options;
    const Pipeline pipeline;
    const Extent group_size;
    const uint32_t constant_bytes, slots;
    uint32_t interpreted_size = 0;
    double compile_ms = 0;
    std::optional<Specialiser> specialiser;
    std::optional<Interpreter> interpreter;
    std::optional<BoundKernel> bound;
};

Kernel::Kernel(Module module, const CompileOptions& options)
    : state_(std::make_unique<State>(std::move(module), options)) {}

Kernel::~Kernel() = default;

const Interface& Kernel::interface() const { return state_->interface; }
Extent Kernel::group_size() const { return state_->group_size; }
uint32_t Kernel::constant_bytes() const { return state_->constant_bytes; }

Stats Kernel::stats() const {
    if (const auto variant = state_->bound ? state_->bound->latest() : nullptr) return variant->stats();
    const std::optional<Specialiser>& specialiser = state_->specialiser;
    Stats stats = specialiser ? specialiser->latest().stats : Stats{.instructions = state_->interpreted_size};
    stats.compile_ms = state_->compile_ms + (specialiser ? specialiser->compile_ms() : 0);
    return stats;
}

std::vector<uint8_t> Kernel::code() const {
    if (const auto variant = state_->bound ? state_->bound->latest() : nullptr) return variant->code();
    const std::optional<Specialiser>& specialiser = state_->specialiser;
    const std::span<const uint8_t> bytes = specialiser ? specialiser->latest().bytes() : std::span<const uint8_t>();
    return {bytes.begin(), bytes.end()};
}

[[gnu::flatten]] void Kernel::launch(const Launch& launch) const {
    State& state = *state_;
    check_launch(launch, state.slots, state.group_size);
    if (launch.groups[0] == 0 || launch.groups[1] == 0 || launch.groups[2] == 0) return;
    if (state.bound) return state.bound->launch(launch);
    const DefaultFloatingPoint scope;
    if (state.specialiser) state.run_compiled(*state.specialiser, launch);
    if (state.interpreter) state.run_interpreted(*state.interpreter, launch);
}

void Kernel::launch_laid_out(const std::byte* arguments) const {
    State& state = *state_;
    Extent groups;
    copy_words(groups.data(), arguments + offsetof(frame::Arguments, group_count), sizeof groups);
    const auto described = [&] {
        Launch launch;  // with braces, GCC would first clear it with a slow string instruction
        launch.groups = {groups[0], groups[1], groups[2]};
        launch.buffers = {reinterpret_cast<const frame::Slot*>(arguments + frame::slot_offset(state.constant_bytes, 0)),
                          state.slots};
        launch.constants = {arguments + sizeof(frame::Arguments), state.constant_bytes};
        return launch;
    };
    if (!state.specialiser || groups[0] == 0 || groups[1] == 0 || groups[2] == 0) return launch(described());
    const DefaultFloatingPoint scope;
    if (!state.specialiser->run_if_tiny({}, groups, arguments))
        state.run_planned(*state.specialiser, described(), arguments);
}

}  // namespace heddle
