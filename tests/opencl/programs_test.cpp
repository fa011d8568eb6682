// Programs, kernels and launches.
#include <dlfcn.h>

#include <spirv-tools/libspirv.hpp>

#include "frontend/cache/record.h"
#include "frontend/opencl_c/compile.h"
#include "opencl/fixture.h"
#include "support/scratch_folder.h"

namespace heddle::test {
namespace {

const std::string squares = "kernel void k(global int* x) { int i = get_global_id(0); x[i] = i * i; }";

struct Programs : OpenCL {
    std::string binary_of(cl_program program) const {
        std::string bytes(query<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
        char* first = bytes.data();
        EXPECT_OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof first, static_cast<void*>(&first), nullptr));
        return bytes;
    }

    cl_program from_binary(const std::string& bytes, cl_int expected = CL_SUCCESS) const {
        const size_t size = bytes.size();
        const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
        cl_int status = 1, error = 1;
        cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &first, &status, &error);
        EXPECT_EQ(error, expected);
        EXPECT_EQ(status, expected);
        return program;
    }

    cl_program from_spirv(const std::string& text) const {
        const opencl_c::SourceFile file{"k.cl", text};
        const std::vector<uint32_t> words = opencl_c::compile({&file, 1}, {}, "").spirv;
        return create(clCreateProgramWithIL, context, words.data(), words.size() * sizeof(uint32_t));
    }

    cl_program object(const std::string& text, const char* options = "") const {
        cl_program program = source(text), header = source("typedef struct { int a, b; } Pair; int sum(Pair p);");
        const char* name = "lib/pair.h";
        EXPECT_OK(clCompileProgram(program, 0, nullptr, options, 1, &header, &name, nullptr, nullptr)) << log(program);
        return program;
    }

    cl_program link(const std::vector<cl_program>& parts, const char* options, cl_int expected = CL_SUCCESS) const {
        cl_int error = 1;
        cl_program program =
            clLinkProgram(context, 0, nullptr, options, parts.size(), parts.data(), nullptr, nullptr, &error);
        EXPECT_EQ(error, expected) << log(program);
        return program;
    }

