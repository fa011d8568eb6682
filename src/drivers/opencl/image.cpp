// Images and the commands on them. The runtime counts layers along z; OpenCL counts those of a 1D array along y.
#include <algorithm>
#include <cstring>

#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"
#include "drivers/opencl/memory.h"

namespace heddle::opencl {
namespace {

bool is_image_type(cl_mem_object_type type) {
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}
bool is_array(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}
bool has_slices(cl_mem_object_type type) { return is_array(type) || type == CL_MEM_OBJECT_IMAGE3D; }
bool has_rows(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
}

TexelFormat checked_format(const cl_image_format* format) {
    require(format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    const auto [order, type] = *format;
    if (const auto supported = opencl_format(order, type)) return *supported;
    const bool is_known = order >= CL_R && order <= CL_ABGR && type >= CL_SNORM_INT8 && type <= CL_UNORM_INT_101010_2;
    const bool is_packed = type >= CL_UNORM_SHORT_565 && type <= CL_UNORM_INT_101010;
    require(is_known && is_packed == (order == CL_RGB || order == CL_RGBx), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    throw Failure(CL_IMAGE_FORMAT_NOT_SUPPORTED);
}

Extent checked_extent(const cl_image_desc& desc) {
    const cl_mem_object_type type = desc.image_type;
    size_t most_side = type == CL_MEM_OBJECT_IMAGE3D ? most_image_depth : most_image_side;
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) most_side = most_image_buffer_texels;
    const auto checked = [](size_t length, size_t most) {
        require(length != 0 && length <= most, CL_INVALID_IMAGE_SIZE);
        return static_cast<uint32_t>(length);
    };
    const size_t slices = is_array(type) ? desc.image_array_size : desc.image_depth;
    return {checked(desc.image_width, most_side), has_rows(type) ? checked(desc.image_height, most_side) : 1,
            has_slices(type) ? checked(slices, most_image_depth) : 1};
}

Ref<Memory> create_image_with_properties(Context& context, const cl_mem_properties* properties, cl_mem_flags flags,
                                         const cl_image_format* format, const cl_image_desc* desc, void* host) {
    check_flags(flags);
    const TexelFormat texel = checked_format(format);
    require(desc && is_image_type(desc->image_type) && desc->num_mip_levels == 0 && desc->num_samples == 0,
            CL_INVALID_IMAGE_DESCRIPTOR);
    const cl_mem_object_type type = desc->image_type;
    const Extent extent = checked_extent(*desc);
    check_host_pointer(flags, host);
    Memory* buffer = desc->buffer ? &Memory::from(desc->buffer, CL_INVALID_IMAGE_DESCRIPTOR) : nullptr;
    require(type == CL_MEM_OBJECT_IMAGE2D || (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) == (buffer != nullptr),
            CL_INVALID_IMAGE_DESCRIPTOR);
    require(!buffer || (buffer->is_buffer() && buffer->context.get() == &context), CL_INVALID_IMAGE_DESCRIPTOR);

    const Size size{size_t{extent[0]} * texel.bytes, extent[1], extent[2]};
    Rows given{static_cast<std::byte*>(host), desc->image_row_pitch, has_slices(type) ? desc->image_slice_pitch : 0};
    require(host || buffer || (given.row_pitch == 0 && given.slice_pitch == 0), CL_INVALID_IMAGE_DESCRIPTOR);
    complete_pitches(given, size, CL_INVALID_IMAGE_DESCRIPTOR);
    require(given.row_pitch % texel.bytes == 0 && given.slice_pitch % given.row_pitch == 0,
            CL_INVALID_IMAGE_DESCRIPTOR);
    Rows own = buffer || (flags & CL_MEM_USE_HOST_PTR) != 0 ? given : Rows{};
    complete_pitches(own, size);
    require(own.slice_pitch <= (buffer ? buffer->bytes.size() : most_buffer_bytes) / size[2], CL_INVALID_IMAGE_SIZE);

    const size_t bytes = own.slice_pitch * size[2];
    auto image = buffer ? Ref<Memory>::make(*buffer, type, flags, buffer->bytes.first(bytes))
                        : Ref<Memory>::make(context, type, flags, bytes, host);
    image->properties = checked_properties(properties);
    image->view = {texel,
                   {{extent, 0, static_cast<uint32_t>(own.row_pitch), static_cast<uint32_t>(own.slice_pitch)}},
                   {format->image_channel_order, format->image_channel_data_type}};
    if ((flags & CL_MEM_COPY_HOST_PTR) != 0) copy_rows(rows_at(image->bytes.data(), image->view, {}), given, size);
    return image;
}

Ref<Memory> create_image(Context& context, cl_mem_flags flags, const cl_image_format* format, const cl_image_desc* desc,
                         void* host) {
    return create_image_with_properties(context, nullptr, flags, format, desc, host);
}

Ref<Memory> create_image_2d(Context& context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                            size_t height, size_t row_pitch, void* host) {
    const cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch, 0, 0, 0, {}};
    return create_image(context, flags, format, &desc, host);
}

Ref<Memory> create_image_3d(Context& context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                            size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* host) {
    const cl_image_desc desc{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch, 0, 0, {}};
    return create_image(context, flags, format, &desc, host);
}

void get_supported_formats(Context&, cl_mem_flags flags, cl_mem_object_type type, cl_uint room,
                           cl_image_format* formats, cl_uint* count) {
    check_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE);
    require(is_image_type(type) && (room != 0 || !formats), CL_INVALID_VALUE);
    const auto all = opencl_formats();
    for (size_t i = 0; formats && i < std::min<size_t>(room, all.size()); ++i) formats[i] = {all[i][0], all[i][1]};
    if (count) *count = all.size();
}

Answer get_image_info(Memory& image, cl_image_info name) {
    require(!image.is_buffer(), CL_INVALID_MEM_OBJECT);
    const ImageLevel& level = image.view.levels[0];
    switch (name) {
    case CL_IMAGE_FORMAT: return answer_list(image.view.tags);
    case CL_IMAGE_ELEMENT_SIZE: return answer<size_t>(image.view.format.bytes);
    case CL_IMAGE_ROW_PITCH: return answer<size_t>(level.row_pitch);
    case CL_IMAGE_SLICE_PITCH: return answer<size_t>(has_slices(image.type) ? level.slice_pitch : 0);
    case CL_IMAGE_WIDTH: return answer<size_t>(level.size[0]);
    case CL_IMAGE_HEIGHT: return answer<size_t>(has_rows(image.type) ? level.size[1] : 0);
    case CL_IMAGE_DEPTH: return answer<size_t>(image.type == CL_MEM_OBJECT_IMAGE3D ? level.size[2] : 0);
    case CL_IMAGE_ARRAY_SIZE: return answer<size_t>(is_array(image.type) ? level.size[2] : 0);
    case CL_IMAGE_BUFFER: return answer<cl_mem>(image.parent.get());
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return answer<cl_uint>(0);
    }
    throw Failure(CL_INVALID_VALUE);
}

// A part of an image on OpenCL's axes: the layers of a 1D array are its rows.
struct Part {
    Place place;
    Size size;
};

Part part_of(const Order& order, Memory& image, const size_t* origin, const size_t* region) {
    require(!image.is_buffer(), CL_INVALID_MEM_OBJECT);
    order.require_same(image.context);
    require(origin && region, CL_INVALID_VALUE);
    ImageLevel level = image.view.levels[0];
    if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        std::swap(level.size[1], level.size[2]);
        level.row_pitch = level.slice_pitch;
    }
    for (unsigned axis = 0; axis < 3; ++axis) {
        require(region[axis] != 0 && origin[axis] < level.size[axis] && region[axis] <= level.size[axis] - origin[axis],
                CL_INVALID_VALUE);
    }
    const size_t texel = image.view.format.bytes;
    const size_t offset = (origin[0] * texel) + (origin[1] * level.row_pitch) + (origin[2] * level.slice_pitch);
    return {{{&image.bytes[offset], level.row_pitch, level.slice_pitch}, image},
            {region[0] * texel, region[1], region[2]}};
}

