// Runs OpenCL C on every configuration. Kernel k writes ints to its first argument.
#pragma once
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "frontend/spirv/kernels.h"
#include "support/helpers.h"

namespace heddle::test {

using Ints = std::vector<int32_t>;

struct KernelRun {
    std::vector<Ints> arguments{};  // after the first: what each buffer holds, or each value
    uint32_t groups = 1;
    spirv::KernelOptions options{.name = "k", .group_size = {32, 1, 1}};
    spirv::GridConstants grid{};
    bool everywhere = true;  // or only on the oracle and the default configuration
    bool knows_sizes = true;
};

// OpenCL C 3.0 with half. `ID` is the global id, as an int.
std::vector<uint32_t> build(const std::string& source);
Module translate(const std::string& source, const KernelRun& given = {});

void expect_output(const std::vector<uint32_t>& words, const Ints& expected, const KernelRun& given = {});
void expect_kernel(const std::string& source, int count, const std::function<int32_t(int)>& expected,
                   const KernelRun& given = {});

// Every access must be checked, and no 64-bit arithmetic may be left.
void expect_traced(const std::string& source, const std::function<int32_t(int)>& expected, const KernelRun& given = {});

// Each CHECK(condition) among the statements must hold. AT_RUN_TIME(x) hides a number from the constant folder.
void expect_checks(const std::string& statements, const std::string& declarations = "");

size_t count_insts(const Program& p, const std::function<bool(const Inst&)>& wanted);  // live ones
size_t count_raw_accesses(const Program& p);
size_t count_wide_values(const Program& p);

}  // namespace heddle::test