    std::string log_of_failure(const std::string& text, const char* options, cl_int expected) const {
        cl_program program = source(text);
        EXPECT_EQ(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr), expected);
        EXPECT_EQ(error_of(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
        return log(program);
    }
};

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

TEST_F(Programs, FailuresAreLogged) {
    EXPECT_MENTIONS(log_of_failure("\nkernel void k() { x = 1; }", "", CL_BUILD_PROGRAM_FAILURE), "<source>:2:19");
    EXPECT_MENTIONS(log_of_failure(squares, "-fast", CL_INVALID_BUILD_OPTIONS), "'-fast'");
    EXPECT_MENTIONS(log_of_failure("void lost(void); kernel void k() { lost(); }", "", CL_BUILD_PROGRAM_FAILURE),
                    "lost");
}

TEST_F(Programs, AreBuiltAgainOnlyWithoutKernels) {
    cl_program program = source("inline int n() { return N; } kernel void k(global int* x) { *x = n(); }");
    cl_kernel first = build(program, "-DN=1");
    EXPECT_EQ(run(first, 1), Ints{1});
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-DN=2", nullptr, nullptr), CL_INVALID_OPERATION);
    clReleaseKernel(first);
    EXPECT_EQ(run(build(program, "-DN=2"), 1), Ints{2});
}

TEST_F(Programs, BinariesOpenUnlessDamagedOrNewer) {
    cl_program program = source(squares);
    build(program);
    const std::string bytes = binary_of(program);
    EXPECT_EQ(run(build(from_binary(bytes)), 4), (Ints{0, 1, 4, 9}));
    EXPECT_EQ(run(create(clCreateKernel, from_binary(bytes), "k"), 3), (Ints{0, 1, 4}));
    ASSERT_TRUE(bytes.starts_with("heddle-program 1\n"));
    for (size_t at = 0; at < bytes.size(); ++at) {
        std::string changed = bytes;
        ++changed[at];
        EXPECT_FALSE(from_binary(changed, CL_INVALID_BINARY));
        from_binary(bytes.substr(0, at), at == 0 ? CL_INVALID_VALUE : CL_INVALID_BINARY);
    }
    from_binary(bytes + '\0', CL_INVALID_BINARY);
}

TEST_F(Programs, BinariesAreCheckedBeyondTheirChecksums) {
    cl_program program = source(squares);
    build(program);
    constexpr std::string_view format = "heddle-program 1\n";
    const cache::Record good = cache::unseal(format, binary_of(program)).value_or(cache::Record(2));
    const std::string &module = good[0], &header = good[1];
    for (const cache::Record& bad : {cache::Record{module},
                                     {"", header},
                                     {module.substr(0, module.size() - 8), header},
                                     {module + 'x', header},
                                     {module, header + "more"},
                                     {module, '\x7f' + header.substr(1)}})
        from_binary(cache::seal(format, bad), CL_INVALID_BINARY);
}

TEST_F(Programs, LinkFromObjectsAndLibraries) {
    cl_program user = object(R"(
        #include "lib/pair.h"
        extern constant int base;
        kernel void k(global int* x) { int i = get_global_id(0); x[i] = sum((Pair){i, base}); })");
    cl_program sum = object("#include <lib/pair.h>\nint sum(Pair p) { return p.a + p.b + get_global_id(0); }");
    cl_program library = link({sum, object("constant int base = 10;")}, "-create-library");
    cl_program whole = link({user, from_binary(binary_of(library))}, "");
    EXPECT_EQ(run(create(clCreateKernel, whole, "k"), 3), (Ints{10, 12, 14}));
    EXPECT_MENTIONS(log(link({library, sum}, "", CL_LINK_PROGRAM_FAILURE)), "sum is defined twice");
    EXPECT_MENTIONS(log(link({user, object("constant int base = 1;")}, "", CL_LINK_PROGRAM_FAILURE)), "sum");
    EXPECT_MENTIONS(log(link({user, sum}, "", CL_LINK_PROGRAM_FAILURE)), "base");
}

TEST_F(Programs, VariablesLastFromKernelToKernel) {
    cl_program program = source(R"(
        constant int first[] = {1, 2}, second[] = {30, 40};
        int count = 5, wide[100000];
        struct { char tag; global int* next; constant int* table; } state = {7, wide + 3, first};
        global int* constant fixed[] = {&count, wide + 3};
        kernel void change() { atomic_inc(&count); wide[get_global_id(0)] = 9; state.table = second; }
        kernel void k(global int* x) {
            static int calls;
            x[0] = count; x[1] = *state.next; x[2] = state.table[1] + state.tag; x[3] = ++calls;
            x[4] = *fixed[calls % 2]; x[5] = wide[calls << 27]; })");
    cl_kernel k = build(program, "-cl-std=CL3.0");
    cl_mem out = buffer(Ints(6));
    const auto look = [&](cl_kernel reader) {
        set(reader, out);
        EXPECT_OK(launch(reader, {1}));
        return read(out);
    };
    const Ints fresh{5, 0, 9, 1, 0, 0};
    EXPECT_EQ(look(k), fresh);
    EXPECT_OK(launch(create(clCreateKernel, program, "change"), {100000}));
    EXPECT_EQ(look(k), (Ints{100005, 9, 47, 2, 100005, 0}));
    EXPECT_EQ(look(build(from_binary(binary_of(program)))), fresh);
    EXPECT_GT(query<size_t>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE),
              400000U);
    EXPECT_MENTIONS(log_of_failure("char big[1 << 29];", "-cl-std=CL3.0", CL_BUILD_PROGRAM_FAILURE), "limit");
}

TEST_F(Programs, VariablesAreLinked) {
    cl_program user = object("extern global int a[2]; kernel void k(global int* x) { *x = ++a[1]; }", "-cl-std=CL3.0");
    EXPECT_MENTIONS(log(link({user}, "", CL_LINK_PROGRAM_FAILURE)), "a is not defined");
    cl_program whole = link({user, object("global int a[2] = {1, 20};", "-cl-std=CL3.0")}, "");
    cl_kernel k = create(clCreateKernel, whole, "k");
    EXPECT_EQ(run(k, 1), Ints{21});
    EXPECT_EQ(run(k, 1), Ints{22});
}

