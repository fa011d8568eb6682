// The pipelines: which passes run, in which order, at which level.
#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "compiler/options.h"
#include "ir/program.h"

namespace heddle {

// A kernel compiled for any launch, to look at. The target need not be one that this CPU can run.
struct Listing {
    Program optimised;          // the program of one work-item
    std::vector<uint8_t> code;  // empty for the interpreter
    Stats stats;                // `code` holds stats.code_bytes of instructions, then constants
};

Listing compile_listing(Program program, const CompileOptions& options);

// The names that CompileOptions' dump, time and disable accept.
std::vector<std::string_view> pass_names();

}  // namespace heddle
