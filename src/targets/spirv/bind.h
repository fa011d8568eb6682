// Gives a program of the IR's own an interface in SPIR-V, so that it means on a GPU what it means on the CPU.
//
// Slot N is the storage buffer at binding N of set 0. After the slots comes one more, the launch's block:
//
//     the count of groups (3 words)  |  0  |  each slot's size in bytes  |  the constants  |  the tables
//
// The push constants are the id of a dispatch's first group (3 words), since a device takes only so many at once.
#pragma once
#include "targets/spirv/forms.h"

namespace heddle::spirv {

inline constexpr uint32_t zero_word = 3, sizes_word = 4;

// What a device can do with both f32 and f64.
struct FloatTraits {
    bool keeps_specials = false;  // infinities, NaNs and signed zeros
    bool keeps_denormals = false;
    bool rounds_to_even = false;
    bool fuses = true;  // Fma rounds once. Vulkan does not require that.
};

struct DeviceLayout {
    Spirv block;  // with the tables filled in
    uint32_t constants_word = 0, constant_bytes = 0;
    uint32_t slots = 0;
    std::vector<bool> is_written;  // by slot
    uint32_t group_items = 1;      // a group of the device's has one axis
    uint32_t groups_merged = 1;    // groups of one work-item share it, along x
    uint32_t subgroup_size = 1;    // the least that the device's may have
    uint32_t shared_bytes = 0;
    bool has_shared_atomic64 = false;
    Id function = 0;
};

// Leaves only what write_function takes. Needs lower_print, expand_combination and lower_types first.
DeviceLayout bind_interface(Program& p, Forms& forms, bool device_fuses);

}  // namespace heddle::spirv
