// These tests see only the public headers, as a user's program does.
#pragma once
#include <gtest/gtest.h>

#include <functional>
#include <numeric>
#include <vector>

#include "heddle/heddle.h"
#include "support/helpers.h"

using namespace heddle;

// From HEDDLE_TEST_DEVICE: a place in devices().
std::optional<size_t> test_device();

// Runs `test` on that device or, if there is none, for each target that this CPU can run, at each level.
void everywhere(const std::function<void(Options)>& test);

// Expects an Error whose message has `words` in it.
void expect_error(std::string_view words, const std::function<void()>& action);

// Seeded: edge cases, then random bits.
std::vector<uint64_t> sample_bits(unsigned width, size_t count, unsigned seed);

template <class T>
std::vector<T> samples(size_t count, unsigned seed) {
    std::vector<T> values;
    for (const uint64_t bits : sample_bits(8 * sizeof(T), count, seed)) values.push_back(detail::from_bits<T>(bits));
    return values;
}

using heddle::test::counting;
using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;

// Expects work-item i of a kernel to compute expected(i).
void expect_each(int count, const std::function<I32(I32)>& formula, const std::function<int(int)>& expected,
                 Grid group = 1);
