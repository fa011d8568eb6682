#include "ir/builder.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "ir/error.h"
#include "ir/evaluate.h"
#include "ir/text.h"
#include "ir/validate.h"

namespace heddle {
namespace {

class Building : public testing::Test {
protected:
    std::string code() {
        const Program program = b.finish();
        validate(program);
        const std::string text = print(program);
        return text.substr(text.find("\n\n") + 2);
    }

    Value load(MemoryId memory, uint8_t flags = 0) { return b.load(Type::i32, {memory, x, 4}, flags); }
    void store(Value value) { b.store({out, x, 4}, value); }
    Value small() { return b.op_imm(Op::ult, x, 5); }

    Builder b{{8, 2, 1}};
    MemoryId out = b.add_memory({});
    Value x = b.id(Op::global_id);
};

TEST_F(Building, KnowsACountOfOnesThatIsSpelledOut) {
    const auto count = [&](uint32_t last_mask) {
        const Value pairs = b.op(Op::sub, x, b.op_imm(Op::and_, b.op_imm(Op::lshr, x, 1), 0x55555555));
        const Value low = b.op_imm(Op::and_, pairs, 0x33333333);
        const Value fours = b.op(Op::add, low, b.op_imm(Op::and_, b.op_imm(Op::lshr, pairs, 2), 0x33333333));
        const Value bytes = b.op_imm(Op::and_, b.op(Op::add, fours, b.op_imm(Op::lshr, fours, 4)), last_mask);
        return b.op_imm(Op::lshr, b.op_imm(Op::mul, bytes, 0x01010101), 24);
    };
    EXPECT_EQ(count(0x0f0f0f0f), b.op(Op::popcount, x));
    EXPECT_NE(count(0x070f0f0f), b.op(Op::popcount, x));
}

TEST_F(Building, FoldsConstants) {
    const auto fold = [&](Op op, Type type, uint64_t left, uint64_t right) {
        const Value v = b.op(op, b.constant(type, left), info(op).operands == 2 ? b.constant(type, right) : 0);
        EXPECT_EQ(b[v].op, Op::constant);
        return b[v].imm;
    };
    EXPECT_EQ(fold(Op::add, Type::i8, 200, 100), 44);
    EXPECT_EQ(fold(Op::udiv, Type::i16, 9, 0), 0xffff);
    EXPECT_EQ(fold(Op::sdiv, Type::i64, 1ULL << 63, ~0ULL), 1ULL << 63);
    EXPECT_EQ(fold(Op::srem, Type::i32, -7, 2), 0xffffffff);
    EXPECT_EQ(fold(Op::ashr, Type::i8, 0x80, 9), 0xc0);
    EXPECT_EQ(fold(Op::rotl, Type::i16, 0x8001, 1), 3);
    EXPECT_EQ(fold(Op::smulhi, Type::i64, -2, 3), ~0ULL);
    EXPECT_EQ(fold(Op::clz, Type::i16, 0, 0), 16);
    EXPECT_EQ(fold(Op::bit_reverse, Type::i8, 3, 0), 0xc0);
    EXPECT_EQ(fold(Op::fadd, Type::f16, 0x7bff, 0x4c00), 0x7c00) << "65504 + 16 rounds to infinity";
    EXPECT_EQ(fold(Op::fmul, Type::f16, 3, 0x3800), 2) << "half of three denormal steps rounds to even";
    EXPECT_EQ(fold(Op::fmin, Type::f32, 0x7fc00000, 0x3f800000), 0x3f800000);
}

TEST_F(Building, MergesEqualValuesWhileTheyAreVisible) {
    const Value y = b.id(Op::global_id, 1);
    EXPECT_EQ(b.op(Op::mul, x, y), b.op(Op::mul, y, x));
    EXPECT_NE(b.op(Op::sub, x, y), b.op(Op::sub, y, x));
    b.begin_if(small());
    const Value inner = b.op(Op::xor_, x, y);
    EXPECT_EQ(b.id(Op::global_id), x);
    b.begin_else();
    EXPECT_NE(b.op(Op::xor_, x, y), inner);
    b.end();
    EXPECT_FALSE(b.visible(inner));
}

TEST_F(Building, MergesLoadsUntilSomethingMayHaveWritten) {
    const MemoryId alias = b.add_memory({.slot = 1}), apart = b.add_memory({.slot = 2, .disjoint = true});
    const MemoryId uniform = b.add_memory({.space = Space::uniform, .slot = 3});
    const Value aliased = load(alias), separate = load(apart), fixed = load(uniform);
    EXPECT_EQ(load(alias), aliased);
    EXPECT_NE(load(alias, flag::volatile_), load(alias, flag::volatile_));
    store(x);
    EXPECT_NE(load(alias), aliased);
    EXPECT_EQ(load(apart), separate);
    b.barrier();
    const Value before_loop = load(apart);
    EXPECT_NE(before_loop, separate);
    b.begin_loop();
    EXPECT_NE(load(apart), before_loop);
    EXPECT_EQ(load(uniform), fixed);
}

TEST_F(Building, RecognisesTheGlobalId) {
    EXPECT_EQ(b.op(Op::add, b.op_imm(Op::mul, b.id(Op::group_id), 8), b.id(Op::local_id)), x);
    EXPECT_NE(b.op(Op::add, b.op_imm(Op::mul, b.id(Op::group_id), 4), b.id(Op::local_id)), x);
    EXPECT_EQ(b.id(Op::local_id, 2), b.i32(0));
}

TEST_F(Building, KeepsOneArmOfAConstantIf) {
    for (const bool condition : {true, false}) {
        b.begin_if(b.boolean(condition));
        store(b.i32(1));
        b.begin_else(std::array{b.i32(2)});
        store(b.i32(3));
        store(b.end(std::array{b.i32(4)})[0]);
    }
    EXPECT_EQ(
        code(),
        "%1:i32 = global_id.0\nstore @0[%1 * 4], 1\nstore @0[%1 * 4], 2\nstore @0[%1 * 4], 3\nstore @0[%1 * 4], 4\n");
}

TEST_F(Building, TurnsAnIfThatOnlyPassesValuesIntoASelect) {
    b.begin_if(small());
    b.begin_else(std::array{x});
    store(b.end(std::array{b.i32(9)})[0]);
    EXPECT_EQ(code(), "%1:i32 = global_id.0\n%2:bool = ult %1, 5\n%3:i32 = select %2, %1, 9\nstore @0[%1 * 4], %3\n");
}

TEST_F(Building, FlattensTheElseOfAnEarlyExitAndDropsWhatIsUnreachable) {
    const Label body = b.begin_block();
    b.begin_if(small());
    b.break_to(body);
    store(b.op(Op::clz, x));
    b.begin_else();
    const Value count = b.op(Op::popcount, x);
    b.end();
    store(count);
    b.end();
    EXPECT_EQ(code(),
              "%1:i32 = global_id.0\nblock $1 {\n    %2:bool = ult %1, 5\n    if %2 {\n        break $1\n    }\n"
              "    %3:i32 = popcount %1\n    store @0[%1 * 4], %3\n}\n");
}

TEST_F(Building, RefusesEndlessNesting) { EXPECT_THROW(for (;;) b.begin_block(), Error); }

// Builds one random expression twice, and follows the value of every instruction for one set of inputs.
class Twins {
public:
    explicit Twins(unsigned seed) : random_(seed) {
        const Type integer = int_type(8 << below(4)), floating = float_type(16 << below(3));
        for (const Type type : {integer, integer, floating, floating, Type::b1, Type::b1}) {
            const uint64_t bits = edge(type);
            for (Side& side : sides_) {
                side.values.push_back(side.b.get(side.b.var(side.b.undef(type))));
                side.bits.resize(side.b.program().size());
                side.bits.back() = bits;
            }
        }
    }

