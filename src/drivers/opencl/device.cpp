#include "drivers/opencl/device.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "builtins/subgroup.h"
#include "drivers/opencl/boundary.h"
#include "frontend/opencl_c/features.h"
#include "frontend/opencl_c/helper_process.h"
#include "ir/launch.h"
#include "runtime/allocation.h"
#include "runtime/settings.h"
#include "support/cpu.h"

namespace heddle::opencl {
namespace {

cl_device_type device_type() {
    return settings().device_type == DeviceType::cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
}

constexpr cl_version version_1_0 = CL_MAKE_VERSION(1, 0, 0), version_3_0 = CL_MAKE_VERSION(3, 0, 0);
constexpr const char* version_text = "OpenCL 3.0 Heddle " HEDDLE_VERSION;

// From cl_khr_kernel_clock, which is newer than Debian's headers.
constexpr cl_device_info kernel_clock_capabilities = 0x1076;
constexpr cl_bitfield every_clock_scope = 7;

using Names = std::vector<std::string_view>;

Names platform_extensions() { return {"cl_khr_icd", "cl_khr_il_program", "cl_khr_extended_versioning"}; }

Names device_extensions() {
    Names names = platform_extensions();
    names.insert(names.end(), opencl_c::extensions.begin(), opencl_c::extensions.end());
    return names;
}

Answer answer_joined(const Names& names) {
    std::string text;
    for (const std::string_view name : names) text.append(text.empty() ? "" : " ").append(name);
    return answer_text(text);
}

// Every name with every version.
Answer answer_versions(std::span<const std::string_view> names, std::initializer_list<cl_version> versions) {
    std::vector<cl_name_version> list;
    for (const std::string_view name : names) {
        for (const cl_version version : versions) {
            list.push_back({.version = version, .name = {}});
            name.copy(list.back().name, sizeof list.back().name - 1);
        }
    }
    return answer_list(list);
}

template <class Handle>
void give_only(Handle item, cl_uint room, Handle* items, cl_uint* count) {
    require(items ? room != 0 : count != nullptr, CL_INVALID_VALUE);
    if (items) *items = item;
    if (count) *count = 1;
}

void get_platform_ids(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    if (guarded(settings) != CL_SUCCESS) {
        if (count) *count = 0;
        throw Failure(CL_PLATFORM_NOT_FOUND_KHR);
    }
    give_only<cl_platform_id>(&the_platform(), room, platforms, count);
}

Answer get_platform_info(cl_platform_id platform, cl_platform_info name) {
    if (platform) Platform::from(platform);
    switch (name) {
    case CL_PLATFORM_PROFILE: return answer_text("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return answer_text(version_text);
    case CL_PLATFORM_NUMERIC_VERSION: return answer<cl_version>(version_3_0);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return answer_text("Heddle");
    case CL_PLATFORM_ICD_SUFFIX_KHR: return answer_text("HEDDLE");
    case CL_PLATFORM_EXTENSIONS: return answer_joined(platform_extensions());
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return answer_versions(platform_extensions(), {version_1_0});
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return answer<cl_ulong>(1);
    }
    throw Failure(CL_INVALID_VALUE);
}

void get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count) {
    if (platform) Platform::from(platform);
    if (count) *count = 0;
    require_device_of_type(type);
    give_only<cl_device_id>(&the_device(), room, devices, count);
}

std::optional<Answer> identity(cl_device_info name) {
    switch (name) {
    case CL_DEVICE_TYPE: return answer<cl_device_type>(device_type());
    case CL_DEVICE_PLATFORM: return answer<cl_platform_id>(&the_platform());
    case CL_DEVICE_PARENT_DEVICE: return answer<cl_device_id>(nullptr);
    case CL_DEVICE_NAME:
        return answer_text(std::string("Heddle (").append(target_name(settings().compile.target)) + ")");
    case CL_DEVICE_VENDOR: return answer_text("Heddle");
    case CL_DRIVER_VERSION: return answer_text(HEDDLE_VERSION);
    case CL_DEVICE_PROFILE: return answer_text("FULL_PROFILE");
    case CL_DEVICE_VERSION: return answer_text(version_text);
    case CL_DEVICE_NUMERIC_VERSION: return answer<cl_version>(version_3_0);
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return answer_text("v0000-01-01-00");  // none
    case CL_DEVICE_OPENCL_C_VERSION: return answer_text("OpenCL C 1.2 Heddle");
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR: return answer<cl_version>(CL_MAKE_VERSION(1, 2, 0));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        return answer_versions(Names{"OpenCL C"},
                               {version_1_0, CL_MAKE_VERSION(1, 1, 0), CL_MAKE_VERSION(1, 2, 0), version_3_0});
    case CL_DEVICE_OPENCL_C_FEATURES: return answer_versions(opencl_c::features, {version_3_0});
    case CL_DEVICE_EXTENSIONS: return answer_joined(device_extensions());
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return answer_versions(device_extensions(), {version_1_0});
    case CL_DEVICE_IL_VERSION: return answer_text("SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3");
    case CL_DEVICE_ILS_WITH_VERSION:
        return answer_versions(Names{"SPIR-V"}, {version_1_0, CL_MAKE_VERSION(1, 1, 0), CL_MAKE_VERSION(1, 2, 0),
                                                 CL_MAKE_VERSION(1, 3, 0)});
    case CL_DEVICE_BUILT_IN_KERNELS: return answer_text("");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
    case CL_DEVICE_PARTITION_TYPE: return Answer{};
    case CL_DEVICE_PARTITION_PROPERTIES: return answer<cl_device_partition_property>(0);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return answer<std::array<size_t, 3>>({limits::group_size, limits::group_size, limits::group_size});
    }
    return std::nullopt;
}

// The answers of type cl_uint, cl_bool or an enumeration.
std::optional<cl_uint> narrow_number(cl_device_info name) {
    switch (name) {
    case CL_DEVICE_VENDOR_ID:
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: return 0;
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_IMAGE_SUPPORT:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: return CL_TRUE;
    // Work-items fill the lanes, as on a GPU, so a program that widens its types to these only runs out of registers.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return 1;
    case CL_DEVICE_REFERENCE_COUNT: return 1;
    case CL_DEVICE_MAX_COMPUTE_UNITS: return settings().threads;
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return std::strtoul(cpu_field("cpu MHz").c_str(), nullptr, 10);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return 3;
    case CL_DEVICE_ADDRESS_BITS: return 64;
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return memory_alignment * 8;
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return memory_alignment;
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return CL_READ_WRITE_CACHE;
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return 64;
    case CL_DEVICE_LOCAL_MEM_TYPE: return CL_GLOBAL;
    case CL_DEVICE_MAX_CONSTANT_ARGS: return 128;
    case CL_DEVICE_MAX_NUM_SUB_GROUPS: return limits::group_size / lang::default_subgroup_size;
    case CL_DEVICE_MAX_READ_IMAGE_ARGS: return 128;
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_SAMPLERS: return 64;
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return 1;
    }
    return std::nullopt;
}

// The answers of type size_t, cl_ulong or a bit field.
std::optional<cl_ulong> wide_number(cl_device_info name) {
    static_assert(sizeof(size_t) == sizeof(cl_ulong));
    constexpr cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    constexpr cl_device_atomic_capabilities atomics =
        CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |
        CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    switch (name) {
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: return 0;
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: return most_variable_bytes;
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return limits::group_size;
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return lanes();
    case CL_DEVICE_MAX_PARAMETER_SIZE: return 1024;
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return 1;
    case CL_DEVICE_PRINTF_BUFFER_SIZE: return Launch().print_bytes;
    case CL_DEVICE_GLOBAL_MEM_SIZE: return machine_memory_bytes();
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return std::min(most_buffer_bytes, machine_memory_bytes());
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L);
    case CL_DEVICE_LOCAL_MEM_SIZE: return most_local_bytes;
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return most_image_side;
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return most_image_depth;
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return most_image_buffer_texels;
    case CL_DEVICE_HALF_FP_CONFIG: return ieee;
    case CL_DEVICE_SINGLE_FP_CONFIG: return ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    case CL_DEVICE_DOUBLE_FP_CONFIG: return ieee;
    case CL_DEVICE_EXECUTION_CAPABILITIES: return CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL;
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: return queue_properties;
    case CL_DEVICE_SVM_CAPABILITIES:
        return CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
    case kernel_clock_capabilities: return every_clock_scope;
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: return atomics;
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: return atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM;
    }
    return std::nullopt;
}

Answer get_device_info(Device&, cl_device_info name) {
    if (const auto number = narrow_number(name)) return answer<cl_uint>(*number);
    if (const auto number = wide_number(name)) return answer<cl_ulong>(*number);
    if (const auto other = identity(name)) return *other;
    throw Failure(CL_INVALID_VALUE);
}

void keep_device(Device&) {}  // a root device is not counted

void create_sub_devices(Device&, const cl_device_partition_property*, cl_uint, cl_device_id*, cl_uint*) {
    throw Failure(CL_INVALID_VALUE);  // the device supports no way to partition it
}

void get_host_timer(Device&, cl_ulong* host) {
    require(host, CL_INVALID_VALUE);
    *host = clock_ns();
}

void get_device_and_host_timer(Device&, cl_ulong* device, cl_ulong* host) {
    require(device && host, CL_INVALID_VALUE);
    *device = *host = clock_ns();
}

void unload_platform_compiler(Platform&) { opencl_c::stop_helpers(); }

}  // namespace

