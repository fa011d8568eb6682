// Random GLSL has what random IR lacks: vectors, structs, calls, switches and loops as glslang and spirv-opt write
// them.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "gpu/shaders.h"

namespace heddle::test {
namespace {

constexpr unsigned items = 8, outputs = 20;

class ShaderWriter {
public:
    explicit ShaderWriter(unsigned seed) : random_(seed) {}

    std::string write() {
        std::string text = fmt::format(R"(#version 450
            layout(local_size_x = {}) in;
            layout(binding = 0) buffer Data {{ int data[][{}]; }};
            layout(constant_id = 0) const int k = 3;
            struct S {{ int n; ivec2 pair; ivec4 rows[2]; }};
            #define own data[gl_LocalInvocationIndex]
            int total = 1;
            ivec4 table[3] = ivec4[](ivec4(1), ivec4(k), ivec4(2, 3, 4, 5));
        )",
                                       items, outputs);
        for (; functions_ < 3; ++functions_) {
            const std::string body = statements(2, "return a;");
            text +=
                fmt::format("int f{}(int a, inout ivec4 v, inout S s) {{ int b = a ^ 5; ivec4 w = v; {} return b; }}\n",
                            functions_, body);
        }
        return text + R"(void main() {
            int a = own[0], b = own[1];
            ivec4 v = ivec4(own[2], own[3], 1, 2), w = ivec4(b);
            S s = S(a, v.xy, ivec4[](v, w));
        )" + statements(3, "return;") +
               R"(
            ivec4 all[4] = ivec4[](v + table[a & 1], w, s.rows[0] + 3 * s.rows[1], ivec4(s.pair, s.n, a + 3 * b + total));
            for (int i = 0; i < 16; ++i) own[4 + i] += all[i / 4][i % 4];
        })";
    }

