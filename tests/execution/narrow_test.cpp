// Arithmetic that a back end may do on the bytes or halves of its lanes.
#include <fmt/format.h>

#include <bit>
#include <random>

#include "execution/execution.h"

namespace heddle::test {
namespace {

// A kernel of many formulas of one word, each stored in a row of its own, and what C++ makes of them.
class Formulas {
public:
    static constexpr uint32_t items = 128;
    struct Term {
        std::string name;
        Words values;
    };

    Formulas() : input_(scrambled(items)) { input_[0] = 0, input_[1] = ~0U; }

    Term word() const { return {"%x", input_}; }
    static Term number(uint32_t n) { return {std::to_string(n), Words(items, n)}; }

    Term apply(std::string_view op, const Term& a, const Term& b) {
        const Term result{fmt::format("%t{}", text_.size()), tabulate(items, [&](uint32_t i) {
                              const uint32_t x = a.values[i], y = b.values[i];
                              if (op == "shl" || op == "lshr") return op == "shl" ? x << y : x >> y;
                              if (op == "add" || op == "mul") return op == "add" ? x + y : x * y;
                              return op == "and" ? x & y : op == "or" ? x | y : std::rotl(x, static_cast<int>(y));
                          })};
        text_ += fmt::format("{} = {} {}, {}\n", result.name, op, a.name, b.name);
        return result;
    }
    Term apply(std::string_view op, const Term& a, uint32_t b) { return apply(op, a, number(b)); }

    void store(const Term& term) {
        text_ += fmt::format("store @out[%id * 4 + {}], {}\n", 4 * expected_.size(), term.name);
        expected_.insert(expected_.end(), term.values.begin(), term.values.end());
    }

    const std::string& text() const { return text_; }

    void check(const Kernel& kernel) {
        Words out(expected_.size());
        run(kernel, {items, 1, 1}, {input_, out});
        EXPECT_EQ(out, expected_) << text_;
    }

private:
    Words input_, expected_;
    std::string text_ = "@in = buffer slot=0\n@out = buffer slot=1\n%id = global_id.0\n%x:i32 = load @in[%id * 4]\n";
};

TEST_P(Execution, BytesAreMaskedMovedAndJoined) {
    std::mt19937 random(1);
    Formulas f;
    const auto moved = [&](Formulas::Term term) {
        constexpr uint32_t masks[] = {0xff, 0xff00, 0xff00ff, 0xff0000ff, 0xffffff00, 0x1ff};
        for (unsigned steps = random() % 3; steps-- > 0;) {
            const char* op = std::array{"and", "and", "shl", "lshr", "rotl"}[random() % 5];
            term = f.apply(op, term, *op == 'a' ? masks[random() % 6] : 8 * (1 + (random() % 3)));
        }
        return term;
    };
    for (unsigned i = 0; i < 150; ++i) {
        // The sum may just fit in one or two bytes, or just not.
        const Formulas::Term source =
            i % 2 == 0 ? f.word() : f.apply("add", f.apply("lshr", f.word(), i % 3 == 0 ? 17 : 25), 127 + (i % 4));
        const Formulas::Term first = moved(source);
        f.store(moved(f.apply("or", first, moved(source))));
    }
    f.check(compile(f.text()));
}

TEST_P(Execution, ShortProductsAndQuotients) {
    Formulas f;
    for (const uint32_t bits : {8, 9, 15, 16, 17}) {
        const Formulas::Term n = f.apply("lshr", f.word(), 32 - bits);
        for (const uint32_t mask : {1, 255, 511}) f.store(f.apply("mul", n, f.apply("and", f.word(), mask)));
        for (const uint32_t shift : {1, 8, 9, 16, 17}) {
            const uint32_t factor = (1U << shift) - 1;
            f.store(f.apply("lshr", f.apply("mul", n, factor), shift));
            f.store(f.apply("lshr", f.apply("mul", n, factor + 2), shift));
            f.store(f.apply("lshr", f.apply("add", n, f.apply("lshr", n, shift)), 8));
        }
    }
    f.check(compile(f.text()));
}

}  // namespace
}  // namespace heddle::test
