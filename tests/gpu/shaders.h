// What the optimiser's tests share.
#pragma once
#include <gtest/gtest.h>

#include <spirv-tools/optimizer.hpp>

#include "compiler/gpu/optimise_spirv.h"
#include "frontend/glsl/compile.h"
#include "frontend/spirv/reader.h"
#include "inspect/validate_spirv.h"
#include "support/run.h"

namespace heddle::test {

using Spirv = std::vector<uint32_t>;

inline Spirv optimised(const Spirv& words, Level level = Level::default_) {
    validate_spirv(words);
    const Spirv result = rewrite_spirv(words, {.level = level, .validate = true});
    validate_spirv(result);
    return result;
}

// One group runs on the interpreter, with the numbers as its only buffer.
inline std::vector<int32_t> results(const Spirv& words, std::vector<int32_t> numbers,
                                    const spirv::ReadOptions& options = {}) {
    run(spirv::read(words, options), {.level = Level::none}, {1, 1, 1}, {numbers});
    return numbers;
}

}  // namespace heddle::test
