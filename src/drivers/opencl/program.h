#pragma once
#include "drivers/opencl/context.h"
#include "drivers/opencl/executable.h"

namespace heddle::opencl {

struct ProgramObject : Object<ProgramObject, _cl_program, CL_INVALID_PROGRAM> {
    enum class Origin : uint8_t { source, il, binary, link };

    ProgramObject(Context& owner, Origin from, std::string bytes = {})
        : context(owner), origin(from), text(std::move(bytes)) {}

    bool is_built() const { return status != CL_BUILD_IN_PROGRESS && binary.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE; }

    // What an executable binary holds.
    struct Contents {
        std::vector<spirv::KernelInfo> kernels{};
        spirv::Variables variables{};
    };
    void adopt(Binary made, Contents found);

    const Ref<Context> context;
    const Origin origin;
    const std::string text;  // the source, the SPIR-V or the binary that it was created with

    std::mutex mutex;                  // guards the rest; a build does not hold it while the compiler runs
    std::atomic<cl_uint> kernels = 0;  // while it has kernel objects, it cannot be built again
    std::vector<spirv::Specialisation> specialisations;  // for the next build
    cl_build_status status = CL_BUILD_NONE;
    std::string options, log;
    Binary binary;
    spirv::Variables variables;
    std::deque<Function> functions;
};

}  // namespace heddle::opencl
