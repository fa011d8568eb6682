// From a file in any language, and the flags, to what the compiler takes.
#pragma once
#include "cli/commands.h"
#include "cli/values.h"
#include "compiler/options.h"
#include "frontend/spirv/kernels.h"

namespace heddle::cli {

struct Source {
    Module module;
    std::vector<Assignment> values;  // those of --set that are not for specialisation constants
    double to_spirv_ms = 0;          // in glslang or clang
    double read_ms = 0;              // from SPIR-V or IR text to the module
    bool draws = false;              // it is a mainImage shader
    std::optional<spirv::KernelInfo> opencl;
    spirv::Variables variables;
};

Source load_source(const KernelFlags& flags);
std::vector<uint32_t> read_spirv(const std::string& path);  // without validating it

// The settings, overridden by the flags.
CompileOptions compile_options(const KernelFlags& flags);

}  // namespace heddle::cli
