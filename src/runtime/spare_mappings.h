// Programs free and create buffers of the same sizes over and over, and the first touch of each new page takes several
// times as long as a kernel's work on it. So a few freed mappings are kept. There is no lock, for a fork to inherit.
#pragma once
#include <cstddef>
#include <span>

namespace heddle {

inline constexpr size_t mapping_unit = 64 << 10;  // every size here is a multiple of it

// Null if none of this size is kept. It holds what its last owner left.
std::byte* take_spare_mapping(size_t size);

// Keeps it, or unmaps it. The oldest make room, so that at most 128 MiB are kept.
void release_mapping(std::span<std::byte> mapping);

}  // namespace heddle
