// Runs kernels on vectors, in memory where a stray access shows.
#pragma once
#include <cstddef>
#include <span>
#include <vector>

#include "runtime/kernel.h"

namespace heddle::test {

// Pages between two that fault. Bytes are placed against one of the two, with a pattern on their other side.
class GuardedBuffer {
public:
    enum class Side : uint8_t { start, end };

    explicit GuardedBuffer(size_t capacity);
    ~GuardedBuffer();
    GuardedBuffer(const GuardedBuffer&) = delete;
    GuardedBuffer& operator=(const GuardedBuffer&) = delete;

    std::span<std::byte> place(std::span<const std::byte> contents, Side side = Side::end);
    bool surroundings_intact() const;

private:
    std::span<std::byte> pages_, margin_;
};

// The bytes of a vector.
struct Bytes : std::span<std::byte> {
    Bytes() = default;
    template <class T>
    Bytes(std::vector<T>& values) : span(std::as_writable_bytes(std::span(values))) {}  // NOLINT(*-explicit-*)
};

template <class T>
std::span<const std::byte> bytes_of(const T& object) {
    return std::as_bytes(std::span(&object, 1));
}

// Launches on copies of the vectors, one for each slot, that end at a guard page, and copies the results back.
// Throws if the kernel wrote just before a buffer. For example: run(kernel, {4, 1, 1}, {xs, ys}, bytes_of(scale)).
void run(const Kernel& kernel, Extent groups, const std::vector<Bytes>& buffers,
         std::span<const std::byte> constants = {});

inline void run(const Module& module, const CompileOptions& options, Extent groups, const std::vector<Bytes>& buffers,
                std::span<const std::byte> constants = {}) {
    run(Kernel(module, options), groups, buffers, constants);
}

}  // namespace heddle::test