TEST_F(Programs, SpecialisationConstantsLastIntoBinaries) {
    std::vector<uint32_t> words;
    ASSERT_TRUE(spvtools::SpirvTools(SPV_ENV_OPENCL_2_2)
                    .Assemble(R"(
        OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        OpDecorate %value SpecId 7
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %pointer = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %pointer
        %value = OpSpecConstant %int 1
        %k = OpFunction %void None %signature
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        OpStore %out %value
        OpReturn
        OpFunctionEnd)",
                              &words));
    cl_program program = create(clCreateProgramWithIL, context, words.data(), words.size() * sizeof(uint32_t));
    const cl_int value = 42;
    EXPECT_EQ(clSetProgramSpecializationConstant(program, 8, 4, &value), CL_INVALID_SPEC_ID);
    EXPECT_EQ(clSetProgramSpecializationConstant(program, 7, 2, &value), CL_INVALID_VALUE);
    EXPECT_OK(clSetProgramSpecializationConstant(program, 7, 4, &value));
    EXPECT_EQ(run(build(program), 1), Ints{42});
    EXPECT_EQ(run(build(from_binary(binary_of(program))), 1), Ints{42});

    cl_program cut = create(clCreateProgramWithIL, context, words.data(), (words.size() - 3) * sizeof(uint32_t));
    EXPECT_EQ(clBuildProgram(cut, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_EQ(error_of(clCreateProgramWithIL, context, squares.data(), 32), CL_INVALID_VALUE);
}

TEST_F(Programs, SpirvWorksWithoutTheHelper) {
    const ScratchFolder prefix;
    const std::filesystem::path copy = prefix.write("lib/driver.so", "");
    std::filesystem::copy_file(DRIVER, copy, std::filesystem::copy_options::overwrite_existing);
    void* library = dlopen(copy.c_str(), RTLD_NOW);
    ASSERT_TRUE(library) << dlerror();
    cl_platform_id platform = nullptr;
    reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(library, "clIcdGetPlatformIDsKHR"))(1, &platform, nullptr);
    open(platform);

    EXPECT_MENTIONS(log_of_failure(squares, "", CL_BUILD_PROGRAM_FAILURE), "cannot start the OpenCL C compiler");
    std::filesystem::permissions(prefix.write("libexec/heddle-opencl-c", "#!/bin/sh\necho last words\nexit 3\n"),
                                 std::filesystem::perms::owner_all);
    const std::string said = log_of_failure(squares, "", CL_BUILD_PROGRAM_FAILURE);
    EXPECT_MENTIONS(said, "last words");
    EXPECT_MENTIONS(said, "died (exit status 3)");
    EXPECT_EQ(run(build(from_spirv(squares)), 4), (Ints{0, 1, 4, 9}));
    EXPECT_EQ(dlopen("libLLVM-15.so.1", RTLD_NOW | RTLD_NOLOAD), nullptr);
}

using Kernels = OpenCL;