private:
    unsigned below(size_t n) { return random_() % n; }
    char one_of(std::string_view letters) { return letters[below(letters.size())]; }

    // Fills in one of the patterns: I is an int, V an ivec4, C a condition, X a component and N a small number.
    std::string fill(std::initializer_list<std::string_view> patterns, unsigned depth) {
        std::string text;
        for (const char c : patterns.begin()[below(patterns.size())]) {
            text += c == 'I'   ? number(depth)
                    : c == 'V' ? vector(depth)
                    : c == 'C' ? condition(depth)
                    : c == 'X' ? std::string(1, one_of("xyzw"))
                    : c == 'N' ? std::to_string(1 + below(8))
                               : std::string(1, c);
        }
        return text;
    }

    std::string number(unsigned depth) {
        if (depth == 0) return fill({"a", "b", "N", "(a + k)", "v.X", "w.X", "s.n", "s.pair.y", "total", "own[N]"}, 0);
        return fill({"(I + I)", "(I - I)", "(I * N)", "(I ^ I)", "(I >> N)", "(I / N)", "(I % N)", "(a - a / 7 * 7)",
                     "int(uint(I) / Nu)", "int(uint(I) >> Nu)", "min(I, I)", "(C ? I : I)", "V.X", "V.X", "V[I & 3]",
                     "I", "int(float(I & 255) * 0.75)"},
                    depth - 1);
    }

    std::string vector(unsigned depth) {
        if (depth == 0) return fill({"v", "w", "s.rows[0]", "s.rows[1]", "ivec4(N, 0, N, N)", "table[2]"}, 0);
        return fill({"V.XXXX", "(V + V)", "ivec4(I, I, I, I)", "ivec4(V.XX, I, I)", "ivec4(I, V.XXX)", "ivec4(I)",
                     "ivec4(v.X, w.X, v.X, w.X)", "ivec4(s.pair, V.XX)", "(C ? V : V)", "table[I & 1]", "V"},
                    depth - 1);
    }

    std::string condition(unsigned depth) {
        if (depth == 0) return fill({"((I & 1) == 0)", "(I < I)", "(uint(I) >= uint(I))", "(v.xy == w.xy)"}, 0);
        return fill({"(C && C)", "(C || C)", "!C", "(C == C)", "((I & 2) != 0)"}, depth - 1);
    }

    std::string statement(unsigned depth, const std::string& exit) {
        const auto inner = [&](const std::string& way_out) { return "{ " + statements(depth - 1, way_out) + "} "; };
        const std::string jump = std::array<std::string, 3>{exit, "break;", "continue;"}[below(3)];
        std::string text;
        switch (below(depth == 0 ? 7 : 12)) {
        case 0: return fill({"if (C) "}, 1) + exit;
        case 1:
            if (functions_ == 0) return "";
            return fmt::format("b += f{}(a, {}, s);", below(functions_), one_of("vw"));
        case 7: text = fill({"if (C) "}, 1); return text + inner(exit);
        case 8:
            text = fill({"if (C) "}, 1);
            text += inner(exit);
            return text + "else " + inner(exit);
        case 9:
            text = fill({"for (int i = 0; i < 3; ++i, a += i) ", "for (int i = I & 3; i > 0 && C; --i) "}, 0);
            return text + inner(jump);
        case 10: return "{ int i = 0; do " + inner(jump) + "while (++i < 2 && a != 7); }";
        case 11:
            text = fill({"switch (I & 3) { "}, 1);
            for (const char* label : {"case 0: ", "case 3: default: ", "case 1: "}) {
                text += label + inner(below(2) == 0 ? exit : "break;");
                text += below(3) != 0 ? "break; " : "";
            }
            return text + "}";
        default:
            return fill({"a = I;", "b += I;", "v = V;", "w = V;", "v.X = I;", "v.X = I; v.X = I; v.X = I;",
                         "w.zx = V.XX;", "s.pair.x = I;", "s.rows[1].X = I;", "s.rows[0] = V;", "total += I;",
                         "own[N] = I;", "table[I & 1].X = I;", "{ S old = s; s.n = I; if (C) s = old; }",
                         "s = C ? s : S(I, V.XX, ivec4[](V, V));"},
                        below(3));
        }
    }

    std::string statements(unsigned depth, const std::string& exit) {
        std::string text;
        for (unsigned count = 1 + depth + below(2); count > 0; --count) text += statement(depth, exit) + "\n";
        return text;
    }

    std::mt19937 random_;
    unsigned functions_ = 0;
};

// Leaves phis, inserts into nested composites, and returns merged into switches.
Spirv in_ssa_form(const Spirv& words) {
    spvtools::Optimizer optimiser(SPV_ENV_VULKAN_1_3);
    Spirv result;
    EXPECT_TRUE(optimiser.RegisterPassesFromFlags(
        {"--merge-return", "--ssa-rewrite", "--convert-local-access-chains", "--ssa-rewrite", "--merge-blocks"}));
    EXPECT_TRUE(optimiser.Run(words.data(), words.size(), &result));
    return result;
}

TEST(Optimiser, RandomShadersGiveTheSameResults) {
    const char* given = std::getenv("HEDDLE_TEST_SEEDS");
    for (unsigned seed = 0; seed < (given != nullptr ? std::stoul(given) : 40) && !HasFailure(); ++seed) {
        const std::string source = ShaderWriter(seed).write();
        SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, source));
        const Spirv words = glsl::compile(source, {.for_vulkan_1_1 = seed % 3 == 0});
        std::vector<int32_t> numbers(items * outputs);
        std::ranges::generate(numbers, std::mt19937(seed));
        Spirv result;
        ASSERT_NO_THROW(result = optimised(seed % 5 < 2 ? in_ssa_form(words) : words, static_cast<Level>(seed % 4)));
        EXPECT_EQ(results(result, numbers), results(words, numbers));
    }
}

}  // namespace
}  // namespace heddle::test
