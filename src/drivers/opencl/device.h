// The one platform and its one device, with the limits that the driver both reports and relies on.
#pragma once
#include "drivers/opencl/object.h"
#include "ir/program.h"

namespace heddle::opencl {

inline constexpr size_t memory_alignment = 128;  // of a long16
inline constexpr size_t most_buffer_bytes = limits::buffer_bytes / memory_alignment * memory_alignment;
inline constexpr size_t most_local_bytes = 256 << 10;
inline constexpr size_t most_variable_bytes = 16 << 20;  // one that starts as zeros may be larger
inline constexpr size_t most_image_side = 16384, most_image_depth = 2048, most_image_buffer_texels = 1 << 27;
inline constexpr cl_command_queue_properties queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

struct Platform : Object<Platform, _cl_platform_id, CL_INVALID_PLATFORM> {
    Platform() {}
};
struct Device : Object<Device, _cl_device_id, CL_INVALID_DEVICE> {
    Device() {}
};

Platform& the_platform();
Device& the_device();

void require_device_of_type(cl_device_type type);
// Checks a list of devices, in which null stands for all of them.
void check_devices(cl_uint count, const cl_device_id* devices);

cl_ulong clock_ns();
unsigned lanes();  // of a register

}  // namespace heddle::opencl
