// Queues, events, buffers and images.
#include <thread>

#include "opencl/fixture.h"
#include "support/helpers.h"

namespace heddle::test {
namespace {

cl_int status(cl_event event) { return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS); }

struct Events : OpenCL {
    cl_event fill(cl_command_queue in, cl_int value, cl_event after = nullptr) const {
        cl_event event = nullptr;
        EXPECT_OK(clEnqueueFillBuffer(in, cell, &value, 4, 0, 4, after ? 1 : 0, after ? &after : nullptr, &event));
        return event;
    }

    cl_mem cell = buffer({0});
    cl_event gate = create(clCreateUserEvent, context);
};

TEST_F(Events, AnInOrderQueueWaitsBehindAUserEvent) {
    fill(queue, 1, gate);
    cl_event last = nullptr;
    for (int i = 0; i < 50000; ++i) last = fill(queue, i);  // more than a stack of calls would hold
    EXPECT_EQ(status(last), CL_QUEUED);
    EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT_EQ(read(cell), Ints{49999});
    EXPECT_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    EXPECT_EQ(clSetUserEventStatus(last, CL_COMPLETE), CL_INVALID_EVENT);
}

TEST_F(Events, AnOutOfOrderQueueWaitsOnlyAtBarriers) {
    cl_command_queue loose = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    fill(loose, 1, gate);
    cl_event marker = nullptr;
    EXPECT_OK(clEnqueueMarkerWithWaitList(loose, 0, nullptr, &marker));
    EXPECT_EQ(status(fill(loose, 2)), CL_COMPLETE);
    EXPECT_OK(clEnqueueBarrierWithWaitList(loose, 0, nullptr, nullptr));
    EXPECT_EQ(status(fill(loose, 3)), CL_QUEUED);
    EXPECT_EQ(status(marker), CL_QUEUED);
    const std::jthread opener([&] { clSetUserEventStatus(gate, CL_COMPLETE); });
    EXPECT_OK(clFinish(loose));
    EXPECT_EQ(read(cell), Ints{3});
}

TEST_F(Events, AFailureReachesOnlyThoseThatWaitForIt) {
    cl_event first = fill(queue, 1, gate), second = fill(queue, 2, first);
    EXPECT_OK(clSetUserEventStatus(gate, -7));
    EXPECT_LT(status(second), 0);
    EXPECT_EQ(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    cl_int value = 0;
    EXPECT_EQ(clEnqueueReadBuffer(queue, cell, CL_TRUE, 0, 4, &value, 1, &gate, nullptr),
              CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EXPECT_EQ(read(cell), Ints{0});
}

TEST_F(Events, CallbacksAndTimesComeInOrder) {
    cl_event event = fill(make_queue(CL_QUEUE_PROFILING_ENABLE), 1, gate);
    Ints seen;
    const auto note = [](cl_event, cl_int reached, void* list) { static_cast<Ints*>(list)->push_back(reached); };
    for (const cl_int wanted : {CL_COMPLETE, CL_SUBMITTED, CL_RUNNING}) clSetEventCallback(event, wanted, note, &seen);
    EXPECT_EQ(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
              CL_PROFILING_INFO_NOT_AVAILABLE);
    EXPECT_TRUE(seen.empty());
    clSetUserEventStatus(gate, CL_COMPLETE);
    clSetEventCallback(event, CL_RUNNING, note, &seen);
    EXPECT_EQ(seen, (Ints{CL_SUBMITTED, CL_RUNNING, CL_COMPLETE, CL_RUNNING}));
    cl_ulong before = 1;
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; ++name) {
        const auto time = query<cl_ulong>(clGetEventProfilingInfo, event, name);
        EXPECT_GE(time, std::exchange(before, time));
    }
}

TEST_F(Events, ACommandKeepsItsBufferAlive) {
    bool gone = false;
    clSetMemObjectDestructorCallback(cell, [](cl_mem, void* flag) { *static_cast<bool*>(flag) = true; }, &gone);
    fill(queue, 1, gate);
    EXPECT_OK(clReleaseMemObject(cell));
    EXPECT_FALSE(gone);
    clSetUserEventStatus(gate, CL_COMPLETE);
    EXPECT_TRUE(gone);
    EXPECT_EQ(clReleaseMemObject(cell), CL_INVALID_MEM_OBJECT);
}

TEST_F(Events, ThreadsShareAQueue) {
    cl_kernel count = kernel("kernel void k(global int* x) { ++*x; }");
    set(count, cell);
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) {
        threads.emplace_back([&] {
            for (int round = 0; round < 500; ++round) launch(count, {1});
        });
    }
    threads.clear();
    EXPECT_EQ(read(cell), Ints{2000});
}

TEST_F(Events, WaitListsAreChecked) {
    cl_event foreign = create(clCreateUserEvent, create(clCreateContext, nullptr, 1, &device, nullptr, nullptr));
    auto* wrong = reinterpret_cast<cl_event>(cell);
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &wrong, nullptr), CL_INVALID_EVENT_WAIT_LIST);
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &foreign, nullptr), CL_INVALID_CONTEXT);
}