TEST_F(Kernels, DescribeThemselves) {
    cl_kernel k = kernel(R"(
        __attribute__((reqd_work_group_size(4, 2, 1)))
        kernel void k(global const float4* restrict in, local int* room, uint count) {
            local int own[8];
            own[count] = room[0];
        })",
                         "-cl-kernel-arg-info");
    EXPECT_EQ(query<std::string>(clGetKernelInfo, k, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(4,2,1)");
    EXPECT_EQ(query<std::string>(clGetKernelArgInfo, k, 2, CL_KERNEL_ARG_NAME), "count");
    EXPECT_EQ(query<std::string>(clGetKernelArgInfo, k, 0, CL_KERNEL_ARG_TYPE_NAME), "float4*");
    EXPECT_EQ(query<cl_bitfield>(clGetKernelArgInfo, k, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
              CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
    EXPECT_EQ(query<cl_int>(clGetKernelArgInfo, k, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_LOCAL);
    EXPECT_OK(clSetKernelArg(k, 1, 100, nullptr));
    EXPECT_EQ(query<cl_ulong>(clGetKernelWorkGroupInfo, k, device, CL_KERNEL_LOCAL_MEM_SIZE), 132U);
}

TEST_F(Kernels, CheckArgumentsAndSizes) {
    cl_kernel k = kernel("kernel void k(global int* x, short n, local int* room) {}");
    const cl_int wide = 0;
    EXPECT_EQ(clGetKernelArgInfo(k, 0, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr), CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    EXPECT_EQ(clSetKernelArg(k, 3, 4, &wide), CL_INVALID_ARG_INDEX);
    EXPECT_EQ(clSetKernelArg(k, 1, 4, &wide), CL_INVALID_ARG_SIZE);
    EXPECT_EQ(clSetKernelArg(k, 2, 4, &wide), CL_INVALID_ARG_VALUE);
    EXPECT_EQ(clSetKernelArg(k, 0, sizeof(cl_mem), static_cast<void*>(&queue)), CL_INVALID_MEM_OBJECT);
    set(k, cl_mem{}, cl_short{});
    EXPECT_EQ(launch(k, {8}), CL_INVALID_KERNEL_ARGS);
    clSetKernelArg(k, 2, size_t{1} << 32, nullptr);
    testing::internal::CaptureStderr();
    EXPECT_EQ(launch(k, {8}), CL_OUT_OF_RESOURCES);
    EXPECT_MENTIONS(testing::internal::GetCapturedStderr(), "local memory in bytes is past the limit of 262144");
    clSetKernelArg(k, 2, 4, nullptr);
    EXPECT_OK(launch(k, {0}));
    EXPECT_EQ(launch(k, {8}, {3}), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT_EQ(launch(k, {64, 64}, {64, 64}), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT_EQ(launch(k, {2048}, {2048}), CL_INVALID_WORK_ITEM_SIZE);
    EXPECT_EQ(launch(k, {1, 1, 1, 1}), CL_INVALID_WORK_DIMENSION);
    EXPECT_EQ(launch(k, {size_t{1} << 32}), CL_INVALID_GLOBAL_WORK_SIZE);
    EXPECT_EQ(launch(k, {8}, {}, {SIZE_MAX}), CL_INVALID_GLOBAL_OFFSET);
}

TEST_F(Kernels, SeeTheGridAndItsOffset) {
    cl_kernel k = kernel(R"(kernel void k(global int* x) {
        x[(get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0) - get_global_offset(0)] =
            get_work_dim() * 1000 + get_global_id(1) * 10 + get_global_id(0); })");
    cl_mem out = buffer(Ints(4));
    set(k, out);
    EXPECT_OK(launch(k, {2, 2}, {2, 1}, {5, 30}));
    EXPECT_EQ(read(out), (Ints{2305, 2306, 2315, 2316}));
    EXPECT_OK(launch(k, {4}));
    EXPECT_EQ(read(out), (Ints{1000, 1001, 1002, 1003}));
}

TEST_F(Kernels, MayEndInSmallerGroups) {
    const std::string text = R"(kernel void k(global int* x) {
        x += 5 * get_global_linear_id();
        for (int axis = 0; axis < 3; ++axis) {
            const size_t parts[] = {get_global_id(axis), get_global_size(axis), get_group_id(axis), get_num_groups(axis),
                                    get_local_id(axis), get_local_size(axis), get_enqueued_local_size(axis)};
            for (int i = 0; i < 7; ++i) x[axis] = 16 * x[axis] + parts[i];
        }
        x[3] = work_group_reduce_add(1);
        x[4] = get_enqueued_num_sub_groups(); })";
    cl_kernel k = kernel(text, "-cl-std=CL3.0");
    const Sizes local{4, 3, 2}, offset{1, 0, 5};
    for (const Sizes& global : {Sizes{11, 7, 3}, Sizes{3, 6, 5}}) {
        Ints expected;
        for (size_t item = 0; item < global[0] * global[1] * global[2]; ++item) {
            cl_int members = 1;
            for (size_t axis = 0, rest = item; axis < 3; rest /= global[axis++]) {
                const size_t n = global[axis], full = local[axis], i = rest % n,
                             size = std::min(full, n - (i / full * full));
                expected.push_back(0);
                for (const size_t part : {i + offset[axis], n, i / full, (n + full - 1) / full, i % full, size, full})
                    expected.back() = (16 * expected.back()) + static_cast<cl_int>(part);
                members *= static_cast<cl_int>(size);
            }
            expected.insert(expected.end(), {members, 3});
        }
        cl_mem out = buffer(Ints(expected.size()));
        set(k, out);
        EXPECT_OK(launch(k, global, local, offset));
        EXPECT_EQ(read(out), expected);
    }
    cl_kernel uniform = kernel(text, "-cl-std=CL3.0 -cl-uniform-work-group-size");
    set(uniform, buffer(Ints(1)));
    EXPECT_EQ(launch(uniform, {5}, {2}), CL_INVALID_WORK_GROUP_SIZE);
}

TEST_F(Kernels, GetAGroupSizeThatDividesTheGrid) {
    cl_kernel k = kernel("kernel void k(global int* x) { x[get_global_id(0)] = get_local_size(0); }");
    for (const int count : {1, 10, 1000, 1009, 4096}) {
        const int size = run(k, count).back();
        EXPECT_EQ(count % size, 0);
        EXPECT_GE(size, count == 1009 ? 1 : std::min(count, 8));
    }
}

TEST_F(Kernels, KeepTheArgumentsThatTheyWereEnqueuedWith) {
    cl_kernel k = kernel("kernel void k(global int* x, int i) { x[i] = i + 1; }");
    cl_mem out = buffer(Ints(3));
    cl_event gate = create(clCreateUserEvent, context);
    clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
    set(k, out, 0);
    cl_kernel clone = create(clCloneKernel, k);
    set(k, out, 2);
    launch(k, {1});
    launch(clone, {1});
    set(k, out, 1);
    clReleaseKernel(k);
    clSetUserEventStatus(gate, CL_COMPLETE);
    EXPECT_EQ(read(out), (Ints{1, 0, 3}));
}

TEST_F(Kernels, HaveTheSubGroupsThatTheDriverReports) {
    cl_kernel k = kernel(R"(kernel void k(global int* x) {
        x[0] = get_max_sub_group_size();
        x[1] = get_num_sub_groups();
        const ulong start = clock_read_device();
        x[2] = clock_read_device() >= start; })",
                         "-cl-std=CL3.0");
    const auto ask = [&](cl_kernel_sub_group_info name, const Sizes& input) {
        return static_cast<cl_int>(
            query<size_t>(clGetKernelSubGroupInfo, k, device, name, input.size() * sizeof(size_t), input.data()));
    };
    cl_mem out = buffer(Ints(3));
    set(k, out);
    const Sizes group{7, 3};
    EXPECT_OK(launch(k, group, group));
    const cl_int size = ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, group);
    EXPECT_EQ(read(out), (Ints{size, ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, group), 1}));
    EXPECT_EQ(ask(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, {5}), 5 * size);
}

TEST_F(Kernels, PrintByTheTimeThatTheyEnd) {
    cl_kernel k = kernel(R"(kernel void k() { printf("%v2hhu %s\n", (uchar2)(1, 255), "done"); })");
    testing::internal::CaptureStdout();
    launch(k, {2});
    clFinish(queue);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "1,255 done\n1,255 done\n");
}

TEST_F(Kernels, MayBeNative) {
    cl_mem out = buffer({1});
    void* argument = nullptr;
    const void* place = static_cast<void*>(&argument);
    const auto twice = [](void* arguments) { **static_cast<cl_int**>(arguments) *= 2; };
    EXPECT_OK(clEnqueueNativeKernel(queue, twice, static_cast<void*>(&argument), sizeof argument, 1, &out, &place, 0,
                                    nullptr, nullptr));
    EXPECT_EQ(read(out), Ints{2});
}

}  // namespace
}  // namespace heddle::test
