// Plain C++, for the compiler to vectorise.
#include <algorithm>
#include <cmath>

#include "formula.h"
#include "peers.h"

// NOLINTBEGIN(*-incorrect-roundings): adding a half is what the kernels do
namespace bench {
namespace {

template <class Target, Target blend(uint32_t, Target)>
void blend_all(const Pixels& pixels) {
    const auto* __restrict source = static_cast<const uint32_t*>(pixels.source);
    auto* __restrict target = static_cast<Target*>(pixels.target);
    for (int i = 0, count = pixels.count(); i < count; ++i) target[i] = blend(source[i], target[i]);
}

float field(uint32_t pixel, int shift, int bits) { return static_cast<int32_t>(pixel >> shift & ((1U << bits) - 1)); }

uint32_t in_floats(uint32_t s, uint32_t t) {
    const float clear = 1 - (field(s, 24, 8) * (1 / 255.0F));
    uint32_t result = 0;
    for (int shift = 0; shift < 32; shift += 8)
        result |= (static_cast<int32_t>(field(s, shift, 8) + (field(t, shift, 8) * clear) + 0.5F) & 255U) << shift;
    return result;
}

uint32_t in_integers(uint32_t s, uint32_t t) {
    uint32_t result = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        const uint32_t rounded = ((t >> shift & 255) * (255 - (s >> 24))) + 128;
        result |= (rounded + (rounded >> 8)) >> 8 << shift;
    }
    return s + result;
}

uint32_t in_pairs(uint32_t s, uint32_t t) {
    const auto scaled = [&](uint32_t pair) {
        const uint32_t rounded = ((pair & 0xff00ff) * (255 - (s >> 24))) + 0x800080;
        return rounded + (rounded >> 8 & 0xff00ff);
    };
    return s + ((scaled(t) >> 8 & 0xff00ff) | (scaled(t >> 8) & 0xff00ff00));
}

uint16_t over_565(uint32_t s, uint16_t t) {
    const float clear = 1 - (field(s, 24, 8) * (1 / 255.0F));
    const auto channel = [&](int from, int shift, int bits) {
        const float most = (1 << bits) - 1;
        const float sum = (field(s, from, 8) * (1 / 255.0F)) + (field(t, shift, bits) * (1 / most) * clear);
        return static_cast<int32_t>((formula::min(sum, 1) * most) + 0.5F) << shift;
    };
    return channel(0, 11, 5) | channel(8, 5, 6) | channel(16, 0, 5);
}

uint8_t to_grey(float x) { return std::clamp(static_cast<int32_t>((x * 255) + 0.5F), 0, 255); }

void filter(const Pixels& pixels) {
    const auto [source, target, width, height] = pixels;
    for (int row = 0; row < height; ++row) {
        const auto* __restrict in = static_cast<const uint8_t*>(source) + (row * width);
        auto* __restrict out = static_cast<uint8_t*>(target) + (row * width);
        for (int i = 0; i < width; ++i) {
            const float v = in[i] * (1 / 255.0F), x = (i * (1.0F / width)) - 0.5F, y = (row * (1.0F / height)) - 0.5F;
            out[i] = to_grey((std::sqrt(v) * (1 - (2 * ((x * x) + (y * y))))) + (0.1F * std::abs(v - 0.5F)));
        }
    }
}

// Runs each step of the formula over a block of pixels that stays in the first-level cache, as NumExpr does.
class BlockInterpreter {
public:
    void operator()(const Pixels& pixels) {
        for (int row = 0; row < pixels.height; ++row) {
            for (int first = 0; first < pixels.width; first += block)
                run(pixels, row, first, std::min(block, pixels.width - first));
        }
    }

private:
    using Op = formula::Op;
    static constexpr int block = 256;
    struct alignas(64) Block {
        float values[block];
    };

    template <Op op>
    static void apply(float* a, const float* b, int count) {
        for (int i = 0; i < count; ++i) a[i] = formula::apply(op, a[i], formula::operands(op) == 2 ? b[i] : 0);
    }

    template <size_t... op>
    static constexpr auto loops(std::index_sequence<op...> /*all*/) {
        return std::array{apply<static_cast<Op>(op)>...};
    }

    void run(const Pixels& pixels, int row, int first, int count) {
        static constexpr auto table = loops(std::make_index_sequence<static_cast<size_t>(Op::divide) + 1>());
        const auto* __restrict in = static_cast<const uint8_t*>(pixels.source) + (row * pixels.width) + first;
        const float across = 1.0F / pixels.width;
        Block* top = stack_.data();
        for (const auto [op, number] : steps_) {
            top += 1 - formula::operands(op);
            float* __restrict to = top->values;
            if (op == Op::v) {
                for (int i = 0; i < count; ++i) to[i] = in[i] * (1 / 255.0F);
            } else if (op == Op::x) {
                for (int i = 0; i < count; ++i) to[i] = (first + i) * across;
            } else if (formula::operands(op) == 0) {
                std::fill_n(to, count, op == Op::y ? row * (1.0F / pixels.height) : number);
            } else {
                table[static_cast<size_t>(op)](to, top[1].values, count);
            }
        }
        auto* __restrict out = static_cast<uint8_t*>(pixels.target) + (row * pixels.width) + first;
        for (int i = 0; i < count; ++i) out[i] = to_grey(top->values[i]);
    }

    formula::Postfix steps_ = formula::Parser(formula_text).parse();
    std::vector<Block> stack_ = std::vector<Block>(steps_.size() + 2);
};

}  // namespace

Runner compiled_loop(Task task) {
    constexpr void (*loops[])(const Pixels&) = {blend_all<uint32_t, in_floats>, blend_all<uint32_t, in_integers>,
                                                blend_all<uint32_t, in_pairs>, blend_all<uint16_t, over_565>, filter};
    return loops[static_cast<size_t>(task)];
}

Runner block_interpreter() { return BlockInterpreter(); }

}  // namespace bench
// NOLINTEND(*-incorrect-roundings)
