// Finds the fastest gang for a launch that is repeated, by timing its neighbours in turn. No model of a CPU is as good
// as the CPU, and only the data says whether lanes agree.
#pragma once
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "spmd/gang.h"

namespace heddle {

class Tuner {
public:
    // Whether the best gang so far has been timed, and has run for long enough to pay for another compile.
    bool is_due(double price_ns) const;
    // Starts a trial of the first candidate that has had none. With none left, the round is over.
    std::optional<Gang> start_trial(const Gang& best, std::span<const Gang> candidates);

    void record_best(double ns) { best_.add(ns); }
    void count_untimed(double ns) { (in_trial_ ? trial_ : best_).total += ns; }
    enum class Verdict : uint8_t { undecided, faster, slower };
    Verdict record_trial(double ns);
    double ratio() const { return ratio_; }  // of the last trial's time to the best's

private:
    // Noise only ever adds time, so the least is what counts.
    struct Sample {
        double least = INFINITY, total = 0;
        unsigned launches = 0;

        void add(double ns);
    };

    struct Tried {
        Gang gang;
        bool is_hopeless = false;
    };

    std::vector<Tried> tried_;
    Sample best_, trial_;
    double earlier_best_ = INFINITY;      // before the last trial; launches may grow shorter or longer as they go on
    double trials_ns_ = 0, rest_ns_ = 0;  // spent on this round; to wait before the next
    double ratio_ = 1;
    unsigned rounds_ = 0;
    bool in_trial_ = false;
};

}  // namespace heddle
