// Cuts a launch into the tiles that threads take.
#pragma once
#include <functional>

#include "ir/launch.h"

namespace heddle {

// How many share a launch that takes this long in all, if it can be cut finely enough.
unsigned threads_for(double expected_ns);

class Tiles {
public:
    // The cuts fall inside `inner`, at whole steps from its beginning. A short launch is one tile.
    Tiles(const Box& whole, const Box& inner, const Extent& step, double expected_ns);

    // Calls `work` once on each thread, to take tiles for as long as there are any. Gives the number of threads.
    using Next = std::function<bool(Box& tile)>;
    unsigned run(const std::function<void(const Next&)>& work) const;

private:
    uint32_t cut(unsigned axis, uint32_t i) const;
    Box tile(uint32_t number) const;

    Box whole_, inner_;
    Extent step_, counts_{1, 1, 1};
};

}  // namespace heddle
