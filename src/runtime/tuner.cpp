#include "runtime/tuner.h"

#include <algorithm>
#include <utility>

namespace heddle {
namespace {

constexpr size_t most_trials = 20;
constexpr double shortest_launch_ns = 10e3;  // of one whose time says much about its code
constexpr double sample_ns = 2e6;
constexpr double run_per_compile = 3;
constexpr double worthwhile = 0.98, hopeless = 1.2;

}  // namespace

void Tuner::Sample::add(double ns) {
    least = std::min(least, ns);
    total += ns;
    ++launches;
}

bool Tuner::is_due(double price_ns) const {
    // The very first launch is cold.
    return !finished_ && !in_trial_ && best_.least >= shortest_launch_ns && best_.launches > (tried_.empty() ? 1 : 0) &&
           best_.total >= std::max(sample_ns, run_per_compile * price_ns);
}

std::optional<Gang> Tuner::start_trial(const Gang& best, std::span<const Gang> candidates) {
    if (tried_.empty()) tried_.push_back(best);
    const auto fresh = std::ranges::find_if(
        candidates, [&](const Gang& gang) { return std::ranges::find(tried_, gang) == tried_.end(); });
    finished_ = fresh == candidates.end() || tried_.size() > most_trials;
    if (finished_) return {};
    in_trial_ = true;
    trial_ = {};
    return tried_.emplace_back(*fresh);
}

Tuner::Verdict Tuner::record_trial(double ns) {
    trial_.add(ns);
    const double ratio = trial_.least / std::min(best_.least, earlier_best_);
    if (trial_.total < sample_ns || (trial_.launches < 2 && ratio < hopeless)) return Verdict::undecided;
    in_trial_ = false;
    const bool faster = ratio < worthwhile;
    earlier_best_ = faster ? trial_.least : best_.least;
    best_ = faster ? trial_ : Sample{};
    return faster ? Verdict::faster : Verdict::slower;
}

}  // namespace heddle
