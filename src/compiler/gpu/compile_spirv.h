// From a program of the IR's own to a module for a Vulkan device.
#pragma once
#include "compiler/options.h"
#include "targets/spirv/bind.h"

namespace heddle {

struct DeviceCode {
    std::vector<uint32_t> words;
    spirv::DeviceLayout layout;
    std::vector<spv::Capability> capabilities;
};

// Throws an Error that names anything in the program that no device can do.
DeviceCode compile_spirv(Program p, const CompileOptions& options, spirv::FloatTraits floats);

}  // namespace heddle
