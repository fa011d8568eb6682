// Runs shaders on every configuration, and compares what they write to binding 0 with values computed in C++.
#pragma once
#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "frontend/spirv/reader.h"
#include "heddle/target.h"
#include "support/helpers.h"

namespace heddle::test {

using Spirv = std::vector<uint32_t>;

struct Data {
    Data() = default;
    template <class T>
    Data(const std::vector<T>& values) : bytes(values.size() * sizeof(T)) {  // NOLINT(*-explicit-*)
        if (!values.empty()) std::memcpy(bytes.data(), values.data(), bytes.size());
    }
    std::vector<std::byte> bytes;
};

struct Given {
    std::vector<Data> inputs{};  // for the slots after the first
    Data constants{};
    Extent groups{1, 1, 1};
    spirv::ReadOptions options{};
    bool optimise_too = true;  // also runs what `spirv-opt -O` makes of it
};

// Has the extensions for all number types, `i` for the global id, and `o`, an array of `output` at binding 0.
Spirv shader(const std::string& output, unsigned group_width, const std::string& declarations, const std::string& body);
Spirv assemble(const std::string& text);
Spirv optimise(const Spirv& module);
Spirv round_trip(const Spirv& module, Level level = Level::default_);  // through `heddle opt`

void expect_ints(const Spirv& module, const std::vector<int32_t>& expected, const Given& given = {});

// The tolerance is relative, or absolute below 1.
void expect_floats(const Spirv& module, const std::vector<float>& expected, double tolerance, const Given& given = {});

std::vector<int32_t> tabulate(int count, const std::function<int32_t(int)>& f);

void expect_refusal(const Spirv& module, const std::string& words, const spirv::ReadOptions& options = {});

}  // namespace heddle::test
