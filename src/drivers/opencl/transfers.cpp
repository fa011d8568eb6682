// Copies, fills and maps, and the commands that apply them to buffers.
#include <algorithm>
#include <bit>

#include "drivers/opencl/boundary.h"
#include "drivers/opencl/memory.h"

namespace heddle::opencl {
namespace {

size_t multiply_add(size_t a, size_t b, size_t c, cl_int error = CL_INVALID_VALUE) {
    size_t result = 0;
    require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result), error);
    return result;
}

void require_host_access(const Memory& memory, bool reads, bool writes) {
    const cl_mem_flags forbidding = (reads ? CL_MEM_HOST_WRITE_ONLY : 0) | (writes ? CL_MEM_HOST_READ_ONLY : 0);
    require((memory.flags & (forbidding | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION);
}

Size checked_region(const size_t* region) {
    require(region && region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE);
    return {region[0], region[1], region[2]};
}

// In the buffer, or if that is null in the host's memory.
Place rectangle(const Order& order, Memory* buffer, const void* host, const size_t* origin, const Size& size,
                size_t row_pitch, size_t slice_pitch) {
    require(origin, CL_INVALID_VALUE);
    Rows rows{nullptr, row_pitch, slice_pitch};
    const size_t length = complete_pitches(rows, size);
    require(rows.slice_pitch % rows.row_pitch == 0, CL_INVALID_VALUE);
    const size_t offset = multiply_add(origin[2], rows.slice_pitch, multiply_add(origin[1], rows.row_pitch, origin[0]));
    Place place = buffer ? buffer_place(order, *buffer, offset, length) : host_place(host);
    rows.first = place.rows.first + (buffer ? 0 : offset);
    place.rows = rows;
    return place;
}

void read_buffer(Order& order, Memory& buffer, cl_bool blocking, size_t offset, size_t size, void* host) {
    const Place from = buffer_place(order, buffer, offset, size);
    enqueue_copy(order, CL_COMMAND_READ_BUFFER, host_place(host), from, {size, 1, 1}, blocking);
}

void write_buffer(Order& order, Memory& buffer, cl_bool blocking, size_t offset, size_t size, const void* host) {
    const Place to = buffer_place(order, buffer, offset, size);
    enqueue_copy(order, CL_COMMAND_WRITE_BUFFER, to, host_place(host), {size, 1, 1}, blocking);
}

void copy_buffer(Order& order, Memory& source, Memory& target, size_t source_offset, size_t target_offset,
                 size_t size) {
    const Place from = buffer_place(order, source, source_offset, size);
    enqueue_copy(order, CL_COMMAND_COPY_BUFFER, buffer_place(order, target, target_offset, size), from, {size, 1, 1});
}

template <class Pointer>
void transfer_rectangle(Order& order, Memory& buffer, cl_bool blocking, const size_t* origin, const size_t* host_origin,
                        const size_t* region, size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                        size_t host_slice_pitch, Pointer host) {
    const Size size = checked_region(region);
    const Place inside = rectangle(order, &buffer, nullptr, origin, size, row_pitch, slice_pitch);
    const Place outside = rectangle(order, nullptr, host, host_origin, size, host_row_pitch, host_slice_pitch);
    if constexpr (std::is_same_v<Pointer, void*>)
        enqueue_copy(order, CL_COMMAND_READ_BUFFER_RECT, outside, inside, size, blocking);
    else
        enqueue_copy(order, CL_COMMAND_WRITE_BUFFER_RECT, inside, outside, size, blocking);
}

void copy_rectangle(Order& order, Memory& source, Memory& target, const size_t* source_origin,
                    const size_t* target_origin, const size_t* region, size_t source_row_pitch,
                    size_t source_slice_pitch, size_t target_row_pitch, size_t target_slice_pitch) {
    const Size size = checked_region(region);
    const Place from = rectangle(order, &source, nullptr, source_origin, size, source_row_pitch, source_slice_pitch);
    const Place to = rectangle(order, &target, nullptr, target_origin, size, target_row_pitch, target_slice_pitch);
    require(
        &source != &target || from.rows.row_pitch == to.rows.row_pitch || from.rows.slice_pitch == to.rows.slice_pitch,
        CL_INVALID_VALUE);
    enqueue_copy(order, CL_COMMAND_COPY_BUFFER_RECT, to, from, size);
}

void fill_buffer(Order& order, Memory& buffer, const void* pattern, size_t pattern_size, size_t offset, size_t size) {
    const Place to = buffer_place(order, buffer, offset, size);
    enqueue_fill(order, CL_COMMAND_FILL_BUFFER, to, checked_pattern(pattern, pattern_size, offset, size), {size, 1, 1});
}

void* map_buffer(Order& order, Memory& buffer, cl_bool blocking, cl_map_flags flags, size_t offset, size_t size) {
    require(size != 0, CL_INVALID_VALUE);
    return enqueue_map(order, CL_COMMAND_MAP_BUFFER, buffer_place(order, buffer, offset, size), flags, blocking);
}

void unmap(Order& order, Memory& memory, void* pointer) {
    order.require_same(memory.context);
    std::unique_lock lock(memory.context->mutex);
    const auto mapping = std::ranges::find(memory.mappings, pointer);
    require(mapping != memory.mappings.end(), CL_INVALID_VALUE);
    std::list<void*> ended;
    ended.splice(ended.end(), memory.mappings, mapping);
    lock.unlock();
    const cl_int result = guarded([&] { order.submit(CL_COMMAND_UNMAP_MEM_OBJECT, {}); });
    if (result == CL_SUCCESS) return;
    lock.lock();
    memory.mappings.splice(memory.mappings.end(), ended);
    throw Failure(result);
}

void migrate(Order& order, cl_uint count, const cl_mem* objects, cl_mem_migration_flags flags) {
    require(count != 0 && objects, CL_INVALID_VALUE);
    check_migration_flags(flags);
    for (cl_mem object : std::span(objects, count)) order.require_same(Memory::from(object).context);
    order.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, {});
}

}  // namespace

