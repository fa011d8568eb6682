// What the work-items of a subgroup or a group do together, for both OpenCL and Vulkan.
#pragma once
#include "frontend/spirv/translator.h"

namespace heddle::spirv {

// False if the instruction is of another kind.
bool translate_group_operation(Translator& t, const Instruction& inst);

constexpr bool is_lane_mask(spv::BuiltIn built_in) {
    return built_in >= spv::BuiltIn::SubgroupEqMask && built_in <= spv::BuiltIn::SubgroupLtMask;
}

// Gives 0 for a built-in of another kind.
Value subgroup_built_in(Translator& t, spv::BuiltIn built_in, unsigned component);

}  // namespace heddle::spirv