using Buffers = OpenCL;

TEST_F(Buffers, HostMemoryIsUsedInPlace) {
    Ints host(64);
    cl_mem whole = create(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 256, host.data());
    const cl_buffer_region region{128, 16};
    cl_mem part = create(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    void* mapped = create(clEnqueueMapBuffer, queue, part, CL_TRUE, CL_MAP_READ, 4, 4, 0, nullptr, nullptr);
    EXPECT_EQ(mapped, &host[33]);
    EXPECT_EQ(query<cl_uint>(clGetMemObjectInfo, part, CL_MEM_MAP_COUNT), 1U);
    EXPECT_OK(clEnqueueUnmapMemObject(queue, part, mapped, 0, nullptr, nullptr));
    EXPECT_EQ(clEnqueueUnmapMemObject(queue, part, mapped, 0, nullptr, nullptr), CL_INVALID_VALUE);

    cl_kernel mark = kernel("kernel void k(global int* x) { x[(int)get_global_id(0) - 2] = 7; }");
    set(mark, part);
    EXPECT_OK(launch(mark, {16}));
    Ints expected(64);
    std::fill_n(&expected[32], 4, 7);
    EXPECT_EQ(host, expected);
}

TEST_F(Buffers, StartAsZeros) {
    for (const size_t count : {100, 1000, 100000}) {
        clReleaseMemObject(buffer(Ints(count, -1)));
        EXPECT_EQ(read(create(clCreateBuffer, context, 0, count * sizeof(cl_int), nullptr)), Ints(count));
    }
}

TEST_F(Buffers, RectanglesCopyAndMayInterleave) {
    cl_mem grid = buffer(counting(12));
    const size_t left[] = {0, 0, 0}, right[] = {8, 1, 0}, middle[] = {4, 1, 0}, region[] = {8, 2, 1};
    EXPECT_OK(clEnqueueCopyBufferRect(queue, grid, grid, left, right, region, 16, 0, 16, 0, 0, nullptr, nullptr));
    EXPECT_EQ(read(grid), (Ints{0, 1, 2, 3, 4, 5, 0, 1, 8, 9, 4, 5}));
    EXPECT_EQ(clEnqueueCopyBufferRect(queue, grid, grid, left, middle, region, 16, 0, 16, 0, 0, nullptr, nullptr),
              CL_MEM_COPY_OVERLAP);
    Ints host(4);
    const auto read_rectangle = [&](const size_t* origin, size_t pitch) {
        return clEnqueueReadBufferRect(queue, grid, CL_TRUE, origin, left, region, pitch, 0, 0, 0, host.data(), 0,
                                       nullptr, nullptr);
    };
    EXPECT_OK(read_rectangle(middle, 16));
    EXPECT_EQ(host, (Ints{5, 0, 9, 4}));
    const size_t wrapping[] = {0, size_t{1} << 60, 0};
    EXPECT_EQ(read_rectangle(wrapping, 16), CL_INVALID_VALUE);
    EXPECT_EQ(read_rectangle(middle, 20), CL_INVALID_VALUE);
    EXPECT_EQ(read_rectangle(left, 4), CL_INVALID_VALUE);
}

TEST_F(Buffers, InvalidCallsGetTheirCodes) {
    cl_int value = 0;
    EXPECT_EQ(error_of(clCreateBuffer, context, 0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
    EXPECT_EQ(error_of(clCreateBuffer, context, 0, size_t{1} << 40, nullptr), CL_INVALID_BUFFER_SIZE);
    EXPECT_EQ(error_of(clCreateBuffer, context, 0, 4, &value), CL_INVALID_HOST_PTR);
    EXPECT_EQ(error_of(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr), CL_INVALID_VALUE);
    cl_mem guarded = buffer(Ints(64), CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY);
    const auto part = [&](cl_mem_flags flags, cl_buffer_region region) {
        return error_of(clCreateSubBuffer, guarded, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
    };
    EXPECT_EQ(part(0, {4, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    EXPECT_EQ(part(0, {128, SIZE_MAX}), CL_INVALID_VALUE);
    EXPECT_EQ(part(CL_MEM_READ_WRITE, {0, 4}), CL_INVALID_VALUE);
    EXPECT_EQ(clEnqueueWriteBuffer(queue, guarded, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), CL_INVALID_OPERATION);
    EXPECT_EQ(clEnqueueReadBuffer(queue, guarded, CL_TRUE, 253, 4, &value, 0, nullptr, nullptr), CL_INVALID_VALUE);
    EXPECT_EQ(clEnqueueFillBuffer(queue, guarded, &value, 3, 0, 6, 0, nullptr, nullptr), CL_INVALID_VALUE);
    EXPECT_EQ(error_of(clCreatePipe, context, 0, 4, 4, nullptr), CL_INVALID_OPERATION);
}

TEST_F(Buffers, SharedMemoryCarriesPointers) {
    auto* values = static_cast<cl_int*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0));
    const cl_int five = 5;
    EXPECT_OK(clEnqueueSVMMemFill(queue, values, &five, 4, 16, 0, nullptr, nullptr));
    cl_int on_stack = 30;
    cl_int* link = &on_stack;
    cl_kernel follow = kernel("kernel void k(global int* x, global int* global* p) { x[-1] += **p; }", "-cl-std=CL3.0");
    EXPECT_OK(clSetKernelArgSVMPointer(follow, 0, values + 2));
    EXPECT_OK(clSetKernelArgSVMPointer(follow, 1, static_cast<void*>(&link)));
    EXPECT_OK(launch(follow, {1}));
    EXPECT_EQ(Ints(values, values + 4), (Ints{5, 35, 5, 5}));
    EXPECT_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, values, values + 1, 8, 0, nullptr, nullptr), CL_MEM_COPY_OVERLAP);
    EXPECT_EQ(clSVMAlloc(context, 0, 16, 3), nullptr);
    clSVMFree(context, values);
}

struct Images : OpenCL {
    cl_mem image(const cl_image_desc& desc, Ints texels) const {
        return create(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &desc, texels.data());
    }

    cl_image_format format{CL_R, CL_SIGNED_INT32};
    const size_t corner[3] = {0, 0, 0};
};

TEST_F(Images, LayersOfALineCountAlongY) {
    cl_mem lines = image({CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, 0, 0, 3, 8, 16, 0, 0, {}}, counting(12));
    const size_t origin[] = {1, 1, 0}, column[] = {1, 2, 1}, all[] = {2, 3, 1}, too_many[] = {2, 1, 3};
    const Ints colour{-1, 0, 0, 0};
    EXPECT_OK(clEnqueueFillImage(queue, lines, colour.data(), origin, column, 0, nullptr, nullptr));
    cl_mem packed = buffer(Ints(6));
    EXPECT_OK(clEnqueueCopyImageToBuffer(queue, lines, packed, corner, all, 0, 0, nullptr, nullptr));
    EXPECT_EQ(read(packed), (Ints{0, 1, 4, -1, 8, -1}));
    EXPECT_EQ(clEnqueueCopyImageToBuffer(queue, lines, packed, corner, too_many, 0, 0, nullptr, nullptr),
              CL_INVALID_VALUE);
    EXPECT_EQ(query<size_t>(clGetImageInfo, lines, CL_IMAGE_ARRAY_SIZE), 3U);
    EXPECT_EQ(query<size_t>(clGetImageInfo, lines, CL_IMAGE_HEIGHT), 0U);
}

TEST_F(Images, KernelsReadThroughSamplersAndWriteIntoBuffers) {
    cl_kernel shift = kernel(R"(kernel void k(read_only image2d_t in, sampler_t s, write_only image1d_buffer_t out) {
        int x = get_global_id(0);
        write_imagei(out, x, read_imagei(in, s, (float2)((x + 1.5f) / 3, 0.75f))); })");
    cl_mem texels = buffer(Ints(3));
    const cl_image_desc plane{CL_MEM_OBJECT_IMAGE2D, 3, 2, 0, 0, 16, 0, 0, 0, {buffer(counting(8))}};
    const cl_image_desc line{CL_MEM_OBJECT_IMAGE1D_BUFFER, 3, 0, 0, 0, 0, 0, 0, 0, {texels}};
    cl_mem in = create(clCreateImage, context, CL_MEM_READ_ONLY, &format, &plane, nullptr);
    cl_mem out = create(clCreateImage, context, 0, &format, &line, nullptr);
    for (const auto& [mode, last] :
         {std::pair{CL_ADDRESS_REPEAT, 4}, {CL_ADDRESS_CLAMP_TO_EDGE, 6}, {CL_ADDRESS_CLAMP, 0}}) {
        const cl_sampler_properties properties[] = {CL_SAMPLER_ADDRESSING_MODE, static_cast<cl_uint>(mode), 0};
        set(shift, in, create(clCreateSamplerWithProperties, context, properties), out);
        EXPECT_OK(launch(shift, {3}));
        EXPECT_EQ(read(texels), (Ints{5, 6, last}));
    }
    EXPECT_EQ(clSetKernelArg(shift, 2, sizeof(cl_mem), static_cast<void*>(&in)), CL_INVALID_ARG_VALUE);
    EXPECT_EQ(clSetKernelArg(shift, 0, sizeof(cl_mem), static_cast<void*>(&texels)), CL_INVALID_MEM_OBJECT);
}

TEST_F(Images, VolumesCopyAndMap) {
    const cl_image_desc desc{CL_MEM_OBJECT_IMAGE3D, 2, 2, 2, 0, 0, 0, 0, 0, {}};
    cl_mem volume = image(desc, counting(8)),
           plane = image({CL_MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 0, 0, 0, 0, {}}, Ints(4));
    const size_t back[] = {0, 0, 1}, slice[] = {2, 2, 1};
    EXPECT_OK(clEnqueueCopyImage(queue, volume, plane, back, corner, slice, 0, nullptr, nullptr));
    Ints host(6);
    EXPECT_OK(clEnqueueReadImage(queue, plane, CL_TRUE, corner, slice, 12, 0, host.data(), 0, nullptr, nullptr));
    EXPECT_EQ(host, (Ints{4, 5, 0, 6, 7, 0}));
    size_t row = 0, layer = 0;
    const auto* mapped = static_cast<cl_int*>(
        create(clEnqueueMapImage, queue, volume, CL_TRUE, CL_MAP_READ, back, slice, &row, &layer, 0, nullptr, nullptr));
    EXPECT_EQ(mapped[row / 4], 6);
    format = {CL_RGBA, CL_UNORM_SHORT_565};
    EXPECT_EQ(error_of(clCreateImage, context, 0, &format, &desc, nullptr), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
}

}  // namespace
}  // namespace heddle::test
