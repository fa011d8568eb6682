// Expressions. Indices and conditions lean towards the shapes that have fast paths.
#include <algorithm>
#include <cmath>

#include "ir/evaluate.h"
#include "random/fuzz/generator.h"

namespace heddle::fuzz {
namespace {

bool gives(Op op, Type type, bool with_math) {
    if (!has(op, property::folds) && !(with_math && has(op, property::math))) return false;
    if (is_comparison(op)) return is_bool(type);
    if (is_packed(op)) return type == Type::i32;
    const Signature signature = info(op).signature;
    if (signature == Signature::bitwise) return !is_float(type);
    return signature == Signature::integer ? is_int(type) : signature == Signature::floating && is_float(type);
}

}  // namespace

Type Generator::number_type() { return dice_.pick(types_); }

Generator::Kind Generator::any_kind() {
    return {dice_.percent(12) ? Type::b1 : number_type(), dice_.percent(uniform_chance_)};
}

Value Generator::argument(size_t offset, Type type) {
    return b_.load(type, {.memory = arguments_, .offset = static_cast<uint32_t>(offset)});
}

Value Generator::remember(Value v, bool uniform) {
    known_.push_back({v, uniform});
    return v;
}

// A value or variable that is in scope, or 0. Recent ones are likelier.
Value Generator::recall(Kind kind) {
    const bool variable = !variables_.empty() && dice_.percent(25);
    std::vector<Known>& pool = variable ? variables_ : known_;
    Known* found = nullptr;
    for (size_t i = pool.size(); i-- > 0;) {
        if (b_.type(pool[i].value) != kind.type || (kind.uniform && !pool[i].uniform)) continue;
        found = &pool[i];
        if (dice_.percent(found->used ? 25 : 60)) break;
    }
    if (found == nullptr) return 0;
    found->used = true;
    return variable ? b_.get(found->value) : found->value;
}

Value Generator::value(Kind kind, unsigned depth) {
    if (const Value v = dice_.percent(depth == 0 ? 70 : 35) ? recall(kind) : 0) return v;
    if (dice_.percent(is_bool(kind.type) ? 2 : depth == 0 ? 35 : 8))
        return b_.constant(kind.type, dice_.constant(kind.type));
    kind.uniform |= dice_.percent(uniform_chance_ / 2);
    const Value v = fresh_value(kind, depth);
    if (dice_.percent(30)) known_.push_back({v, kind.uniform, true});
    return v;
}

Value Generator::fresh_value(Kind kind, unsigned depth) {
    const Value first = b_.program().size();
    const uint32_t roll = depth == 0 ? 0 : dice_.below(100);
    const bool has_quads = converged_ && !divergent_returns_ && !plan_.is_blind && plan_.group_size[0] % 4 == 0;
    Value v = 0;
    if (roll < 20) {
        v = is_bool(kind.type)                            ? condition(kind.uniform)
            : kind.type == Type::i32 && dice_.percent(40) ? index(kind.uniform, depth)
                                                          : load(kind, depth);
    } else if (roll < 30) {
        const std::array operands{value({Type::b1, kind.uniform}, depth - 1), value(kind, depth - 1),
                                  value(kind, depth - 1)};
        v = b_.select(operands[0], operands[1], operands[2]);
    } else if (roll < 45 && !is_bool(kind.type)) {
        v = conversion(kind, depth - 1);
    } else if (roll < 65 && !kind.uniform && !is_bool(kind.type) && b_.program().subgroup_size > 1) {
        v = subgroup_operation(kind.type, depth - 1);
    } else if (roll >= 85 && roll < 93 && !is_bool(kind.type)) {
        v = spelled_out(kind, depth - 1);
    } else if (roll > 97 && has_quads) {
        v = b_.append(
            {.op = Op::quad_swap, .type = kind.type, .args = {value(kind, depth - 1)}, .imm = dice_.below(4)});
    } else {
        v = operation(kind, depth - 1);
    }
    if (v >= first && !b_.program().is_constant(v) && b_.reachable()) sample_.free_values.push_back(v);
    return v;
}

Value Generator::operation(Kind kind, unsigned depth) {
    Op op = is_float(kind.type) ? dice_.one_of({Op::fadd, Op::fsub, Op::fmul})
                                : dice_.one_of({Op::add, Op::sub, Op::mul, Op::xor_, Op::and_});
    if (dice_.percent(65)) op = Op::nop;
    while (!gives(op, kind.type, has_math_)) op = static_cast<Op>(dice_.below(op_count));
    if (is_comparison(op)) {
        const bool floats = info(op).signature == Signature::compare_float;
        kind.type = number_type();
        if (is_float(kind.type) != floats) kind.type = floats ? Type::f32 : Type::i32;
    }
    std::array<Value, 3> operands{};
    for (unsigned i = 0; i < info(op).operands; ++i) {
        const bool constant = i == 1 && !is_bool(kind.type) && dice_.percent(25);
        operands[i] = constant ? b_.constant(kind.type, dice_.constant(kind.type)) : value(kind, depth);
    }
    return b_.op(op, operands[0], operands[1], operands[2]);
}

Value Generator::subgroup_operation(Type type, unsigned depth) {
    if (type == Type::i32 && dice_.percent(30)) return b_.convert(Op::ballot, type, value({Type::b1}, depth));
    const Value x = value({type}, depth);
    if (dice_.percent(40)) {
        const Op move = dice_.one_of({Op::xor_, Op::add, Op::sub, Op::and_, Op::mul});
        const Value lane = dice_.percent(50) ? b_.op_imm(move, local_, dice_.below(32)) : value({Type::i32}, depth);
        return b_.op(Op::subgroup_shuffle, x, lane);
    }
    Op combiner = Op::nop;
    while (!identity(combiner, type)) combiner = static_cast<Op>(dice_.below(op_count));
    const uint32_t cluster = std::max(b_.program().subgroup_size >> dice_.one_of({0, 0, 0, 1, 2, 3}), 1U);
    return b_.append({.op = dice_.one_of({Op::subgroup_reduce, Op::subgroup_scan, Op::subgroup_prefix}),
                      .type = type,
                      .args = {x},
                      .imm = Inst::pair(cluster, static_cast<uint32_t>(combiner))});
}

Value Generator::conversion(Kind kind, unsigned depth) {
    const Type to = kind.type, from = number_type();
    if (from == to) return operation(kind, depth);
    const Value v = value({from, kind.uniform}, depth);
    if (bit_width(from) == bit_width(to) && dice_.percent(30)) return b_.convert(Op::bitcast, to, canonical(v));
    if (is_float(to)) return b_.convert(is_float(from) ? Op::fconvert : dice_.one_of({Op::stof, Op::utof}), to, v);
    if (is_int(from))
        return b_.convert(bit_width(from) > bit_width(to) ? Op::trunc : dice_.one_of({Op::zext, Op::sext}), to, v);
    const Value whole = b_.convert(dice_.one_of({Op::ftos, Op::ftou}), to == Type::i64 ? to : Type::i32, v);
    return bit_width(to) < 32 ? b_.convert(Op::trunc, to, whole) : whole;
}

Value Generator::id(bool uniform) {
    const unsigned axis = dice_.percent(60) ? 0 : dice_.below(dice_.percent(90) ? plan_.dimensions : 3);
    if (plan_.is_blind) {
        if (uniform) return dice_.percent(85) ? size() : b_.id(Op::group_count, axis);
        if (!coordinates_.empty() && dice_.percent(70)) return dice_.pick(coordinates_);
        return dice_.percent(20) ? b_.op_imm(Op::add, flat_, 0) : b_.id(Op::global_id, axis);
    }
    if (uniform) return dice_.percent(50) ? size() : b_.id(dice_.percent(75) ? Op::group_id : Op::group_count, axis);
    if (dice_.percent(20)) return dice_.percent(50) ? b_.id(Op::local_index) : b_.op_imm(Op::add, flat_, 0);
    return b_.id(dice_.percent(70) ? Op::global_id : Op::local_id, axis);
}

// A uniform number that an index might be compared with or divided by.
Value Generator::size() {
    if (dice_.percent(40)) return b_.i32(dice_.one_of({1, 2, 3, 4, 5, 7, 8, 10, 16, 31, 32, 33, 64, 100, 128}));
    if (dice_.percent(90)) return argument(size_t{4} * dice_.below(offsetof(Arguments, data) / 4));
    return b_.op_imm(Op::lshr, b_.append({.op = Op::buffer_size, .type = Type::i32, .imm = inputs_[dice_.below(2)]}),
                     2);
}

Value Generator::wild_index() {
    return b_.i32(dice_.one_of({1U << 28, 1U << 29, 1U << 30, 1U << 31, 3U << 30, 0xfffffff0U}) - dice_.below(9));
}

Value Generator::index(bool uniform, unsigned depth) {
    if (!uniform && dice_.percent(disguise_chance_ / 2)) return disguise(index(dice_.percent(40), depth));
    if (!uniform && plan_.dimensions > 1 && dice_.percent(8)) return b_.op(Op::add, b_.op(Op::mul, x_, size()), row_);
    if (depth == 0) {
        const Value known = dice_.percent(30) ? recall({Type::i32, uniform}) : 0;
        return known != 0 ? known : id(uniform);
    }
    const Value base = index(uniform, dice_.below(depth));
    const auto last = [&] { return b_.op_imm(Op::sub, size(), 1); };
    switch (dice_.below(16)) {
    case 0:
    case 1: return b_.op_imm(Op::add, base, dice_.below(9) - 4ULL);
    case 2: {
        const uint32_t stride = dice_.between(2, 16);
        return b_.op_imm(Op::add, b_.op_imm(Op::mul, base, stride), dice_.below(stride));
    }
    case 3:
    case 4: {
        const Value row = uniform || dice_.percent(50) ? index(uniform || dice_.percent(50), depth - 1) : row_;
        return b_.op(Op::add, b_.op(Op::mul, row, dice_.percent(70) ? argument(offsetof(Arguments, width)) : size()),
                     base);
    }
    case 5:
    case 6: {
        const Value shifted = b_.op_imm(Op::add, base, dice_.below(7) - 3ULL);
        const Value raised = b_.op_imm(Op::smax, shifted, 0);
        return b_.op(Op::smin, raised, last());
    }
    case 7: return b_.op(dice_.one_of({Op::umin, Op::smin, Op::smax, Op::umax}), base, last());
    case 8: return b_.op(Op::sub, last(), base);
    case 9:
    case 10: return b_.op(dice_.one_of({Op::udiv, Op::urem, Op::sdiv, Op::srem, Op::xor_, Op::mul}), base, size());
    case 11: return b_.op(dice_.one_of({Op::and_, Op::and_, Op::or_}), base, last());
    case 12: return b_.op_imm(dice_.one_of({Op::lshr, Op::ashr, Op::shl}), base, dice_.between(1, 5));
    case 13:
        return b_.op(dice_.one_of({Op::add, Op::add, Op::sub}), base, index(uniform || dice_.percent(60), depth - 1));
    case 14: return b_.load(Type::i32, {inputs_[1], base, 4});
    default:
        return dice_.percent(50) ? b_.op(Op::add, base, wild_index())
                                 : b_.op_imm(Op::and_, value({Type::i32, uniform}, 1), 63);
    }
}

Value Generator::condition(bool uniform) {
    Value left = index(uniform, dice_.percent(60) ? 0 : 1);
    if (uniform && dice_.percent(20)) left = disguise(left);
    if (dice_.percent(20)) return range_test(left);
    if (dice_.percent(25))
        return b_.op_imm(dice_.one_of({Op::eq, Op::ne}), b_.op_imm(Op::and_, left, dice_.one_of({1, 1, 3, 8, 32})), 0);
    Value right = dice_.percent(75) ? size() : index(true, 1);
    if (dice_.percent(30)) std::swap(left, right);
    return b_.op(dice_.one_of({Op::ult, Op::ult, Op::slt, Op::slt, Op::ule, Op::sle, Op::eq, Op::ne}), left, right);
}

// n * (n + 1) is even, which a compiler doesn't know.
Value Generator::disguise(Value v) {
    return b_.op(Op::add, v, b_.op_imm(Op::and_, b_.op(Op::mul, x_, b_.op_imm(Op::add, x_, 1)), 1));
}

Value Generator::canonical(Value v) {
    const Op op = b_[v].op;
    if (!is_float(b_.type(v)) || op == Op::load || op == Op::constant || op == Op::stof || op == Op::utof) return v;
    const Value is_nan = b_.op(Op::fne, v, v);
    return b_.select(is_nan, b_.floating(b_.type(v), NAN), v);
}

Value Generator::as_i32(Value v) {
    const Type type = b_.type(v);
    if (is_bool(type)) return b_.select(v, b_.i32(1), b_.i32(0));
    if (is_float(type)) v = b_.convert(Op::bitcast, int_type(bit_width(type)), canonical(v));
    if (bit_width(type) == 64) return b_.convert(Op::trunc, Type::i32, b_.op(Op::add, v, b_.op_imm(Op::lshr, v, 31)));
    return bit_width(type) == 32 ? v : b_.convert(Op::zext, Type::i32, v);
}

void Generator::define() {
    const Kind kind = any_kind();
    remember(fresh_value(kind, dice_.between(1, 3)), kind.uniform);
}

void Generator::assign() {
    if (variables_.empty()) return define();
    const Known variable = dice_.pick(variables_);
    if (!variable.uniform || converged_) b_.set(variable.value, value({b_.type(variable.value), variable.uniform}));
}

// Keeps more values of one kind alive than there are registers. Each is used early too, so it cannot sink.
void Generator::crowd() {
    const Kind kind = any_kind();
    std::vector<Value> values(dice_.between(8, repeats_ > 4 ? 12 : 36));
    for (Value& v : values) as_statement([&] { observe(v = remember(fresh_value(kind, 1), kind.uniform)); });
    statements();
    for (; !values.empty() && b_.reachable(); values.pop_back()) {
        std::swap(dice_.pick(values), values.back());
        observe(values.back());
    }
}

// A variable that is undefined on a path where it is not used.
void Generator::maybe_undefined() {
    const Type type = any_kind().type;
    const Value variable = b_.var(b_.undef(type)), defined = value({Type::b1});
    guarded(defined, [&] { b_.set(variable, value({type})); });
    const Value otherwise = value({type}, 0);
    remember(b_.select(defined, b_.get(variable), otherwise), false);
}

}  // namespace heddle::fuzz
