// What the ICD loader sees: the exported functions, and the table of all the others.
#include <tuple>

#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"

namespace heddle::opencl {
namespace {

// Fills a slot with a function that fails, since the loader calls whatever is there.
template <cl_int code, class Result, class... A>
void refuse(Result (*&slot)(A...)) {
    slot = []([[maybe_unused]] A... arguments) -> Result {
        if constexpr (std::is_same_v<Result, cl_int>) {
            return code;
        } else {
            if (cl_int* error = std::get<sizeof...(A) - 1>(std::tie(arguments...))) *error = code;
            return nullptr;
        }
    };
}

template <cl_int code, class... Slots>
void refuse_all(Slots&... slots) {
    (refuse<code>(slots), ...);
}

void* extension_function(const char* name) noexcept {
    const std::string_view wanted = name ? name : "";
    if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(dispatch_table.clGetPlatformIDs);
    if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(dispatch_table.clGetPlatformInfo);
    if (wanted == "clCreateProgramWithILKHR") return reinterpret_cast<void*>(dispatch_table.clCreateProgramWithIL);
    if (wanted == "clGetKernelSubGroupInfoKHR") return reinterpret_cast<void*>(dispatch_table.clGetKernelSubGroupInfo);
    return nullptr;
}

cl_icd_dispatch make_table() noexcept {
    cl_icd_dispatch t{};
    for (const auto add : {add_device_entries, add_context_entries, add_queue_entries, add_event_entries,
                           add_memory_entries, add_transfer_entries, add_svm_entries, add_image_entries,
                           add_sampler_entries, add_program_entries, add_kernel_entries, add_launch_entries})
        add(t);
    t.clGetExtensionFunctionAddress = extension_function;
    t.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
        return platform == &the_platform() ? extension_function(name) : nullptr;
    };
    refuse_all<CL_INVALID_OPERATION>(t.clCreatePipe, t.clSetDefaultDeviceCommandQueue, t.clSetProgramReleaseCallback,
                                     t.clSetCommandQueueProperty, t.clGetGLContextInfoKHR, t.clCreateSubDevicesEXT,
                                     t.clCreateFromEGLImageKHR, t.clEnqueueAcquireEGLObjectsKHR,
                                     t.clEnqueueReleaseEGLObjectsKHR, t.clCreateEventFromEGLSyncKHR);
    refuse_all<CL_INVALID_CONTEXT>(t.clCreateFromGLBuffer, t.clCreateFromGLTexture, t.clCreateFromGLTexture2D,
                                   t.clCreateFromGLTexture3D, t.clCreateFromGLRenderbuffer, t.clEnqueueAcquireGLObjects,
                                   t.clEnqueueReleaseGLObjects, t.clCreateEventFromGLsyncKHR);
    refuse_all<CL_INVALID_GL_OBJECT>(t.clGetGLObjectInfo, t.clGetGLTextureInfo);
    refuse_all<CL_INVALID_MEM_OBJECT>(t.clGetPipeInfo);
    return t;
}

}  // namespace

const cl_icd_dispatch dispatch_table = make_table();

}  // namespace heddle::opencl

// Nothing in the driver calls these by name, since the loader has functions of the same names.
extern "C" {

__attribute__((visibility("default"))) void* clGetExtensionFunctionAddress(const char* func_name) {
    return heddle::opencl::extension_function(func_name);
}

__attribute__((visibility("default"))) cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id* platforms,
                                                                     cl_uint* num_platforms) {
    return heddle::opencl::dispatch_table.clGetPlatformIDs(num_entries, platforms, num_platforms);
}
}
