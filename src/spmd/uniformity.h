// Which values differ between the lanes of a gang, and where lanes part ways.
#pragma once
#include <span>
#include <vector>

#include "ir/program.h"

namespace heddle {

class Uniformity {
public:
    // Of a scalar function with so many instructions: nothing varies.
    explicit Uniformity(Value size) : marks_(size) {}
    // Needs a program without variables. Ids vary along `axes`, as in Gang, and so do the values in `also_varying`.
    explicit Uniformity(const Program& p, unsigned axes = 7, std::span<const Value> also_varying = {});

    bool varies(Value v) const { return (marks_[v] & varying) != 0; }
    // Lanes may arrive at the end of the construct at different times.
    bool is_masked(Value construct) const { return (marks_[construct] & masked) != 0; }
    // Some lanes may leave the construct for an outer one while others arrive at its end.
    bool leaks(Value construct) const { return (marks_[construct] & leaking) != 0; }
    bool diverges() const { return diverges_; }

private:
    enum : uint8_t { varying = 1, masked = 2, leaking = 4 };

    std::vector<uint8_t> marks_;
    bool diverges_ = false;
};

}  // namespace heddle
