#pragma once
#include "drivers/opencl/program.h"

namespace heddle::opencl {

struct KernelObject : Object<KernelObject, _cl_kernel, CL_INVALID_KERNEL> {
    KernelObject(ProgramObject& owner, Function& code);
    ~KernelObject() { --program->kernels; }

    size_t local_bytes() const;  // with its arguments as they are now

    // The specification forbids a kernel to retain its arguments, so a launch checks each handle again.
    struct Value {
        bool is_set = false;
        cl_mem memory = nullptr;
        BufferRange shared{};  // from clSetKernelArgSVMPointer
    };

    const Ref<ProgramObject> program;
    Function& function;
    std::vector<Value> values;
    std::vector<spirv::ArgumentSetting> settings;
    std::vector<std::byte> constants;  // holds the arguments that are passed by value
};

}  // namespace heddle::opencl
