// A trace's memories, parameters and frame.
#include <fmt/format.h>

#include <algorithm>

#include "builtins/convert.h"
#include "heddle/detail/frame.h"
#include "library/trace.h"

namespace heddle::detail {
namespace {

// Area 0 is the constants.
constexpr uint32_t constants_area = 0;

}  // namespace

void Trace::start_frame() {
    const bool is_own = kind_ == Kind::function;
    raw_ = b.add_memory({.space = Space::raw});
    frame_ = {.raw = *raw_,
              .pointer = {.memory = constants_, .offset = 8U * (is_own ? own_address_cell : first_parameter_cell)},
              .cells = first_parameter_cell};
    b.memory(constants_).size = 8 * (first_parameter_cell + (is_own ? 0 : 1));
}

Value Trace::frame_address() { return b.load(Type::i64, frame_.pointer); }

uint32_t Trace::take_constants(uint32_t bytes) {
    uint32_t& size = b.memory(constants_).size;
    const uint32_t offset = (size + 7) & ~7U;
    if (bytes > limits::constant_bytes - offset)
        throw Error(
            fmt::format("the parameters take more than {} bytes: pass some in a Buffer", limits::constant_bytes));
    size = offset + bytes;
    return offset;
}

uint32_t Trace::take_frame(uint64_t bytes) {
    const uint32_t offset = 8 * frame_.cells;
    frame_.cells += static_cast<uint32_t>((bytes + 7) / 8);
    return offset;
}

// An integer fills the cell, as C compilers expect of a narrow result.
void Trace::store_cell(Address at, Scalar scalar, Value value) {
    if (scalar == Scalar::boolean) value = b.select(value, b.i32(1), b.i32(0));
    if (scalar == Scalar::f16) value = b.convert(Op::bitcast, Type::i16, value);
    if (is_int(b.type(value))) value = lang::cast({&b, value}, describe(scalar).is_signed, {Type::i64}).value;
    b.store(at, value);
}

Handle Trace::add_area(Area area) {
    areas_.push_back(area);
    return {id_, static_cast<uint32_t>(areas_.size() - 1)};
}

const Trace::Area& Trace::find_area(Handle memory) const {
    check_owner(memory, "a buffer or array");
    return areas_[memory.number];
}

Handle Trace::declare_array(Storage storage, size_t count, size_t element_bytes, const void* data) {
    const auto checked = [&](uint64_t& total, uint32_t limit, std::string_view what) {
        if (count > (limit - total) / element_bytes) throw Error(fmt::format("{} more than {} bytes", what, limit));
        total += count * element_bytes;
        return static_cast<uint32_t>(count * element_bytes);
    };
    if (storage == Storage::table) {
        uint64_t total = 0;
        const uint32_t size = checked(total, limits::buffer_bytes, "a Table has");
        const auto* bytes = static_cast<const uint8_t*>(data);
        return add_area({b.add_memory({.space = Space::table, .size = size, .data = {bytes, bytes + size}})});
    }
    if (storage == Storage::shared) {
        require_kernel("Shared");
        const uint32_t size = checked(shared_bytes_, limits::shared_bytes, "the Shared arrays take");
        return add_area({b.add_memory({.space = Space::shared, .size = size})});
    }
    const uint32_t size = checked(own_bytes_, limits::private_bytes, "the Arrays take");
    if (kind_ == Kind::kernel) return add_area({b.add_memory({.space = Space::private_, .size = size})});
    return add_area({frame_.raw, take_frame(size), size});
}

Handle Trace::declare_buffer(std::string_view name, Scalar contents, bool is_const) {
    require_kernel("a Buffer");
    inputs_.push_back({std::string(name), Input::Kind::buffer, contents, !is_const, slots_});
    return add_area({b.add_memory({.space = Space::buffer, .slot = slots_++})});
}

Place Trace::declare_shape(uint32_t element_bytes) {
    Input& input = inputs_.back();
    input.element_bytes = element_bytes;
    input.bytes = sizeof(Extent);
    input.offset = take_constants(input.bytes);
    return {.memory = {id_, constants_area}, .offset = input.offset};
}

Place Trace::declare_uniform(std::string_view name, Scalar type, uint32_t bytes) {
    const uint32_t offset = kind_ == Kind::coroutine ? take_frame(bytes) : take_constants(bytes);
    if (kind_ == Kind::function) take_frame(bytes);
    inputs_.push_back({.name = std::string(name),
                       .kind = type == Scalar::none ? Input::Kind::bytes : Input::Kind::scalar,
                       .type = type,
                       .offset = offset,
                       .bytes = bytes});
    if (kind_ == Kind::coroutine) return {.index = make(Scalar::address, frame_address()), .offset = offset};
    return {.memory = {id_, constants_area}, .offset = offset};
}

Value Trace::launch_count(unsigned axis) {
    if (!count_offset_) count_offset_ = take_constants(sizeof(Extent));
    return b.load(Type::i32, {.memory = constants_, .offset = *count_offset_ + (4 * axis)});
}

Value Trace::size_in_bytes(Handle memory) {
    const Area& area = find_area(memory);
    const Memory& declared = b.memory(area.memory);
    if (declared.space == Space::buffer)
        return b.append({.op = Op::buffer_size, .type = Type::i32, .imm = area.memory});
    return b.i32(declared.space == Space::raw ? area.frame_bytes : declared.size);
}

Value Trace::address_of(Handle memory) {
    const uint32_t offset = find_area(memory).frame_offset;
    if (kind_ == Kind::kernel) throw Error("an Array has an address only in a function or coroutine");
    return b.op_imm(Op::add, frame_address(), offset);
}

bool Trace::is_aligned(const Place& place, uint32_t bytes) const {
    if (place.memory.kernel == 0 || b.program().memories[find_area(place.memory).memory].space != Space::private_)
        return true;
    return place.offset % bytes == 0 && place.scale % bytes == 0;
}

Value Trace::access(Op op, Type type, const Place& place, Value value, Value expected) {
    const uint32_t bytes = byte_width(type);
    if (!is_aligned(place, bytes)) throw Error("the members of an Array's elements must be aligned");
    if (place.memory.kernel == 0 && !raw_) raw_ = b.add_memory({.space = Space::raw});
    const Area area = place.memory.kernel != 0 ? find_area(place.memory) : Area{raw_.value_or(0)};
    Value index = place.index.kernel != 0 ? read(place.index).value : b.i32(0);
    Value inside = place.condition.kernel != 0 ? read(place.condition).value : b.boolean(true);
    uint64_t layout = Inst::pair(place.offset, place.scale);
    if (area.frame_offset != 0) {
        const uint32_t reach = place.offset + bytes;
        const uint32_t count = reach > area.frame_bytes ? 0 : ((area.frame_bytes - reach) / place.scale) + 1;
        inside = b.op(Op::and_, inside, b.op_imm(Op::ult, index, count));
        index = b.op(Op::add, frame_address(), b.op_imm(Op::mul, b.convert(Op::zext, Type::i64, index), place.scale));
        layout = Inst::pair(area.frame_offset + place.offset, 1);
    }
    const Value result = b.append({.op = op,
                                   .type = op == Op::store ? Type::none : type,
                                   .bytes = static_cast<uint8_t>(bytes),
                                   .memory = area.memory,
                                   .args = {index, inside, value, expected},
                                   .imm = layout});
    return op == Op::store ? 0 : b.select(inside, result, b.constant(type, 0));
}

Place Trace::call_host(const HostFunction& function, std::initializer_list<Handle> arguments) {
    if (kind_ == Kind::kernel) throw Error("only a function or coroutine can call the host");
    const auto needed = static_cast<uint32_t>(first_argument_cell + std::max<size_t>(arguments.size(), 1));
    if (needed > call_cells_) call_offset_ = take_frame(8 * (call_cells_ = needed));
    const HostFunction* kept = host_functions_.emplace_back(std::make_unique<HostFunction>(function)).get();
    const Value cells = b.op_imm(Op::add, frame_address(), call_offset_);
    b.store(cell(cells, callee_cell), b.constant(Type::i64, reinterpret_cast<uintptr_t>(kept)));
    for (uint32_t number = first_argument_cell; const Handle argument : arguments) {
        const Typed value = read(argument);
        store_cell(cell(cells, number++), value.scalar, value.value);
    }
    b.append({.op = Op::call, .args = {b.constant(Type::i64, reinterpret_cast<uintptr_t>(&enter_host)), cells}});
    b.break_if(b.op_imm(Op::ne, b.load(Type::i64, cell(cells, threw_cell)), 0), regions_[0].label);
    return {.index = make(Scalar::address, cells), .offset = 8 * first_argument_cell};
}

}  // namespace heddle::detail
