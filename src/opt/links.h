// A list of values for each value, all in two arrays.
#pragma once
#include <vector>

#include "ir/program.h"

namespace heddle {

class Links {
public:
    explicit Links(Value size, size_t room = 0) : first_(size) { links_.reserve(room); }

    void add(Value from, Value to) {
        links_.push_back({to, first_[from]});
        first_[from] = static_cast<uint32_t>(links_.size() - 1);
    }

    // The latest first.
    template <class Visit>
    void each(Value from, const Visit& visit) const {
        for (uint32_t i = first_[from]; i != 0; i = links_[i].next) visit(links_[i].to);
    }

private:
    struct Link {
        Value to;
        uint32_t next;
    };
    std::vector<uint32_t> first_;
    std::vector<Link> links_{1};
};

}  // namespace heddle
