// The words that a program attaches to objects.
#pragma once
#include <atomic>
#include <map>
#include <mutex>

#include "vulkan_api.h"

namespace heddle::vulkan {

struct PrivateDataSlot {
    explicit PrivateDataSlot(const VkPrivateDataSlotCreateInfo&);

    const uint64_t number;  // unlike its address, never used again
};

class PrivateData {
public:
    void set(uint64_t object, const PrivateDataSlot& slot, uint64_t value);
    uint64_t get(uint64_t object, const PrivateDataSlot& slot);

    template <class Handle>
    void forget(std::span<Handle> objects) {
        if (!is_used_) return;
        const std::scoped_lock lock(mutex_);
        for (const Handle object : objects) values_.erase(reinterpret_cast<uint64_t>(object));
    }

private:
    std::atomic<bool> is_used_ = false;
    std::mutex mutex_;
    std::map<uint64_t, std::map<uint64_t, uint64_t>> values_;  // by object and slot
};

}  // namespace heddle::vulkan
