#include "compiler/gpu/compile_spirv.h"

#include <algorithm>

#include "compiler/common_steps.h"
#include "compiler/floating_point.h"
#include "inspect/validate_spirv.h"
#include "opt/passes.h"
#include "opt/rewriter.h"
#include "targets/spirv/instructions.h"
#include "targets/spirv/write_function.h"

namespace heddle {
namespace {

using spirv::word;
using spv::Capability;

constexpr uint32_t version = 0x10300;

// Expands reductions, scans and math. A GPU's own functions are only for f32, and only as good as Vulkan's bounds.
class Expansion final : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    void visit(Value v) override {
        if (info(in[v].op).imm == Imm::reduction) {
            map[v] = spirv::expand_combination(b, mapped(v));
            return;
        }
        const bool is_native = in[v].type == Type::f32 && (in[v].flags & flag::relaxed) != 0;
        if (!has(in[v].op, property::math) || is_native) return copy(v);
        map[v] = expand_math(b, mapped(v), {});
    }
};

bool has_type(const Program& p, Type type) { return std::ranges::count(p.insts, type, &Inst::type) != 0; }

void ask_for_strict_floats(spirv::Output& out, spirv::Id function, spirv::FloatTraits floats, bool has_doubles) {
    const auto ask = [&](Capability capability, spv::ExecutionMode mode) {
        out.require(capability, "SPV_KHR_float_controls");
        out.add(spv::Op::OpExecutionMode, {function, word(mode), 32});
        if (has_doubles) out.add(spv::Op::OpExecutionMode, {function, word(mode), 64});
    };
    if (floats.keeps_specials) ask(Capability::SignedZeroInfNanPreserve, spv::ExecutionMode::SignedZeroInfNanPreserve);
    if (floats.rounds_to_even) ask(Capability::RoundingModeRTE, spv::ExecutionMode::RoundingModeRTE);
    if (floats.keeps_denormals) ask(Capability::DenormPreserve, spv::ExecutionMode::DenormPreserve);
}

}  // namespace

DeviceCode compile_spirv(Program p, const CompileOptions& options, spirv::FloatTraits floats) {
    const DefaultFloatingPoint scope;
    const Phases phases(options);
    const bool optimises = options.level != Level::none;
    mark_invariant_memories(p);
    phases.run("build_ssa", p, build_ssa);
    const bool is_strict =
        std::ranges::any_of(p.insts,
                            [](const Inst& inst) {
                                return inst.op >= Op::fadd && inst.op <= Op::fma && (inst.flags & flag::relaxed) == 0;
                            }) ||
        std::ranges::none_of(p.insts, [](const Inst& inst) { return (inst.flags & flag::relaxed) != 0; });
    if (optimises) {
        promote_arrays(phases, p);
        phases.run("convert_ifs", p, convert_ifs);
        phases.run("move_code", p, move_code);
    }
    phases.run("lower_math", p, [&] { p = Expansion(p).run(); });
    phases.run("lower_types", p, lower_types);

    spirv::Output out(version);
    spirv::Forms forms(out);
    DeviceCode code;
    code.layout = bind_interface(p, forms, floats.fuses);
    simplify(p);
    if (has_type(p, Type::i64)) out.require(Capability::Int64);
    if (has_type(p, Type::f64)) out.require(Capability::Float64);
    if (is_strict) ask_for_strict_floats(out, code.layout.function, floats, has_type(p, Type::f64));
    write_function(p, forms, code.layout.function);
    code.capabilities = out.capabilities();
    code.words = out.finish();
    if (options.validate) validate_spirv(code.words);
    return code;
}

}  // namespace heddle
