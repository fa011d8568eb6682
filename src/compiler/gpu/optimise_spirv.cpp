#include "compiler/gpu/optimise_spirv.h"

#include "compiler/floating_point.h"
#include "compiler/phases.h"
#include "inspect/validate_spirv.h"
#include "ir/error.h"
#include "opt/passes.h"
#include "targets/spirv/lift.h"
#include "targets/spirv/write_function.h"

namespace heddle {
namespace {

constexpr uint32_t unroll_budget = 500;
constexpr unsigned deepest_unrolled_nest = 6;

// No pass here changes the value of a float, or moves work out of a branch that guards it. Code motion, fusing and
// most unrolling are left to the GPU's own compiler, which knows its registers.
void run_passes(Program& p, spirv::Forms& forms, const CompileOptions& options) {
    const Phases phases(options);
    phases.run("build_ssa", p, [&] { build_ssa(p); });
    if (options.level == Level::none) return;
    phases.run("fold_foreign", p, [&] { fold_foreign(p, forms); });
    bool unrolled = options.level == Level::aggressive;
    for (unsigned round = 0; unrolled && round < deepest_unrolled_nest; ++round) {
        unrolled = false;
        phases.run("unroll_loops", p, [&] { unrolled = unroll_loops(p, unroll_budget); });
        if (unrolled) phases.run("fold_foreign", p, [&] { fold_foreign(p, forms); });
    }
    if (options.level >= Level::default_) phases.run("convert_ifs", p, [&] { convert_ifs(p); });
    phases.run("fold_foreign", p, [&] { fold_foreign(p, forms); });
}

}  // namespace

SpirvStats count_spirv(std::span<const uint32_t> words) {
    SpirvStats stats{.bytes = words.size_bytes()};
    bool in_code = false;
    for (size_t at = spirv::Binary::first; at < words.size(); at += std::max(words[at] >> spv::WordCountShift, 1U)) {
        in_code |= (words[at] & spv::OpCodeMask) == spirv::word(spv::Op::OpFunction);
        ++stats.instructions;
        stats.code_instructions += in_code ? 1 : 0;
    }
    return stats;
}

std::string check_spirv(std::span<const uint32_t> words) {
    try {
        validate_spirv(words);
        return {};
    } catch (const Error& invalid) {
        if (!spirv::follows_grammar(words)) {
            try {
                spirv::Binary binary(words);
                binary.index();
                if (std::string name = spirv::unknown_extension(binary); !name.empty()) return name;
            } catch (const Error&) {
                throw invalid;
            }
        }
        throw;
    }
}

std::vector<uint32_t> rewrite_spirv(std::span<const uint32_t> words, const CompileOptions& options) {
    const DefaultFloatingPoint scope;
    spirv::Binary binary(words);
    try {
        binary.index();
        spirv::Output output(binary, words);
        spirv::Forms forms(output);
        for (spirv::Lifted& entry_point : lift(binary, words, forms)) {
            run_passes(entry_point.program, forms, options);
            write_function(entry_point.program, forms, entry_point.function, entry_point.file);
        }
        return output.finish();
    } catch (const Error& error) {
        throw Error(error.what() + binary.place());
    }
}

}  // namespace heddle
