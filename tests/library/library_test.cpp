// Loading, dumps, the cache and misuse.
#include <atomic>
#include <latch>
#include <thread>
#include <utility>

#include "library/harness.h"

namespace {

constexpr std::string_view shader = R"(#version 450
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { float xs[]; };
layout(binding = 1) buffer Out { float ys[]; };
layout(push_constant) uniform Push { float scale; int shift; };
void main() { ys[gl_GlobalInvocationID.x] = xs[gl_GlobalInvocationID.x] * scale + shift; })";

TEST(Loading, GlslTakesArgumentsByPositionByNameOrAsABlock) {
    const Floats xs{1, 2, 3};
    Floats ys(3);
    const AnyKernel kernel = load_glsl(shader);
    EXPECT_EQ(kernel.group().size[0], 8);
    kernel(3, xs, ys, 2, 1);
    EXPECT_EQ(ys, (Floats{3, 5, 7}));
    kernel(3, xs, Argument("shift", -1), Argument("scale", 0.5), Argument("ys", ys));
    EXPECT_EQ(ys, (Floats{-0.5, 0, 0.5}));
    const struct {
        float scale = 10;
        int shift = 5;
    } push;
    kernel(3, xs, ys, std::span(&push, 1));
    EXPECT_EQ(ys, (Floats{15, 25, 35}));
}

TEST(Loading, AKernelsIrLoadsAgain) {
    const std::string text = compile("twice", [](Buffer<int32_t> xs, I32 by) { xs[index()] *= by; }).ir();
    everywhere([&](const Options& options) {
        Ints xs{1, 2, 3};
        const AnyKernel kernel = load_ir(text, options);
        kernel(3, xs, 2);
        EXPECT_EQ(xs, (Ints{2, 4, 6}));
        EXPECT_EQ(kernel.name(), "twice");
    });
}

TEST(Loading, SpirvIsValidatedAndRun) {
    // clang-format off
    std::vector<uint32_t> words{
        0x07230203, 0x10300, 0, 14, 0, 0x20011, 1, 0x3000e, 0, 1,  // Shader, GLSL450
        0x4000f, 5, 1, 'f', 0x60010, 1, 17, 1, 1, 1,               // entry point %1, with groups of one
        0x30047, 5, 2, 0x50048, 5, 0, 35, 0, 0x40047, 8, 34, 0, 0x40047, 8, 33, 0,
        0x20013, 2, 0x30021, 3, 2, 0x40015, 4, 32, 1, 0x3001e, 5, 4, 0x40020, 6, 12, 5, 0x40020, 7, 12, 4,
        0x4003b, 6, 8, 12, 0x4002b, 4, 9, 0, 0x4002b, 4, 10, 42,   // buffer { int } %8
        0x50036, 2, 1, 0, 3, 0x200f8, 11, 0x50041, 7, 12, 8, 9, 0x3003e, 12, 10, 0x100fd, 0x10038};
    // clang-format on
    Ints answer(1);
    load_spirv(words, {.name = "f"})(1, answer);
    EXPECT_EQ(answer[0], 42);
    expect_error("entry point", [&] { load_spirv(words, {.name = "g"}); });
    words[6] = 0;  // Shader becomes Matrix, which only the validator minds
    expect_error("invalid SPIR-V", [&] { load_spirv(words); });
    words.pop_back();
    expect_error("malformed SPIR-V", [&] { load_spirv(words); });
    expect_error("malformed SPIR-V", [&] { load_spirv({}); });
    expect_error("blur.comp:2", [] { load_glsl("#version 450\nvoid main() { x; }", {.name = "blur.comp"}); });
    expect_error("line 2", [] { load_ir("heddle-ir 1\nnonsense"); });
}

