// A kernel compiled for a Vulkan device. It is launched as a Kernel is.
#pragma once
#include <memory>

#include "compiler/options.h"
#include "ir/launch.h"

namespace heddle::spirv {
struct FloatTraits;
}

namespace heddle::gpu {

class Device;

class DeviceKernel {
public:
    DeviceKernel(const Module& module, const CompileOptions& options, size_t device);  // throws Error
    ~DeviceKernel();
    DeviceKernel(const DeviceKernel&) = delete;
    DeviceKernel& operator=(const DeviceKernel&) = delete;

    const Interface& interface() const;
    uint32_t constant_bytes() const;
    std::string assembly() const;

    // A buffer that is not in the device's own memory is copied there, and back if it is written.
    void launch(const Launch& launch) const;

private:
    struct State;

    DeviceKernel(const Module& module, const CompileOptions& options, Device& device, spirv::FloatTraits floats);
    static spirv::FloatTraits measure_floats(Device& device);

    std::unique_ptr<State> state_;
};

}  // namespace heddle::gpu
