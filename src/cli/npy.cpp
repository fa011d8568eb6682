#include "cli/npy.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cli/fail.h"
#include "cli/values.h"

namespace heddle::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t most_axes = 64;  // as in NumPy

std::string_view take(std::string_view& contents, size_t count) {
    if (contents.size() < count) fail("its .npy header is cut short");
    const std::string_view taken = contents.substr(0, count);
    contents.remove_prefix(count);
    return taken;
}

// The header is a Python dict. This gives it without spaces and with one kind of quote.
std::string take_header(std::string_view& contents) {
    const int version = static_cast<uint8_t>(take(contents, magic.size() + 2)[magic.size()]);
    if (version < 1 || version > 3) fail("it has version {} of the .npy format; Heddle reads 1 to 3", version);
    const std::string_view length_field = take(contents, version == 1 ? 2 : 4);
    uint32_t length = 0;
    std::memcpy(&length, length_field.data(), length_field.size());
    std::string header(take(contents, length));
    std::erase(header, ' ');
    std::ranges::replace(header, '"', '\'');
    return header;
}

std::string_view between(std::string_view header, std::string_view start, std::string_view ends) {
    const size_t begin = header.find(start);
    const size_t end = begin == header.npos ? begin : header.find_first_of(ends, begin + start.size());
    if (end == header.npos) fail("its .npy header lacks {}", start.substr(0, start.find(':')));
    return header.substr(0, end).substr(begin + start.size());
}

Dtype parse_dtype(std::string_view descr) {
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    for (const Dtype& dtype : dtypes()) {
        if (code == fmt::format("{}{}", dtype.kind, dtype.bytes)) return dtype;
    }
    fail("its dtype '{}' is not a bool, an integer, or a float or complex number of up to 64 bits a part", descr);
}

Shape parse_shape(std::string_view tuple) {
    if (tuple.empty()) return {};
    if (tuple.ends_with(',')) tuple.remove_suffix(1);
    const auto shape = parse_sizes(tuple);
    if (!shape) fail("its .npy header has a malformed shape");
    if (shape->size() > most_axes) fail("it has more than {} axes", most_axes);
    return *shape;
}

void swap_bytes(Array& array) {
    const unsigned width = byte_width(array.dtype.scalar);
    std::byte* const end = array.bytes.data() + array.bytes.size();
    for (std::byte* at = array.bytes.data(); at != end; at += width) std::reverse(at, at + width);
}

void fortran_to_c_order(Array& array) {
    const Bytes columns = std::exchange(array.bytes, Bytes(array.bytes.size()));
    const size_t width = array.dtype.bytes;
    for (size_t from = 0, count = array.count(); from < count; ++from) {
        size_t rest = from, to = 0;
        for (const uint64_t length : array.shape) {
            to = to * length + rest % length;
            rest /= length;
        }
        std::memcpy(&array.bytes[to * width], &columns[from * width], width);
    }
}

}  // namespace

bool is_npy(std::string_view contents) { return contents.starts_with(magic); }

Array parse_npy(std::string_view contents) {
    if (!is_npy(contents)) fail("it is not a .npy file; write it with numpy.save");
    const std::string header = take_header(contents);
    if (header.find("'descr':[") != header.npos) {
        fail("structured dtypes are not supported; write the array as a raw file, with its tofile method");
    }
    const std::string_view descr = between(header, "'descr':'", "'");
    const std::string_view fortran_order = between(header, "'fortran_order':", ",}");
    if (fortran_order != "True" && fortran_order != "False") fail("its .npy header has a malformed fortran_order");
    const Dtype dtype = parse_dtype(descr);
    Array array = array_of(dtype, parse_shape(between(header, "'shape':(", ")")), contents);
    if (descr.starts_with('>')) swap_bytes(array);
    if (fortran_order == "True") fortran_to_c_order(array);
    return array;
}

std::string npy_header(const Array& array) {
    if (array.shape.size() > most_axes) fail("a .npy file has at most {} axes", most_axes);
    std::string dict = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   array.dtype.bytes == 1 ? '|' : '<', array.dtype.kind, array.dtype.bytes,
                                   fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
    // Spaces and a newline pad the header so that the data is aligned.
    constexpr size_t alignment = 64, prefix = magic.size() + 4;
    dict.append(alignment - 1 - (prefix + dict.size()) % alignment, ' ').push_back('\n');
    const char version_and_length[] = {1, 0, static_cast<char>(dict.size()), static_cast<char>(dict.size() >> 8)};
    return std::string(magic).append(version_and_length, sizeof version_and_length) + dict;
}

}  // namespace heddle::cli
