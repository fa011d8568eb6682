// The opcode table. The printer, parser, validator, constant folder and interpreter all derive from it.
#pragma once
#include <cstdint>
#include <string_view>

namespace heddle {

// An operation's operand and result types. T is the instruction's own type.
enum class Signature : uint8_t {
    special,        // described at its row
    id,             // () -> i32
    integer,        // (T...) -> T, integers
    bitwise,        // (T...) -> T, integers or bool
    floating,       // (T...) -> T, floats
    compare_int,    // (U, U) -> bool, integers
    compare_float,  // (U, U) -> bool, floats
    extend,         // narrower integer -> T
    truncate,       // wider integer -> T
    int_to_float,
    float_to_int,  // T is i32 or i64
    float_to_float,
    same_width,  // integer or float -> T of the same width
    access,      // (index, mask, T...): see Inst
    machine,     // only in widened programs
};

// What Inst::imm holds. A reduction is a number and an Op, and an image a number and one of Program::samplers.
enum class Imm : uint8_t { none, bits, number, address, structure, reduction, image };

namespace property {
enum : uint8_t {
    pure = 1,         // depends on its operands alone, and never faults
    commutative = 2,  // in its first two operands
    effect = 4,       // must run even if its value is unused
    folds = 8,        // the table gives its meaning
    math = 16,        // stays whole until a CPU pipeline expands it
    varying = 32,     // differs between work-items even when its operands don't
    list = 64,        // takes any number of operands
    chained = 128,    // its one operand is a chain of `operands`, which holds the real ones
};
inline constexpr uint8_t arith = pure | folds, symmetric = arith | commutative, function = pure | math;
inline constexpr uint8_t item_id = pure | varying, atomic = effect | varying, output = effect | varying | chained;
}  // namespace property

// X(name, operands, signature, imm, properties, cost, meaning)
//
// Cost is a rough count of machine instructions. A meaning sees its operands as a, b, c (zero-extended), sa, sb
// (sign-extended) and x, y, z (floats); t is the result's type and n the bit width of the first operand. Its
// value is cut or rounded to t. Which NaN an operation gives is unspecified.
// clang-format off
#define HEDDLE_OPCODES(X) \
    X(nop,          0, special, none,      0,             0, 0) \
    /* Structure: see Program. */ \
    X(block,        0, special, structure, 0,             0, 0) \
    X(if_,          1, special, structure, 0,             2, 0) \
    X(else_,        0, special, structure, 0,             0, 0) \
    X(loop,         0, special, structure, list,          2, 0) \
    X(each,         0, special, structure, 0,             0, 0) /* runs its body for each work-item of the group */ \
    X(end,          0, special, structure, 0,             0, 0) \
    X(break_,       0, special, structure, list,          0, 0) \
    X(repeat,       0, special, structure, list,          0, 0) \
    X(phi,          0, special, structure, 0,             0, 0) \
    /* Leaves. Constants and undefs belong to no region, and are visible everywhere. */ \
    X(constant,     0, special, bits,      pure,          0, 0) \
    X(undef,        0, special, none,      pure,          0, 0) /* any value will do */ \
    X(global_id,    0, id,      number,    item_id,       0, 0) /* imm is the axis */ \
    X(local_id,     0, id,      number,    item_id,       0, 0) \
    X(local_index,  0, id,      none,      item_id,       0, 0) \
    X(group_id,     0, id,      number,    pure,          0, 0) \
    X(group_count,  0, id,      number,    pure,          0, 0) \
    X(buffer_size,  0, special, number,    pure,          0, 0) /* () -> i32: the bytes bound to memory imm */ \
    /* Variables, until build_ssa. */ \
    X(var,          1, special, none,      0,             0, 0) /* (T): a fresh variable of type T */ \
    X(get,          1, special, none,      0,             0, 0) /* (var) -> T */ \
    X(set,          2, special, none,      effect,        0, 0) /* (var, T) */ \
    /* Integers wrap, and shift counts are taken modulo the width. x / 0 is all ones and x % 0 is x. */ \
    X(add,          2, integer, none,      symmetric,     1, a + b) \
    X(sub,          2, integer, none,      arith,         1, a - b) \
    X(mul,          2, integer, none,      symmetric,     1, a * b) \
    X(umulhi,       2, integer, none,      symmetric,     5, Wide{a} * b >> n) \
    X(smulhi,       2, integer, none,      symmetric,     5, SignedWide{sa} * sb >> n) \
    X(udiv,         2, integer, none,      arith,         12, b == 0 ? ~0ULL : a / b) \
    X(sdiv,         2, integer, none,      arith,         12, b == 0 ? -1 : SignedWide{sa} / sb) \
    X(urem,         2, integer, none,      arith,         14, b == 0 ? a : a % b) \
    X(srem,         2, integer, none,      arith,         14, b == 0 ? sa : SignedWide{sa} % sb) \
    X(and_,         2, bitwise, none,      symmetric,     1, a & b) \
    X(or_,          2, bitwise, none,      symmetric,     1, a | b) \
    X(xor_,         2, bitwise, none,      symmetric,     1, a ^ b) \
    X(shl,          2, integer, none,      arith,         1, a << b % n) \
    X(lshr,         2, integer, none,      arith,         1, a >> b % n) \
    X(ashr,         2, integer, none,      arith,         1, sa >> b % n) \
    X(rotl,         2, integer, none,      arith,         2, a << b % n | a >> (n - b % n) % n) \
    X(smin,         2, integer, none,      symmetric,     1, sa < sb ? a : b) \
    X(smax,         2, integer, none,      symmetric,     1, sa > sb ? a : b) \
    X(umin,         2, integer, none,      symmetric,     1, a < b ? a : b) \
    X(umax,         2, integer, none,      symmetric,     1, a > b ? a : b) \
    X(clz,          1, integer, none,      arith,         4, n - std::bit_width(a)) \
    X(popcount,     1, integer, none,      arith,         8, std::popcount(a)) \
    X(bit_reverse,  1, integer, none,      arith,         16, reverse_bits(a, n)) \
    /* i32 only: each 16-bit half by itself. */ \
    X(pair_add,     2, integer, none,      symmetric,     1, on_halves(Op::add, a, b)) \
    X(pair_sub,     2, integer, none,      arith,         1, on_halves(Op::sub, a, b)) \
    X(pair_mul,     2, integer, none,      symmetric,     1, on_halves(Op::mul, a, b)) \
    X(pair_umulhi,  2, integer, none,      symmetric,     1, on_halves(Op::umulhi, a, b)) \
    X(pair_umin,    2, integer, none,      symmetric,     1, on_halves(Op::umin, a, b)) \
    X(pair_umax,    2, integer, none,      symmetric,     1, on_halves(Op::umax, a, b)) \
    /* i32 only: the sum of the products of a's four bytes, unsigned, and b's, signed. */ \
    X(byte_dot,     2, integer, none,      arith,         4, dot_of_bytes(a, b)) \
    X(eq,           2, compare_int, none,  symmetric,     1, a == b) \
    X(ne,           2, compare_int, none,  symmetric,     1, a != b) \
    X(slt,          2, compare_int, none,  arith,         1, sa < sb) \
    X(sle,          2, compare_int, none,  arith,         1, sa <= sb) \
    X(ult,          2, compare_int, none,  arith,         1, a < b) \
    X(ule,          2, compare_int, none,  arith,         1, a <= b) \
    /* Floats are IEEE 754, rounded to nearest even, with denormals. f16 fma rounds to f32 first. */ \
    X(fadd,         2, floating, none,     symmetric,     1, x + y) \
    X(fsub,         2, floating, none,     arith,         1, x - y) \
    X(fmul,         2, floating, none,     symmetric,     1, x * y) \
    X(fdiv,         2, floating, none,     arith,         6, x / y) \
    X(fma,          3, floating, none,     symmetric,     1, fused(t, x, y, z)) \
    X(fneg,         1, floating, none,     arith,         1, a ^ sign_bit(t)) \
    X(fabs,         1, floating, none,     arith,         1, a & ~sign_bit(t)) \
    X(fmin,         2, floating, none,     arith,         1, x < y ? a : b) \
    X(fmax,         2, floating, none,     arith,         1, x > y ? a : b) \
    X(sqrt,         1, floating, none,     arith,         8, std::sqrt(x)) \
    X(floor,        1, floating, none,     arith,         1, std::floor(x)) \
    X(ceil,         1, floating, none,     arith,         1, std::ceil(x)) \
    X(ftrunc,       1, floating, none,     arith,         1, std::trunc(x)) \
    X(round_even,   1, floating, none,     arith,         1, std::nearbyint(x)) \
    X(feq,          2, compare_float, none, symmetric,    1, x == y) \
    X(fne,          2, compare_float, none, symmetric,    1, x != y) \
    X(flt,          2, compare_float, none, arith,        1, x < y) \
    X(fle,          2, compare_float, none, arith,        1, x <= y) \
    /* f32 only, good to MathTarget::estimate_bits. Its bits are the CPU's own, so it never folds. */ \
    X(rsqrt_estimate, 1, floating, none,   pure,          1, 0) \
    X(select,       3, special, none,      arith,         1, a != 0 ? b : c) /* (bool, T, T) -> T */ \
    /* ftos gives the least integer for NaN and out of range; ftou saturates, and gives 0 for NaN. */ \
    X(zext,         1, extend,  none,      arith,         1, a) \
    X(sext,         1, extend,  none,      arith,         1, sa) \
    X(trunc,        1, truncate, none,     arith,         1, a) \
    X(stof,         1, int_to_float, none, arith,         1, rounded_once(t, sa)) \
    X(utof,         1, int_to_float, none, arith,         2, rounded_once(t, a)) \
    X(ftos,         1, float_to_int, none, arith,         1, to_signed(t, x)) \
    X(ftou,         1, float_to_int, none, arith,         2, to_unsigned(t, x)) \
    X(fconvert,     1, float_to_float, none, arith,       1, x) \
    X(bitcast,      1, same_width, none,   arith,         0, a) \
    /* Math. The meaning of each is its expansion in builtins/. */ \
    X(rsqrt,        1, floating, none,     function,      5, 0) \
    X(exp,          1, floating, none,     function,      12, 0) \
    X(exp2,         1, floating, none,     function,      12, 0) \
    X(log,          1, floating, none,     function,      16, 0) \
    X(log2,         1, floating, none,     function,      16, 0) \
    X(pow,          2, floating, none,     function,      30, 0) \
    X(sin,          1, floating, none,     function,      14, 0) \
    X(cos,          1, floating, none,     function,      14, 0) \
    X(tan,          1, floating, none,     function,      24, 0) \
    X(asin,         1, floating, none,     function,      24, 0) \
    X(acos,         1, floating, none,     function,      24, 0) \
    X(atan,         1, floating, none,     function,      24, 0) \
    X(atan2,        2, floating, none,     function,      30, 0) \
    X(sinh,         1, floating, none,     function,      24, 0) \
    X(cosh,         1, floating, none,     function,      24, 0) \
    X(tanh,         1, floating, none,     function,      24, 0) \
    X(asinh,        1, floating, none,     function,      30, 0) \
    X(acosh,        1, floating, none,     function,      30, 0) \
    X(atanh,        1, floating, none,     function,      30, 0) \
    /* Memory. T is not bool. An atomic is i32 or i64 (f32 or f64 for atomic_fadd) and gives the old value. */ \
    X(load,         2, access,  address,   0,             3, 0) \
    X(store,        3, access,  address,   effect,        3, 0) \
    X(atomic_add,   3, access,  address,   atomic,        40, 0) \
    X(atomic_and,   3, access,  address,   atomic,        40, 0) \
    X(atomic_or,    3, access,  address,   atomic,        40, 0) \
    X(atomic_xor,   3, access,  address,   atomic,        40, 0) \
    X(atomic_smin,  3, access,  address,   atomic,        40, 0) \
    X(atomic_smax,  3, access,  address,   atomic,        40, 0) \
    X(atomic_umin,  3, access,  address,   atomic,        40, 0) \
    X(atomic_umax,  3, access,  address,   atomic,        40, 0) \
    X(atomic_fadd,  3, access,  address,   atomic,        40, 0) \
    X(atomic_swap,  3, access,  address,   atomic,        40, 0) \
    X(atomic_cas,   4, access,  address,   atomic,        40, 0) /* (index, mask, new, expected) */ \
    X(barrier,      0, special, none,      effect,        40, 0) /* waits for the work-items that can still come */ \
    X(fence,        0, special, none,      effect,        0, 0) /* no access moves across it */ \
    /* (T) -> T, from the work-item at local_index ^ imm, where imm < 4 and the group's width is a multiple of 4. */ \
    X(quad_swap,    1, special, number,    varying,       1, 0) \
    /* These see the active work-items of a subgroup: those that run the instruction together. T is not bool. */ \
    X(ballot,       1, special, none,      varying,       2, 0) /* (bool) -> i32: a bit for each active, true lane */ \
    X(subgroup_shuffle, 2, special, none,  varying,       2, 0) /* (T, lane % size) -> T; 0 if that is inactive */ \
    /* (T) -> T, over aligned clusters of imm lanes, in which an inactive lane holds the operation's identity. */ \
    /* The order, which floats show: for d = imm / 2 down to 1, each x[l] becomes x[l & ~d] op x[l | d]. */ \
    X(subgroup_reduce, 1, special, reduction, varying,    6, 0) \
    /* For d = 1 up to imm / 2, each x[l] with l & d becomes x[(l & -d) - 1] op x[l]. */ \
    X(subgroup_scan, 1, special, reduction, varying,      9, 0) \
    X(subgroup_prefix, 1, special, reduction, varying,    11, 0) /* the scan of lane l - 1, or the identity */ \
    X(clock,        0, special, none,      varying,       20, 0) /* () -> i64: ticks that never go backwards */ \
    /* (earlier, T) -> i32: a link of a chain, which starts from a constant. It has no value of its own. */ \
    X(operands,     2, special, none,      pure,          0, 0) \
    /* (values...) -> bool: prints with the format Program::strings[imm]; false if the print buffer is full. */ \
    X(print,        1, special, number,    output,        60, 0) \
    /* Images stay whole until lower_images. Inst::memory is the image, T is f32 or i32, and imm picks r, g, b */ \
    /* or a. Outside the image, a load sees a texel of zeros and a store writes nothing. */ \
    X(image_load,   1, special, image,     chained,       8, 0) /* (x, y, z, level) -> T */ \
    X(image_store,  1, special, image,     output,        20, 0) /* (x, y, z, level, r, g, b, a) */ \
    /* (u, v, w, layer, lod, dx, dy, dz) -> T. The first four are f32, or i32 for an unnormalized, nearest sampler. */ \
    X(image_sample, 1, special, image,     chained,       30, 0) \
    X(image_gather, 1, special, image,     chained,       15, 0) /* likewise; imm is 4 * component + corner */ \
    X(image_query,  1, special, image,     chained,       1, 0) /* (level) -> i32; imm is an ImageQuery */ \
    X(image_index,  1, special, image,     chained,       6, 0) /* (x, y, z) -> i32: in texels; ~0 if outside */ \
    /* After lower_subgroups, ballots and shuffles see inactive lanes too. */ \
    X(is_active,    0, special, none,      varying,       0, 0) /* () -> bool, until lower_masks */ \
    /* Only in a scalar function. (i64, i64): calls the host's void(void*), which may read and write raw memory. */ \
    X(call,         2, special, none,      effect,        40, 0) \
    /* After lower_masks. */ \
    X(is_item,      0, special, none,      item_id,       1, 0) /* () -> bool: false in a lane past the last item */ \
    X(any,          1, special, none,      0,             2, 0) /* (bool) -> bool: true in some lane of the gang */ \
    /* After lower_types and lower_private. */ \
    X(from_half,    1, machine, none,      arith,         2, float_value(Type::f16, a)) /* (i32) -> f32 */ \
    X(to_half,      1, machine, none,      arith,         2, float_bits(Type::f16, float_value(Type::f32, a))) \
    X(gang_lane,    0, machine, none,      item_id,       0, 0) /* () -> i32: its place in the gang */ \
    /* After widen. A vector shift's count is below the width. A conversion between 32 and 64-bit lanes takes or */ \
    /* fills the lower half of the narrower vector. */ \
    X(pointer,      0, machine, number,    pure,          0, 0) /* () -> i64: an argument of the function */ \
    X(lanes,        0, machine, number,    pure,          0, 0) /* Program::tables[imm]; in a mask, 0 or ~0 */ \
    X(splat,        1, machine, none,      arith,         1, a) \
    X(first_lane,   1, machine, none,      arith,         1, a) \
    X(mask_bits,    1, machine, none,      pure,          1, 0) /* (vbool) -> i32 */ \
    X(ctz,          1, machine, none,      arith,         1, a == 0 ? n : std::countr_zero(a)) \
    X(half_of,      1, machine, number,    pure,          1, 0) /* the upper half, or half imm of a mask */ \
    X(join,         2, machine, none,      pure,          1, 0) /* two lower halves, or two vbool64 */ \
    X(permute,      2, machine, none,      pure,          1, 0) /* (vector, lane numbers) */ \
    X(shuffle,      3, machine, none,      pure,          1, 0) /* (vector, vector, lanes): numbers run on */ \
    /* A quad is 128 bits of a vector. A read or write of 16 bytes moves the first. */ \
    /* One of 32, 48 or 64 bytes moves four structs of words, and quad n of its value is their field n. */ \
    X(quad_of,      1, machine, number,    pure,          1, 0) /* its first quad is quad imm */ \
    X(insert_quad,  2, machine, number,    pure,          1, 0) /* with the second's first quad as quad imm */ \
    /* The address is base + index * scale + signed offset, with a scale of 1, 2, 4 or 8. Index and mask may be 0. */ \
    X(read,         3, machine, address,   0,             1, 0) /* (base, index, mask): lanes that are off read 0 */ \
    X(gather,       3, machine, address,   0,             20, 0) /* likewise, with a vector of signed indices */ \
    X(write,        4, machine, address,   effect,        1, 0) /* (base, index, mask, value) */ \
    X(fetch_add,    4, machine, address,   effect,        20, 0) /* (base, index, 0, value) */ \
    X(compare_swap, 4, machine, address,   effect,        20, 0) /* (base, index, expected, value) */ \
    /* Only on the way to SPIR-V: instruction number imm of a spirv::Forms, which no pass understands. A read may */ \
    /* see what any foreign_effect does. The cost keeps each in its branch, as it may be undefined elsewhere. */ \
    X(foreign,      1, machine, number,    pure | chained, 20, 0) \
    X(foreign_read, 1, machine, number,    chained,       20, 0) \
    X(foreign_effect, 1, machine, number,  output,        20, 0)
// clang-format on

enum class Op : uint8_t {
#define X(name, ...) name,
    HEDDLE_OPCODES(X)
#undef X
};

struct OpInfo {
    std::string_view name;
    uint8_t operands;
    Signature signature;
    Imm imm;
    uint8_t properties;
    uint8_t cost;
};

namespace property {
// Names that are C++ keywords end in an underscore, which the text form leaves out.
constexpr std::string_view spelling(std::string_view name) { return name.substr(0, name.find_last_not_of('_') + 1); }

inline constexpr OpInfo table[] = {
#define X(name, operands, signature, imm, properties, cost, meaning) \
    {spelling(#name), operands, Signature::signature, Imm::imm, properties, cost},
    HEDDLE_OPCODES(X)
#undef X
};
}  // namespace property

inline constexpr unsigned op_count = sizeof property::table / sizeof(OpInfo);

constexpr const OpInfo& info(Op op) { return property::table[static_cast<uint8_t>(op)]; }
constexpr bool has(Op op, uint8_t properties) { return (info(op).properties & properties) != 0; }
constexpr bool is_leaf(Op op) { return op == Op::constant || op == Op::undef; }
constexpr bool is_access(Op op) { return info(op).signature == Signature::access; }
constexpr bool is_atomic(Op op) { return op >= Op::atomic_add && op <= Op::atomic_cas; }
constexpr bool is_pairwise(Op op) { return op >= Op::pair_add && op <= Op::pair_umax; }
constexpr bool is_packed(Op op) { return is_pairwise(op) || op == Op::byte_dot; }
constexpr bool is_construct(Op op) { return op == Op::block || op == Op::if_ || op == Op::loop || op == Op::each; }
constexpr bool is_comparison(Op op) {
    return info(op).signature == Signature::compare_int || info(op).signature == Signature::compare_float;
}
constexpr bool is_image_operation(Op op) { return info(op).imm == Imm::image; }
constexpr bool takes_sampler(Op op) { return op == Op::image_sample || op == Op::image_gather; }
constexpr bool is_subgroup_operation(Op op) { return op >= Op::ballot && op <= Op::subgroup_prefix; }

// The operation by which an atomic combines the old value with its operand; nop for swap and cas.
constexpr Op atomic_operation(Op op) {
    constexpr Op ops[] = {Op::add,  Op::and_, Op::or_,  Op::xor_, Op::smin, Op::smax,
                          Op::umin, Op::umax, Op::fadd, Op::nop,  Op::nop};
    return ops[static_cast<uint8_t>(op) - static_cast<uint8_t>(Op::atomic_add)];
}

}  // namespace heddle
