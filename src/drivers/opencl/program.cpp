#include "drivers/opencl/program.h"

#include <algorithm>
#include <cstring>

#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"
#include "frontend/cache/record.h"
#include "frontend/opencl_c/compile.h"
#include "ir/error.h"
#include "runtime/settings.h"
#include "support/words.h"

namespace heddle::opencl {
namespace {

using Origin = ProgramObject::Origin;
using Notify = void (*)(cl_program, void*);
using opencl_c::Stage;

ProgramObject::Contents contents_of(const Binary& binary) {
    if (binary.type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE) return {};
    return {spirv::list_kernels(binary.spirv), spirv::make_variables(binary.spirv, binary.specialisations)};
}

Ref<ProgramObject> create_with_source(Context& context, cl_uint count, const char** strings, const size_t* lengths) {
    require(count != 0 && strings, CL_INVALID_VALUE);
    std::string source;
    for (cl_uint i = 0; i < count; ++i) {
        require(strings[i], CL_INVALID_VALUE);
        // Programs often count the terminator in a length.
        source.append(strings[i], strnlen(strings[i], lengths && lengths[i] != 0 ? lengths[i] : SIZE_MAX / 2));
    }
    return Ref<ProgramObject>::make(context, Origin::source, std::move(source));
}

Ref<ProgramObject> create_with_il(Context& context, const void* il, size_t size) {
    constexpr size_t header_bytes = 20;
    require(il && size >= header_bytes && size % sizeof(uint32_t) == 0, CL_INVALID_VALUE);
    std::string bytes(static_cast<const char*>(il), size);
    require(bytes.starts_with("\x03\x02\x23\x07"), CL_INVALID_VALUE);
    return Ref<ProgramObject>::make(context, Origin::il, std::move(bytes));
}

Ref<ProgramObject> create_with_binary(Context& context, cl_uint count, const cl_device_id* devices,
                                      const size_t* lengths, const unsigned char** binaries, cl_int* statuses) {
    require(devices && lengths && binaries, CL_INVALID_VALUE);
    check_devices(count, devices);
    Ref<ProgramObject> program;
    cl_int worst = CL_SUCCESS;
    for (cl_uint i = 0; i < count; ++i) {  // the one device may be listed more than once
        const auto open = [&] {
            require(lengths[i] != 0 && binaries[i], CL_INVALID_VALUE);
            const std::string bytes(reinterpret_cast<const char*>(binaries[i]), lengths[i]);
            program = Ref<ProgramObject>::make(context, Origin::binary, bytes);
            try {
                const Binary binary = load(bytes);
                program->adopt(binary, contents_of(binary));  // an executable needs no build
            } catch (const Error&) {
                throw Failure(CL_INVALID_BINARY);
            }
        };
        worst = std::min(worst, guarded(open, statuses ? &statuses[i] : nullptr));
    }
    require(worst == CL_SUCCESS, worst);
    return program;
}

Ref<ProgramObject> create_with_built_in_kernels(Context&, cl_uint count, const cl_device_id* devices, const char*) {
    check_devices(count, devices);
    throw Failure(CL_INVALID_VALUE);  // the device has none
}

void set_specialisation_constant(ProgramObject& program, cl_uint id, size_t size, const void* value) {
    require(program.origin == Origin::il, CL_INVALID_PROGRAM);
    const std::vector<spirv::SpecConstant> constants = spirv::spec_constants(as_words(program.text));
    const auto constant = std::ranges::find(constants, id, &spirv::SpecConstant::id);
    require(constant != constants.end(), CL_INVALID_SPEC_ID);
    require(value && size == byte_width(constant->type), CL_INVALID_VALUE);
    uint64_t bits = 0;
    std::memcpy(&bits, value, size);
    const std::scoped_lock lock(program.mutex);
    std::erase_if(program.specialisations, [&](const spirv::Specialisation& old) { return old.id == id; });
    program.specialisations.push_back({id, constant->type == Type::b1 ? uint64_t{bits != 0} : bits});
}

// What the three kinds of build return when they fail.
struct Errors {
    cl_int options, failure;
};

// Gives a binary without SPIR-V if it fails, and says why in the log.
using Make = std::function<Binary(const opencl_c::Options&, std::string& log)>;

// Every kind of build goes through here, and ends with a status, a log and a call of the callback.
void run_build(ProgramObject& program, Stage stage, const char* options, Errors errors, const Make& make, Notify notify,
               void* user_data) {
    std::unique_lock lock(program.mutex);
    require(program.kernels == 0 && program.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
    const std::string text = program.options = options ? options : "";
    program.status = CL_BUILD_IN_PROGRESS;
    lock.unlock();

    std::string log;
    Binary binary;
    ProgramObject::Contents contents;
    cl_int result = guarded([&] {
        cl_int error = errors.options;
        try {
            const opencl_c::Options parsed =
                opencl_c::parse_options(text, stage, settings().compile.checking != Checking::off);
            error = errors.failure;
            binary = make(parsed, log);
            binary.relaxed_math |= parsed.relaxed_math;
            binary.argument_info |= parsed.argument_info;
            binary.uneven_groups &= !parsed.uniform_groups;
            require(!binary.spirv.empty(), error);
            contents = contents_of(binary);
        } catch (const Error& cause) {
            log.append("error: ").append(cause.what()).append("\n");
            throw Failure(error);
        }
    });

    lock.lock();
    if (result == CL_SUCCESS) result = guarded([&] { program.adopt(std::move(binary), std::move(contents)); });
    if (result != CL_SUCCESS) program.adopt({}, {});
    program.status = result == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    program.log = std::move(log);
    lock.unlock();
    if (notify) notify(&program, user_data);
    require(result == CL_SUCCESS, result);
}

Make compiler(ProgramObject& program, cl_program_binary_type type, std::vector<opencl_c::SourceFile> headers = {}) {
    return [&program, type, files = std::move(headers)](const opencl_c::Options& options, std::string& log) mutable {
        Binary binary;
        if (program.origin == Origin::source) {
            files.insert(files.begin(), {"<source>", program.text});
            opencl_c::Output output = opencl_c::compile(files, options, settings().cache);
            log = std::move(output.log);
            binary.spirv = std::move(output.spirv);
            binary.uneven_groups = !options.is_version_1;
        } else if (program.origin == Origin::il) {
            binary.spirv = as_words(program.text);
            binary.uneven_groups = true;
            const std::scoped_lock lock(program.mutex);
            binary.specialisations = program.specialisations;
        } else {
            binary = load(program.text);
        }
        binary.type = type;
        return binary;
    };
}

void check_build_call(cl_uint count, const cl_device_id* devices, Notify notify, void* user_data) {
    check_devices(count, devices);
    require(notify || !user_data, CL_INVALID_VALUE);
}

void build(ProgramObject& program, cl_uint count, const cl_device_id* devices, const char* options, Notify notify,
           void* user_data) {
    check_build_call(count, devices, notify, user_data);
    require(program.origin != Origin::link, CL_INVALID_OPERATION);
    run_build(program, Stage::compile, options, {CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE},
              compiler(program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE), notify, user_data);
}

void compile(ProgramObject& program, cl_uint count, const cl_device_id* devices, const char* options,
             cl_uint header_count, const cl_program* header_list, const char** header_names, Notify notify,
             void* user_data) {
    check_build_call(count, devices, notify, user_data);
    require((header_count != 0) == (header_list != nullptr) && (header_count != 0) == (header_names != nullptr),
            CL_INVALID_VALUE);
    require(program.origin == Origin::source || program.origin == Origin::il, CL_INVALID_OPERATION);
    std::vector<opencl_c::SourceFile> headers;
    for (cl_uint i = 0; i < header_count; ++i) {
        const ProgramObject& header = ProgramObject::from(header_list[i]);
        require(header_names[i], CL_INVALID_VALUE);
        require(header.origin == Origin::source, CL_INVALID_OPERATION);
        headers.push_back({header_names[i], header.text});
    }
    run_build(program, Stage::compile, options, {CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE},
              compiler(program, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, std::move(headers)), notify, user_data);
}

Make linker(Context& context, std::span<const cl_program> inputs) {
    Binary linked{.relaxed_math = true, .uneven_groups = true};  // only if every input allows them
    std::vector<std::vector<uint32_t>> modules;
    for (cl_program handle : inputs) {
        ProgramObject& input = ProgramObject::from(handle);
        require(input.context.get() == &context, CL_INVALID_CONTEXT);
        const std::scoped_lock lock(input.mutex);
        const Binary& part = input.binary;
        require(input.status != CL_BUILD_IN_PROGRESS && (part.type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                                                         part.type == CL_PROGRAM_BINARY_TYPE_LIBRARY),
                CL_INVALID_OPERATION);
        modules.push_back(part.spirv);
        linked.argument_info |= part.argument_info;
        linked.relaxed_math &= part.relaxed_math;
        linked.uneven_groups &= part.uneven_groups;
        std::ranges::copy(part.specialisations, std::back_inserter(linked.specialisations));
    }
    return [linked, modules = std::move(modules)](const opencl_c::Options& options, std::string& log) mutable {
        opencl_c::Output output = opencl_c::link(modules);
        log = std::move(output.log);
        linked.spirv = std::move(output.spirv);
        linked.type = options.create_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
        return linked;
    };
}

// A link that fails still gives a program, to hold its log.
cl_program link(cl_context handle, cl_uint count, const cl_device_id* devices, const char* options, cl_uint input_count,
                const cl_program* inputs, Notify notify, void* user_data, cl_int* error) noexcept {
    Ref<ProgramObject> program;
    const auto work = [&] {
        Context& context = Context::from(handle);
        check_build_call(count, devices, notify, user_data);
        require(input_count != 0 && inputs, CL_INVALID_VALUE);
        const Make make = linker(context, {inputs, input_count});
        program = Ref<ProgramObject>::make(context, Origin::link);
        run_build(*program, Stage::link, options, {CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE}, make, notify,
                  user_data);
    };
    const cl_int result = guarded(work, error);
    return result == CL_SUCCESS || result == CL_LINK_PROGRAM_FAILURE ? program.hand_over() : nullptr;
}

std::string saved(const ProgramObject& program) { return program.binary.spirv.empty() ? "" : save(program.binary); }

Answer get_program_info(ProgramObject& program, cl_program_info name) {
    const std::scoped_lock lock(program.mutex);
    if (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES)
        require(program.is_built(), CL_INVALID_PROGRAM_EXECUTABLE);
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return answer<cl_uint>(program.references);
    case CL_PROGRAM_CONTEXT: return answer<cl_context>(program.context.get());
    case CL_PROGRAM_NUM_DEVICES: return answer<cl_uint>(1);
    case CL_PROGRAM_DEVICES: return answer<cl_device_id>(&the_device());
    case CL_PROGRAM_SOURCE: return answer_text(program.origin == Origin::source ? program.text : "");
    case CL_PROGRAM_IL: return {program.origin == Origin::il ? program.text : ""};
    case CL_PROGRAM_BINARY_SIZES: return answer<size_t>(saved(program).size());
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return answer<cl_bool>(CL_FALSE);
    case CL_PROGRAM_NUM_KERNELS: return answer<size_t>(program.functions.size());
    case CL_PROGRAM_KERNEL_NAMES: {
        std::string names;
        for (const Function& function : program.functions) names += (names.empty() ? "" : ";") + function.info.name;
        return answer_text(names);
    }
    }
    throw Failure(CL_INVALID_VALUE);
}

// This query alone takes, in its value, the address to write to.
void get_binaries(ProgramObject& program, size_t room, void* value, size_t* size) {
    require(!value || room >= sizeof(char*), CL_INVALID_VALUE);
    const std::scoped_lock lock(program.mutex);
    if (char* target = value ? *static_cast<char**>(value) : nullptr) std::ranges::copy(saved(program), target);
    if (size) *size = sizeof(char*);
}

Answer get_build_info(ProgramObject& program, Device&, cl_program_build_info name) {
    const std::scoped_lock lock(program.mutex);
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return answer<cl_build_status>(program.status);
    case CL_PROGRAM_BUILD_OPTIONS: return answer_text(program.options);
    case CL_PROGRAM_BUILD_LOG: return answer_text(program.log);
    case CL_PROGRAM_BINARY_TYPE: return answer<cl_program_binary_type>(program.binary.type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return answer<size_t>(program.variables.bytes);
    }
    throw Failure(CL_INVALID_VALUE);
}

}  // namespace

void ProgramObject::adopt(Binary made, Contents found) {
    functions.clear();
    binary = std::move(made);
    variables = std::move(found.variables);
    for (spirv::KernelInfo& kernel : found.kernels) functions.emplace_back(binary, variables, std::move(kernel));
}

void add_program_entries(cl_icd_dispatch& table) {
    table.clCreateProgramWithSource = entry<create_with_source>;
    table.clCreateProgramWithIL = entry<create_with_il>;
    table.clCreateProgramWithBinary = entry<create_with_binary>;
    table.clCreateProgramWithBuiltInKernels = entry<create_with_built_in_kernels>;
    table.clRetainProgram = entry<retain<ProgramObject>>;
    table.clReleaseProgram = entry<release<ProgramObject>>;
    table.clSetProgramSpecializationConstant = entry<set_specialisation_constant>;
    table.clBuildProgram = entry<build>;
    table.clCompileProgram = entry<compile>;
    table.clLinkProgram = link;
    table.clGetProgramBuildInfo = entry<get_build_info>;
    table.clGetProgramInfo = [](cl_program program, cl_program_info name, size_t room, void* value, size_t* size) {
        return name == CL_PROGRAM_BINARIES ? entry<get_binaries>(program, room, value, size)
                                           : entry<get_program_info>(program, name, room, value, size);
    };
}

}  // namespace heddle::opencl
