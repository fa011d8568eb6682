#include "drivers/opencl/sampler.h"

#include "drivers/opencl/boundary.h"

namespace heddle::opencl {
namespace {

Ref<SamplerObject> create_sampler(Context& context, cl_bool normalized, cl_addressing_mode addressing,
                                  cl_filter_mode filter) {
    return Ref<SamplerObject>::make(context, normalized, addressing, filter);
}

Ref<SamplerObject> create_sampler_with_properties(Context& context, const cl_sampler_properties* list) {
    std::vector<cl_sampler_properties> properties = copy_properties(list, CL_INVALID_VALUE);
    std::array<cl_sampler_properties, 3> values{CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    for (size_t i = 0; i + 1 < properties.size(); i += 2) {
        require(properties[i] >= CL_SAMPLER_NORMALIZED_COORDS && properties[i] <= CL_SAMPLER_FILTER_MODE,
                CL_INVALID_VALUE);
        values[properties[i] - CL_SAMPLER_NORMALIZED_COORDS] = properties[i + 1];
    }
    auto sampler = Ref<SamplerObject>::make(context, values[0], values[1], values[2]);
    sampler->properties = std::move(properties);
    return sampler;
}

Answer get_sampler_info(SamplerObject& sampler, cl_sampler_info name) {
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return answer<cl_uint>(sampler.references);
    case CL_SAMPLER_CONTEXT: return answer<cl_context>(sampler.context.get());
    case CL_SAMPLER_NORMALIZED_COORDS: return answer<cl_bool>(sampler.normalized);
    case CL_SAMPLER_ADDRESSING_MODE: return answer<cl_addressing_mode>(sampler.addressing);
    case CL_SAMPLER_FILTER_MODE: return answer<cl_filter_mode>(sampler.filter);
    case CL_SAMPLER_PROPERTIES: return answer_list(sampler.properties);
    }
    throw Failure(CL_INVALID_VALUE);
}

}  // namespace

SamplerObject::SamplerObject(Context& owner, cl_sampler_properties is_normalized, cl_sampler_properties addressing_mode,
                             cl_sampler_properties filter_mode)
    : context(owner), normalized(is_normalized), addressing(addressing_mode), filter(filter_mode) {
    require(is_normalized <= CL_TRUE, CL_INVALID_VALUE);
    require(addressing_mode >= CL_ADDRESS_NONE && addressing_mode <= CL_ADDRESS_MIRRORED_REPEAT, CL_INVALID_VALUE);
    require(filter_mode == CL_FILTER_NEAREST || filter_mode == CL_FILTER_LINEAR, CL_INVALID_VALUE);
}

// The values are those of clang's opencl-c-base.h, whose addressing modes are in the API's order.
uint32_t SamplerObject::literal() const {
    return normalized | (addressing - CL_ADDRESS_NONE) << 1 | (filter == CL_FILTER_NEAREST ? 0x10 : 0x20);
}

void add_sampler_entries(cl_icd_dispatch& table) {
    table.clCreateSampler = entry<create_sampler>;
    table.clCreateSamplerWithProperties = entry<create_sampler_with_properties>;
    table.clRetainSampler = entry<retain<SamplerObject>>;
    table.clReleaseSampler = entry<release<SamplerObject>>;
    table.clGetSamplerInfo = entry<get_sampler_info>;
}

}  // namespace heddle::opencl
