// What the benchmark needs of a Vulkan or OpenCL device. Failures throw.
//
// A process measures one kernel and ends, so the API's objects are never released.
#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace bench {

using Extent = std::array<uint32_t, 3>;

// A buffer whose bytes the kernel sees as an RGBA8 image: sampled if it is an input, and otherwise for storage.
struct Picture {
    uint32_t width = 0;  // 0 for a plain buffer
    bool is_output = false;
};

// What every kernel of one process is launched with.
struct Signature {
    Extent group_size{};
    std::vector<size_t> buffer_sizes;
    std::vector<Picture> pictures;  // for each buffer; only Vulkan has any
    std::vector<uint32_t> scalars;  // push constants, or the arguments after the buffers
};

class Device {
public:
    virtual ~Device() = default;

    virtual std::string name() = 0;
    virtual void write(size_t buffer, const std::string& contents) = 0;
    virtual std::string read(size_t buffer) = 0;

    // SPIR-V for Vulkan, and source for OpenCL.
    virtual void compile(const std::string& code) = 0;

    // Prepares launches of the kernel compiled last.
    virtual void set_grid(const Extent& groups) = 0;

    // Submits one launch, and waits for it.
    virtual void launch() = 0;
};

// Each takes the first device that its loader offers.
std::unique_ptr<Device> open_vulkan(const Signature& signature);
std::unique_ptr<Device> open_opencl(const Signature& signature);

}  // namespace bench
