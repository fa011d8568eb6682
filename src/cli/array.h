// The contents of a buffer, with the element type and shape that a NumPy array has.
#pragma once
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"
#include "runtime/allocation.h"

namespace heddle::cli {

struct Dtype {
    std::string_view name;  // NumPy's
    char kind = 'u';        // as in a .npy header: b, i, u, f or c
    uint8_t bytes = 1;
    Type scalar = Type::i8;  // what a kernel sees; a complex number is two of them

    bool operator==(const Dtype&) const = default;
};

std::span<const Dtype> dtypes();
std::optional<Dtype> dtype_named(std::string_view name);
Dtype dtype_of(Type scalar, bool is_signed);

using Shape = std::vector<uint64_t>;  // outermost first

// Memory of the kind that the drivers give to buffers.
class Bytes {
public:
    explicit Bytes(size_t size = 0);  // zeros
    explicit Bytes(std::string_view contents);

    std::byte* data() const { return memory_->bytes().data(); }
    size_t size() const { return memory_->bytes().size(); }
    std::byte& operator[](size_t offset) const { return memory_->bytes()[offset]; }
    void resize(size_t size);

private:
    std::unique_ptr<Allocation> memory_;
};

struct Array {
    Dtype dtype;
    Shape shape;
    Bytes bytes;  // little-endian, in C order

    size_t count() const { return bytes.size() / dtype.bytes; }
    std::string_view view() const { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
};

// Throws an Error if that is more than a buffer may hold.
size_t byte_size(const Dtype& dtype, const Shape& shape);

// Throws an Error unless `data` is exactly the array's size.
Array array_of(const Dtype& dtype, const Shape& shape, std::string_view data);

// One line for each row.
void print_array(const Array& array);

}  // namespace heddle::cli
