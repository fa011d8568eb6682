// Compiled code: its options, and kernels whose arguments are checked when they are launched.
#pragma once
#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "heddle/detail/scalar.h"
#include "heddle/error.h"
#include "heddle/target.h"

namespace heddle {

// A count of work-items in one to three dimensions.
struct Grid {
    template <std::integral X, std::integral Y = int, std::integral Z = int>
    constexpr Grid(X x, Y y = 1, Z z = 1)  // NOLINT(*-explicit-*)
        : size{static_cast<int64_t>(x), static_cast<int64_t>(y), static_cast<int64_t>(z)} {}

    std::array<int64_t, 3> size;
};

enum class Math : uint8_t {
    strict,  // IEEE 754, with the same bits on every target and at every level
    fast,    // may fuse a multiplication and an addition, and uses shorter, less exact math functions
};

struct Options {
    std::string name = "main";
    Math math = Math::strict;
    Grid group = 1;                      // a launch runs whole groups of this size
    std::optional<Level> level{};        // by default, HEDDLE_OPT
    std::optional<TargetKind> target{};  // by default, HEDDLE_TARGET or the best for this CPU
    std::optional<size_t> device{};      // a kernel runs on this one of devices(), and not on a target
};

// Whether Options::target may be this one here.
HEDDLE_EXPORT bool can_run(TargetKind target);

// What a launch gives for a Buffer2D: rows that start `stride` elements apart.
template <class T>
struct View2D {
    View2D(T* first, size_t columns, size_t rows, size_t row_stride = 0)
        : data(first), width(columns), height(rows), stride(row_stride != 0 ? row_stride : columns) {}
    template <std::same_as<std::remove_const_t<T>> U>
    View2D(const View2D<U>& view) : View2D(view.data, view.width, view.height, view.stride) {}  // NOLINT(*-explicit-*)

    T* data;
    size_t width, height, stride;
};

// A scalar, or some of the caller's memory, which it borrows.
struct Argument {
    // NOLINTBEGIN(*-explicit-*)
    template <detail::HostScalar T>
    Argument(T scalar) : number(detail::number(scalar)) {}

    template <class T, size_t N>
    Argument(std::span<T, N> memory)
        : number{detail::contents_of<std::remove_const_t<T>>, 0},
          is_memory(true),
          is_const(std::is_const_v<T>),
          data(memory.data()),
          bytes(memory.size_bytes()) {}

    // A vector, an array or the like.
    template <class Container>
        requires requires(Container& c) { std::span(c); } && (!requires(Container& c) { c.size_bytes(); })
    Argument(Container&& container) : Argument(std::span(container)) {}  // NOLINT(*-forwarding-reference-overload)

    template <class T>
    Argument(View2D<T> view) : Argument(std::span<T>(view.data, size_t{0})) {
        shape = {view.width, view.height, view.stride, sizeof(T)};
    }
    // NOLINTEND(*-explicit-*)

    // For the parameter with this name, as in Argument("scale", 2.0f).
    template <class T>
    Argument(std::string_view parameter, T&& value) : Argument(static_cast<T&&>(value)) {
        name = parameter;
    }

    std::string_view name{};
    detail::Number number{};  // of memory, just the type of its contents
    bool is_memory = false, is_const = false;
    const void* data = nullptr;
    size_t bytes = 0;
    struct {
        size_t width, height, stride, element_bytes;
    } shape{};  // of a View2D
};

namespace detail {
class Compiled;

// A buffer's address and size, or a scalar's bits, whose type the C++ compiler has checked.
struct PlainArgument {
    const void* data;
    uint64_t bytes_or_bits;
};
inline constexpr size_t most_plain_arguments = 32;
}  // namespace detail

// Copies share the code, which lives as long as any of them. Any number of threads may run it at once.
class HEDDLE_EXPORT Code {
public:
    explicit Code(std::shared_ptr<const detail::Compiled> compiled) : compiled_(std::move(compiled)) {}
    Code(const Code&) = default;  // with no move, a Code is never empty

    const std::string& name() const;
    std::string ir() const;        // the program as it was written, with its dead and hoisted values marked
    std::string assembly() const;  // the code that ran last; for the interpreter, the optimised program

protected:
    Code& operator=(const Code&) = default;

    std::shared_ptr<const detail::Compiled> compiled_;
};

class HEDDLE_EXPORT AnyKernel : public Code {
public:
    using Code::Code;

    // Returns when every work-item has finished. Arguments go by position, then by name.
    void launch(const Grid& items, std::span<const Argument> arguments) const;

    template <class... A>
    void operator()(const Grid& items, A&&... arguments) const {
        launch(items, std::array<Argument, sizeof...(A)>{Argument(static_cast<A&&>(arguments))...});
    }

    Grid group() const;

protected:
    void launch_plain(const Grid& items, const detail::PlainArgument* arguments) const;
};

// Each gives a kernel whose parameters are its buffers and then its push constants. Options::group and Options::math
// do not apply: the source has its own. Options::name picks a SPIR-V module's entry point.
HEDDLE_EXPORT AnyKernel load_spirv(std::span<const uint32_t> words, const Options& options = {});
HEDDLE_EXPORT AnyKernel load_glsl(std::string_view source, const Options& options = {});
HEDDLE_EXPORT AnyKernel load_ir(std::string_view text, const Options& options = {});

namespace detail {

// These run `body`, which declares `count` parameters and builds the code.
HEDDLE_EXPORT AnyKernel compile_kernel(const Options& options, Callback body, std::optional<size_t> count);

struct EntryPoint {
    std::shared_ptr<const Compiled> compiled;
    void (*address)();
    bool calls_host;
    size_t frame_cells;  // of a coroutine
};
HEDDLE_EXPORT EntryPoint compile_function(const Options& options, Scalar result, Callback body, size_t count);
HEDDLE_EXPORT EntryPoint compile_coroutine(const Options& options, Scalar result, Callback body, size_t count);

// Runs code that calls the host, and throws what a host function threw.
HEDDLE_EXPORT void run_catching(Callback run);

}  // namespace detail
}  // namespace heddle
