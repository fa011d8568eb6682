#include "compiler/pipeline.h"

#include <bit>
#include <climits>

#include "compiler/common_steps.h"
#include "compiler/compile.h"
#include "heddle/error.h"
#include "opt/parameters.h"
#include "opt/spin_locks.h"
#include "spmd/passes.h"
#include "targets/host.h"

namespace heddle {
namespace {

const codegen::Target* find_target(const CompileOptions& options) {
    if (options.target == TargetKind::interpreter) return nullptr;
    const codegen::Target* target = options.back_end != nullptr ? options.back_end : host::find_target(options.target);
    if (target == nullptr) throw Error("this build of Heddle has no back end for that target's architecture");
    return target;
}

uint32_t unroll_budget(Level level) { return level == Level::aggressive ? 2000 : level == Level::default_ ? 500 : 0; }

void count_registers(const codegen::Function& f, const codegen::Registers& registers, Stats& stats) {
    codegen::RegisterSet used = 0;
    for (const codegen::Instruction& instruction : f.code) {
        for (unsigned s = 0; s < codegen::slot::count; ++s) {
            const codegen::Reg reg = instruction.regs[s];
            if (reg == 0) continue;
            if (instruction.at[s] != codegen::home) {
                used |= codegen::run_of(instruction.at[s], s == codegen::slot::result ? instruction.run : 1);
            } else if (!f.is_constant(reg)) {
                ++(s == codegen::slot::result ? stats.spills : stats.fills);
            }
        }
    }
    stats.scalar_registers = std::popcount(used & registers.allocatable[0]);
    stats.vector_registers = std::popcount(used & registers.allocatable[1]);
    stats.mask_registers = std::popcount(used & registers.allocatable[2]);
}

}  // namespace

Pipeline::Pipeline(const CompileOptions& options)
    : options_(options), phases_(options), target_(find_target(options)) {}

bool Pipeline::prepare(Program& p) const {
    const bool optimises = options_.level != Level::none;
    if (optimises) mark_invariant_memories(p);
    if (optimises || target_ != nullptr) phases_.run("build_ssa", p, build_ssa);
    if (optimises) {
        promote_arrays(phases_, p);
        phases_.run("merge_stores", p, merge_stores);
        phases_.run("convert_ifs", p, convert_ifs);
        phases_.run("fuse_multiplies", p, fuse_multiplies);
        phases_.run("widen_halves", p, widen_halves);
    }
    phases_.run("lower_math", p, [&] { lower_math(p, target_ != nullptr ? target_->math() : MathTarget{}); });
    if (target_ == nullptr) return false;
    phases_.run("lower_subgroups", p, lower_subgroups);
    phases_.run("lower_types", p, lower_types);
    const bool spans_groups = should_span_groups(p, target_->machine);
    if (spans_groups) phases_.run("detach_groups", p, detach_groups);
    return spans_groups;
}

void Pipeline::fix_parameters(Program& p, std::span<const Value> loads,
                              std::span<const std::optional<uint32_t>> values) const {
    phases_.run("fix_parameters", p, [&] { heddle::fix_parameters(p, loads, values); });
}

Fold Pipeline::fold_grid(Program& p, uint32_t items) const {
    Fold fold;
    if (p.subgroup_size > 1) return fold;
    phases_.run("fold_grid", p, [&] {
        fold = find_fold(p, items);
        if (fold.row != 0) heddle::fold_grid(p, fold);
    });
    return fold;
}

void Pipeline::optimise(Program& p) const {
    if (options_.level == Level::none) return;
    phases_.run("move_code", p, move_code);
    const uint32_t budget = unroll_budget(options_.level);
    const bool unrolled =
        budget != 0 && unroll_nests(phases_, p, budget, [&] { phases_.run("simplify", p, simplify); });
    const bool selected =
        target_ != nullptr && phases_.changes("select_elements", p, [&] { return select_elements(p); });
    if (!unrolled && !selected) return;
    promote_arrays(phases_, p);
    phases_.run("convert_ifs", p, convert_ifs);
    phases_.run("move_code", p, move_code);
}

void Pipeline::apply_facts(Program& p, const Facts& facts) const {
    if (options_.level == Level::none) return;
    const bool counted = phases_.changes("apply_facts", p, [&] { return heddle::apply_facts(p, facts); });
    counted ? optimise(p) : phases_.run("simplify", p, simplify);
    phases_.run("promote_cells", p, promote_cells);
}

GangRequest Pipeline::request_gang(bool spans_groups, const Extent& items, bool is_hurried) const {
    const bool thorough = !is_hurried && options_.level >= Level::default_;
    return {spans_groups, thorough, options_.gang_registers == 0 && !thorough ? 1 : options_.gang_registers, items};
}

void Pipeline::assemble(const Program& widened, bool thorough, MachineCode& code) const {
    codegen::Function f;
    phases_.run("select", widened, [&] { f = target_->select(widened); });
    if (thorough)
        phases_.run("schedule", widened,
                    [&] { code.traits.is_tangled = codegen::schedule(f, target_->registers, code.gang.untangles); });
    phases_.run("allocate", widened, [&] { codegen::allocate(f, target_->registers, thorough); });
    if (options_.validate) codegen::check_allocation(f, target_->registers);
    count_registers(f, target_->registers, code.stats);
    f.prefetches = code.gang.prefetches;
    phases_.run("encode", widened, [&] { code.encoded = target_->encode(f); });
    code.stats.instructions = code.encoded.instructions;
    code.stats.code_bytes = code.encoded.instruction_bytes;
    code.simulate = target_->simulate;
}

MachineCode Pipeline::generate(Program p, const GangRequest& request, bool whole_gangs) const {
    const Machine& machine = target_->machine;
    const bool optimises = options_.level != Level::none;
    const uint32_t items = padded_items(p, machine);
    const bool spans_groups = request.exact != nullptr ? request.exact->spans_groups : request.spans_groups;
    const bool could_spread = request.thorough && spans_groups && p.subgroup_size == 1 &&
                              (request.exact == nullptr || !request.exact->scalar) && can_spread_loops(p);
    const bool is_sparse = request.exact == nullptr && Box{.end = request.items}.volume() < machine.lanes;
    const Gang lone{.spans_groups = true, .thorough = request.thorough, .scalar = true};
    const Gang* exact = could_spread && is_sparse ? &spreading_gang : request.exact;
    if (exact == nullptr && spans_groups && spins_on_a_lock(p)) exact = &lone;
    const bool is_scalar = exact != nullptr && exact->scalar;
    if (request.thorough && !is_scalar) phases_.run("unroll_rows", p, unroll_rows);
    if (optimises && !is_scalar) phases_.run("split_inductions", p, split_inductions);
    phases_.run("lower_operations", p, [&] { lower_operations(p, machine.supports); });
    const Gang chosen = exact != nullptr ? *exact : choose_gang(p, machine, request);
    Gang gang = chosen;
    gang.axes = varying_axes(p, gang);
    gang.always_full |= whole_gangs && gang.spans_groups;
    phases_.run("lower_private", p, [&] { lower_private(p, p.uses(Op::barrier) ? items : gang.width()); });
    if (!gang.scalar) phases_.run("lower_masks", p, [&] { lower_masks(p, gang); });
    if (gang.loop_registers != 0) {
        const Gang iterations{.lanes = {machine.lanes * gang.loop_registers, 1, 1}, .always_full = true, .axes = 0};
        phases_.run("spread_loops", p, [&] { spread_loops(p, iterations.width()); });
        phases_.run("lower_masks", p, [&] { lower_masks(p, iterations); });
    }
    phases_.run("split_at_barriers", p, [&] { split_at_barriers(p, gang, items); });
    Widened widened;
    phases_.run("widen", widened.program, [&] { widened = widen(p, machine, gang); });
    if (optimises) phases_.run("move_code", widened.program, move_code);
    MachineCode code{.encoded = {},
                     .tables = std::move(widened.tables),
                     .gang = chosen,
                     .scratch_bytes = widened.scratch_bytes,
                     .stats = {.gang_lanes = gang.scalar ? 1 : widened.traits.widest_registers * machine.lanes},
                     .traits = widened.traits};
    assemble(widened.program, gang.thorough, code);
    code.traits.could_spread = could_spread;
    code.traits.instructions = code.stats.instructions;
    return code;
}

MachineCode Pipeline::generate_function(Program p) const {
    phases_.run("lower_operations", p, [&] { lower_operations(p, target_->machine.supports); });
    const Gang gang{.scalar = true};
    Widened widened;
    phases_.run("widen", widened.program, [&] { widened = widen(p, target_->machine, gang); });
    MachineCode code{.encoded = {},
                     .tables = std::move(widened.tables),
                     .gang = gang,
                     .scratch_bytes = widened.scratch_bytes,
                     .stats = {.gang_lanes = 1}};
    assemble(widened.program, options_.level >= Level::default_, code);
    return code;
}

}  // namespace heddle
