// Timestamp queries.
#pragma once
#include <atomic>
#include <vector>

#include "vulkan_api.h"

namespace heddle::vulkan {

struct QueryPool {
    explicit QueryPool(const VkQueryPoolCreateInfo& info) : times(info.queryCount) {}

    std::vector<std::atomic<uint64_t>> times;  // nanoseconds on the monotonic clock, or 0 while unavailable
};

}  // namespace heddle::vulkan
