// Compares `heddle opt` with `spirv-opt -O` in one process, without validation. docs/optimiser.md has the method.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <spirv-tools/optimizer.hpp>

#include "compiler/gpu/optimise_spirv.h"
#include "heddle/error.h"
#include "inspect/validate_spirv.h"
#include "support/files.h"
#include "targets/spirv/output.h"

namespace heddle {
namespace {

using spirv::Spirv;

constexpr unsigned rounds = 3;

struct Result {
    uint64_t instructions = 0;
    double milliseconds = 0;
};

struct Row {
    Result input, ours, theirs;
};

// spirv-opt unrolls just the loops that ask for it, and Heddle leaves those to the driver.
void clear_unroll_hints(Spirv& words) {
    for (size_t at = spirv::Binary::first; at < words.size(); at += words[at] >> spv::WordCountShift) {
        if ((words[at] & spv::OpCodeMask) == spirv::word(spv::Op::OpLoopMerge))
            words[at + 3] &= ~spirv::word(spv::LoopControlMask::Unroll);
    }
}

Spirv run_spirv_opt(const Spirv& words) {
    spvtools::Optimizer optimiser(SPV_ENV_VULKAN_1_3);
    Spirv result;
    if (!optimiser.RegisterPerformancePasses().Run(words.data(), words.size(), &result, {}, true))
        throw Error("spirv-opt failed");
    return result;
}

Spirv run_heddle(const Spirv& words) { return rewrite_spirv(words, {}); }

Result measure(const Spirv& words, Spirv (*optimise)(const Spirv&)) {
    Result best{.milliseconds = 1e30};
    for (unsigned round = 0; round < rounds; ++round) {
        const auto start = std::chrono::steady_clock::now();
        const Spirv result = optimise(words);
        const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
        best = {count_spirv(result).instructions, std::min(best.milliseconds, time.count())};
    }
    return best;
}

Row compare(const std::string& path) {
    Spirv words = spirv::as_module(read_file(path, INT32_MAX));
    validate_spirv(words);
    clear_unroll_hints(words);
    return {{count_spirv(words).instructions}, measure(words, run_heddle), measure(words, run_spirv_opt)};
}

void add(Row& total, const Row& row) {
    for (const auto side : {&Row::input, &Row::ours, &Row::theirs}) {
        (total.*side).instructions += (row.*side).instructions;
        (total.*side).milliseconds += (row.*side).milliseconds;
    }
}

void print(const Row& row, std::string_view name) {
    fmt::print("{:9} {:9} {:9} {:9.2f} {:9.2f} {:7.1f}x  {}\n", row.input.instructions, row.ours.instructions,
               row.theirs.instructions, row.ours.milliseconds, row.theirs.milliseconds,
               row.theirs.milliseconds / row.ours.milliseconds, name);
}

}  // namespace
}  // namespace heddle

int main(int argc, char** argv) {
    if (argc < 2) {
        std::fputs("usage: heddle-bench-optimiser FILE.spv...\n", stderr);
        return 2;
    }
    fmt::print("{:>29} {:>19}\n    input    heddle spirv-opt    heddle spirv-opt\n", "instructions", "milliseconds");
    heddle::Row total;
    for (const char* path : std::span(argv, argc).subspan(1)) {
        try {
            const heddle::Row row = heddle::compare(path);
            print(row, path);
            add(total, row);
        } catch (const std::exception& error) {
            fmt::print(stderr, "{}: {}\n", path, error.what());
            return 1;
        }
    }
    print(total, "total");
}
