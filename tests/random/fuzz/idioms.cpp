// Longer patterns that real kernels are full of and passes look for, and near misses of them.
#include <bit>
#include <utility>

#include "random/fuzz/generator.h"

namespace heddle::fuzz {

// A quotient and a remainder, in one of their spellings.
std::pair<Value, Value> Generator::divide(Value x, Value divisor) {
    const uint64_t bits = b_[divisor].imm;
    const bool is_signed = dice_.percent(50);
    const bool shifts = b_.program().is_constant(divisor) && std::has_single_bit(bits) && dice_.percent(50);
    const Value quotient = shifts ? b_.op_imm(is_signed ? Op::ashr : Op::lshr, x, std::countr_zero(bits))
                                  : b_.op(is_signed ? Op::sdiv : Op::udiv, x, divisor);
    if (dice_.percent(60))
        return {quotient,
                shifts ? b_.op_imm(Op::and_, x, bits - 1) : b_.op(is_signed ? Op::srem : Op::urem, x, divisor)};
    const Value product = shifts              ? b_.op_imm(Op::shl, quotient, std::countr_zero(bits))
                          : dice_.percent(50) ? b_.op(Op::mul, quotient, divisor)
                                              : b_.op(Op::mul, divisor, quotient);
    return {quotient, b_.op(Op::sub, x, product)};
}

// Cuts the flat index into coordinates, from the fastest or from the slowest.
void Generator::split_index() {
    std::vector<Value> sides(dice_.one_of({1, 1, 2, 2, 3}));
    for (Value& side : sides) {
        const bool is_first = &side == sides.data();
        if (!plan_.period_has_divisor && dice_.percent(is_first ? 40 : 10)) {
            plan_.period_has_divisor = true;
            side = argument(offsetof(Arguments, divisor));
        } else {
            side = b_.i32(is_first ? dice_.one_of({3, 4, 7, 8, 8, 10, 16, 16, 19, 32}) : dice_.between(2, 5));
            plan_.period *= b_[side].low();
        }
    }
    const bool slowest_first = dice_.percent(40);
    for (size_t i = 1; slowest_first && i < sides.size(); ++i) sides[i] = b_.op(Op::mul, sides[i - 1], sides[i]);
    Value rest = x_;
    for (size_t i = 0; i < sides.size(); ++i) {
        const auto [quotient, remainder] = divide(rest, sides[slowest_first ? sides.size() - 1 - i : i]);
        coordinates_.push_back(slowest_first ? quotient : remainder);
        rest = slowest_first ? remainder : quotient;
    }
    coordinates_.push_back(rest);
}

// A rotation, a remainder, or a least or greatest value, spelled out.
Value Generator::spelled_out(Kind kind, unsigned depth) {
    const Value x = value(kind, depth);
    const uint32_t roll = is_float(kind.type) ? 0 : dice_.below(3), width = bit_width(kind.type);
    if (roll == 1) {
        const uint32_t by = dice_.below(width), miss = dice_.percent(15) ? 1 : 0;
        Value left = b_.op_imm(Op::shl, x, by);
        Value right = b_.op_imm(dice_.percent(90) ? Op::lshr : Op::ashr, x, width - by - miss);
        if (dice_.percent(50)) std::swap(left, right);
        return b_.op(dice_.one_of({Op::or_, Op::xor_, Op::add}), left, right);
    }
    if (kind.type == Type::i32 && dice_.percent(15)) {
        const auto bits = [&](Value of, uint32_t by, uint32_t mask) {
            return b_.op_imm(Op::and_, b_.op_imm(Op::lshr, of, by), dice_.percent(90) ? mask : mask / 2);
        };
        const Value pairs = b_.op(Op::sub, x, bits(x, 1, 0x55555555)), low = bits(pairs, 0, 0x33333333);
        const Value fours = b_.op(Op::add, low, bits(pairs, 2, 0x33333333));
        const Value bytes = bits(b_.op(Op::add, fours, b_.op_imm(Op::lshr, fours, 4)), 0, 0x0f0f0f0f);
        return b_.op_imm(Op::lshr, b_.op_imm(Op::mul, bytes, 0x01010101), 24);
    }
    const Value y = value(kind, depth);
    if (roll == 2) return divide(x, y).second;
    const Op order = is_float(kind.type) ? dice_.one_of({Op::flt, Op::flt, Op::fle})
                                         : dice_.one_of({Op::slt, Op::sle, Op::ult, Op::ule});
    return dice_.percent(50) ? b_.select(b_.op(order, x, y), x, y) : b_.select(b_.op(order, x, y), y, x);
}

// Whether an index is inside a range, or outside it.
Value Generator::range_test(Value at) {
    const bool is_signed = dice_.percent(70), outside = dice_.percent(50);
    const auto precedes = [&](Value x, Value y) {
        const Op order = is_signed ? dice_.one_of({Op::slt, Op::sle}) : dice_.one_of({Op::ult, Op::ule});
        return outside ? b_.op(order, y, x) : b_.op(order, x, y);
    };
    const Op join = outside ? Op::or_ : Op::and_;
    const Value above = precedes(b_.i32(dice_.one_of({0, 0, 1, 2, 9})), at);
    const Value test = b_.op(dice_.percent(90) ? join : Op::xor_, above, precedes(at, size()));
    return dice_.percent(30) ? b_.invert(test) : test;
}

// A tap of a filter, which is read only inside the picture.
void Generator::read_in_range() {
    const Value at = b_.op_imm(Op::add, index(false, 0), dice_.below(7) - 3ULL);
    Value test = range_test(at);
    if (dice_.percent(40)) test = b_.op(dice_.one_of({Op::and_, Op::or_}), test, range_test(index(false, 0)));
    const auto arm = [&] {
        const Value shifted = b_.op_imm(Op::add, at, dice_.below(3) - 1ULL);
        const Op op = dice_.one_of({Op::smin, Op::umin, Op::smax, Op::srem, Op::sdiv});
        const Value place = dice_.percent(60) ? shifted : b_.op(op, shifted, size());
        return std::array{b_.load(Type::i32, {dice_.pick(inputs_), place, 4})};
    };
    b_.begin_if(test);
    b_.begin_else(arm());
    const Values results = b_.end(arm());
    remember(results[0], false);
}

// Each row of a gang reads the word after that of the row before.
void Generator::read_transposed() {
    if (plan_.dimensions == 1) return read_neighbours();
    const bool is_local = !plan_.is_blind && dice_.percent(50);
    const Value column = b_.op(Op::mul, is_local ? b_.id(Op::local_id) : x_, size());
    const Value at = b_.op(Op::add, column, is_local ? b_.id(Op::local_id, 1) : row_);
    for (uint32_t tap = dice_.one_of({1, 1, 2}); tap-- > 0;)
        remember(b_.load(dice_.one_of({Type::i32, Type::f32}), {inputs_[0], b_.op_imm(Op::add, at, tap), 4}), false);
}

// The taps around a coordinate, cut short at the edges.
Generator::Count Generator::window_count() {
    const Value centre = id(false), side = size();
    const uint32_t radius = dice_.between(1, 3), step = dice_.one_of({1, 1, 1, 2});
    const Value reach =
        dice_.percent(70) ? b_.i32(radius) : b_.op_imm(Op::and_, argument(offsetof(Arguments, trips)), 3);
    const Value first = b_.op_imm(Op::smax, b_.op(Op::sub, centre, reach), 0);
    const Value last = b_.op(Op::smin, b_.op(Op::add, centre, reach), b_.op_imm(Op::sub, side, 1));
    Count count{.start = first, .bound = last, .step = b_.i32(step), .compare = Op::sle, .uniform = false, .trips = 5};
    if (dice_.percent(35)) {
        std::swap(count.start, count.bound);
        count.advance = Op::sub;
        count.swapped = true;
    } else if (dice_.percent(50)) {
        count.bound = b_.op_imm(Op::add, last, 1);
        count.compare = dice_.one_of({Op::slt, Op::ult});
    }
    return count;
}

// The group or the launch shares out a range, from either end.
Generator::Count Generator::strided_count() {
    const bool of_group = dice_.percent(70);
    const Value step = of_group ? b_.i32(b_.program().group_items()) : total_;
    const Value unit = of_group || dice_.percent(50) ? step : argument(offsetof(Arguments, count));
    const Value length =
        b_.op_imm(Op::add, b_.op_imm(Op::mul, unit, dice_.between(1, 4)), dice_.one_of({0, 0, 0, 1, 3}));
    Count count{.start = of_group ? local_ : flat_,
                .bound = length,
                .step = step,
                .compare = dice_.one_of({Op::ult, Op::slt, Op::sle}),
                .uniform = false};
    if (dice_.percent(65)) return count;
    count.start = b_.op(Op::sub, b_.op_imm(Op::sub, length, 1), count.start);
    count.bound = b_.i32(0);
    count.compare = dice_.one_of({Op::sle, Op::slt});
    count.advance = Op::sub;
    count.swapped = true;
    return count;
}

// Stores for every way out of a construct to end with: nearly always to the same places, spelled the same way.
Generator::Body Generator::common_ending() {
    const Cells* cells = dice_.percent(ending_chance_) ? owned_cells(false) : nullptr;
    if (cells == nullptr || cells->guard != 0) return {};
    return [this, cells, seed = dice_.bits()] {
        Dice dice(dice_.percent(92) ? seed : dice_.bits());
        const uint32_t width = byte_width(cells->element);
        std::vector<Value> values(dice.between(1, 3));
        for (Value& v : values) v = canonical(value({cells->element}, 1));
        std::swap(dice, dice_);
        for (const Value v : values) {
            const uint32_t field = width * dice_.below(cells->stride / width);
            const Value cell = dice_.percent(50) ? cells->index : b_.invert(b_.invert(cells->index));
            const bool is_plain = cells->stride == width || dice_.percent(50);
            const Value word = b_.op_imm(Op::add, b_.op_imm(Op::mul, cell, cells->stride / width), field / width);
            b_.store(
                is_plain ? Address{cells->memory, cell, cells->stride, field} : Address{cells->memory, word, width}, v);
        }
        std::swap(dice, dice_);
    };
}

void Generator::end_way_out(const Body& ending) {
    if (ending && b_.reachable()) region({}, [&] { as_statement(ending); });
}

}  // namespace heddle::fuzz