Place host_place(const void* pointer) {
    require(pointer, CL_INVALID_VALUE);
    return {{static_cast<std::byte*>(const_cast<void*>(pointer))}};
}

Place buffer_place(const Order& order, Memory& buffer, size_t offset, size_t size) {
    require(buffer.is_buffer(), CL_INVALID_MEM_OBJECT);
    order.require_same(buffer.context);
    require(offset <= buffer.bytes.size() && size <= buffer.bytes.size() - offset, CL_INVALID_VALUE);
    return {{buffer.bytes.data() + offset}, buffer};
}

size_t complete_pitches(Rows& rows, const Size& size, cl_int error) {
    if (rows.row_pitch == 0) rows.row_pitch = size[0];
    const size_t slice = multiply_add(size[1], rows.row_pitch, 0, error);
    if (rows.slice_pitch == 0) rows.slice_pitch = slice;
    require(rows.row_pitch >= size[0] && rows.slice_pitch >= slice, error);
    return multiply_add(size[2] - 1, rows.slice_pitch, slice - rows.row_pitch + size[0], error);
}

// The rows of each region are in order, so this walks both as a merge would.
bool overlap(const Rows& a, const Rows& b, const Size& size) {
    const auto row = [&](const Rows& rows, size_t i) {
        return rows.first + (i / size[1] * rows.slice_pitch) + (i % size[1] * rows.row_pitch);
    };
    for (size_t i = 0, j = 0; std::max(i, j) < size[1] * size[2];) {
        if (row(a, i) + size[0] <= row(b, j))
            ++i;
        else if (row(b, j) + size[0] <= row(a, i))
            ++j;
        else
            return true;
    }
    return false;
}

void enqueue_copy(Order& order, cl_command_type type, const Place& to, const Place& from, const Size& size,
                  bool blocking) {
    if (to.memory && from.memory) {
        require(&to.memory->root() != &from.memory->root() || !overlap(to.rows, from.rows, size), CL_MEM_COPY_OVERLAP);
    } else if (to.memory || from.memory) {
        require_host_access(to.memory ? *to.memory : *from.memory, !to.memory, !from.memory);
    }
    // The specification lets a program read a buffer into the very memory that it uses.
    const auto copy = [=] {
        if (to.rows.first != from.rows.first) copy_rows(to.rows, from.rows, size);
    };
    order.submit(type, copy, blocking);
}

void enqueue_fill(Order& order, cl_command_type type, const Place& to, std::span<const std::byte> pattern,
                  const Size& size) {
    order.submit(type, [=, bytes = std::vector(pattern.begin(), pattern.end())] { fill_rows(to.rows, bytes, size); });
}

void* enqueue_map(Order& order, cl_command_type type, const Place& place, cl_map_flags flags, bool blocking) {
    check_map_flags(flags);
    require_host_access(*place.memory, (flags & CL_MAP_READ) != 0, (flags & ~CL_MAP_READ) != 0);
    std::list<void*> mapping{place.rows.first};  // first, so that nothing can fail once the command is in its queue
    order.submit(type, {}, blocking);
    const std::scoped_lock lock(order.context().mutex);
    place.memory->mappings.splice(place.memory->mappings.end(), mapping);
    return place.rows.first;
}

std::span<const std::byte> checked_pattern(const void* pattern, size_t pattern_size, size_t start, size_t size) {
    require(pattern && std::has_single_bit(pattern_size) && pattern_size <= sizeof(cl_long16), CL_INVALID_VALUE);
    require(start % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE);
    return {static_cast<const std::byte*>(pattern), pattern_size};
}

void check_map_flags(cl_map_flags flags) {
    require(flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0, CL_INVALID_VALUE);
}

void check_migration_flags(cl_mem_migration_flags flags) {
    require((flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) == 0, CL_INVALID_VALUE);
}

void add_transfer_entries(cl_icd_dispatch& table) {
    table.clEnqueueReadBuffer = entry<read_buffer>;
    table.clEnqueueWriteBuffer = entry<write_buffer>;
    table.clEnqueueCopyBuffer = entry<copy_buffer>;
    table.clEnqueueReadBufferRect = entry<transfer_rectangle<void*>>;
    table.clEnqueueWriteBufferRect = entry<transfer_rectangle<const void*>>;
    table.clEnqueueCopyBufferRect = entry<copy_rectangle>;
    table.clEnqueueFillBuffer = entry<fill_buffer>;
    table.clEnqueueMapBuffer = entry<map_buffer>;
    table.clEnqueueUnmapMemObject = entry<unmap>;
    table.clEnqueueMigrateMemObjects = entry<migrate>;
}

}  // namespace heddle::opencl
