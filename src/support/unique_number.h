// Names for objects that, unlike their addresses, are never used again.
#pragma once
#include <atomic>
#include <cstdint>

namespace heddle {

// Never 0.
inline uint64_t unique_number() {
    static std::atomic<uint64_t> count;
    return count.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace heddle
