// The limits and names that the driver both reports and relies on.
#pragma once
#include <array>

#include "builtins/subgroup.h"
#include "vulkan_api.h"

namespace heddle::vulkan {

inline constexpr uint32_t max_bound_sets = 8;
inline constexpr uint32_t max_set_descriptors = 1U << 24;
inline constexpr uint32_t max_bindless_descriptors = 1U << 20;  // of each kind, with update after bind
inline constexpr uint32_t max_push_descriptors = 64, max_inline_bytes = 1U << 16;
inline constexpr uint32_t max_stage_descriptors = 4096;                    // of each kind
inline constexpr uint32_t max_image_side = 16384, max_image_depth = 2048;  // a volume's side, or an array's layers
inline constexpr uint32_t min_subgroup_size = 8;
inline constexpr uint32_t push_constant_bytes = 256;
inline constexpr uint32_t memory_alignment = 64;  // a cache line, and the widest vector
inline constexpr uint32_t import_alignment = 4096;

// None is registered. The loader sorts CPU devices by these two, and those that have graphics should come first.
inline constexpr uint32_t vendor_id = 0, device_id = 0x48444c45;
// Its last character is the version of the pipeline cache's format.
inline constexpr std::array<uint8_t, VK_UUID_SIZE> cache_uuid{'h', 'e', 'd', 'd', 'l', 'e', ' ', 'c',
                                                              'a', 'c', 'h', 'e', ' ', '0', '0', '1'};

}  // namespace heddle::vulkan
