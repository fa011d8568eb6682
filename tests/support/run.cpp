#include "support/run.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <new>
#include <stdexcept>

namespace heddle::test {
namespace {

constexpr std::byte pattern{0xa5};
constexpr size_t guard_bytes = 1 << 16;  // a whole number of pages everywhere
constexpr size_t margin_bytes = 1024;

}  // namespace

GuardedBuffer::GuardedBuffer(size_t capacity) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t size = (capacity + page) / page * page;
    void* mapping =
        mmap(nullptr, size + (2 * guard_bytes), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    pages_ = {static_cast<std::byte*>(mapping) + guard_bytes, size};
    if (mprotect(pages_.data(), size, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
}

GuardedBuffer::~GuardedBuffer() { munmap(pages_.data() - guard_bytes, pages_.size() + (2 * guard_bytes)); }

std::span<std::byte> GuardedBuffer::place(std::span<const std::byte> contents, Side side) {
    if (contents.size() > pages_.size()) throw std::length_error("the contents do not fit the guarded buffer");
    const std::span<std::byte> placed =
        side == Side::start ? pages_.first(contents.size()) : pages_.last(contents.size());
    const size_t margin = std::min(margin_bytes, pages_.size() - contents.size());
    margin_ = {side == Side::start ? placed.data() + placed.size() : placed.data() - margin, margin};
    std::memset(margin_.data(), static_cast<int>(pattern), margin);
    std::copy(contents.begin(), contents.end(), placed.begin());
    return placed;
}

bool GuardedBuffer::surroundings_intact() const {
    return margin_.empty() ||
           (margin_[0] == pattern && std::memcmp(margin_.data(), margin_.data() + 1, margin_.size() - 1) == 0);
}

void run(const Kernel& kernel, Extent groups, const std::vector<Bytes>& buffers, std::span<const std::byte> constants) {
    std::deque<GuardedBuffer> guarded;
    std::vector<BufferRange> ranges;
    for (const Bytes& buffer : buffers)
        ranges.push_back({guarded.emplace_back(buffer.size()).place(buffer).data(), buffer.size()});
    kernel.launch({.groups = groups, .buffers = ranges, .constants = constants});
    for (size_t slot = 0; slot < buffers.size(); ++slot) {
        if (!guarded[slot].surroundings_intact()) throw std::runtime_error("the kernel wrote outside a buffer");
        std::copy_n(static_cast<const std::byte*>(ranges[slot].data), ranges[slot].size, buffers[slot].begin());
    }
}

}  // namespace heddle::test
