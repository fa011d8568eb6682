#include <CL/cl_icd.h>

#include <string>

#include "stress/client.h"

namespace heddle::test {
namespace {

constexpr const char* source = R"(
    kernel void scale(global uint* xs, uint factor) {
        xs[get_global_id(0)] *= factor;
        atomic_inc(xs + get_global_size(0));
    })";

void check(cl_int result) {
    if (result != CL_SUCCESS) throw std::runtime_error("an OpenCL call returned " + std::to_string(result));
}

template <class Handle, class Create, class... Arguments>
auto make(cl_int (*release)(Handle*), Create create, Arguments... arguments) {
    cl_int result = CL_SUCCESS;
    Handle* handle = create(arguments..., &result);
    check(result);
    return std::shared_ptr<Handle>(handle, release);
}

// Calls go through the platform's table, as the loader's own do. All threads share the queue.
struct Context {
    explicit Context(Route route) : library(load(route == Route::loader ? "libOpenCL.so.1" : OPENCL_DRIVER)) {
        void* list = dlsym(library.get(), route == Route::loader ? "clGetPlatformIDs" : "clIcdGetPlatformIDsKHR");
        cl_platform_id platform = nullptr;
        check(reinterpret_cast<decltype(&clGetPlatformIDs)>(list)(1, &platform, nullptr));
        cl = *reinterpret_cast<const cl_icd_dispatch**>(platform);
        cl_device_id device = nullptr;
        check(cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
        context = make(cl->clReleaseContext, cl->clCreateContext, nullptr, 1, &device, nullptr, nullptr);
        queue = make(cl->clReleaseCommandQueue, cl->clCreateCommandQueueWithProperties, context.get(), device, nullptr);
    }

    void launch(cl_program program, std::span<uint32_t> words, uint32_t factor) const {
        const auto kernel = make(cl->clReleaseKernel, cl->clCreateKernel, program, "scale");
        const auto buffer = make(cl->clReleaseMemObject, cl->clCreateBuffer, context.get(), CL_MEM_COPY_HOST_PTR,
                                 words.size_bytes(), words.data());
        cl_mem memory = buffer.get();
        check(cl->clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), static_cast<void*>(&memory)));
        check(cl->clSetKernelArg(kernel.get(), 1, sizeof factor, &factor));
        const size_t items = words.size() - 1;
        cl_event done = nullptr;
        check(cl->clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &items, nullptr, 0, nullptr, &done));
        check(cl->clEnqueueReadBuffer(queue.get(), memory, CL_TRUE, 0, words.size_bytes(), words.data(), 1, &done,
                                      nullptr));
        check(cl->clReleaseEvent(done));
    }

    std::shared_ptr<void> library;
    const cl_icd_dispatch* cl = nullptr;
    std::shared_ptr<_cl_context> context;
    std::shared_ptr<_cl_command_queue> queue;
};

}  // namespace

Compile open_opencl(Route route) {
    return [context = std::make_shared<const Context>(route)]() -> Launch {
        const cl_icd_dispatch& cl = *context->cl;
        const char* text = source;
        const auto program =
            make(cl.clReleaseProgram, cl.clCreateProgramWithSource, context->context.get(), 1, &text, nullptr);
        check(cl.clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr));
        return [owned = std::pair(context, program)](std::span<uint32_t> words, uint32_t factor) {
            owned.first->launch(owned.second.get(), words, factor);
        };
    };
}

}  // namespace heddle::test
