// An image filter from a formula of v, the pixel's grey level, and x and y, its place. All three run from 0 to 1.
#pragma once
#include <heddle/heddle.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

namespace formula {

// clang-format off
enum class Op : uint8_t { number, v, x, y, negate, abs, sqrt, exp, log, sin, cos, min, max, pow, add, subtract, multiply, divide };
inline constexpr std::string_view names[] = {"", "v", "x", "y", "-", "abs", "sqrt", "exp", "log", "sin", "cos", "min", "max", "pow"};
// clang-format on

constexpr int operands(Op op) { return op < Op::negate ? 0 : op < Op::min ? 1 : 2; }

struct Step {
    Op op;
    float number = 0;
};
using Postfix = std::vector<Step>;

class Parser {
public:
    explicit Parser(std::string_view text) : text_(text) {}

    Postfix parse() {
        sum();
        if (!rest().empty()) fail("an operator");
        return steps_;
    }

private:
    [[noreturn]] void fail(const std::string& wanted) const {
        throw std::runtime_error("expected " + wanted + " at column " + std::to_string(at_ + 1) + " of the formula");
    }

    std::string_view rest() {
        at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
        return text_.substr(at_);
    }

    bool accept(std::string_view word) {
        if (!rest().starts_with(word)) return false;
        at_ += word.size();
        return true;
    }

    void expect(const std::string& word) {
        if (!accept(word)) fail("'" + word + "'");
    }

    void sum() {
        product();
        for (bool adds = false; (adds = accept("+")) || accept("-");) {
            product();
            steps_.push_back({adds ? Op::add : Op::subtract});
        }
    }

    void product() {
        factor();
        for (bool multiplies = false; (multiplies = accept("*")) || accept("/");) {
            factor();
            steps_.push_back({multiplies ? Op::multiply : Op::divide});
        }
    }

    void bracketed(int count) {
        for (int i = 0; i < count; ++i) {
            expect(i == 0 ? "(" : ",");
            sum();
        }
        if (count != 0) expect(")");
    }

    void factor() {
        if (++depth_ > 200) fail("less nesting");
        const auto* name =
            std::find_if(names + 1, std::end(names), [&](std::string_view word) { return accept(word); });
        if (name != std::end(names)) {
            const auto op = static_cast<Op>(name - names);
            op == Op::negate ? factor() : bracketed(operands(op));
            steps_.push_back({op});
        } else if (rest().starts_with('(')) {
            bracketed(1);
        } else {
            const auto [end, error] =
                std::from_chars(text_.data() + at_, text_.data() + text_.size(), steps_.emplace_back().number);
            if (error != std::errc()) fail("a number, v, x, y or a function");
            at_ = end - text_.data();
        }
        --depth_;
    }

    const std::string_view text_;
    size_t at_ = 0;
    int depth_ = 0;
    Postfix steps_;
};

// As in kernels, these give b if either is NaN.
inline float min(float a, float b) { return a < b ? a : b; }
inline float max(float a, float b) { return a > b ? a : b; }

// With floats this computes, and with heddle::F32 it compiles.
template <class T>
T apply(Op op, const T& a, const T& b) {
    using std::abs, std::sqrt, std::exp, std::log, std::sin, std::cos, std::pow;
    switch (op) {
    case Op::negate: return -a;
    case Op::abs: return abs(a);
    case Op::sqrt: return sqrt(a);
    case Op::exp: return exp(a);
    case Op::log: return log(a);
    case Op::sin: return sin(a);
    case Op::cos: return cos(a);
    case Op::min: return min(a, b);
    case Op::max: return max(a, b);
    case Op::pow: return pow(a, b);
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    default: return a / b;
    }
}

template <class T>
T evaluate(const Postfix& steps, const T& v, const T& x, const T& y) {
    std::vector<T> stack;
    for (const auto [op, number] : steps) {
        if (operands(op) == 0) {
            stack.push_back(op == Op::v ? v : op == Op::x ? x : op == Op::y ? y : T(number));
        } else {
            T& first = stack[stack.size() - operands(op)];
            first = formula::apply(op, first, stack.back());
            if (operands(op) == 2) stack.pop_back();
        }
    }
    return stack.back();
}

inline auto compile_filter(const Postfix& steps, heddle::Math math = heddle::Math::strict) {
    using namespace heddle;
    return compile({.name = "formula", .math = math}, [&](Buffer<const uint8_t> in, Buffer<uint8_t> out) {
        const I32 x = index(0), y = index(1), i = (y * count(0)) + x;
        const F32 grey =
            evaluate(steps, F32(in[i]) * (1 / 255.0F), F32(x) * (1 / F32(count(0))), F32(y) * (1 / F32(count(1))));
        out[i] = saturate<U8>((grey * 255) + 0.5F);
    });
}

}  // namespace formula
