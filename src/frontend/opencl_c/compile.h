// OpenCL C to SPIR-V, through clang and the SPIR-V LLVM translator in a helper process.
#pragma once
#include <span>

#include "frontend/opencl_c/options.h"

namespace heddle::opencl_c {

struct SourceFile {
    std::string name, text;
};

struct Output {
    std::vector<uint32_t> spirv{};  // empty after a failure
    std::string log{};              // errors and warnings, with their lines; or why the helper gave no answer
};

// The first file is the program. The others are headers, which are found before any on disk.
// An empty `cache_folder` means no cache.
Output compile(std::span<const SourceFile> files, const Options& options, const std::string& cache_folder);

// Functions that no module defines stay imported.
Output link(std::span<const std::vector<uint32_t>> modules);

}  // namespace heddle::opencl_c
