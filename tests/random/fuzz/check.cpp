#include "random/fuzz/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "ir/text.h"
#include "ir/validate.h"
#include "random/fuzz/rewrite.h"
#include "targets/interpreter/interpreter.h"

namespace heddle::fuzz {
namespace {

constexpr size_t largest_buffer = size_t{1} << 26;

std::span<const std::byte> contents(BufferRange range) {
    return {static_cast<const std::byte*>(range.data), range.size};
}

uint32_t word_at(std::span<const std::byte> bytes, size_t at) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    return word;
}

}  // namespace

Launch Checker::prepare(const Run& run) {
    ranges_.clear();
    for (const Contents& buffer : run.buffers) {
        if (guarded_.size() == ranges_.size()) guarded_.emplace_back(largest_buffer);
        fill(buffer, scratch_);
        const BufferRange own{guarded_[ranges_.size()].place(scratch_, buffer.side).data(), buffer.size};
        ranges_.push_back(buffer.same_as                           ? ranges_[*buffer.same_as]
                          : own.size == 0 && buffer.phase % 2 == 0 ? BufferRange{}
                                                                   : own);
    }
    arguments_ = run.arguments;
    if (sample_->pointer_slot) arguments_.pointer = reinterpret_cast<uintptr_t>(ranges_[*sample_->pointer_slot].data);
    return {run.groups, run.first_group, ranges_, test::bytes_of(arguments_).first(run.argument_bytes)};
}

void Checker::expect(const Sample& sample) {
    sample_ = &sample;
    validate(sample.module.program);
    const Interpreter oracle(with_math_expanded(sample.module.program));
    expected_.resize(sample.runs.size());
    for (size_t i = 0; i < sample.runs.size(); ++i) {
        const Launch launch = prepare(sample.runs[i]);
        Box groups{launch.first_group, launch.first_group};
        for (unsigned axis = 0; axis < 3; ++axis) groups.end[axis] += launch.groups[axis];
        oracle.run(launch, groups);
        expected_[i].resize(ranges_.size());
        for (size_t slot = 0; slot < ranges_.size(); ++slot) {
            expected_[i][slot].assign(contents(ranges_[slot]).begin(), contents(ranges_[slot]).end());
        }
    }
}

std::optional<std::string> Checker::compare(size_t run) const {
    for (size_t slot = 0; slot < ranges_.size(); ++slot) {
        if (!guarded_[slot].surroundings_intact())
            return fmt::format("difference: launch {} wrote outside slot {}", run, slot);
        const std::span<const std::byte> got = contents(ranges_[slot]), expected = expected_[run][slot];
        if (got.empty() || std::memcmp(got.data(), expected.data(), got.size()) == 0) continue;
        const size_t at = static_cast<size_t>(std::ranges::mismatch(got, expected).in1 - got.begin()) / 4 * 4;
        return fmt::format("difference: launch {}, slot {}, byte {}: {:#010x} should be {:#010x}", run, slot, at,
                           word_at(got, at), word_at(expected, at));
    }
    return std::nullopt;
}

std::optional<std::string> Checker::check_launches(const std::function<void(const Launch&)>& launch) {
    for (size_t run = 0; run < sample_->runs.size(); ++run) {
        launch(prepare(sample_->runs[run]));
        if (std::optional<std::string> difference = compare(run)) return difference;
    }
    return std::nullopt;
}

std::optional<std::string> Checker::check(const CompileOptions& options) {
    try {
        const Kernel kernel(sample_->module, options);
        return check_launches([&](const Launch& launch) { kernel.launch(launch); });
    } catch (const std::exception& error) {
        return fmt::format("exception: {}", error.what());
    }
}

std::vector<CompileOptions> rotation(const std::vector<CompileOptions>& configurations, uint64_t seed, size_t count) {
    if (count == 0 || count >= configurations.size()) return configurations;
    std::vector<CompileOptions> chosen(count);
    for (size_t i = 0; i < count; ++i) chosen[i] = configurations[((seed * count) + i) % configurations.size()];
    return chosen;
}

std::string describe(const Sample& sample) {
    std::string text = print(sample.module.program);
    for (size_t i = 0; i < sample.runs.size(); ++i) {
        const Run& run = sample.runs[i];
        const auto words = std::bit_cast<std::array<uint32_t, sizeof(Arguments) / 4>>(run.arguments);
        text += fmt::format(
            "# launch {}: groups {}, from {}\n#   {} bytes of constants: {:#x}\n#   bytes in each slot:", i,
            fmt::join(run.groups, " "), fmt::join(run.first_group, " "), run.argument_bytes, fmt::join(words, " "));
        for (const Contents& buffer : run.buffers)
            text += buffer.same_as ? fmt::format(" (slot {})", *buffer.same_as) : fmt::format(" {}", buffer.size);
        text += '\n';
    }
    return text;
}

}  // namespace heddle::fuzz
