// The stages of a compile. A kernel is prepared once, and may then be optimised and generated many times.
#pragma once
#include <optional>
#include <span>

#include "codegen/target.h"
#include "compiler/phases.h"
#include "opt/fold_grid.h"
#include "opt/ranges.h"

namespace heddle {

struct MachineCode {
    codegen::Encoded encoded;
    std::vector<uint8_t> tables;  // the code holds this buffer's address
    Gang gang;
    uint32_t scratch_bytes = 0;
    Stats stats;
    CodeTraits traits{};
    codegen::Simulate simulate = nullptr;
};

class Pipeline {
public:
    explicit Pipeline(const CompileOptions& options);

    const CompileOptions& options() const { return options_; }
    const Phases& phases() const { return phases_; }
    // Null for the interpreter.
    const codegen::Target* target() const { return target_; }

    // Does all that can change the bits of a result, so that every variant of the kernel agrees.
    // Says whether the kernel's gangs span groups.
    bool prepare(Program& p) const;

    void fix_parameters(Program& p, std::span<const Value> loads,
                        std::span<const std::optional<uint32_t>> values) const;
    Fold fold_grid(Program& p, uint32_t items) const;
    void optimise(Program& p) const;
    void apply_facts(Program& p, const Facts& facts) const;

    // What the options ask for, on a box of this size.
    GangRequest request_gang(bool spans_groups, const Extent& items, bool is_hurried = false) const;
    MachineCode generate(Program p, const GangRequest& request, bool whole_gangs) const;
    // For a program without ids, barriers or private memory. Its code runs it once, whatever the box.
    MachineCode generate_function(Program p) const;

private:
    void assemble(const Program& widened, bool thorough, MachineCode& code) const;

    const CompileOptions& options_;
    const Phases phases_;
    const codegen::Target* target_;
};

}  // namespace heddle
