// Shared virtual memory. Kernels run in the host's address space, so all of it is shared already.
#include <algorithm>
#include <bit>

#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"
#include "drivers/opencl/memory.h"

namespace heddle::opencl {
namespace {

void* allocate(Context& context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    constexpr cl_svm_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
    constexpr cl_uint page = 4096;
    if ((flags & ~(access | CL_MEM_SVM_FINE_GRAIN_BUFFER)) != 0 || std::popcount(flags & access) > 1) return nullptr;
    if (size == 0 || size > most_buffer_bytes || std::popcount(alignment) > 1 || alignment > page) return nullptr;
    auto allocation = std::make_unique<Allocation>(size, std::max<size_t>(alignment, memory_alignment));
    void* pointer = allocation->bytes().data();
    const std::scoped_lock lock(context.mutex);
    if (pointer) context.shared_memory.emplace(pointer, std::move(allocation));
    return pointer;
}

void deallocate(Context& context, void* pointer) {
    const std::scoped_lock lock(context.mutex);
    context.shared_memory.erase(pointer);
}

void enqueue_free(Order& order, cl_uint count, void** list, void (*callback)(cl_command_queue, cl_uint, void**, void*),
                  void* user_data) {
    require((count == 0) == (list == nullptr), CL_INVALID_VALUE);
    const auto work = [=, &queue = order.queue(), pointers = std::vector(list, list + count)]() mutable {
        if (callback) return callback(&queue, count, pointers.data(), user_data);
        for (void* pointer : pointers) deallocate(*queue.context, pointer);
    };
    order.submit(CL_COMMAND_SVM_FREE, work);
}

void copy(Order& order, cl_bool blocking, void* target, const void* source, size_t size) {
    const Place to = host_place(target), from = host_place(source);
    require(!overlap(to.rows, from.rows, {size, 1, 1}), CL_MEM_COPY_OVERLAP);
    enqueue_copy(order, CL_COMMAND_SVM_MEMCPY, to, from, {size, 1, 1}, blocking);
}

void fill(Order& order, void* target, const void* pattern, size_t pattern_size, size_t size) {
    enqueue_fill(order, CL_COMMAND_SVM_MEMFILL, host_place(target),
                 checked_pattern(pattern, pattern_size, reinterpret_cast<uintptr_t>(target), size), {size, 1, 1});
}

void map(Order& order, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size) {
    require(pointer && size != 0, CL_INVALID_VALUE);
    check_map_flags(flags);
    order.submit(CL_COMMAND_SVM_MAP, {}, blocking);
}

void unmap(Order& order, void* pointer) {
    require(pointer, CL_INVALID_VALUE);
    order.submit(CL_COMMAND_SVM_UNMAP, {});
}

void migrate(Order& order, cl_uint count, const void** pointers, const size_t*, cl_mem_migration_flags flags) {
    require(count != 0 && pointers && std::count(pointers, pointers + count, nullptr) == 0, CL_INVALID_VALUE);
    check_migration_flags(flags);
    order.submit(CL_COMMAND_SVM_MIGRATE_MEM, {});
}

}  // namespace

size_t shared_size(Context& context, const void* pointer) {
    const std::scoped_lock lock(context.mutex);
    const auto found = context.shared_memory.find(pointer);
    return found == context.shared_memory.end() ? 0 : found->second->bytes().size();
}

void add_svm_entries(cl_icd_dispatch& table) {
    table.clSVMAlloc = [](cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
        void* pointer = nullptr;
        guarded([&] { pointer = allocate(Context::from(context), flags, size, alignment); });
        return pointer;
    };
    table.clSVMFree = [](cl_context context, void* pointer) { entry<deallocate>(context, pointer); };
    table.clEnqueueSVMFree = entry<enqueue_free>;
    table.clEnqueueSVMMemcpy = entry<copy>;
    table.clEnqueueSVMMemFill = entry<fill>;
    table.clEnqueueSVMMap = entry<map>;
    table.clEnqueueSVMUnmap = entry<unmap>;
    table.clEnqueueSVMMigrateMem = entry<migrate>;
}

}  // namespace heddle::opencl
