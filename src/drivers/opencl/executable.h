// What a build makes. It holds SPIR-V; machine code is made when a kernel is launched, since it depends on the launch.
#pragma once
#include <CL/cl.h>

#include <deque>
#include <memory>
#include <mutex>

#include "frontend/spirv/kernels.h"
#include "runtime/shader.h"

namespace heddle::opencl {

struct Binary {
    cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
    std::vector<uint32_t> spirv{};
    std::vector<spirv::Specialisation> specialisations{};
    bool relaxed_math = false, argument_info = false;
    bool uneven_groups = false;  // a group size need not divide the grid
};

// The form of CL_PROGRAM_BINARIES.
std::string save(const Binary& binary);
Binary load(std::string_view bytes);  // throws Error

// What is compiled in about a launch.
struct Variant {
    Extent group_size{};
    bool global_offset = false;
    std::vector<spirv::ArgumentSetting> arguments{};
    spirv::SmallSizes small{};
    Extent enqueued_size{};

    bool operator==(const Variant&) const = default;
};

// One kernel of a binary, with the code that all its kernel objects share. Any number of threads may use it at once.
class Function {
public:
    Function(const Binary& binary, const spirv::Variables& variables, spirv::KernelInfo description)
        : info(std::move(description)), binary_(binary), variables_(variables) {}

    std::shared_ptr<const Shader> code_for(Variant variant);  // throws Error

    const spirv::KernelInfo info;

private:
    const Binary& binary_;
    const spirv::Variables& variables_;
    std::mutex mutex_;
    spirv::SmallSizes always_small_{~0ULL};  // so that arguments such as seeds cannot make variant after variant
    std::vector<std::pair<Variant, std::shared_ptr<const Shader>>> compiled_;  // the most recently used first
};

}  // namespace heddle::opencl
