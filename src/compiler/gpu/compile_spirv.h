// From a program of the IR's own to a module for a Vulkan device.
#pragma once
#include "compiler/options.h"
#include "targets/spirv/bind.h"

namespace heddle {

// The execution modes that a device offers for both f32 and f64.
struct FloatControls {
    bool keeps_specials = false;  // infinities, NaNs and signed zeros
    bool keeps_denormals = false;
};

struct DeviceCode {
    std::vector<uint32_t> words;
    spirv::DeviceLayout layout;
    std::vector<spv::Capability> capabilities;
};

// Throws an Error that names anything in the program that no device can do.
DeviceCode compile_spirv(Program p, const CompileOptions& options, FloatControls controls);

}  // namespace heddle
