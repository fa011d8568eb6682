#include "drivers/opencl/context.h"

#include <cstdio>

#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"

namespace heddle::opencl {
namespace {

Ref<Context> create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                            Context::Notify notify, void* user_data) {
    require(devices, CL_INVALID_VALUE);
    check_devices(count, devices);
    return Ref<Context>::make(properties, notify, user_data);
}

Ref<Context> create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                      Context::Notify notify, void* user_data) {
    auto context = Ref<Context>::make(properties, notify, user_data);
    require_device_of_type(type);
    return context;
}

Answer get_context_info(Context& context, cl_context_info name) {
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return answer<cl_uint>(context.references);
    case CL_CONTEXT_NUM_DEVICES: return answer<cl_uint>(1);
    case CL_CONTEXT_DEVICES: return answer<cl_device_id>(&the_device());
    case CL_CONTEXT_PROPERTIES: return answer_list(context.properties);
    }
    throw Failure(CL_INVALID_VALUE);
}

void set_context_destructor_callback(Context& context, void (*callback)(cl_context, void*), void* user_data) {
    require(callback, CL_INVALID_VALUE);
    const std::scoped_lock lock(context.mutex);
    context.farewells.calls.emplace_back([=, handle = &context] { callback(handle, user_data); });
}

}  // namespace

Farewells::~Farewells() {
    for (; !calls.empty(); calls.pop_back()) calls.back()();
}

Context::Context(const cl_context_properties* list, Notify callback, void* data)
    : properties(copy_properties(list, CL_INVALID_PROPERTY)), notify(callback), user_data(data) {
    require(notify || !user_data, CL_INVALID_VALUE);
    for (size_t i = 0; i + 1 < properties.size(); i += 2) {
        const cl_context_properties name = properties[i], value = properties[i + 1];
        if (name == CL_CONTEXT_PLATFORM)
            require(reinterpret_cast<cl_platform_id>(value) == &the_platform(), CL_INVALID_PLATFORM);
        else
            require(name == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE),
                    CL_INVALID_PROPERTY);
    }
}

void Context::report(const char* message) const {
    if (notify)
        notify(message, nullptr, 0, user_data);
    else
        std::fprintf(stderr, "heddle: %s\n", message);
}

void add_context_entries(cl_icd_dispatch& table) {
    table.clCreateContext = entry<create_context>;
    table.clCreateContextFromType = entry<create_context_from_type>;
    table.clRetainContext = entry<retain<Context>>;
    table.clReleaseContext = entry<release<Context>>;
    table.clGetContextInfo = entry<get_context_info>;
    table.clSetContextDestructorCallback = entry<set_context_destructor_callback>;
}

}  // namespace heddle::opencl
