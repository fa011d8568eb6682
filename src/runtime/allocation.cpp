#include "runtime/allocation.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "runtime/spare_mappings.h"

namespace heddle {
namespace {

constexpr size_t huge_page = 2 << 20;
constexpr size_t cache_way = 64 << 10;  // addresses this far apart share a set of the L2 cache

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

// Kernels walk several buffers in step. If those began at the same offset in a page, their elements would fight for
// the same cache sets, and loads would wait for unrelated stores. The step is an odd number of cache lines, and near
// the golden section of both a page and a way, so that any few allocations in a row lie well apart.
size_t next_stagger() {
    constexpr size_t step = size_t{409} * 64;
    static std::atomic<size_t> allocations;
    return allocations++ * step % cache_way;
}

}  // namespace

size_t machine_memory_bytes() {
    static const auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    return bytes;
}

Allocation::Allocation(size_t size, size_t alignment) {
    if (size > machine_memory_bytes()) return;
    if (size < cache_way) {
        void* block = std::aligned_alloc(alignment, round_up(size, alignment));
        if (block) bytes_ = {static_cast<std::byte*>(std::memset(block, 0, size)), size};
        return;
    }
    const bool huge = size >= huge_page / 2;
    const size_t stagger = round_up(next_stagger(), alignment);
    const size_t used = round_up(size + cache_way, huge ? huge_page : mapping_unit);
    const size_t reserved = huge ? used + huge_page : used;
    std::byte* const spare = take_spare_mapping(reserved);
    void* pages = spare ? spare : mmap(nullptr, reserved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return;
    mapping_ = {static_cast<std::byte*>(pages), reserved};
    std::byte* start = mapping_.data();
    if (huge) start += -reinterpret_cast<uintptr_t>(start) % huge_page;
    bytes_ = {start + stagger, size};
    if (spare) {
        std::memset(bytes_.data(), 0, size);
    } else if (huge) {
        madvise(start, used, MADV_HUGEPAGE);
    }
}

Allocation::~Allocation() {
    if (mapping_.empty())
        std::free(bytes_.data());
    else
        release_mapping(mapping_);
}

}  // namespace heddle