template <class Pointer>
void transfer(Order& order, Memory& image, cl_bool blocking, const size_t* origin, const size_t* region,
              size_t row_pitch, size_t slice_pitch, Pointer host) {
    const auto [inside, size] = part_of(order, image, origin, region);
    Place outside = host_place(host);
    const bool slices_are_rows = image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice_pitch != 0;
    outside.rows.row_pitch = slices_are_rows ? slice_pitch : row_pitch;
    outside.rows.slice_pitch = has_rows(image.type) && has_slices(image.type) ? slice_pitch : 0;
    complete_pitches(outside.rows, size);
    if constexpr (std::is_same_v<Pointer, void*>)
        enqueue_copy(order, CL_COMMAND_READ_IMAGE, outside, inside, size, blocking);
    else
        enqueue_copy(order, CL_COMMAND_WRITE_IMAGE, inside, outside, size, blocking);
}

void copy_image(Order& order, Memory& source, Memory& target, const size_t* source_origin, const size_t* target_origin,
                const size_t* region) {
    const Part from = part_of(order, source, source_origin, region), to = part_of(order, target, target_origin, region);
    require(source.view.tags == target.view.tags, CL_IMAGE_FORMAT_MISMATCH);
    enqueue_copy(order, CL_COMMAND_COPY_IMAGE, to.place, from.place, from.size);
}

