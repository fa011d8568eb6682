#include "cli/array.h"

#include <algorithm>
#include <cstring>

#include "cli/fail.h"
#include "ir/evaluate.h"
#include "ir/program.h"

namespace heddle::cli {
namespace {

constexpr size_t cache_line = 64;

constexpr Dtype table[] = {
    {"int8", 'i', 1, Type::i8},       {"int16", 'i', 2, Type::i16},       {"int32", 'i', 4, Type::i32},
    {"int64", 'i', 8, Type::i64},     {"uint8", 'u', 1, Type::i8},        {"uint16", 'u', 2, Type::i16},
    {"uint32", 'u', 4, Type::i32},    {"uint64", 'u', 8, Type::i64},      {"float16", 'f', 2, Type::f16},
    {"float32", 'f', 4, Type::f32},   {"float64", 'f', 8, Type::f64},     {"bool", 'b', 1, Type::i8},
    {"complex64", 'c', 8, Type::f32}, {"complex128", 'c', 16, Type::f64},
};

// What shaders call them.
constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"int", "int32"}, {"uint", "uint32"}, {"half", "float16"}, {"float", "float32"}, {"double", "float64"}};

std::string format_scalar(const Dtype& dtype, uint64_t bits) {
    if (dtype.scalar == Type::f64) return fmt::to_string(float_value(dtype.scalar, bits));
    if (is_float(dtype.scalar)) return fmt::to_string(static_cast<float>(float_value(dtype.scalar, bits)));
    return dtype.kind == 'i' ? fmt::to_string(as_signed(dtype.scalar, bits)) : fmt::to_string(bits);
}

}  // namespace

Bytes::Bytes(size_t size) : memory_(std::make_unique<Allocation>(size, cache_line)) {
    if (this->size() != size) throw std::bad_alloc();
}

Bytes::Bytes(std::string_view contents) : Bytes(contents.size()) {
    std::ranges::copy(std::as_bytes(std::span(contents)), data());
}

void Bytes::resize(size_t size) {
    Bytes resized(size);
    std::copy_n(data(), std::min(size, this->size()), resized.data());
    *this = std::move(resized);
}

std::span<const Dtype> dtypes() { return table; }

std::optional<Dtype> dtype_named(std::string_view name) {
    for (const auto& [alias, meaning] : aliases) {
        if (name == alias) name = meaning;
    }
    const Dtype* found = std::ranges::find(table, name, &Dtype::name);
    return found == std::end(table) ? std::nullopt : std::optional(*found);
}

Dtype dtype_of(Type scalar, bool is_signed) {
    const Dtype* found = std::ranges::find_if(table, [&](const Dtype& dtype) {
        return dtype.scalar == scalar && (is_float(scalar) || dtype.kind == (is_signed ? 'i' : 'u'));
    });
    ensure(found != std::end(table), "a buffer's element has no NumPy type");
    return *found;
}

size_t byte_size(const Dtype& dtype, const Shape& shape) {
    if (std::ranges::count(shape, 0) != 0) return 0;
    size_t size = dtype.bytes;
    for (const uint64_t length : shape) {
        if (length > limits::buffer_bytes / size) {
            fail("{} elements of {} exceed a buffer's limit of {} bytes", fmt::join(shape, "x"), dtype.name,
                 limits::buffer_bytes);
        }
        size *= length;
    }
    return size;
}

Array array_of(const Dtype& dtype, const Shape& shape, std::string_view data) {
    const size_t size = byte_size(dtype, shape);
    if (data.size() != size) {
        fail("it has {} bytes of data, but {} elements of {} take {}", data.size(), fmt::join(shape, "x"), dtype.name,
             size);
    }
    return {dtype, shape, Bytes(data)};
}

void print_array(const Array& array) {
    const size_t row_bytes = array.dtype.bytes * (array.shape.size() < 2 ? 1 : array.shape.back());
    const unsigned width = byte_width(array.dtype.scalar);
    for (size_t offset = 0; offset < array.bytes.size(); offset += width) {
        uint64_t bits = 0;
        std::memcpy(&bits, &array.bytes[offset], width);
        fmt::print("{}{}", format_scalar(array.dtype, bits), (offset + width) % row_bytes == 0 ? '\n' : ' ');
    }
}

}  // namespace heddle::cli
