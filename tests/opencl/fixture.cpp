#include "opencl/fixture.h"

namespace heddle::test {

OpenCL::OpenCL() {
    cl_platform_id platform = nullptr;
    EXPECT_OK(clGetPlatformIDs(1, &platform, nullptr));
    open(platform);
}

void OpenCL::open(cl_platform_id platform) {
    EXPECT_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    queue = make_queue(0);
}

cl_command_queue OpenCL::make_queue(cl_command_queue_properties flags) const {
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, 0};
    return create(clCreateCommandQueueWithProperties, context, device, properties);
}

cl_mem OpenCL::buffer(Ints values, cl_mem_flags flags) const {
    return create(clCreateBuffer, context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(cl_int), values.data());
}

Ints OpenCL::read(cl_mem memory) const {
    const auto size = query<size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE);
    Ints values(size / sizeof(cl_int));
    EXPECT_OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, size, values.data(), 0, nullptr, nullptr));
    return values;
}

cl_program OpenCL::source(const std::string& text) const {
    const char* first = text.c_str();
    return create(clCreateProgramWithSource, context, 1, &first, nullptr);
}

std::string OpenCL::log(cl_program program) const {
    return query<std::string>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

cl_kernel OpenCL::build(cl_program program, const char* options) const {
    EXPECT_OK(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr)) << log(program);
    return create(clCreateKernel, program, "k");
}

cl_int OpenCL::launch(cl_kernel kernel, const Sizes& global, const Sizes& local, const Sizes& offset) const {
    return clEnqueueNDRangeKernel(queue, kernel, global.size(), offset.empty() ? nullptr : offset.data(), global.data(),
                                  local.empty() ? nullptr : local.data(), 0, nullptr, nullptr);
}

Ints OpenCL::run(cl_kernel kernel, size_t count) const {
    cl_mem out = buffer(Ints(count));
    set(kernel, out);
    EXPECT_OK(launch(kernel, {count}));
    return read(out);
}

}  // namespace heddle::test
