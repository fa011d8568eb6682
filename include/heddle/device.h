// GPUs, and whatever else has a Vulkan driver. The Vulkan loader is opened only when one of these is first used.
#pragma once
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "heddle/detail/scalar.h"
#include "heddle/error.h"

namespace heddle {

struct DeviceInfo {
    std::string name;
    std::string kind;  // "discrete GPU", "integrated GPU", "virtual GPU", "CPU" or "other"
};

// Options::device is a place in this list. It is empty where there is no Vulkan loader or driver.
HEDDLE_EXPORT std::vector<DeviceInfo> devices();

namespace detail {
HEDDLE_EXPORT std::shared_ptr<void> allocate_on_device(size_t device, size_t count, size_t element_bytes);
}

// Zeroed elements on a device, which its kernels use in place. The host may use them too, between launches.
// Copies share the elements.
template <class T>
    requires std::is_trivially_copyable_v<T>
class DeviceBuffer {
public:
    DeviceBuffer(size_t device, size_t count)
        : memory_(detail::allocate_on_device(device, count, sizeof(T))), count_(count) {}
    DeviceBuffer(const DeviceBuffer&) = default;  // with no move, it is never left without its elements
    DeviceBuffer& operator=(const DeviceBuffer&) = default;

    T* data() const { return static_cast<T*>(memory_.get()); }
    size_t size() const { return count_; }
    T* begin() const { return data(); }
    T* end() const { return data() + count_; }
    T& operator[](size_t i) const { return data()[i]; }

private:
    std::shared_ptr<void> memory_;
    size_t count_;
};

}  // namespace heddle
