// How each value changes from one work-item to the next.
#pragma once
#include <array>
#include <vector>

#include "ir/program.h"

namespace heddle {

inline constexpr int64_t irregular = INT64_MIN;

struct Shape {
    std::array<int64_t, 3> steps{};  // along each axis

    unsigned axes() const { return (steps[0] != 0 ? 1 : 0) | (steps[1] != 0 ? 2 : 0) | (steps[2] != 0 ? 4 : 0); }
};

// An estimate, for choosing between forms that are all right. Values outside `first` to `last` count as uniform.
class Steps {
public:
    Steps(const Program& p, Value first, Value last);

    Shape operator()(Value v) const { return inside(v) ? shapes_[v - first_] : Shape{}; }

private:
    bool inside(Value v) const { return v >= first_ && v - first_ < shapes_.size(); }
    void merge(Value phi, const Shape& arriving, bool first);
    void find_shape(Value v);
    int64_t step_of(Value v, unsigned axis) const;

    const Program& p_;
    const Value first_;
    std::vector<Shape> shapes_;
};

}  // namespace heddle
