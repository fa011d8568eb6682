#include "compiler/gpu/optimise_spirv.h"

#include "compiler/common_steps.h"
#include "compiler/floating_point.h"
#include "inspect/validate_spirv.h"
#include "ir/error.h"
#include "opt/passes.h"
#include "targets/spirv/lift.h"
#include "targets/spirv/survey.h"
#include "targets/spirv/write_function.h"

namespace heddle {
namespace {

constexpr uint32_t unroll_budget = 500;

// No pass here changes the value of a float, or moves work out of a branch that guards it. Code motion, fusing and
// most unrolling are left to the GPU's own compiler, which knows its registers.
void run_passes(spirv::Lifted& function, spirv::Forms& forms, const CompileOptions& options) {
    Program& p = function.program;
    const Phases phases(options);
    phases.run("build_ssa", p, build_ssa);
    if (options.level == Level::none) return;
    const auto fold = [&] { phases.run("fold_foreign", p, [&] { fold_foreign(p, forms); }); };
    fold();
    if (options.level == Level::aggressive && function.may_unroll) unroll_nests(phases, p, unroll_budget, fold);
    if (options.level >= Level::default_) phases.run("convert_ifs", p, convert_ifs);
    fold();
}

}  // namespace

SpirvStats count_spirv(std::span<const uint32_t> words) {
    SpirvStats stats{.bytes = words.size_bytes()};
    const auto read = [&](size_t at) {
        return words[0] == spv::MagicNumber ? words[at] : __builtin_bswap32(words[at]);
    };
    bool in_code = false;
    for (size_t at = spirv::Binary::first; at < words.size(); at += std::max(read(at) >> spv::WordCountShift, 1U)) {
        in_code |= (read(at) & spv::OpCodeMask) == spirv::word(spv::Op::OpFunction);
        ++stats.instructions;
        stats.code_instructions += in_code ? 1 : 0;
    }
    return stats;
}

std::string check_spirv(std::span<const uint32_t> words) {
    std::optional<spirv::Obstacle> obstacle;
    try {
        spirv::Binary binary(words);
        binary.index();
        obstacle = find_obstacle(binary);
    } catch (const Error& unreadable) {
        obstacle = {unreadable.what()};
    }
    if (!obstacle) {
        validate_spirv(words);
        return {};
    }
    if (!obstacle->is_extension || spirv::follows_grammar(words)) validate_spirv(words, SpirvRules::universal);
    return obstacle->reason;
}

std::vector<uint32_t> rewrite_spirv(std::span<const uint32_t> words, const CompileOptions& options) {
    const DefaultFloatingPoint scope;
    spirv::Binary binary(words);
    try {
        binary.index();
        spirv::Output output(binary, words);
        spirv::Forms forms(output);
        for (spirv::Lifted& entry_point : lift(binary, words, forms)) {
            run_passes(entry_point, forms, options);
            write_function(entry_point.program, forms, entry_point.function, entry_point.file);
        }
        return output.finish();
    } catch (const Error& error) {
        throw Error(error.what() + binary.place());
    }
}

}  // namespace heddle
