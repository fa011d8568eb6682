// A context and a queue on the first platform, reached through the loader.
#pragma once
#include <CL/cl.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(call, CL_SUCCESS)

namespace heddle::test {

using Ints = std::vector<cl_int>;

// Calls a function whose last parameter takes an error code.
template <class Function, class... Arguments>
auto create(Function function, Arguments... arguments) {
    cl_int error = 1;
    auto made = function(arguments..., &error);
    EXPECT_OK(error);
    return made;
}

template <class Function, class... Arguments>
cl_int error_of(Function function, Arguments... arguments) {
    cl_int error = 1;
    EXPECT_FALSE(function(arguments..., &error));
    return error;
}

template <class T, class Function, class... Arguments>
T query(Function function, Arguments... arguments) {
    T value{};
    size_t size = 0;
    if constexpr (std::is_same_v<T, std::string>) {
        function(arguments..., 0, nullptr, &size);
        value.resize(size);
        EXPECT_OK(function(arguments..., size, value.data(), nullptr));
        return value.substr(0, size - 1);
    } else {
        EXPECT_OK(function(arguments..., sizeof(T), static_cast<void*>(&value), &size));
        EXPECT_EQ(size, sizeof(T));
        return value;
    }
}

struct OpenCL : testing::Test {
    OpenCL();
    void open(cl_platform_id platform);

    cl_command_queue make_queue(cl_command_queue_properties flags) const;
    cl_mem buffer(Ints values, cl_mem_flags flags = 0) const;
    Ints read(cl_mem memory) const;

    cl_program source(const std::string& text) const;
    std::string log(cl_program program) const;
    cl_kernel build(cl_program program, const char* options = "") const;  // gives the kernel named k
    cl_kernel kernel(const std::string& text, const char* options = "") const { return build(source(text), options); }

    template <class... Arguments>
    static void set(cl_kernel kernel, const Arguments&... arguments) {
        cl_uint index = 0;
        for (const cl_int result :
             {clSetKernelArg(kernel, index++, sizeof(Arguments), static_cast<const void*>(&arguments))...})
            EXPECT_OK(result);
    }

    using Sizes = std::vector<size_t>;
    cl_int launch(cl_kernel kernel, const Sizes& global, const Sizes& local = {}, const Sizes& offset = {}) const;
    Ints run(cl_kernel kernel, size_t count) const;  // with a new buffer as its first argument

    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
};

}  // namespace heddle::test
