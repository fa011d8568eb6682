// Each test runs once for every configuration.
#pragma once
#include <gtest/gtest.h>

#include "ir/text.h"
#include "support/configurations.h"
#include "support/run.h"

namespace heddle::test {

using Words = std::vector<uint32_t>;

class Execution : public testing::TestWithParam<size_t> {
protected:
    // The text leaves out its header.
    static Kernel compile(const std::string& text) {
        return {parse("heddle-ir 1\n" + text), configurations()[GetParam()]};
    }
};

template <class Function>
Words tabulate(uint32_t count, Function word_at) {
    Words words(count);
    for (uint32_t i = 0; i < count; ++i) words[i] = word_at(i);
    return words;
}

inline Words scrambled(uint32_t count) {
    return tabulate(count, [](uint32_t i) { return (i + 1) * 2654435761U; });
}

}  // namespace heddle::test
