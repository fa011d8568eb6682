#include "runtime/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "compiler/floating_point.h"
#include "ir/error.h"
#include "ir/slots.h"
#include "runtime/bound_kernel.h"
#include "runtime/specialiser.h"
#include "runtime/tiles.h"
#include "spmd/frame.h"
#include "targets/interpreter/interpreter.h"

namespace heddle {
namespace {

using Clock = std::chrono::steady_clock;

// Scratch space of a launch, kept by the launching thread so that a launch allocates nothing.
struct LaunchMemory {
    std::vector<std::byte> arguments;
    Specialiser::Key key;
};

}  // namespace

struct Kernel::State {
    State(Module module, CompileOptions compile_options)
        : interface(std::move(module.interface)),
          options(std::move(compile_options)),
          pipeline(options),
          group_size(module.program.group_size),
          constant_bytes(frame::constant_bytes(module.program)),
          slots(count_slots(module.program)) {
        const auto start = Clock::now();
        const DefaultFloatingPoint scope;
        Program& program = module.program;
        if (BoundKernel::is_needed_for(program)) {
            bound.emplace(interface.name, std::move(program), options);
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

    void check(const Launch& launch) const {
        if (launch.buffers.size() < slots) {
            throw Error(
                fmt::format("the kernel needs {} buffers, and the launch has {}", slots, launch.buffers.size()));
        }
        for (unsigned axis = 0; axis < 3; ++axis) {
            const uint64_t items = (uint64_t{launch.first_group[axis]} + launch.groups[axis]) * group_size[axis];
            if (items > limits::grid_items) {
                throw Error(fmt::format("the launch reaches {} work-items along {}; the limit is {}", items,
                                        "xyz"[axis], limits::grid_items));
            }
        }
    }

    void write_arguments(const Launch& launch, std::vector<std::byte>& bytes) const {
        bytes.assign(frame::slot_offset(constant_bytes, slots), std::byte{});
        std::memcpy(bytes.data(), &launch.groups, sizeof launch.groups);
        std::copy_n(launch.constants.begin(), std::min<size_t>(launch.constants.size(), constant_bytes),
                    bytes.begin() + sizeof(frame::Arguments));
        for (uint32_t i = 0; i < slots; ++i) {
            const frame::Slot slot{launch.buffers[i].data, static_cast<uint32_t>(std::min<size_t>(
                                                               launch.buffers[i].size, limits::buffer_bytes))};
            std::memcpy(&bytes[frame::slot_offset(constant_bytes, i)], &slot, sizeof slot);
        }
    }

    void run_compiled(Specialiser& routines, Launch launch) const {
        thread_local LaunchMemory memory;
        write_arguments(launch, memory.arguments);
        const std::byte* arguments = memory.arguments.data();
        launch.constants = {arguments + sizeof(frame::Arguments), constant_bytes};
        const Plan plan = routines.plan(launch, memory.key);
        routines.record(memory.key, plan, run_plan(plan, arguments));
    }

    void run_interpreted(const Interpreter& program, const Launch& launch) const {
        constexpr double ns_per_instruction = 5;
        Box groups{.begin = launch.first_group};
        for (unsigned axis = 0; axis < 3; ++axis) groups.end[axis] = groups.begin[axis] + launch.groups[axis];
        const double items = groups.volume() * group_size[0] * group_size[1] * group_size[2];
        Tiles(groups, groups, {1, 1, 1}, items * interpreted_size * ns_per_instruction).run([&](const Box& tile) {
            program.run(launch, tile);
        });
    }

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

void Kernel::launch(const Launch& launch) const {
    State& state = *state_;
    state.check(launch);
    if (std::ranges::find(launch.groups, 0U) != launch.groups.end()) return;
    if (state.bound) return state.bound->launch(launch);
    const DefaultFloatingPoint scope;
    if (state.specialiser) state.run_compiled(*state.specialiser, launch);
    if (state.interpreter) state.run_interpreted(*state.interpreter, launch);
}

}  // namespace heddle
