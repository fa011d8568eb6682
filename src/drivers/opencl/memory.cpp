#include "drivers/opencl/memory.h"

#include <bit>
#include <cstring>

#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"

namespace heddle::opencl {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_pointer = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

// A part may allow less than its buffer, and never more.
cl_mem_flags inherit(cl_mem_flags parent, cl_mem_flags own) {
    require((own & host_pointer) == 0, CL_INVALID_VALUE);
    const auto narrowed = [&](cl_mem_flags group, cl_mem_flags allows_all, cl_mem_flags allows_none) {
        const cl_mem_flags old = parent & group, wanted = own & group;
        if (wanted == 0) return old;
        require(old == 0 || old == allows_all || wanted == old || wanted == allows_none, CL_INVALID_VALUE);
        return wanted;
    };
    return (parent & host_pointer) | narrowed(kernel_access, CL_MEM_READ_WRITE, 0) |
           narrowed(host_access, 0, CL_MEM_HOST_NO_ACCESS);
}

Ref<Memory> create_buffer_with_properties(Context& context, const cl_mem_properties* properties, cl_mem_flags flags,
                                          size_t size, void* host) {
    check_flags(flags);
    require(size != 0 && size <= most_buffer_bytes, CL_INVALID_BUFFER_SIZE);
    check_host_pointer(flags, host);
    const size_t shared = host ? shared_size(context, host) : 0;
    require((flags & CL_MEM_USE_HOST_PTR) == 0 || shared == 0 || size <= shared, CL_INVALID_BUFFER_SIZE);
    auto buffer = Ref<Memory>::make(context, CL_MEM_OBJECT_BUFFER, flags, size, host);
    buffer->properties = checked_properties(properties);
    if (host && (flags & CL_MEM_COPY_HOST_PTR) != 0) std::memcpy(buffer->bytes.data(), host, size);
    return buffer;
}

Ref<Memory> create_buffer(Context& context, cl_mem_flags flags, size_t size, void* host) {
    return create_buffer_with_properties(context, nullptr, flags, size, host);
}

Ref<Memory> create_sub_buffer(Memory& buffer, cl_mem_flags flags, cl_buffer_create_type how, const void* where) {
    require(buffer.is_buffer() && !buffer.parent, CL_INVALID_MEM_OBJECT);
    check_flags(flags);
    require(how == CL_BUFFER_CREATE_TYPE_REGION && where, CL_INVALID_VALUE);
    const auto [origin, size] = *static_cast<const cl_buffer_region*>(where);
    require(size != 0, CL_INVALID_BUFFER_SIZE);
    require(origin <= buffer.bytes.size() && size <= buffer.bytes.size() - origin, CL_INVALID_VALUE);
    require(origin % memory_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    return Ref<Memory>::make(buffer, CL_MEM_OBJECT_BUFFER, flags, buffer.bytes.subspan(origin, size));
}

Answer get_memory_info(Memory& memory, cl_mem_info name) {
    const bool uses_host = (memory.flags & CL_MEM_USE_HOST_PTR) != 0;
    switch (name) {
    case CL_MEM_TYPE: return answer<cl_mem_object_type>(memory.type);
    case CL_MEM_FLAGS: return answer<cl_mem_flags>(memory.flags);
    case CL_MEM_SIZE: return answer<size_t>(memory.bytes.size());
    case CL_MEM_HOST_PTR: return answer<void*>(uses_host ? memory.bytes.data() : nullptr);
    case CL_MEM_REFERENCE_COUNT: return answer<cl_uint>(memory.references);
    case CL_MEM_CONTEXT: return answer<cl_context>(memory.context.get());
    case CL_MEM_ASSOCIATED_MEMOBJECT: return answer<cl_mem>(memory.parent.get());
    case CL_MEM_OFFSET: return answer<size_t>(memory.parent ? memory.bytes.data() - memory.parent->bytes.data() : 0);
    case CL_MEM_PROPERTIES: return answer_list(memory.properties);
    case CL_MEM_USES_SVM_POINTER:
        return answer<cl_bool>(uses_host && shared_size(*memory.context, memory.root().bytes.data()) != 0);
    case CL_MEM_MAP_COUNT: {
        const std::scoped_lock lock(memory.context->mutex);
        return answer<cl_uint>(memory.mappings.size());
    }
    }
    throw Failure(CL_INVALID_VALUE);
}

void set_destructor_callback(Memory& memory, void (*callback)(cl_mem, void*), void* user_data) {
    require(callback, CL_INVALID_VALUE);
    const std::scoped_lock lock(memory.context->mutex);
    memory.farewells.calls.emplace_back([=, handle = &memory] { callback(handle, user_data); });
}

}  // namespace

Memory::Memory(Context& owner, cl_mem_object_type what, cl_mem_flags bits, size_t size, void* host)
    : context(owner),
      type(what),
      flags(bits),
      allocation((flags & CL_MEM_USE_HOST_PTR) != 0 ? Allocation() : Allocation(size, memory_alignment)),
      bytes((flags & CL_MEM_USE_HOST_PTR) != 0 ? std::span(static_cast<std::byte*>(host), size) : allocation.bytes()) {
    require(bytes.size() == size, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

Memory::Memory(Memory& buffer, cl_mem_object_type what, cl_mem_flags bits, std::span<std::byte> part)
    : context(buffer.context), parent(buffer), type(what), flags(inherit(buffer.flags, bits)), bytes(part) {}

void check_flags(cl_mem_flags flags) {
    require((flags & ~(kernel_access | host_access | host_pointer)) == 0, CL_INVALID_VALUE);
    require(std::popcount(flags & kernel_access) <= 1 && std::popcount(flags & host_access) <= 1, CL_INVALID_VALUE);
    require((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & host_pointer) == CL_MEM_USE_HOST_PTR, CL_INVALID_VALUE);
}

void check_host_pointer(cl_mem_flags flags, const void* host) {
    require((host != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0), CL_INVALID_HOST_PTR);
}

std::vector<cl_mem_properties> checked_properties(const cl_mem_properties* list) {
    require(!list || *list == 0, CL_INVALID_PROPERTY);  // only extensions define any
    return copy_properties(list, CL_INVALID_PROPERTY);
}

void add_memory_entries(cl_icd_dispatch& table) {
    table.clCreateBuffer = entry<create_buffer>;
    table.clCreateBufferWithProperties = entry<create_buffer_with_properties>;
    table.clCreateSubBuffer = entry<create_sub_buffer>;
    table.clRetainMemObject = entry<retain<Memory>>;
    table.clReleaseMemObject = entry<release<Memory>>;
    table.clGetMemObjectInfo = entry<get_memory_info>;
    table.clSetMemObjectDestructorCallback = entry<set_destructor_callback>;
}

}  // namespace heddle::opencl
