// Vulkan's C conventions as C++: lists that are asked for twice, chains of structures and failures.
#pragma once
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <span>

namespace heddle::vulkan {

// The loader keeps its dispatch table in the first word of these objects.
struct Dispatchable {
    uintptr_t loader_data = 0x01CDC0DE;  // ICD_LOADER_MAGIC
};

// A list for the caller, who passes no items to learn the count.
template <class T, class Count>
struct Enumeration {
    Count& count;
    T* items;

    // How many of `available` items to write.
    size_t take(size_t available) {
        count = static_cast<Count>(items ? std::min<size_t>(count, available) : available);
        return items ? count : 0;
    }

    VkResult result(size_t available) const { return count < available ? VK_INCOMPLETE : VK_SUCCESS; }

    VkResult give(std::span<const T> all) {
        std::copy_n(all.begin(), take(all.size()), items);
        return result(all.size());
    }
};

// The structure of this type in a pNext chain, or null.
template <class T>
T* find_in_chain(const void* chain, VkStructureType type) {
    auto* link = static_cast<VkBaseOutStructure*>(const_cast<void*>(chain));
    while (link && link->sType != type) link = link->pNext;
    return reinterpret_cast<T*>(link);
}

// Thrown to make the current command return `result`, which says all that there is to say.
struct Failure : std::exception {
    explicit Failure(VkResult code) : result(code) {}
    VkResult result;
};

// Says on standard error why a command fails.
void report(const char* command, const char* reason) noexcept;

// The result that stands for the exception being handled. If it has a message, that goes to standard error.
VkResult report_exception(const char* command) noexcept;

// Says on standard error that the driver lacks a command.
VkResult refuse(const char* command) noexcept;

}  // namespace heddle::vulkan