TEST(Dumps, MarkDeadAndHoistedValuesAndShowTheCode) {
    everywhere([](const Options& options) {
        const auto kernel = compile(options, [](Buffer<float> xs, F32 k) {
            [[maybe_unused]] const F32 unused = exp(k);
            xs[index()] = sqrt(k) / F32(index());
        });
        const std::string text = kernel.ir();
        const auto note = [&](const char* operation) {
            const size_t start = text.find(operation), end = text.find('\n', start), mark = text.find('#', start);
            return start == text.npos ? "absent" : mark < end ? text.substr(mark + 2, end - mark - 2) : "";
        };
        EXPECT_EQ(note("exp"), "dead") << text;
        EXPECT_EQ(note("sqrt"), options.level == Level::none ? "" : "hoisted") << text;
        EXPECT_EQ(note("fdiv"), "") << text;
        EXPECT_EQ(note("load @1"), "absent") << text;
        const char* root = options.target == TargetKind::interpreter ? "= sqrt"
                           : options.target == TargetKind::neon      ? "fsqrt"
                                                                     : "vsqrtps";
        EXPECT_NE(kernel.assembly().find(root), std::string::npos);
        EXPECT_NE(compile_function(options, [](F32 x) { return sqrt(x); }).assembly().find(root), std::string::npos);
    });
}

TEST(Caches, DropWhatWasUsedLongestAgo) {
    Cache<std::string, int> cache(2);
    int made = 0;
    Ints got;
    for (const char* key : {"a", "b", "a", "c", "a", "b"}) got.push_back(cache.get(key, [&] { return ++made; }));
    EXPECT_EQ(got, (Ints{1, 2, 1, 3, 1, 4}));
    EXPECT_EQ(cache.size(), 2);
    expect_error("no", [&] { cache.get("d", []() -> int { throw Error("no"); }); });
    expect_error("that it is making", [&] { cache.get("d", [&] { return cache.get("d", [] { return 0; }); }); });
    EXPECT_EQ(cache.get("d", [&] { return cache.get("b", [] { return 0; }); }), 4);
    cache.clear();
    EXPECT_EQ(cache.size(), 0);
}

TEST(Caches, ThreadsCompileAtOnceAndEachKeyOnce) {
    constexpr int keys = 4;
    Cache<int, Kernel<Buffer<int32_t>>> cache(keys);
    std::atomic<int> made;
    std::latch all_inside(keys);  // it would never open under a lock around building
    std::vector<std::jthread> threads;
    for (int n = 0; n < 3 * keys; ++n) {
        threads.emplace_back([&, key = n % keys] {
            Ints xs(100, 1);
            cache.get(key, [&] {
                return compile("add", [&](Buffer<int32_t> v) {
                    ++made;
                    all_inside.arrive_and_wait();
                    v[index()] += key;
                });
            })(xs.size(), xs);
            EXPECT_EQ(xs, Ints(100, 1 + key));
        });
    }
    threads.clear();
    EXPECT_EQ(made, keys);
}

void expect_refused(std::string_view words, const std::function<void()>& body) {
    expect_error(words, [&] { compile("wrong", [&] { body(); }); });
}

TEST(Misuse, ValuesStayInTheirKernelAndScope) {
    expect_error("outside the lambda", [] { index(); });
    std::optional<I32> kept;
    std::optional<Buffer<float>> buffer;
    compile("first", [&](Buffer<float> xs) { kept = index(), buffer = xs; });
    expect_refused("wrong: a value from another kernel", [&] { *kept + 1; });
    expect_refused("a buffer or array from another kernel", [&] { (*buffer)[0] = 1; });
    expect_refused("inner: a value from another kernel", [] {
        const I32 outer = index();
        compile("inner", [&] { outer + 1; });
    });
    expect_refused("a value made inside the If at " __FILE__, [] {
        std::vector<I32> values;
        If(index() > 0) values.emplace_back(1);
        Else values[0] + 1;
    });
    expect_refused("made inside the loop at " __FILE__, [] {
        std::vector<I32> values;
        for (const I32 i : range(3)) values.push_back(i);
        values[0] = 1;
    });
}