    // False if the two builders disagree on the new value.
    bool grow() {
        Builder& plain = sides_[0].b;
        Inst inst{.op = static_cast<Op>(below(op_count))};
        if (below(2) == 0)
            inst.op = std::array{Op::add,  Op::sub,  Op::mul,    Op::shl,  Op::lshr,
                                 Op::and_, Op::xor_, Op::select, Op::udiv, Op::slt}[below(10)];
        if (!has(inst.op, property::folds) || info(inst.op).signature == Signature::machine) return true;
        std::array<size_t, 3> picks{};
        for (int attempt = 0; attempt < 20; ++attempt) {
            for (unsigned i = 0; i < info(inst.op).operands; ++i) inst.args[i] = sides_[0].values[picks[i] = pick()];
            inst.type = info(inst.op).operands == 1 && below(2) == 0 ? static_cast<Type>(1 + below(8))
                        : is_comparison(inst.op) ? Type::b1
                                                 : plain.type(inst.args[inst.op == Op::select ? 1 : 0]);
            if (signature_fault(plain.program(), inst) == nullptr) return append(inst, picks);
        }
        return true;
    }

    const Program& program(unsigned side) const { return sides_[side].b.program(); }

private:
    struct Side {
        Builder b;
        std::vector<Value> values{};
        std::vector<uint64_t> bits{};
    };

