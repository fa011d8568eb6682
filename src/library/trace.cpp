// A trace's variables and control flow.
#include "library/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "compiler/floating_point.h"
#include "heddle/detail/frame.h"

namespace heddle::detail {
namespace {

thread_local Trace* innermost = nullptr;

// A lambda may compile something else while it runs.
class Current {
public:
    explicit Current(Trace& trace) : outer_(std::exchange(innermost, &trace)) {}
    ~Current() { innermost = outer_; }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

private:
    Trace* outer_;
};

uint32_t next_id() {
    static std::atomic<uint32_t> count;
    return (count.fetch_add(1, std::memory_order_relaxed) % UINT32_MAX) + 1;
}

Extent checked_group(const Grid& group) {
    const auto [x, y, z] = group.size;
    const auto [least, most] = std::ranges::minmax(group.size);
    if (least < 1 || most > limits::group_size || x * y * z > limits::group_size) {
        throw Error(
            fmt::format("a group has from 1 to {} work-items, not {} by {} by {}", limits::group_size, x, y, z));
    }
    return {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
}

}  // namespace

Trace::Trace(Kind kind, const Options& options, Scalar result)
    : b(checked_group(options.group)),
      kind_(kind),
      result_(result),
      float_flags_(options.math == Math::fast ? flag::relaxed : 0),
      id_(next_id()),
      constants_(b.add_memory({.space = Space::constants})) {
    if (b.program().group_items() != 1) require_kernel("a group");
    add_area({constants_});
    if (kind != Kind::kernel) start_frame();
    variables_.reserve(256);
    regions_.push_back({.label = b.begin_block()});
    open_.push_back(0);
}

Recording Trace::record(Kind kind, const Options& options, Scalar result, Callback body,
                        std::optional<size_t> parameters) {
    const DefaultFloatingPoint scope;
    Trace trace(kind, options, result);
    const Current making(trace);
    body();
    if (parameters && trace.inputs_.size() != *parameters)
        throw Error("parameter() is only for a kernel whose lambda has no parameters of its own");
    return current().finish();
}

Recording Trace::finish() {
    if (open_.size() != 1) throw Error(describe_place(regions_[open_.back()]) + " was never ended");
    b.end();
    Program program = b.finish();
    drop_unused(program, speculated_);
    place_variables(program, declarations_);
    return {std::move(program), std::move(inputs_), count_offset_, std::move(host_functions_), frame_};
}

Trace& Trace::current() {
    Trace* trace = innermost;
    if (trace == nullptr)
        throw Error(
            "a kernel's value or statement is used outside the lambda that is given to compile, or on another thread");
    if (trace->abandoned_ != 0) {
        throw Error(fmt::format("a C++ break, return or exception jumped out of {}: use Break() or Return()",
                                describe_place(trace->regions_[trace->abandoned_])));
    }
    return *trace;
}

void Trace::abandon() noexcept {
    if (innermost != nullptr && innermost->abandoned_ == 0) innermost->abandoned_ = innermost->open_.back();
}

void Trace::require_kernel(std::string_view what) const {
    if (kind_ != Kind::kernel)
        throw Error(fmt::format("{} is only for kernels, not for a function or coroutine", what));
}

std::string Trace::describe_place(const Region& region) {
    return fmt::format("the {} at {}:{}", region.kind == Region::Kind::arm ? "If" : "loop", region.where.file,
                       region.where.line);
}

void Trace::check_owner(Handle handle, std::string_view what) const {
    if (handle.kernel != id_) throw Error(fmt::format("{} from another kernel is used in this one", what));
}

Handle Trace::make(Scalar scalar, Value value) {
    constexpr size_t most_variables = size_t{8} * limits::instructions;
    if (variables_.size() >= most_variables)
        throw Error(fmt::format("the kernel has made more than {} values", most_variables));
    variables_.push_back({value, open_.back(), scalar});
    return {id_, static_cast<uint32_t>(variables_.size() - 1)};
}

Trace::Variable& Trace::find(Handle handle) {
    check_owner(handle, "a value");
    Variable& variable = variables_[handle.number];
    if (!regions_[variable.region].is_open) {
        throw Error(
            fmt::format("a value made inside {} is used outside it: declare a variable before, and assign to that",
                        describe_place(regions_[variable.region])));
    }
    return variable;
}

void Trace::declare(Variable& variable) {
    if (std::exchange(variable.is_declared, true)) return;
    variable.value = b.var(variable.value);
    declarations_.push_back({variable.value, regions_[open_[regions_[variable.region].depth + 1]].start});
}

Typed Trace::read(Handle handle) {
    Variable& variable = find(handle);
    if (regions_[open_.back()].loops > regions_[variable.region].loops && b.reachable()) declare(variable);
    const Value value = variable.is_declared ? b.get(variable.value) : variable.value;
    return {{&b, value, kind_of(variable.scalar) == floats ? float_flags_ : uint8_t{0}}, variable.scalar};
}

void Trace::assign(Handle variable, Handle value) {
    const Value assigned = read(value).value;
    Variable& target = find(variable);
    if (!b.reachable()) return;
    if (target.region != open_.back()) declare(target);
    if (target.is_declared) {
        b.set(target.value, assigned);
    } else {
        target.value = assigned;
    }
}

void Trace::open(Region::Kind kind, Value start, Label label, Where where) {
    if (open_.size() >= limits::nesting)
        throw Error(
            fmt::format("control flow is nested more than {} deep, at {}:{}", limits::nesting, where.file, where.line));
    regions_.push_back({.kind = kind,
                        .depth = static_cast<uint32_t>(open_.size()),
                        .loops = regions_[open_.back()].loops + (kind == Region::Kind::loop ? 1 : 0),
                        .start = start,
                        .label = label,
                        .where = where});
    open_.push_back(static_cast<uint32_t>(regions_.size() - 1));
}

void Trace::begin_if(Handle condition, Where where) {
    const Value test = read(condition).value, start = b.program().size();
    open(Region::Kind::arm, start, b.begin_if(test), where);
}

void Trace::begin_else() {
    b.begin_else();
    const Region first = regions_[open_.back()];
    regions_[open_.back()].is_open = false;
    open_.pop_back();
    open(first.kind, first.start, first.label, first.where);
}

void Trace::begin_loop(Where where) {
    const Value start = b.program().size();
    open(Region::Kind::loop, start, b.begin_loop(), where);
}

void Trace::begin_body(Handle condition) {
    const Region loop = regions_[open_.back()];
    if (loop.kind != Region::Kind::loop) throw Error("a range is only for a range-based for statement");
    b.break_if(b.invert(read(condition).value), loop.label);
    const Value start = b.program().size();
    open(Region::Kind::body, start, b.begin_block(), loop.where);
}

void Trace::end() {
    if (open_.size() == 1) throw Error("a range is only for a range-based for statement");
    b.end();
    regions_[open_.back()].is_open = false;
    open_.pop_back();
}

Scalar Trace::result_type(Jump kind) const {
    if (kind == Jump::yield && kind_ != Kind::coroutine) throw Error("Yield is only for coroutines");
    if (kind == Jump::return_ && (kind_ != Kind::function || result_ == Scalar::none))
        throw Error("Return takes a value only in a function that has a result");
    return result_;
}

void Trace::jump(Jump kind, Handle value) {
    if (value.kernel != 0) {
        const Typed result = read(value);
        if (result.scalar != result_type(kind)) {
            throw Error(fmt::format("{} is given a value of type {}, where the result's type is {}",
                                    kind == Jump::yield ? "Yield" : "Return", describe(result.scalar).name,
                                    describe(result_).name));
        }
        store_cell(cell(frame_address(), result_cell), result_, result.value);
    } else if (kind == Jump::return_ && kind_ == Kind::function && result_ != Scalar::none) {
        throw Error(fmt::format("Return needs a value of type {}", describe(result_).name));
    }
    if (kind == Jump::yield) {
        b.append(stop_mark);
        return;
    }
    const Region::Kind wanted = kind == Jump::break_      ? Region::Kind::loop
                                : kind == Jump::continue_ ? Region::Kind::body
                                                          : Region::Kind::whole;
    for (size_t depth = open_.size(); depth-- > 0;) {
        if (regions_[open_[depth]].kind == wanted) return b.break_to(regions_[open_[depth]].label);
    }
    throw Error(
        fmt::format("{} is not inside a While, For or range loop", kind == Jump::break_ ? "Break" : "Continue"));
}

Handle copy(Handle value) {
    Trace& t = Trace::current();
    const Typed copied = t.read(value);
    return t.make(copied.scalar, copied);
}

void assign(Handle variable, Handle value) { Trace::current().assign(variable, value); }
void begin_if(Handle condition, Where where) { Trace::current().begin_if(condition, where); }
void begin_else() { Trace::current().begin_else(); }
void begin_loop(Where where) { Trace::current().begin_loop(where); }
void begin_body(Handle condition) { Trace::current().begin_body(condition); }
void end() { Trace::current().end(); }
void abandon() noexcept { Trace::abandon(); }
void jump(Jump kind, Handle value) { Trace::current().jump(kind, value); }
Scalar result_type(Jump kind) { return Trace::current().result_type(kind); }

}  // namespace heddle::detail
