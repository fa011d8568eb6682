#include "runtime/tuner.h"

#include <algorithm>
#include <utility>

namespace heddle {
namespace {

constexpr size_t most_trials = 20;  // in a round
constexpr unsigned most_rounds = 4;
constexpr double shortest_launch_ns = 300;  // of one whose time says much about its code
constexpr double sample_ns = 2e6;
constexpr double run_per_compile = 3, rest_per_trial = 4, rest_per_loss = 3;
constexpr double worthwhile = 0.98, hopeless = 1.2;

}  // namespace

void Tuner::Sample::add(double ns) {
    least = std::min(least, ns);
    total += ns;
    ++launches;
}

bool Tuner::is_due(double price_ns) const {
    // The very first launch is cold.
    return rounds_ < most_rounds && !in_trial_ && best_.least >= shortest_launch_ns &&
           best_.launches > (std::isinf(earlier_best_) ? 1 : 0) &&
           best_.total >= std::max({sample_ns, run_per_compile * price_ns, rest_ns_});
}

std::optional<Gang> Tuner::start_trial(const Gang& best, std::span<const Gang> candidates) {
    const auto is_fresh = [&](const Gang& gang) {
        return gang != best && std::ranges::find(tried_, gang, &Tried::gang) == tried_.end();
    };
    if (std::ranges::find(tried_, best, &Tried::gang) == tried_.end()) tried_.push_back({best});
    const auto fresh = std::ranges::find_if(candidates, is_fresh);
    rest_ns_ = 0;
    if (fresh == candidates.end() || tried_.size() > most_trials) {
        // Noise may have decided the close ones, so they get another chance, much later.
        std::erase_if(tried_, [](const Tried& tried) { return !tried.is_hopeless; });
        rest_ns_ = best_.total + (rest_per_trial * std::exchange(trials_ns_, 0) * (1U << (2 * rounds_++)));
        return {};
    }
    in_trial_ = true;
    trial_ = {};
    return tried_.emplace_back(Tried{*fresh}).gang;
}

Tuner::Verdict Tuner::record_trial(double ns) {
    trial_.add(ns);
    const double ratio = ratio_ = trial_.least / std::min(best_.least, earlier_best_);
    if (trial_.total < sample_ns || (trial_.launches < 2 && ratio < hopeless)) return Verdict::undecided;
    in_trial_ = false;
    trials_ns_ += trial_.total;
    rest_ns_ = rest_per_loss * trial_.total * (1 - (1 / ratio));
    tried_.back().is_hopeless = ratio > (trial_.launches < 2 ? 2.5 : 1.4);
    const bool faster = ratio < worthwhile;
    earlier_best_ = faster ? trial_.least : best_.least;
    best_ = faster ? trial_ : Sample{};
    return faster ? Verdict::faster : Verdict::slower;
}

}  // namespace heddle
