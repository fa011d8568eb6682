#pragma once
#include "drivers/opencl/context.h"

namespace heddle::opencl {

struct SamplerObject : Object<SamplerObject, _cl_sampler, CL_INVALID_SAMPLER> {
    SamplerObject(Context& owner, cl_sampler_properties is_normalized, cl_sampler_properties addressing_mode,
                  cl_sampler_properties filter_mode);

    uint32_t literal() const;  // the CLK_ bits that would declare it in OpenCL C

    const Ref<Context> context;
    const cl_bool normalized;
    const cl_addressing_mode addressing;
    const cl_filter_mode filter;
    std::vector<cl_sampler_properties> properties;
};

}  // namespace heddle::opencl
