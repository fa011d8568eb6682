#include <CL/cl.h>

#include <stdexcept>

#include "device.h"

namespace bench {
namespace {

void check(cl_int status, const char* step) {
    if (status != CL_SUCCESS) throw std::runtime_error(std::string(step) + ": OpenCL error " + std::to_string(status));
}

// Calls a function that gives its status through its last argument.
template <class Create, class... Args>
auto create(const char* step, Create function, Args... args) {
    cl_int status = CL_SUCCESS;
    auto* object = function(args..., &status);
    check(status, step);
    return object;
}

// Calls one of the clGet...Info functions for a string.
template <class Query, class... Args>
std::string query(Query function, Args... args) {
    size_t size = 0;
    check(function(args..., 0, nullptr, &size), "query");
    std::string text(size, '\0');
    check(function(args..., size, text.data(), nullptr), "query");
    return text.substr(0, text.find('\0'));
}

class OpenCl final : public Device {
public:
    explicit OpenCl(const Signature& signature) : signature_(signature) {
        check(clGetPlatformIDs(1, &platform_, nullptr), "find a platform");
        check(clGetDeviceIDs(platform_, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr), "find a device");
        context_ = create("create a context", clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
        queue_ = create("create a queue", clCreateCommandQueue, context_, device_, 0);
        for (const size_t size : signature.buffer_sizes) {
            buffers_.push_back(create("create a buffer", clCreateBuffer, context_, CL_MEM_READ_WRITE, size, nullptr));
        }
    }

    std::string name() override {
        return query(clGetPlatformInfo, platform_, CL_PLATFORM_NAME) + " " +
               query(clGetDeviceInfo, device_, CL_DRIVER_VERSION) + " on " +
               query(clGetDeviceInfo, device_, CL_DEVICE_NAME);
    }

    void write(size_t buffer, const std::string& contents) override {
        check(clEnqueueWriteBuffer(queue_, buffers_[buffer], CL_TRUE, 0, contents.size(), contents.data(), 0, nullptr,
                                   nullptr),
              "write a buffer");
    }

    std::string read(size_t buffer) override {
        std::string contents(signature_.buffer_sizes[buffer], '\0');
        check(clEnqueueReadBuffer(queue_, buffers_[buffer], CL_TRUE, 0, contents.size(), contents.data(), 0, nullptr,
                                  nullptr),
              "read a buffer");
        return contents;
    }

    void compile(const std::string& code) override {
        const char* source = code.c_str();
        cl_program program = create("create a program", clCreateProgramWithSource, context_, 1, &source, nullptr);
        // Vulkan allows a shader about the same liberties.
        if (clBuildProgram(program, 1, &device_, "-cl-fast-relaxed-math", nullptr, nullptr) != CL_SUCCESS) {
            throw std::runtime_error(query(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_LOG));
        }
        kernel_ = create("create a kernel", clCreateKernel, program, "benchmark");
        cl_uint index = 0;
        for (const cl_mem& buffer : buffers_) {
            check(clSetKernelArg(kernel_, index++, sizeof(cl_mem), &buffer), "bind a buffer");
        }
        for (const uint32_t& scalar : signature_.scalars) {
            check(clSetKernelArg(kernel_, index++, sizeof scalar, &scalar), "set a scalar");
        }
    }

    void set_grid(const Extent& groups) override {
        for (size_t axis = 0; axis < groups.size(); ++axis) {
            group_size_[axis] = signature_.group_size[axis];
            items_[axis] = group_size_[axis] * groups[axis];
        }
    }

    void launch() override {
        check(
            clEnqueueNDRangeKernel(queue_, kernel_, 3, nullptr, items_.data(), group_size_.data(), 0, nullptr, nullptr),
            "launch");
        check(clFinish(queue_), "wait");
    }

private:
    Signature signature_;
    cl_platform_id platform_{};
    cl_device_id device_{};
    cl_context context_{};
    cl_command_queue queue_{};
    cl_kernel kernel_{};
    std::vector<cl_mem> buffers_;
    std::array<size_t, 3> items_{}, group_size_{};
};

}  // namespace

std::unique_ptr<Device> open_opencl(const Signature& signature) { return std::make_unique<OpenCl>(signature); }

}  // namespace bench