// Where the part's texels lie in a buffer, without gaps.
Place packed_place(const Order& order, Memory& buffer, size_t offset, const Part& part) {
    require(part.place.memory->parent.get() != &buffer, CL_INVALID_MEM_OBJECT);
    Place place = buffer_place(order, buffer, offset, part.size[0] * part.size[1] * part.size[2]);
    complete_pitches(place.rows, part.size);
    return place;
}

void copy_to_buffer(Order& order, Memory& image, Memory& buffer, const size_t* origin, const size_t* region,
                    size_t offset) {
    const Part from = part_of(order, image, origin, region);
    enqueue_copy(order, CL_COMMAND_COPY_IMAGE_TO_BUFFER, packed_place(order, buffer, offset, from), from.place,
                 from.size);
}

void copy_from_buffer(Order& order, Memory& buffer, Memory& image, size_t offset, const size_t* origin,
                      const size_t* region) {
    const Part to = part_of(order, image, origin, region);
    enqueue_copy(order, CL_COMMAND_COPY_BUFFER_TO_IMAGE, to.place, packed_place(order, buffer, offset, to), to.size);
}

void fill_image(Order& order, Memory& image, const void* colour, const size_t* origin, const size_t* region) {
    const Part to = part_of(order, image, origin, region);
    require(colour, CL_INVALID_VALUE);
    std::array<uint32_t, 4> channels{};
    std::memcpy(channels.data(), colour, image.view.tags[0] == CL_DEPTH ? sizeof(float) : sizeof channels);
    const Texel texel = pack_texel(image.view.format, channels);
    enqueue_fill(order, CL_COMMAND_FILL_IMAGE, to.place, std::span(texel).first(image.view.format.bytes), to.size);
}

void* map_image(Order& order, Memory& image, cl_bool blocking, cl_map_flags flags, const size_t* origin,
                const size_t* region, size_t* row_pitch, size_t* slice_pitch) {
    const Part part = part_of(order, image, origin, region);
    require(row_pitch && (slice_pitch || !has_slices(image.type)), CL_INVALID_VALUE);
    *row_pitch = part.place.rows.row_pitch;
    if (slice_pitch) *slice_pitch = has_slices(image.type) ? part.place.rows.slice_pitch : 0;
    return enqueue_map(order, CL_COMMAND_MAP_IMAGE, part.place, flags, blocking);
}

}  // namespace

void add_image_entries(cl_icd_dispatch& table) {
    table.clCreateImage = entry<create_image>;
    table.clCreateImageWithProperties = entry<create_image_with_properties>;
    table.clCreateImage2D = entry<create_image_2d>;
    table.clCreateImage3D = entry<create_image_3d>;
    table.clGetSupportedImageFormats = entry<get_supported_formats>;
    table.clGetImageInfo = entry<get_image_info>;
    table.clEnqueueReadImage = entry<transfer<void*>>;
    table.clEnqueueWriteImage = entry<transfer<const void*>>;
    table.clEnqueueCopyImage = entry<copy_image>;
    table.clEnqueueCopyImageToBuffer = entry<copy_to_buffer>;
    table.clEnqueueCopyBufferToImage = entry<copy_from_buffer>;
    table.clEnqueueFillImage = entry<fill_image>;
    table.clEnqueueMapImage = entry<map_image>;
}

}  // namespace heddle::opencl
