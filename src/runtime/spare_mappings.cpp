#include "runtime/spare_mappings.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace heddle {
namespace {

constexpr size_t most_kept_bytes = 128 << 20, largest_kept = 40 << 20;

// A mapping starts at a page, so the low bits of its address are free to count its units. Zero is no mapping.
constexpr uintptr_t unit_bits = 4095;
static_assert(largest_kept / mapping_unit <= unit_bits);

std::array<std::atomic<uintptr_t>, 32> spares;
std::atomic<size_t> next_place;

size_t size_of(uintptr_t spare) { return (spare & unit_bits) * mapping_unit; }
std::byte* start_of(uintptr_t spare) {
    return reinterpret_cast<std::byte*>(spare & ~unit_bits);
}  // NOLINT(*-int-to-ptr)

void replace(size_t place, uintptr_t with) {
    if (const uintptr_t old = spares[place % spares.size()].exchange(with)) munmap(start_of(old), size_of(old));
}

}  // namespace

std::byte* take_spare_mapping(size_t size) {
    // The newest is the likeliest to be in a cache.
    for (size_t place = next_place, left = spares.size(); left > 0; --left) {
        std::atomic<uintptr_t>& slot = spares[--place % spares.size()];
        if (uintptr_t spare = slot; size_of(spare) == size && slot.compare_exchange_strong(spare, 0))
            return start_of(spare);
    }
    return nullptr;
}

void release_mapping(std::span<std::byte> mapping) {
    if (mapping.size() > largest_kept) {
        munmap(mapping.data(), mapping.size());
        return;
    }
    const size_t newest = next_place++;
    replace(newest, reinterpret_cast<uintptr_t>(mapping.data()) | (mapping.size() / mapping_unit));
    for (size_t age = 0, bytes = 0; age < spares.size(); ++age) {
        bytes += size_of(spares[(newest - age) % spares.size()]);
        if (bytes > most_kept_bytes) replace(newest - age, 0);
    }
}

}  // namespace heddle
