// How to compile a kernel, and what came of it.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "heddle/target.h"

namespace heddle {

namespace codegen {
struct Target;
}

// When a kernel is compiled again for the sizes and constants of a launch.
enum class Specialise : uint8_t { never, when_it_pays, always };

// Whether a kernel looks for its own faults as it runs. A finding goes to standard error, or makes the launch throw.
enum class Checking : uint8_t { off, report, fail };

struct CompileOptions {
    TargetKind target = TargetKind::interpreter;
    Level level = Level::default_;
    Specialise specialise = Specialise::when_it_pays;
    Checking checking = Checking::off;
    unsigned gang_registers = 0;  // registers per value: 1, 2, 4 or 8; 0 chooses for each kernel

    unsigned tuning_steps = 0;  // for tests: specialised code is this far, at random, into the tuner's search

    const codegen::Target* back_end = nullptr;  // for a target of another architecture, which the core library lacks

    // For debugging. Dumps and times go to standard error; the pass name "all" stands for every pass.
    bool validate = false;  // validate after every pass, and check each register allocation
    std::vector<std::string> dump{}, time{}, disable{};
    uint32_t pass_limit = UINT32_MAX;  // optional passes that run; the rest are skipped
    bool log_passes = false;           // prints each optional pass with its number
    std::string failing_pass{};        // throws when it is reached, to try a fallback
};

struct Stats {
    uint32_t instructions = 0;  // of machine code, or of IR for the interpreter
    uint32_t code_bytes = 0;
    uint32_t scalar_registers = 0, vector_registers = 0, mask_registers = 0;
    uint32_t spills = 0, fills = 0;
    uint32_t gang_lanes = 0;
    double compile_ms = 0;
};

}  // namespace heddle
