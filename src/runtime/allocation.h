// Memory for the buffers and images that the drivers create.
#pragma once
#include <cstddef>
#include <span>

namespace heddle {

size_t machine_memory_bytes();

// The bytes start as zeros: no API promises that, but programs such as ffmpeg rely on it.
// Large allocations use huge pages, and start at different offsets in their pages.
class Allocation {
public:
    Allocation() = default;
    // Holds no bytes if the machine lacks the memory. The alignment is a power of two, at most a page.
    Allocation(size_t size, size_t alignment);
    ~Allocation();
    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;

    std::span<std::byte> bytes() const { return bytes_; }

private:
    std::span<std::byte> bytes_;
    std::span<std::byte> mapping_;  // empty for a small allocation, which comes from the heap
};

}  // namespace heddle