TEST(Misuse, StatementsNeedTheirPlace) {
    expect_refused("jumped out of the If at", [] { If(index() > 0) return; });
    expect_refused("jumped out of the loop at", [] { While(index() > 0) break; });
    expect_refused("Break is not inside", Break);
    expect_refused("Continue is not inside", [] { If(index() > 0) Continue(); });
    expect_refused("Yield is only for coroutines", [] { Yield(1); });
    expect_refused("Return takes a value only", [] { Return(index()); });
    expect_refused("only a function or coroutine can call", [] { call([] {}); });
    expect_refused("has an address only", [] { Array<int>(1).data(); });
    expect_refused("needs groups", [] { shuffle(index(), 0); });
    expect_refused("does not match its 1 values", [] { print("{} {}", 1); });
    expect_refused("cannot show a value of type I32 as {:n}", [] { print("{:n}", 1); });
    expect_error("only for kernels", [] { compile_function("f", [] { return index(); }); });
    expect_error("type I32, where the result's type is F32",
                 [] { compile_coroutine<float>("f", [](I32 x) { Yield(x); }); });
    expect_error("Return needs a value", [] { compile_function("f", [](I32 x) { return Return(), x; }); });
    expect_error("no parameters of its own", [] { compile("k", [](I32) { parameter<I32>(); }); });
}

void nest(int depth) { If(index() > depth) nest(depth + 1); }

TEST(Misuse, LimitsAreStated) {
    expect_refused("300 does not fit in U8", [] { U8(1) + 300; });
    expect_refused("an axis is 0, 1 or 2", [] { index(3); });
    expect_refused("no such component", [] { F32x2()[2]; });
    expect_refused("the Arrays take more than", [] { const Array<double> huge(SIZE_MAX / 4); });
    expect_refused("the Shared arrays take more than", [] { const Shared<char> first(1 << 20), second(1); });
    expect_refused("nested more than 512 deep", [] { nest(0); });
    expect_refused("the parameters take more than", [] { parameter<Uniform<std::array<char, 5000>>>(); });
    expect_error("from 1 to 1024 work-items", [] { compile({.group = {64, 32}}, [] {}); });
}

TEST(Misuse, LaunchesAreChecked) {
    const AnyKernel kernel = load_glsl(shader, {.name = "scale"});
    Floats xs(3);
    Ints ints(3);
    expect_error("scale: argument 'shift': it is missing", [&] { kernel(3, xs, xs, 1); });
    expect_error("takes 4 arguments, not 5", [&] { kernel(3, xs, xs, 1, 1, 1); });
    expect_error("a buffer of I32 is given where one of F32", [&] { kernel(3, ints, xs, 1, 1); });
    expect_error("'ys': it is const", [&] { kernel(3, xs, std::as_const(xs), 1, 1); });
    expect_error("where a buffer is needed", [&] { kernel(3, xs, xs.data(), 1, 1); });
    expect_error("a buffer is given where F32", [&] { kernel(3, xs, xs, xs, 1); });
    expect_error("type F64 is given where I32", [&] { kernel(3, xs, xs, 1, 1.5); });
    expect_error("no parameter named 'size'", [&] { kernel(3, xs, xs, 1, Argument("size", 1)); });
    expect_error("'scale': it is given twice", [&] { kernel(3, xs, xs, 1, Argument("scale", 1)); });
    expect_error("of 8 bytes, not 4", [&] { kernel(3, xs, xs, std::span(xs).first(1)); });
    expect_error("not -1", [&] { kernel(-1, xs, xs, 1, 1); });
    expect_error("work-items along each axis", [&] { kernel({1, 1U << 31}, xs, xs, 1, 1); });
    expect_error("at most 2147483647 bytes", [&] { kernel(3, std::span(xs.data(), 1 << 29), xs, 1, 1); });
    const auto typed = compile({.name = "typed", .group = 1000}, [](Uniform<int8_t>, Buffer<float>) {});
    expect_error("argument 2: a buffer has at most", [&] { typed(3, 1, {xs.data(), 1 << 29}); });
    expect_error("argument 2: it has a size but no memory", [&] { typed(3, 1, {std::vector<float>().data(), 1}); });
    expect_error("not -1", [&] { typed(-1, 1, xs); });
    expect_error("from 0 to 2147482000 work-items", [&] { typed(2147482001, 1, xs); });
    const auto rectangle = compile("rectangle", [](Buffer2D<float>) {});
    expect_error("argument 1: its stride of 2", [&] { rectangle(1, {xs.data(), 3, 1, 2}); });
    expect_error("at most 2147483647 bytes", [&] { rectangle(1, {xs.data(), 2, SIZE_MAX / 2}); });
    expect_error("must be a View2D", [&] { AnyKernel{rectangle}(1, xs); });
}

}  // namespace
