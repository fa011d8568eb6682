// The option strings of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::opencl_c {

enum class Stage : uint8_t { compile, link };

struct Options {
    std::vector<std::string> clang{};  // arguments that follow Heddle's own
    bool relaxed_math = false;
    bool argument_info = false;
    bool is_version_1 = true;  // of OpenCL C
    bool uniform_groups = false;
    bool create_library = false;
};

// Blanks separate options, except between double quotes or after a backslash.
// Throws an Error that names an option which OpenCL does not have at this stage.
// With `keeps_lines`, the SPIR-V names source lines, as it does with -g.
Options parse_options(std::string_view text, Stage stage, bool keeps_lines = false);

}  // namespace heddle::opencl_c
