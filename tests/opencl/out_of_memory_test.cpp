// A call that finds no memory returns the API's error, and leaves its objects as they were.
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <new>

#include "opencl/fixture.h"

namespace {

// How many more allocations succeed on this thread. Negative for all of them.
thread_local long allowance = -1;

}  // namespace

// The driver allocates through these too.
void* operator new(size_t size) {
    void* block = allowance == 0 ? nullptr : std::malloc(size);
    if (!block) throw std::bad_alloc();
    if (allowance > 0) --allowance;
    return block;
}
void* operator new(size_t size, const std::nothrow_t&) noexcept { return allowance == 0 ? nullptr : std::malloc(size); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }

namespace heddle::test {
namespace {

// Repeats a call with ever more memory, until it succeeds. Gives the number of failures.
template <class Call>
int starve(Call call) {
    int failures = 0;
    for (long limit = 0;; limit += 1 + (limit / 64), ++failures) {
        allowance = limit;
        const cl_int result = call();
        allowance = -1;
        if (result == CL_OUT_OF_HOST_MEMORY) continue;
        EXPECT_OK(result) << "after " << limit << " allocations";
        return failures;
    }
}

template <class Function, class... Arguments>
auto create_starved(Function function, Arguments... arguments) {
    decltype(function(arguments..., nullptr)) made = nullptr;
    starve([&] {
        cl_int error = 1;
        made = function(arguments..., &error);
        return error;
    });
    return made;
}

// Lets the process map this many more bytes. Gives the limit that it had.
rlimit leave_only(size_t bytes) {
    size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    rlimit usual{};
    getrlimit(RLIMIT_AS, &usual);
    const rlimit tight{(pages * getpagesize()) + bytes, usual.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
    return usual;
}

using OutOfMemory = OpenCL;

TEST_F(OutOfMemory, AProgramIsBuiltAndRunInTheEnd) {
    const char* text = R"(kernel void other() {}
        kernel void k(global int* x, int n) { for (int i = 0; i < n; ++i) x[get_global_id(0)] += i; })";
    cl_program program = create_starved(clCreateProgramWithSource, context, 1, &text, nullptr);
    const auto build = [&] {
        const cl_int result = clBuildProgram(program, 0, nullptr, "-w", nullptr, nullptr);
        allowance = -1;
        EXPECT_EQ(clCreateKernelsInProgram(program, 0, nullptr, nullptr) == CL_SUCCESS, result == CL_SUCCESS);
        return result;
    };
    EXPECT_GT(starve(build), 10);
    cl_kernel k = create_starved(clCreateKernel, program, "k");
    const size_t items = 100000;
    cl_mem out = create_starved(clCreateBuffer, context, 0, items * sizeof(cl_int), nullptr);
    set(k, out, 10);
    constexpr int launches = 20;  // enough to specialise and to tune
    const auto add = [&] { return clEnqueueNDRangeKernel(queue, k, 1, nullptr, &items, nullptr, 0, nullptr, nullptr); };
    EXPECT_GT(starve(add), 10);
    for (int i = 1; i < launches; ++i) starve(add);
    EXPECT_EQ(read(out), Ints(items, 45 * launches));
}

TEST_F(OutOfMemory, ARefusedCommandNeverRunsAndTheOthersEnd) {
    const cl_event gates[] = {create_starved(clCreateUserEvent, context), create_starved(clCreateUserEvent, context)};
    int count = 0;
    int* address = &count;
    const auto add = [](void* arguments) { ++**static_cast<int**>(arguments); };
    cl_event last = nullptr;
    const auto enqueue = [&] {
        return clEnqueueNativeKernel(queue, add, static_cast<void*>(&address), sizeof address, 0, nullptr, nullptr, 2,
                                     gates, &last);
    };
    for (int i = 0; i < 3; ++i) EXPECT_GT(starve(enqueue), 2);
    const auto add_ten = [](cl_event, cl_int, void* total) { *static_cast<int*>(total) += 10; };
    starve([&] { return clSetEventCallback(last, CL_COMPLETE, add_ten, &count); });
    for (cl_event gate : gates) EXPECT_EQ(starve([&] { return clSetUserEventStatus(gate, CL_COMPLETE); }), 0);
    EXPECT_OK(clFinish(queue));
    EXPECT_EQ(count, 13);
}

TEST_F(OutOfMemory, MapsAreCountedOnce) {
    cl_mem cell = buffer({7});
    void* mapped = create_starved(clEnqueueMapBuffer, queue, cell, CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr, nullptr);
    EXPECT_EQ(query<cl_uint>(clGetMemObjectInfo, cell, CL_MEM_MAP_COUNT), 1U);
    EXPECT_GT(starve([&] { return clEnqueueUnmapMemObject(queue, cell, mapped, 0, nullptr, nullptr); }), 0);
    EXPECT_EQ(query<cl_uint>(clGetMemObjectInfo, cell, CL_MEM_MAP_COUNT), 0U);
}

TEST_F(OutOfMemory, LaunchesGoOnWithoutThreads) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, which has not started any
    const auto launch_twice = [&] {
        cl_kernel k = kernel("kernel void k(global int* x) { ++x[get_global_id(0)]; }");
        constexpr size_t items = 1 << 20;
        cl_mem out = buffer(Ints(items));
        set(k, out);
        alarm(60);
        const rlimit usual = leave_only(2 << 20);  // less than a thread's stack
        const bool launched = launch(k, {items}) == CL_SUCCESS && launch(k, {items}) == CL_SUCCESS;
        setrlimit(RLIMIT_AS, &usual);
        _exit(launched && read(out) == Ints(items, 2) ? 0 : 1);
    };
    EXPECT_EXIT(launch_twice(), testing::ExitedWithCode(0), "");
}

TEST_F(OutOfMemory, LargeObjectsAreRefused) {
    constexpr size_t side = 16384, bytes = 4 * side * side;
    const rlimit usual = leave_only(bytes / 2);
    const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, side, side, 0, 0, 0, 0, 0, 0, {}};
    EXPECT_EQ(error_of(clCreateBuffer, context, 0, bytes, nullptr), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    EXPECT_EQ(error_of(clCreateImage, context, 0, &format, &desc, nullptr), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    EXPECT_FALSE(clSVMAlloc(context, 0, bytes, 0));
    setrlimit(RLIMIT_AS, &usual);
}

}  // namespace
}  // namespace heddle::test
