#include "spmd/parts.h"

#include <algorithm>
#include <bit>

#include "ir/evaluate.h"
#include "opt/analysis.h"

namespace heddle {
namespace {

bool has_patterns(Type t) { return t == Type::i32 || t == Type::b1; }
bool is_wide(Type t) { return bit_width(t) == 64; }

}  // namespace

Part PartBuilder::of(Value v) const {
    if (!has_patterns(b.type(v))) return {.value = v};
    if (is_leaf(b[v].op)) return {.offset = b[v].low()};
    const auto [root, addend] = split_offset(b.program(), v);
    return {.value = root, .offset = static_cast<uint32_t>(addend)};
}

Part PartBuilder::of_lanes(const Lanes& constants, Value scalar) {
    Lanes pattern{};
    for (unsigned l = 0; l < width; ++l) pattern[l] = constants[l] - constants[0];
    Part part = scalar != 0 ? of(scalar) : Part{};
    part.offset += constants[0];
    if (pattern == patterns_[0]) return part;
    const auto recent = patterns_.end() - std::min<std::ptrdiff_t>(std::ssize(patterns_), 64);
    part.pattern = static_cast<uint32_t>(std::find(recent, patterns_.end(), pattern) - patterns_.begin());
    if (part.pattern == patterns_.size()) patterns_.push_back(pattern);
    return part;
}

Lanes PartBuilder::constants_of(const Part& part) const {
    Lanes constants{};
    for (unsigned l = 0; l < width; ++l) constants[l] = patterns_[part.pattern][l] + part.offset;
    return constants;
}

Value PartBuilder::scalar(const Part& part, Type type) {
    if (part.value == 0) return b.constant(type, part.offset);
    return part.offset == 0 ? part.value : b.op_imm(Op::add, part.value, part.offset);
}

Value PartBuilder::vector(const Part& part, Type type, unsigned half) {
    if (is_varying(part)) return half != 0 && is_wide(type) ? part.upper : part.value;
    if (part.pattern == 0) return b.convert(Op::splat, vector_of(type), scalar(part, type));
    Lanes constants = constants_of(part);
    if (type == Type::b1) std::ranges::transform(constants, constants.begin(), [](uint32_t bit) { return 0 - bit; });
    const Value table = b.lanes(vector_of(type), constants);
    return part.value == 0 ? table : b.op(Op::add, b.convert(Op::splat, Type::vi32, part.value), table);
}

Value PartBuilder::half_mask(const Part& mask, unsigned half) {
    if (is_uniform(mask)) return b.convert(Op::splat, Type::vb64, scalar(mask, Type::b1));
    return b.append({.op = Op::half_of, .type = Type::vb64, .args = {vector(mask, Type::b1)}, .imm = half});
}

Value PartBuilder::any(const Part& mask) {
    if (is_varying(mask)) return b.op(Op::any, mask.value);
    return mask.pattern != 0 ? b.boolean(true) : scalar(mask, Type::b1);
}

void PartBuilder::note_zeros(Value phi, unsigned zeros) {
    if (b[phi].op == Op::phi) aligned_phis_.emplace_back(phi, zeros);
}

unsigned PartBuilder::low_zeros(const Part& uniform) const {
    return std::min<unsigned>(low_zeros(uniform.value), std::countr_zero(uniform.offset));
}

unsigned PartBuilder::low_zeros(Value v, unsigned depth) const {
    const Inst& inst = b[v];
    if (v == 0 || inst.op == Op::constant) return std::countr_zero(inst.low());
    if (inst.op == Op::phi) {
        const auto found = std::ranges::lower_bound(aligned_phis_, std::pair(v, 0U));
        return found != aligned_phis_.end() && found->first == v ? found->second : 0;
    }
    const auto of_operand = [&](unsigned i) { return depth < 5 ? low_zeros(inst.args[i], depth + 1) : 0; };
    const unsigned count = b.program().is_constant(inst.args[1]) ? b[inst.args[1]].low() % 32 : 0;
    switch (inst.op) {
    case Op::add:
    case Op::sub:
    case Op::or_:
    case Op::xor_: return std::min(of_operand(0), of_operand(1));
    case Op::mul: return std::min(of_operand(0) + of_operand(1), 32U);
    case Op::and_: return std::max(of_operand(0), of_operand(1));
    case Op::shl: return std::min(of_operand(0) + count, 32U);
    case Op::lshr:
    case Op::ashr: return count == 0 ? 0 : std::max(of_operand(0), count) - count;
    default: return 0;
    }
}

Part PartBuilder::fold(const Inst& inst, Type from, const std::array<Part, 3>& operands) {
    const Evaluator evaluate = evaluator(inst.op);
    Lanes x = constants_of(operands[0]);
    const Lanes y = constants_of(operands[1]), z = constants_of(operands[2]);
    for (unsigned l = 0; l < width; ++l) x[l] = static_cast<uint32_t>(evaluate(inst.type, from, x[l], y[l], z[l]));
    return of_lanes(x);
}

// Sums and constant multiples act on the scalars and on the constants apart.
bool PartBuilder::try_linear(Op op, const Part& x, const Part& y, Part& result) {
    const bool scales = op == Op::mul || op == Op::shl;
    if (op == Op::mul && x.value == 0 && x.pattern == 0 && y.value != 0) return try_linear(op, y, x, result);
    if (scales ? y.value != 0 || y.pattern != 0 : op != Op::add && op != Op::sub) return false;
    const Part constants = fold({.op = op, .type = Type::i32}, Type::i32, {x, y, {}});
    const auto root = [&](const Part& part) { return part.value != 0 ? part.value : b.i32(0); };
    const Value left = root(x);
    result = of(b.op(op, left, scales ? b.i32(y.offset) : root(y)));
    result.offset += constants.offset;
    result.pattern = constants.pattern;
    return true;
}

// Where the lanes' constants only fill zero bits of the scalar, bitwise operations act on the two apart.
bool PartBuilder::try_bitwise(Op op, const Part& x, const Part& y, Part& result) {
    const bool shifts = op == Op::lshr || op == Op::ashr;
    if (!shifts && op != Op::and_ && op != Op::or_ && op != Op::xor_) return false;
    if (y.value != 0 || y.pattern != 0 || (x.pattern == 0 && x.offset == 0)) return false;
    const uint32_t low = (1U << std::min(low_zeros(x.value), 31U)) - 1;
    Lanes constants = constants_of(x);
    for (unsigned l = 0; l < width; ++l) {
        if ((constants[l] & ~low) != (x.offset & ~low)) return false;
        constants[l] = static_cast<uint32_t>(
            evaluator(op)(Type::i32, Type::i32, constants[l] & low, shifts ? y.offset : y.offset & low, 0));
    }
    const Value high = b.op_imm(Op::add, x.value, x.offset & ~low);
    const bool keeps_high = op == Op::and_ && (y.offset | low) == ~0U;
    result = of_lanes(constants, keeps_high ? high : b.op_imm(op, high, shifts ? y.offset : y.offset & ~low));
    return true;
}

// A shift that drops only zeros of the scalar acts on it and on the constants apart, if their sum cannot wrap.
bool PartBuilder::try_shift(Op op, const Part& x, const Part& y, Part& result) {
    if ((op != Op::lshr && op != Op::ashr) || y.value != 0 || y.pattern != 0 || x.pattern == 0) return false;
    if (y.offset >= 32 || low_zeros(x.value) < y.offset) return false;
    const Interval range = find_nearby_range(b.program(), x.value);
    const Lanes constants = constants_of(x);
    if (!range.not_negative() || range.high + *std::ranges::max_element(constants) > INT32_MAX) return false;
    const Part shifted = fold({.op = op, .type = Type::i32}, Type::i32, {x, y, {}});
    result = of_lanes(constants_of(shifted), b.op_imm(op, x.value, y.offset));
    return true;
}

Part PartBuilder::apply_uniform(const Inst& inst, Type from, const std::array<Part, 3>& operands) {
    const bool selects = inst.op == Op::select;
    Inst scalar_inst{.op = inst.op, .type = inst.type};
    bool constant = has(inst.op, property::folds);
    for (unsigned i = 0; i < info(inst.op).operands; ++i) {
        scalar_inst.args[i] = scalar(operands[i], selects && i > 0 ? inst.type : from);
        constant &= b.program().is_constant(scalar_inst.args[i]);
    }
    if (is_packed(inst.op) && !constant) {
        const Value left = vector(operands[0], from);
        return of(b.convert(Op::first_lane, from, b.op(inst.op, left, vector(operands[1], from))));
    }
    // Floats live in vector registers, so that is where they are compared and converted.
    if (constant || selects || from == inst.type || (!is_float(from) && !is_float(inst.type)))
        return of(b.append(scalar_inst));
    const Value x = vector(operands[0], from);
    if (is_comparison(inst.op)) return of(b.op(Op::any, b.op(inst.op, x, vector(operands[1], from))));
    return of(b.convert(Op::first_lane, inst.type, b.convert(inst.op, vector_of(inst.type), x)));
}

Value PartBuilder::vector_op(Op op, Type type, Value x, Value y, Value z) {
    const Type from = b.type(x);
    const auto binary = [&](Op other, Value p, Value q) { return vector_op(other, from, p, q, 0); };
    const auto biased = [&](Value v) { return b.op_imm(Op::xor_, v, sign_bit(from)); };
    const bool shifts = op == Op::shl || op == Op::lshr || op == Op::ashr;
    const auto is_small = [](uint32_t count) { return count < 32; };
    const bool in_range = b[y].op == Op::lanes && std::ranges::all_of(b.program().tables[b[y].imm], is_small);
    if (shifts && !in_range) y = b.op_imm(Op::and_, y, bit_width(from) - 1);
    if (info(op).signature >= Signature::extend) return b.convert(op, type, x);
    if (machine.supports(op, element(type), element(from))) return b.op(op, x, y, z);
    switch (op) {
    case Op::ne: return b.invert(binary(Op::eq, x, y));
    case Op::sle: return b.invert(binary(Op::slt, y, x));
    case Op::ule: return b.invert(binary(Op::ult, y, x));
    case Op::ult: {
        const Value left = biased(x);
        return binary(Op::slt, left, biased(y));
    }
    case Op::smin:
    case Op::umin: return b.select(binary(op == Op::smin ? Op::slt : Op::ult, x, y), x, y);
    case Op::smax:
    case Op::umax: return b.select(binary(op == Op::smax ? Op::slt : Op::ult, x, y), y, x);
    case Op::ashr: {
        const Value sign = binary(Op::lshr, b.constant(from, sign_bit(from)), y);
        return b.op(Op::sub, b.op(Op::xor_, binary(Op::lshr, x, y), sign), sign);
    }
    default: {  // rotl
        const bool whole_bytes = from == Type::vi32 && b.program().is_constant(y) && b[y].imm % 8 == 0;
        if (whole_bytes) return b.op(op, x, y);
        const Value left = binary(Op::shl, x, y);
        return b.op(Op::or_, left, binary(Op::lshr, x, b.op_imm(Op::mul, y, ~0ULL)));
    }
    }
}

Part PartBuilder::select(Type type, const Part& mask, const Part& x, const Part& y) {
    return apply({.op = Op::select, .type = type}, Type::b1, {mask, x, y});
}

Part PartBuilder::apply_varying(const Inst& inst, Type from, const std::array<Part, 3>& operands) {
    const Type to = inst.type;
    const bool wide = is_wide(from) || is_wide(to);
    std::array<Value, 2> halves{};
    for (unsigned half = 0; half < (wide ? 2 : 1); ++half) {
        std::array<Value, 3> args{};
        for (unsigned i = inst.op == Op::select ? 1 : 0; i < info(inst.op).operands; ++i) {
            args[i] = vector(operands[i], inst.op == Op::select ? to : from, half);
        }
        if (inst.op == Op::select) {
            halves[half] = b.select(wide ? half_mask(operands[0], half) : vector(operands[0], from), args[1], args[2]);
            continue;
        }
        if (half != 0 && !is_wide(from))
            args[0] = b.append({.op = Op::half_of, .type = vector_of(from), .args = {args[0]}, .imm = 1});
        halves[half] = vector_op(inst.op, vector_of(to), args[0], args[1], args[2]);
    }
    if (wide && !is_wide(to))
        return {.value = b.append({.op = Op::join, .type = vector_of(to), .args = {halves[0], halves[1]}})};
    // A mask that folded to a constant is worth knowing as one.
    if (!wide && has_patterns(to) && b.program().is_constant(halves[0])) return {.offset = b[halves[0]].low()};
    return {.value = halves[0], .upper = halves[1]};
}

Part PartBuilder::apply(const Inst& inst, Type from, const std::array<Part, 3>& operands) {
    const auto& [x, y, z] = operands;
    if (inst.op == Op::select && (is_true(x) || is_false(x) || y == z)) return is_true(x) ? y : z;
    if (from == Type::b1 && (inst.op == Op::and_ || inst.op == Op::or_)) {
        const Part neutral{.offset = inst.op == Op::and_ ? 1U : 0U}, absorbing{.offset = 1 - neutral.offset};
        if (x == neutral || y == absorbing) return y;
        if (y == neutral || x == absorbing) return x;
    }
    const bool shaped = !is_varying(x) && !is_varying(y) && !is_varying(z);
    if (shaped && has_patterns(from) && has_patterns(inst.type)) {
        if (x.value == 0 && y.value == 0 && z.value == 0 && has(inst.op, property::folds))
            return fold(inst, from, operands);
        Part result;
        if (from == Type::i32 && (try_linear(inst.op, x, y, result) || try_bitwise(inst.op, x, y, result) ||
                                  try_shift(inst.op, x, y, result)))
            return result;
    }
    const bool uniform = shaped && x.pattern == 0 && y.pattern == 0 && z.pattern == 0;
    return uniform ? apply_uniform(inst, from, operands) : apply_varying(inst, from, operands);
}

Part PartBuilder::apply(Op op, Type type, const Part& x, const Part& y) {
    return apply({.op = op, .type = is_comparison(op) ? Type::b1 : type}, type, {x, y, {}});
}

// Lane l takes lane sources[l]; for a 64-bit type, the lanes of one half all come from one half.
Part PartBuilder::permute(const Part& part, Type type, const Lanes& sources) {
    if (is_uniform(part)) return part;
    if (type == Type::b1) {
        return apply(Op::ne, Type::i32, permute(select(Type::i32, part, {.offset = 1}, {}), Type::i32, sources), {});
    }
    const auto moved = [&](unsigned half) {
        const unsigned count = width / 2, first = half * count;
        Lanes table = sources;
        for (unsigned l = 0; l < width && is_wide(type); ++l)
            table[l] = (2 * (sources[first + (l / 2)] % count)) + (l % 2);
        const Value v = vector(part, type, sources[first] / count);
        return b.op(Op::permute, v, b.lanes(Type::vi32, table));
    };
    return {.value = moved(0), .upper = is_wide(type) ? moved(1) : 0};
}

}  // namespace heddle
