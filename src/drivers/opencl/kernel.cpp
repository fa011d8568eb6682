#include "drivers/opencl/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "builtins/subgroup.h"
#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"
#include "drivers/opencl/memory.h"
#include "drivers/opencl/sampler.h"

namespace heddle::opencl {
namespace {

using spirv::Argument;
using Kind = Argument::Kind;

Ref<KernelObject> create_kernel(ProgramObject& program, const char* name) {
    const std::scoped_lock lock(program.mutex);
    require(program.is_built(), CL_INVALID_PROGRAM_EXECUTABLE);
    require(name, CL_INVALID_VALUE);
    for (Function& function : program.functions) {
        if (function.info.name == name) return Ref<KernelObject>::make(program, function);
    }
    throw Failure(CL_INVALID_KERNEL_NAME);
}

void create_kernels(ProgramObject& program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
    const std::scoped_lock lock(program.mutex);
    require(program.is_built(), CL_INVALID_PROGRAM_EXECUTABLE);
    require(!kernels || room >= program.functions.size(), CL_INVALID_VALUE);
    if (count) *count = program.functions.size();
    if (!kernels) return;
    std::vector<Ref<KernelObject>> made;
    for (Function& function : program.functions) made.push_back(Ref<KernelObject>::make(program, function));
    for (Ref<KernelObject>& kernel : made) *kernels++ = kernel.hand_over();
}

Ref<KernelObject> clone_kernel(KernelObject& kernel) {
    auto clone = Ref<KernelObject>::make(*kernel.program, kernel.function);
    clone->values = kernel.values;
    clone->settings = kernel.settings;
    clone->constants = kernel.constants;
    return clone;
}

const Argument& argument_of(const KernelObject& kernel, cl_uint index) {
    require(index < kernel.values.size(), CL_INVALID_ARG_INDEX);
    return kernel.function.info.arguments[index];
}

template <class Handle>
Handle handle_in(size_t size, const void* value) {
    require(size == sizeof(Handle), CL_INVALID_ARG_SIZE);
    Handle handle = nullptr;
    if (value) std::memcpy(static_cast<void*>(&handle), value, size);
    return handle;
}

void check_memory(const KernelObject& kernel, const Argument& argument, const Memory& memory) {
    require(memory.context.get() == kernel.program->context.get(), CL_INVALID_MEM_OBJECT);
    require(memory.is_buffer() == (argument.kind != Kind::image), CL_INVALID_MEM_OBJECT);
    if (argument.access == Argument::Access::read_only)
        require((memory.flags & CL_MEM_WRITE_ONLY) == 0, CL_INVALID_ARG_VALUE);
    if (argument.access == Argument::Access::write_only)
        require((memory.flags & CL_MEM_READ_ONLY) == 0, CL_INVALID_ARG_VALUE);
}

void set_argument(KernelObject& kernel, cl_uint index, size_t size, const void* value) {
    const Argument& argument = argument_of(kernel, index);
    const bool is_pointer = argument.kind == Kind::global || argument.kind == Kind::constant;
    require(is_pointer || (value == nullptr) == (argument.kind == Kind::local), CL_INVALID_ARG_VALUE);
    cl_mem memory = nullptr;
    spirv::ArgumentSetting setting;
    if (argument.kind == Kind::value) {
        require(size == argument.size, CL_INVALID_ARG_SIZE);
        std::memcpy(&kernel.constants[argument.offset], value, size);
    } else if (argument.kind == Kind::local) {
        require(size != 0, CL_INVALID_ARG_SIZE);
        setting.local_bytes = std::min<size_t>(size, UINT32_MAX);
    } else if (argument.kind == Kind::sampler) {
        setting.state = SamplerObject::from(handle_in<cl_sampler>(size, value)).literal();
    } else {
        memory = handle_in<cl_mem>(size, value);
        if (memory || !is_pointer) check_memory(kernel, argument, Memory::from(memory));
    }
    kernel.values[index] = {.is_set = true, .memory = memory};
    kernel.settings[index] = setting;
}

void set_shared_argument(KernelObject& kernel, cl_uint index, const void* pointer) {
    const Kind kind = argument_of(kernel, index).kind;
    require(kind == Kind::global || kind == Kind::constant, CL_INVALID_ARG_VALUE);
    const size_t size = shared_size(*kernel.program->context, pointer);
    kernel.values[index] = {.is_set = true, .shared = {const_cast<void*>(pointer), size}};
    kernel.settings[index] = {.unchecked = pointer && size == 0};
}

// Every address is open to a kernel already.
void set_exec_info(KernelObject&, cl_kernel_exec_info name, size_t size, const void* value) {
    const bool is_list = name == CL_KERNEL_EXEC_INFO_SVM_PTRS && size % sizeof(void*) == 0;
    const bool is_switch = name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && size == sizeof(cl_bool);
    require((value || size == 0) && (is_list || is_switch), CL_INVALID_VALUE);
}

std::string attributes(const spirv::KernelInfo& info) {
    std::vector<std::string> list;
    if (info.required_size != Extent{})
        list.push_back(fmt::format("reqd_work_group_size({})", fmt::join(info.required_size, ",")));
    if (info.size_hint != Extent{})
        list.push_back(fmt::format("work_group_size_hint({})", fmt::join(info.size_hint, ",")));
    if (!info.vector_hint.empty()) list.push_back(fmt::format("vec_type_hint({})", info.vector_hint));
    return fmt::to_string(fmt::join(list, " "));
}

Answer get_kernel_info(KernelObject& kernel, cl_kernel_info name) {
    const bool has_source = kernel.program->origin == ProgramObject::Origin::source;
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return answer_text(kernel.function.info.name);
    case CL_KERNEL_NUM_ARGS: return answer<cl_uint>(kernel.values.size());
    case CL_KERNEL_REFERENCE_COUNT: return answer<cl_uint>(kernel.references);
    case CL_KERNEL_CONTEXT: return answer<cl_context>(kernel.program->context.get());
    case CL_KERNEL_PROGRAM: return answer<cl_program>(kernel.program.get());
    case CL_KERNEL_ATTRIBUTES: return answer_text(has_source ? attributes(kernel.function.info) : "");
    }
    throw Failure(CL_INVALID_VALUE);
}

cl_kernel_arg_address_qualifier address_qualifier(Kind kind) {
    if (kind == Kind::global || kind == Kind::image) return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    if (kind == Kind::constant) return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    return kind == Kind::local ? CL_KERNEL_ARG_ADDRESS_LOCAL : CL_KERNEL_ARG_ADDRESS_PRIVATE;
}

Answer get_argument_info(KernelObject& kernel, cl_uint index, cl_kernel_arg_info name) {
    constexpr std::array accesses{CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_READ_ONLY,
                                  CL_KERNEL_ARG_ACCESS_WRITE_ONLY, CL_KERNEL_ARG_ACCESS_READ_WRITE};
    const Argument& argument = argument_of(kernel, index);
    require(kernel.program->binary.argument_info && !argument.type_name.empty(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    switch (name) {
    case CL_KERNEL_ARG_NAME: return answer_text(argument.name);
    case CL_KERNEL_ARG_TYPE_NAME: return answer_text(argument.type_name);
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return answer<cl_uint>(address_qualifier(argument.kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return answer<cl_uint>(accesses[static_cast<size_t>(argument.access)]);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return answer<cl_kernel_arg_type_qualifier>((argument.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                                                    (argument.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                                                    (argument.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0));
    }
    throw Failure(CL_INVALID_VALUE);
}

Answer get_group_info(KernelObject& kernel, cl_device_id device, cl_kernel_work_group_info name) {
    if (device) Device::from(device);
    const spirv::KernelInfo& info = kernel.function.info;
    const auto [x, y, z] = info.required_size;
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return answer<size_t>(limits::group_size);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer<Size>({x, y, z});
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer<size_t>(lanes());
    case CL_KERNEL_LOCAL_MEM_SIZE: return answer<cl_ulong>(kernel.local_bytes());
    case CL_KERNEL_PRIVATE_MEM_SIZE: return answer<cl_ulong>(info.private_bytes);
    }
    throw Failure(CL_INVALID_VALUE);
}

Answer get_sub_group_info(KernelObject& kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                          const void* input) {
    if (device) Device::from(device);
    constexpr size_t lanes = lang::default_subgroup_size, most = limits::group_size / lanes;
    if (name == CL_KERNEL_MAX_NUM_SUB_GROUPS) return answer<size_t>(most);
    if (name == CL_KERNEL_COMPILE_NUM_SUB_GROUPS) return answer<size_t>(0);
    Size given{1, 1, 1};
    require(input && input_size != 0 && input_size <= sizeof given && input_size % sizeof(size_t) == 0,
            CL_INVALID_VALUE);
    std::memcpy(given.data(), input, input_size);
    const auto count_in = [](const auto& size) { return ((size_t{size[0]} * size[1] * size[2]) + lanes - 1) / lanes; };
    if (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE) return answer<size_t>(lanes);
    if (name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE) return answer<size_t>(count_in(given));
    require(name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT && input_size == sizeof(size_t), CL_INVALID_VALUE);
    const auto [x, y, z] = kernel.function.info.required_size;
    const Size size = x != 0 ? Size{x, y, z} : Size{given[0] * lanes, 1, 1};
    return answer<Size>(given[0] != 0 && given[0] <= most && count_in(size) == given[0] ? size : Size{});
}

// The caller's room says how many axes of a local size it wants.
void give_sub_group_info(KernelObject& kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                         const void* input, size_t room, void* value, size_t* size) {
    Answer result = get_sub_group_info(kernel, device, name, input_size, input);
    if (value && room >= sizeof(size_t) && room < result.bytes.size())
        result.bytes.resize(room - (room % sizeof(size_t)));
    result.give(room, value, size);
}

}  // namespace

KernelObject::KernelObject(ProgramObject& owner, Function& code)
    : program(owner),
      function(code),
      values(code.info.arguments.size()),
      settings(values.size()),
      constants(code.info.constant_bytes) {
    ++program->kernels;
}

size_t KernelObject::local_bytes() const {
    size_t bytes = function.info.local_bytes;
    for (const spirv::ArgumentSetting& setting : settings) bytes += setting.local_bytes;
    return bytes;
}

void add_kernel_entries(cl_icd_dispatch& table) {
    table.clCreateKernel = entry<create_kernel>;
    table.clCreateKernelsInProgram = entry<create_kernels>;
    table.clCloneKernel = entry<clone_kernel>;
    table.clRetainKernel = entry<retain<KernelObject>>;
    table.clReleaseKernel = entry<release<KernelObject>>;
    table.clSetKernelArg = entry<set_argument>;
    table.clSetKernelArgSVMPointer = entry<set_shared_argument>;
    table.clSetKernelExecInfo = entry<set_exec_info>;
    table.clGetKernelInfo = entry<get_kernel_info>;
    table.clGetKernelArgInfo = entry<get_argument_info>;
    table.clGetKernelWorkGroupInfo = entry<get_group_info>;
    table.clGetKernelSubGroupInfo = table.clGetKernelSubGroupInfoKHR = entry<give_sub_group_info>;
}

}  // namespace heddle::opencl
