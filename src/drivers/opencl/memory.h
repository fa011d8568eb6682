// Buffers and images, which live in the process's own memory, and what the commands on them share.
#pragma once
#include "drivers/opencl/queue.h"
#include "runtime/image.h"

namespace heddle::opencl {

struct Memory : Object<Memory, _cl_mem, CL_INVALID_MEM_OBJECT> {
    // With bytes of its own, or under CL_MEM_USE_HOST_PTR the host's. Copies nothing.
    Memory(Context& owner, cl_mem_object_type what, cl_mem_flags bits, size_t size, void* host);
    // A sub-buffer, or an image of a buffer. It inherits the flags that it leaves out.
    Memory(Memory& buffer, cl_mem_object_type what, cl_mem_flags bits, std::span<std::byte> part);

    bool is_buffer() const { return type == CL_MEM_OBJECT_BUFFER; }
    const Memory& root() const { return parent ? parent->root() : *this; }

    const Ref<Context> context;
    const Ref<Memory> parent;
    const cl_mem_object_type type;
    const cl_mem_flags flags;
    const Allocation allocation;
    const std::span<std::byte> bytes;
    std::vector<cl_mem_properties> properties;
    ImageView view;  // of an image

    std::list<void*> mappings;
    Farewells farewells;
};

void check_flags(cl_mem_flags flags);
void check_host_pointer(cl_mem_flags flags, const void* host);
std::vector<cl_mem_properties> checked_properties(const cl_mem_properties* list);

// Bytes in a row, rows, and slices.
using Size = std::array<size_t, 3>;

// One end of a copy.
struct Place {
    Rows rows;
    Ref<Memory> memory{};  // null for the host's memory
};

Place host_place(const void* pointer);
Place buffer_place(const Order& order, Memory& buffer, size_t offset, size_t size);

// A pitch of zero stands for the least that will do. Gives the bytes from the start to the end of the last row.
size_t complete_pitches(Rows& rows, const Size& size, cl_int error = CL_INVALID_VALUE);

bool overlap(const Rows& a, const Rows& b, const Size& size);

void enqueue_copy(Order& order, cl_command_type type, const Place& to, const Place& from, const Size& size,
                  bool blocking = false);
void enqueue_fill(Order& order, cl_command_type type, const Place& to, std::span<const std::byte> pattern,
                  const Size& size);
void* enqueue_map(Order& order, cl_command_type type, const Place& place, cl_map_flags flags, bool blocking);

// The pattern of a fill of `size` bytes at this offset or address.
std::span<const std::byte> checked_pattern(const void* pattern, size_t pattern_size, size_t start, size_t size);
void check_map_flags(cl_map_flags flags);
void check_migration_flags(cl_mem_migration_flags flags);

// The size of the clSVMAlloc allocation that starts here, or 0.
size_t shared_size(Context& context, const void* pointer);

}  // namespace heddle::opencl
