// Memories, and the statements that reach them.
#include <algorithm>
#include <bit>
#include <utility>

#include "random/fuzz/generator.h"

namespace heddle::fuzz {
namespace {

constexpr std::array commuting_atomics{Op::atomic_add,  Op::atomic_and,  Op::atomic_or,   Op::atomic_xor,
                                       Op::atomic_smin, Op::atomic_smax, Op::atomic_umin, Op::atomic_umax};

}  // namespace

MemoryId Generator::add_buffer(Slot slot, bool may_be_disjoint) {
    plan_.slots.push_back(slot);
    return b_.add_memory(
        {.slot = static_cast<uint32_t>(plan_.slots.size() - 1), .disjoint = may_be_disjoint && dice_.percent(50)});
}

// The first two inputs are buffers, and the second holds mostly small numbers.
void Generator::declare_inputs() {
    arguments_ = b_.add_memory({.space = Space::constants, .size = sizeof(Arguments)});
    inputs_ = {add_buffer({dice_.one_of({4U, 8U, 16U, 64U}), dice_.one_of({Fill::edges, Fill::floats})}),
               add_buffer({4, Fill::indices})};
    if (dice_.percent(30)) {
        plan_.slots.emplace_back();
        inputs_.push_back(
            b_.add_memory({.space = Space::uniform, .slot = static_cast<uint32_t>(plan_.slots.size() - 1)}));
    }
    if (dice_.percent(30)) {
        std::vector<std::byte> bytes;
        fill({.size = dice_.one_of({3U, 16U, 32U, 64U, 100U, 300U, 1024U, 1028U}), .phase = dice_.below(4096)}, bytes);
        Memory table{.space = Space::table, .size = static_cast<uint32_t>(bytes.size())};
        for (const std::byte byte : bytes) table.data.push_back(static_cast<uint8_t>(byte));
        inputs_.push_back(b_.add_memory(std::move(table)));
    }
}

Generator::Cells Generator::shape_cells() {
    const Type element = number_type();
    const uint32_t fields = dice_.percent(45)   ? 1
                            : dice_.percent(65) ? dice_.between(2, 4)
                                                : dice_.between(5, dice_.percent(75) ? 16 : 80);
    return {.element = element, .stride = fields * byte_width(element)};
}

// No two work-items get the same index, and none is so large that scaling it could wrap into a buffer.
void Generator::map_cells(Cells& cells) {
    const auto in_rows = [&](Value length) { return b_.op(Op::add, b_.op(Op::mul, row_, length), x_); };
    switch (plan_.dimensions > 1 && dice_.percent(25) ? 10 : dice_.below(13)) {
    case 0: cells.index = b_.op_imm(Op::add, flat_, dice_.below(19) - 9ULL); break;
    case 1: cells.index = b_.op(Op::sub, b_.op_imm(Op::sub, argument(offsetof(Arguments, count)), 1), flat_); break;
    case 2: cells.index = b_.op(Op::xor_, flat_, size()); break;
    case 3: cells.index = b_.op(Op::add, b_.op(Op::mul, x_, rows_), row_); break;
    case 4: cells.index = in_rows(argument(offsetof(Arguments, pitch))); break;
    case 5:
    case 6: {
        const Value width = argument(offsetof(Arguments, width));
        cells.index = in_rows(width);
        cells.guard = b_.op(dice_.one_of({Op::ult, Op::slt}), x_, width);
        break;
    }
    case 7: {
        const Value shuffled = b_.op_imm(Op::and_, b_.op_imm(Op::mul, flat_, dice_.below(64) | 1), 63);
        cells.index = b_.op(Op::or_, shuffled, b_.op_imm(Op::and_, flat_, ~63ULL));
        break;
    }
    case 8: {
        const Value choice = b_.op_imm(Op::and_, b_.load(Type::i32, {inputs_[1], flat_, 4}), 1);
        cells.index = b_.op(Op::add, b_.op_imm(Op::shl, flat_, 1), choice);
        break;
    }
    case 9:
        cells.index = group_;
        cells.guard = b_.op_imm(Op::eq, local_, dice_.percent(70) ? 0 : dice_.below(b_.program().group_items()));
        break;
    case 10: {
        Value height = dice_.percent(70) ? argument(offsetof(Arguments, height)) : b_.i32(dice_.between(2, 32));
        if (dice_.percent(30)) {
            cells.guard = b_.op(Op::ult, row_, height);
        } else {
            height = b_.op(Op::umax, height, rows_);
        }
        cells.index = b_.op(Op::add, b_.op(Op::mul, x_, height), row_);
        if (dice_.percent(70)) cells.stride = byte_width(cells.element);
        break;
    }
    default:
        cells.group_base = b_.op_imm(Op::mul, group_, b_.program().group_items());
        cells.index = b_.op(Op::add, cells.group_base, local_);
    }
    if (dice_.percent(disguise_chance_)) cells.index = disguise(cells.index);
}

void Generator::declare_outputs() {
    checksums_ = add_buffer({.may_be_short = false});
    Cells first = shape_cells();
    const bool aliased = dice_.percent(20), pointed_to = dice_.percent(10);
    first.index = dice_.percent(disguise_chance_) ? disguise(flat_) : flat_;
    first.period = total_;
    first.memory = first.alias = add_buffer({first.stride}, !aliased && !pointed_to);
    const uint32_t slot = b_.memory(first.memory).slot;
    if (aliased) first.alias = dice_.percent(70) ? add_buffer({.same_as = slot}, false) : b_.add_memory({.slot = slot});
    if (pointed_to) {
        raw_ = b_.add_memory({.space = Space::raw});
        plan_.pointer_slot = slot;
        first.pointer = argument(offsetof(Arguments, pointer), Type::i64);
    }
    cells_.push_back(first);
    for (uint32_t left = dice_.below(3); left > 0; --left) {
        Cells cells = shape_cells();
        map_cells(cells);
        cells.memory = cells.alias = add_buffer({cells.stride});
        cells_.push_back(cells);
    }
}

// Every byte is written before any work-item can return.
void Generator::declare_shared() {
    const bool exchanges = std::ranges::any_of(
        menu_, [](const Statement& s) { return s.make == &Generator::exchange || s.make == &Generator::reduce_tree; });
    const uint32_t items = b_.program().group_items();
    for (uint32_t left = exchanges ? dice_.one_of({1, 1, 2}) : 0; left > 0; --left) {
        Cells cells = shape_cells();
        const uint32_t width = byte_width(cells.element),
                       count = dice_.percent(70) ? items : dice_.between(1, (2 * items) + 2);
        cells.stride = std::min(cells.stride, 4 * width);
        cells.memory = cells.alias = b_.add_memory({.space = Space::shared, .size = count * cells.stride});
        cells.index = dice_.percent(85) ? local_ : b_.op(Op::sub, b_.i32(items - 1), local_);
        cells.period = b_.i32(items);
        cells.group_base = b_.i32(0);
        const auto initialise = [&](Value cell) {
            for (uint32_t field = 0; field < cells.stride; field += width) {
                b_.store({cells.memory, cell, cells.stride, field}, canonical(value({cells.element}, 0)));
            }
        };
        if (count <= items) {
            initialise(cells.index);
        } else {
            plain_loop({.start = cells.index, .bound = b_.i32(count), .step = cells.period, .uniform = false},
                       initialise);
        }
        cells_.push_back(cells);
    }
}

void Generator::declare_private() {
    const bool wanted = std::ranges::count(menu_, &Generator::update_private, &Statement::make) != 0;
    for (uint32_t left = wanted ? dice_.one_of({1, 1, 2}) : 0; left > 0; --left) {
        const Type type = number_type();
        const uint32_t width = byte_width(type),
                       count = dice_.between(1, dice_.percent(3) ? 150 : dice_.one_of({4, 8, 18}));
        const MemoryId memory = b_.add_memory({.space = Space::private_, .size = count * width});
        const auto initialise = [&](Value i) { b_.store({memory, i, width}, canonical(value({type}, 0))); };
        if (count > 6 || dice_.percent(30)) {
            plain_loop({.start = b_.i32(0), .bound = b_.i32(count), .step = b_.i32(1), .trips = count}, initialise);
        } else {
            for (uint32_t i = 0; i < count; ++i) initialise(b_.i32(i));
        }
        privates_.push_back(memory);
    }
}

Type Generator::field_type(const Cells& cells) {
    const Type other = number_type();
    return dice_.percent(25) && byte_width(other) <= cells.stride ? other : cells.element;
}

// One of the ways that front ends spell the same place.
Address Generator::field_address(const Cells& cells, Value cell, Type type, uint32_t field) {
    const uint32_t width = byte_width(type), fields = cells.stride / width;
    const MemoryId memory = dice_.percent(50) ? cells.memory : cells.alias;
    if (cells.stride % width != 0 || field % width != 0 || dice_.percent(55))
        return {memory, cell, cells.stride, field};
    const Value first = b_.op_imm(Op::mul, cell, fields);
    if (dice_.percent(20)) return {memory, first, width, field};
    const Value within =
        dice_.percent(10) ? b_.op_imm(Op::urem, index(dice_.percent(50), 0), fields) : b_.i32(field / width);
    return {memory, b_.op(Op::add, first, within), width};
}

Address Generator::private_address(Type type) {
    const MemoryId memory = dice_.pick(privates_);
    const uint32_t width = byte_width(type), count = std::max(b_.memory(memory).size / width, 1U);
    if (dice_.percent(35)) return {memory, b_.i32(dice_.below(count + 1)), width};
    Value at = index(dice_.percent(40), dice_.below(2));
    if (dice_.percent(75))
        at = dice_.percent(50) ? b_.op_imm(Op::urem, at, count) : b_.op_imm(Op::and_, at, std::bit_floor(count) - 1);
    return {memory, at, width * dice_.one_of({1, 1, 1, 2, 3}), width * dice_.one_of({0, 0, 0, 1})};
}

Value Generator::load(Kind kind, unsigned depth) {
    const uint32_t width = byte_width(kind.type);
    if (!kind.uniform && !privates_.empty() && dice_.percent(30)) return b_.load(kind.type, private_address(kind.type));
    if (dice_.percent(kind.uniform ? 50 : 5)) {
        const uint32_t fields = sizeof(Arguments::data) / width;
        if (dice_.percent(80))
            return argument(offsetof(Arguments, data) + (size_t{width} * dice_.below(fields)), kind.type);
        // A pointer's bits differ from run to run, so they must stay out of reach.
        const Value at = raw_ ? b_.op_imm(Op::urem, id(kind.uniform), fields) : id(kind.uniform);
        return b_.load(kind.type, {arguments_, at, width, offsetof(Arguments, data)});
    }
    Address at{dice_.percent(50) ? inputs_[0] : dice_.pick(inputs_), index(kind.uniform, dice_.below(depth + 2)),
               width};
    if (dice_.percent(15)) {
        const uint32_t entries = dice_.one_of({4U, 10U, 16U, 17U, 32U, 40U, 128U, 256U, 257U});
        at.index = b_.op_imm(Op::add, b_.op_imm(Op::urem, at.index, entries), dice_.one_of({0U, 0U, 3U, 64U, 100U}));
    }
    for (const Cells& cells : cells_) {
        if (!cells.frozen || dice_.percent(30)) continue;
        at.memory = cells.memory;
        if (b_.memory(cells.memory).space == Space::shared) return b_.load(kind.type, at);
        if (width > cells.stride) return b_.constant(kind.type, 1);
        const Value neighbour = b_.op_imm(Op::urem, at.index, b_.program().group_items());
        return b_.load(kind.type, {cells.memory, b_.op(Op::add, cells.group_base, neighbour), cells.stride});
    }
    if (dice_.percent(10))
        at = {at.memory, at.index, dice_.one_of({0U, 1U, 3U, 12U, 1U << 16}), dice_.one_of({0U, 1U, 6U, 64U, ~0U - 3})};
    return b_.load(kind.type, at, dice_.percent(2) ? flag::volatile_ : 0);
}

void Generator::store(Address at, Type type) {
    const Value stored = canonical(value({type}, dice_.below(3)));
    if (dice_.percent(96)) return b_.store(at, stored, dice_.percent(2) ? flag::volatile_ : 0);
    b_.append({.op = Op::store,
               .bytes = static_cast<uint8_t>(byte_width(type)),
               .memory = at.memory,
               .args = {at.index, value({Type::b1}, 1), stored},
               .imm = Inst::pair(at.offset, at.scale)});
}

// No other work-item can interfere, so any atomic may be used, and its result too.
void Generator::own_atomic(const Cells& cells, Value cell) {
    const Type type = cells.element;
    if (bit_width(type) < 32) return;
    const Address at{cells.memory, cell, cells.stride};
    if (b_.memory(at.memory).space == Space::buffer) plan_.slots[b_.memory(at.memory).slot].has_atomics = true;
    if (is_float(type)) {
        b_.store(at, b_.convert(Op::stof, type, value({}, 0)));
        remember(b_.atomic(Op::atomic_fadd, at, b_.convert(Op::stof, type, value({}, 0))), false);
        return;
    }
    const Op op = dice_.percent(60) ? dice_.pick(commuting_atomics) : dice_.one_of({Op::atomic_swap, Op::atomic_cas});
    const Value expected = op != Op::atomic_cas ? 0 : dice_.percent(60) ? b_.load(type, at) : value({type}, 0);
    remember(b_.atomic(op, at, value({type}, 1), expected), false);
}

// Reads, then writes, runs of neighbouring fields.
void Generator::touch_cell(const Cells& cells, Value cell) {
    if (dice_.percent(8)) return own_atomic(cells, cell);
    Value address = 0, diverted = 0;
    if (cells.pointer != 0)
        address =
            b_.op(Op::add, cells.pointer, b_.op_imm(Op::mul, b_.convert(Op::zext, Type::i64, cell), cells.stride));
    if (dice_.percent(6)) {
        const Value wild = b_.op(Op::add, cell, wild_index());
        diverted = b_.select(value({Type::b1}, 0), cell, b_.op_imm(Op::or_, wild, 1U << 30));
    }
    for (const bool writes : {false, true, false}) {
        if (!dice_.percent(writes ? 90 : 25)) continue;
        const Type type = field_type(cells);
        const uint32_t width = byte_width(type), gap_chance = dice_.one_of({0, 0, 30, 70});
        for (uint32_t field = dice_.percent(5) ? dice_.below(cells.stride) : 0;
             field + width <= std::min(cells.stride, 128U); field += width) {
            if (cells.stride > width && dice_.percent(gap_chance)) continue;
            as_statement([&] {
                Address at = diverted != 0 ? Address{cells.memory, diverted, cells.stride, field}
                                           : field_address(cells, cell, type, field);
                if (address != 0 && dice_.percent(60)) at = {*raw_, address, 1, field};
                writes ? store(at, type) : static_cast<void>(remember(b_.load(type, at), false));
            });
        }
    }
}

Generator::Cells* Generator::owned_cells(bool of_group) {
    for (int attempt = 0; attempt < 4; ++attempt) {
        Cells& cells = dice_.pick(cells_);
        if (!cells.frozen && (!of_group || cells.group_base != 0)) return &cells;
    }
    return nullptr;
}

void Generator::update_cell() {
    const Cells* owned = owned_cells(false);
    if (owned == nullptr) return;
    Cells cells = *owned;
    if (cells.pointer != 0 && dice_.percent(70)) {
        cells.guard = b_.op(Op::ult, cells.index, argument(offsetof(Arguments, pointer_cells)));
    } else {
        cells.pointer = 0;
    }
    if (cells.guard == 0) return touch_cell(cells, cells.index);
    guarded(cells.guard, [&] { touch_cell(cells, cells.index); });
}

// A loop that stays on one cell, a grid-stride loop, or a loop over the fields of one cell.
void Generator::sweep_cells() {
    const Cells* owned = owned_cells(false);
    if (owned == nullptr || owned->guard != 0 || repeats_ > 16) return;
    Cells cells = *owned;
    cells.pointer = 0;
    const uint32_t width = byte_width(cells.element), fields = cells.stride / width;
    if (dice_.percent(30)) {
        const Value trips = b_.op_imm(Op::and_, value({.uniform = dice_.percent(50)}, 0), 3);
        return plain_loop({.start = b_.i32(0), .bound = trips, .step = b_.i32(1), .uniform = false},
                          [&](Value) { touch_cell(cells, cells.index); });
    }
    if (cells.period != 0 && (fields == 1 || dice_.percent(60))) {
        const bool shared = b_.memory(cells.memory).space == Space::shared;
        const Value count = shared ? cells.period : argument(offsetof(Arguments, count));
        const Value bound = b_.op_imm(Op::add, b_.op_imm(Op::mul, count, dice_.between(1, 2)), dice_.one_of({0, 0, 3}));
        return plain_loop({.start = cells.index,
                           .bound = bound,
                           .step = cells.period,
                           .compare = dice_.one_of({Op::ult, Op::slt}),
                           .uniform = false},
                          [&](Value cell) { touch_cell(cells, cell); });
    }
    const Value first = b_.op_imm(Op::mul, cells.index, fields);
    plain_loop({.start = b_.i32(0), .bound = b_.i32(fields), .step = b_.i32(1), .trips = fields},
               [&](Value field) { store({cells.memory, b_.op(Op::add, first, field), width}, cells.element); });
}

// A loop along a cell, whose iterations are independent unless it reads a neighbouring field.
void Generator::walk_cell() {
    const Cells* cells = owned_cells(false);
    if (cells == nullptr || cells->guard != 0 || repeats_ > 16) return;
    const Type type = cells->element;
    const uint32_t width = byte_width(type), fields = cells->stride / width;
    const Value first = b_.op_imm(Op::mul, cells->index, fields), fixed = value({type}, 0);
    const Value bound = b_.op(Op::sub, b_.i32(fields - 1), b_.op_imm(Op::and_, value({}, 0), dice_.one_of({0, 1, 15})));
    const auto body = [&](Value field) {
        const Value at = b_.op(Op::add, first, field);
        const Value own = b_.load(type, {cells->memory, b_.op_imm(Op::add, at, dice_.one_of({0, 0, 0, 1, -1})), width});
        const Value given = dice_.percent(50) ? fixed : b_.load(type, {inputs_[0], at, width});
        const auto put = [&] {
            b_.store({cells->memory, at, width}, canonical(b_.op(is_float(type) ? Op::fadd : Op::add, own, given)));
        };
        dice_.percent(70) ? put() : guarded(b_.op_imm(Op::ne, b_.op_imm(Op::urem, field, 3), 0), put);
    };
    plain_loop(
        {.start = b_.i32(1), .bound = bound, .step = b_.i32(1), .compare = Op::slt, .uniform = false, .trips = fields},
        body);
}

// The fields of a struct or the taps of a filter, with gaps.
void Generator::read_neighbours() {
    Cells cells = shape_cells();
    cells.memory = cells.alias = dice_.percent(70) ? inputs_[0] : dice_.pick(inputs_);
    const bool uniform = dice_.percent(uniform_chance_ / 2), taps = dice_.percent(30);
    const Value cell = index(uniform, dice_.one_of({0, 0, 1, 2}));
    const uint32_t width = byte_width(cells.element), gap_chance = dice_.one_of({0, 0, 40});
    for (uint32_t field = 0; field < cells.stride; field += width) {
        if (field != 0 && dice_.percent(gap_chance)) continue;
        const Address at = taps ? Address{cells.memory, b_.op_imm(Op::add, cell, (field / width) - 1ULL), width}
                                : field_address(cells, cell, cells.element, field);
        remember(b_.load(cells.element, at), false);
    }
}

void Generator::update_private() {
    const Type type = number_type();
    store(private_address(type), type);
}

// Each memory of counters meets one operation at one width, so that the order of updates cannot show.
void Generator::contend() {
    if (counters_.empty() || (counters_.size() < 3 && dice_.percent(30))) {
        const Op op = dice_.percent(70) ? dice_.pick(commuting_atomics) : dice_.one_of({Op::atomic_fadd, Op::nop});
        const uint32_t width =
            std::ranges::count(types_, op == Op::atomic_fadd ? Type::f64 : Type::i64) != 0 && dice_.percent(50) ? 8 : 4;
        counters_.emplace_back(add_buffer({.bytes_per_item = width,
                                           .fill = op == Op::atomic_fadd ? Fill::zeros : Fill::edges,
                                           .has_atomics = true}),
                               op);
    }
    const auto [memory, op] = dice_.pick(counters_);
    const uint32_t width = plan_.slots[b_.memory(memory).slot].bytes_per_item;
    const Type type = int_type(8 * width);
    const Value at = dice_.percent(30) ? b_.i32(dice_.below(3)) : index(dice_.percent(20), 1);
    if (op == Op::nop) {
        // Which work-item draws which ticket varies, but not their sum.
        const Value ticket = b_.atomic(Op::atomic_add, {memory, at, 2 * width}, b_.constant(type, 1));
        b_.atomic(Op::atomic_add, {memory, at, 2 * width, width}, ticket);
    } else if (op == Op::atomic_fadd) {
        b_.atomic(op, {memory, at, width},
                  b_.convert(Op::stof, float_type(8 * width), b_.op_imm(Op::and_, value({}, 1), 3)));
    } else {
        b_.atomic(op, {memory, at, width}, value({type, dice_.percent(30)}, 1));
    }
}

// The whole group stores one value to one place.
void Generator::broadcast() {
    if (!converged_ || divergent_returns_) return;
    if (!broadcasts_) broadcasts_ = add_buffer({8});
    b_.store({*broadcasts_, group_, 8}, canonical(value({number_type(), true})));
}

// Between two barriers, the group reads one another's cells, or updates them with atomics.
void Generator::exchange() {
    Cells* cells = owned_cells(true);
    if (!converged_ || cells == nullptr) return;
    if (dice_.percent(70)) as_statement([&] { touch_cell(*cells, cells->index); });
    b_.barrier();
    const size_t barred = std::exchange(nearest_barred_, targets_.size() - 1);
    if (b_.memory(cells->memory).space == Space::shared && is_int(cells->element) && bit_width(cells->element) >= 32 &&
        dice_.percent(25)) {
        const Op op = dice_.pick(commuting_atomics);
        const Address at{cells->memory, index(dice_.percent(30), 1), byte_width(cells->element)};
        guarded(value({Type::b1}, 1), [&] { b_.atomic(op, at, value({cells->element}, 1)); });
        b_.barrier();
    }
    cells->frozen = true;
    as_statement([&] { remember(load({cells->element}, 0), false); });
    statements(3);
    cells->frozen = false;
    nearest_barred_ = barred;
    b_.barrier();
}

void Generator::reduce_tree() {
    const Cells* cells = owned_cells(true);
    if (!converged_ || cells == nullptr || b_.memory(cells->memory).space != Space::shared || repeats_ > 8) return;
    const Type type = cells->element;
    const bool barrier_first = dice_.percent(50);
    const uint32_t half = std::bit_ceil(b_.program().group_items()) / 2;
    const Op op = is_float(type) ? dice_.one_of({Op::fadd, Op::fmax}) : dice_.one_of({Op::add, Op::umin, Op::sub});
    const Value start = dice_.percent(85) ? b_.i32(half) : disguise(b_.i32(half));
    if (!barrier_first) b_.barrier();
    plain_loop(
        {.start = start, .bound = b_.i32(0), .step = b_.i32(1), .advance = Op::lshr, .swapped = true, .trips = 6},
        [&](Value stride) {
            if (barrier_first) b_.barrier();
            guarded(b_.op(dice_.one_of({Op::ult, Op::slt}), local_, stride), [&] {
                const Address own{cells->memory, local_, cells->stride};
                const Value other = b_.load(type, {cells->memory, b_.op(Op::add, local_, stride), cells->stride});
                b_.store(own, canonical(b_.op(op, b_.load(type, own), other)));
            });
            if (!barrier_first) b_.barrier();
        });
    if (barrier_first) b_.barrier();
    remember(b_.load(type, {cells->memory, b_.i32(0), cells->stride}), true);
    b_.barrier();
}

}  // namespace heddle::fuzz