    unsigned below(size_t n) { return random_() % n; }

    uint64_t edge(Type type) {
        if (is_float(type))
            return float_bits(type,
                              std::array<double, 10>{0, -0.0, 1, -1, 0.25, 4096, 3, 1e-7, INFINITY, NAN}[below(10)]);
        const uint64_t n = 1 + below(3),
                       choices[] = {0, n, n, 0 - n, bit_width(type) - n, 1ULL << n, sign_bit(type), random_()};
        return choices[below(8)] & all_ones(type);
    }

    size_t pick() {
        const size_t count = sides_[0].values.size(), recent = count - 1 - below(below(3) == 0 ? count : 4);
        if (below(4) != 0) return recent;
        const Type type = sides_[0].b.type(sides_[0].values[recent]);
        const uint64_t bits = edge(type);
        for (Side& side : sides_) side.values.push_back(side.b.constant(type, bits));
        return count;
    }

    bool append(Inst inst, const std::array<size_t, 3>& picks) {
        for (Side& side : sides_) {
            for (unsigned i = 0; i < info(inst.op).operands; ++i) inst.args[i] = side.values[picks[i]];
            side.values.push_back(side.b.append(inst));
            for (auto v = static_cast<Value>(side.bits.size()); v < side.b.program().size(); ++v) {
                const Inst& made = side.b[v];
                const auto [x, y, z, unused] = made.args;
                side.bits.push_back(
                    made.op == Op::constant
                        ? made.imm
                        : evaluator(made.op)(made.type, side.b.type(x), side.bits[x], side.bits[y], side.bits[z]));
            }
        }
        uint64_t& plain = sides_[0].bits[sides_[0].values.back()];
        const uint64_t simplified = sides_[1].bits[sides_[1].values.back()];
        const auto is_nan = [&](uint64_t bits) {
            return is_float(inst.type) && std::isnan(float_value(inst.type, bits));
        };
        if (plain != simplified && is_nan(plain) && is_nan(simplified)) {
            for (Side& side : sides_) side.values.pop_back();
            return true;
        }
        return plain == simplified;
    }

    std::mt19937_64 random_;
    std::array<Side, 2> sides_{Side{Builder({1, 1, 1}, Builder::Mode::verbatim)}, Side{Builder()}};
};

TEST(Peepholes, KeepEveryValue) {
    size_t plain = 0, simplified = 0;
    for (unsigned seed = 0; seed < 10000; ++seed) {
        Twins twins(seed);
        for (int step = 0; step < 40; ++step) {
            ASSERT_TRUE(twins.grow()) << "seed " << seed << '\n' << print(twins.program(0)) << print(twins.program(1));
        }
        validate(twins.program(1));
        plain += number_values(twins.program(0)).back();
        simplified += number_values(twins.program(1)).back();
    }
    EXPECT_LT(simplified, plain);
}

}  // namespace
}  // namespace heddle