Platform& the_platform() {
    static Platform platform;
    return platform;
}

Device& the_device() {
    static Device device;
    return device;
}

void require_device_of_type(cl_device_type type) {
    constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                     CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0), CL_INVALID_DEVICE_TYPE);
    require((type & (CL_DEVICE_TYPE_DEFAULT | device_type())) != 0, CL_DEVICE_NOT_FOUND);
}

void check_devices(cl_uint count, const cl_device_id* devices) {
    require((count == 0) == (devices == nullptr), CL_INVALID_VALUE);
    for (cl_device_id device : std::span(devices, count)) Device::from(device);
}

cl_ulong clock_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

unsigned lanes() {
    const TargetKind target = settings().compile.target;
    return target == TargetKind::avx512 ? 16 : target == TargetKind::neon ? 4 : 8;
}

void add_device_entries(cl_icd_dispatch& table) {
    table.clGetPlatformIDs = entry<get_platform_ids>;
    table.clGetPlatformInfo = entry<get_platform_info>;
    table.clGetDeviceIDs = entry<get_device_ids>;
    table.clGetDeviceInfo = entry<get_device_info>;
    table.clRetainDevice = table.clReleaseDevice = entry<keep_device>;
    table.clRetainDeviceEXT = table.clReleaseDeviceEXT = entry<keep_device>;
    table.clCreateSubDevices = entry<create_sub_devices>;
    table.clGetHostTimer = entry<get_host_timer>;
    table.clGetDeviceAndHostTimer = entry<get_device_and_host_timer>;
    table.clUnloadCompiler = entry<opencl_c::stop_helpers>;
    table.clUnloadPlatformCompiler = entry<unload_platform_compiler>;
}

}  // namespace heddle::opencl
