// What the templates call while a kernel's lambda runs. Each function appends to the calling thread's kernel, and
// throws an Error if there is none. The templates have already checked the types.
#pragma once
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "heddle/detail/scalar.h"

namespace heddle::detail {

// Names a variable or a memory of one kernel.
struct Handle {
    uint32_t kernel = 0, number = 0;
};

// X(name, operands): the functions of floats that have one name here and in the library's source.
// clang-format off
#define HEDDLE_FLOAT_FUNCTIONS(X) \
    X(floor, 1) X(ceil, 1) X(trunc, 1) X(round, 1) X(round_even, 1) X(fract, 1) X(mod, 2) X(fmod, 2) X(fdim, 2) \
    X(copysign, 2) X(nextafter, 2) X(logb, 1) X(mix, 3) X(step, 2) X(smoothstep, 3) X(degrees, 1) X(radians, 1) \
    X(sqrt, 1) X(cbrt, 1) X(hypot, 2) X(exp10, 1) X(expm1, 1) X(log10, 1) X(log1p, 1) \
    X(sinpi, 1) X(cospi, 1) X(tanpi, 1) X(erf, 1) X(erfc, 1) X(tgamma, 1) X(lgamma, 1)
#define HEDDLE_FLOAT_TESTS(X) X(isnan, 1) X(isinf, 1) X(isfinite, 1) X(isnormal, 1) X(signbit, 1)

enum class Operation : uint8_t {
    add, subtract, multiply, divide, modulo, bit_and, bit_or, bit_xor, shift_left, shift_right, rotl, min, max,
    mul_hi, equal, not_equal, less, less_equal, clz, popcount, reverse_bits,
    rsqrt, exp, exp2, log, log2, asin, acos, atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh,
    // The rest are formulas.
    negate, invert, select, abs, sign, ctz, extract_bits, insert_bits, advance, add_sat, sub_sat, hadd, rhadd,
    fma, pow, sin, cos, tan, fmin, fmax, remainder, ldexp, significand, exponent, whole, fraction,
#define HEDDLE_NAME(name, operands) name,
    HEDDLE_FLOAT_FUNCTIONS(HEDDLE_NAME) HEDDLE_FLOAT_TESTS(HEDDLE_NAME)
#undef HEDDLE_NAME
};
// clang-format on

HEDDLE_EXPORT Handle literal(Scalar type, Number number);
HEDDLE_EXPORT Handle copy(Handle value);
HEDDLE_EXPORT void assign(Handle variable, Handle value);
HEDDLE_EXPORT Handle apply(Operation operation, std::initializer_list<Handle> operands);
HEDDLE_EXPORT Handle convert(Scalar to, Handle value, bool saturates = false);
// The same bits as other values; the first holds the lowest.
HEDDLE_EXPORT void reinterpret(const Handle* from, int from_count, Scalar type, Handle* to, int to_count);

enum class Packing : uint8_t { unorm, snorm, half };
HEDDLE_EXPORT Handle to_unorm(Handle value, int bits);
HEDDLE_EXPORT Handle from_unorm(Handle field, int bits);
HEDDLE_EXPORT Handle pack(Packing packing, const Handle* components, int count);
HEDDLE_EXPORT void unpack(Packing packing, Handle packed, Handle* components, int count);

// Memory

// Byte index * scale + offset of a memory. With no memory, the index is an address.
struct Place {
    Handle memory{}, index{};
    uint32_t scale = 1, offset = 0;
    Handle condition{};  // if there is one, the place is out of bounds where it is false
};

enum class Storage : uint8_t { own, shared, table };
HEDDLE_EXPORT Handle declare_array(Storage storage, size_t count, size_t element_bytes, const void* data = nullptr);
HEDDLE_EXPORT Handle element_count(Handle memory, uint32_t element_bytes);
HEDDLE_EXPORT Handle address_of(Handle memory);
HEDDLE_EXPORT Handle as_index(Handle integer);
HEDDLE_EXPORT Handle address_of_place(const Place& place);
HEDDLE_EXPORT Place element_at(const Place& array, Handle index, uint32_t count, uint32_t element_bytes);
HEDDLE_EXPORT void copy_bytes(const Place& to, const Place& from, uint32_t bytes, uint32_t alignment);
HEDDLE_EXPORT void load(const Place& place, Scalar type, Handle* values, int count);
HEDDLE_EXPORT void store(const Place& place, const Handle* values, int count);

enum class Atomic : uint8_t { add, bit_and, bit_or, bit_xor, min, max, exchange, compare_exchange };
HEDDLE_EXPORT Handle atomic(Atomic operation, const Place& place, Handle value, Handle expected = {});

// Parameters. One that is not a buffer is given as a place to read.

HEDDLE_EXPORT Handle declare_buffer(std::string_view name, Scalar contents, bool is_const);
// The width, height and stride of the buffer declared last.
HEDDLE_EXPORT Place declare_shape(uint32_t element_bytes);
HEDDLE_EXPORT Place declare_uniform(std::string_view name, Scalar type, uint32_t bytes);

// Control flow

struct Where {
    const char* file;
    int line;

    static Where here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};

HEDDLE_EXPORT void begin_if(Handle condition, Where where);
HEDDLE_EXPORT void begin_else();
HEDDLE_EXPORT void begin_loop(Where where);
HEDDLE_EXPORT void begin_body(Handle condition);  // leaves the loop where it is false
HEDDLE_EXPORT void end();                         // of an if, a body or a loop
HEDDLE_EXPORT void abandon() noexcept;            // C++ has jumped out of the innermost construct

enum class Jump : uint8_t { break_, continue_, return_, yield };
HEDDLE_EXPORT void jump(Jump kind, Handle value = {});
HEDDLE_EXPORT Scalar result_type(Jump kind);

// Work-items

enum class Id : uint8_t { index, count, local_index, group_index, group_count, group_size, lane };
HEDDLE_EXPORT Handle id(Id which, int axis);
HEDDLE_EXPORT void barrier();
HEDDLE_EXPORT void fence();

enum class Among : uint8_t { subgroup, group };
enum class Fold : uint8_t { reduce, scan, prefix };
HEDDLE_EXPORT Handle fold(Among among, Fold kind, Operation operation, Handle value);
HEDDLE_EXPORT Handle fetch(Among among, Handle value, Handle from);
HEDDLE_EXPORT Handle ballot(Handle condition);

struct Printed {
    Handle components[4];
    int count;
};
HEDDLE_EXPORT void print(std::string_view format, std::initializer_list<Printed> values);

// Host calls. `call` finds the arguments in `cells`, and leaves the result in the first.

struct HostFunction {
    std::shared_ptr<void> callable;
    void (*call)(void* callable, uint64_t* cells);
};
HEDDLE_EXPORT Handle call_host(const HostFunction& function, Scalar result, std::initializer_list<Handle> arguments);

}  // namespace heddle::detail
