// Compares compiled kernels with the interpreter.
#pragma once
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "random/fuzz/sample.h"

namespace heddle::fuzz {

// Keeps its buffers from one sample to the next.
class Checker {
public:
    // Runs the program as it was built on the interpreter. The sample must outlive the calls to `check`.
    void expect(const Sample& sample);

    // What goes wrong when the sample is compiled this way, if anything does.
    std::optional<std::string> check(const CompileOptions& options);
    std::optional<std::string> check_launches(const std::function<void(const Launch&)>& launch);

private:
    Launch prepare(const Run& run);
    std::optional<std::string> compare(size_t run) const;

    const Sample* sample_ = nullptr;
    std::vector<std::vector<std::vector<std::byte>>> expected_;  // by run and slot
    std::deque<test::GuardedBuffer> guarded_;
    std::vector<BufferRange> ranges_;
    std::vector<std::byte> scratch_;
    Arguments arguments_;
};

// `count` of the configurations, or all if it is 0. Consecutive seeds take turns.
std::vector<CompileOptions> rotation(const std::vector<CompileOptions>& configurations, uint64_t seed, size_t count);

// The program as IR text, with its launches in comments.
std::string describe(const Sample& sample);

}  // namespace heddle::fuzz
