// Moves 32-bit lanes from some registers to others, with two-source shuffles.
#pragma once
#include <span>
#include <vector>

#include "ir/builder.h"

namespace heddle {

inline constexpr uint32_t unwanted = ~0U;

// Lane l of result d is element wanted[d][l], where element e is lane e % width of sources[e / width].
// It splits the results in two, packs what each half needs, and goes on so: a transpose takes n log n shuffles.
std::vector<Value> route(Builder& b, unsigned width, Values sources, std::span<const Lanes> wanted);

// Fills a vector with quads, in order.
Value with_quad(Builder& b, Value vector, unsigned position, Value quad);

}  // namespace heddle
