// Times the embedded language against g++ and Halide, on one thread. docs/library.md has the results.
#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <numeric>
#include <random>

#include "blitter.h"
#include "composite.h"
#include "formula.h"
#include "peers.h"

namespace bench {
namespace {

using namespace heddle;
using Clock = std::chrono::steady_clock;

// Heddle compiles a kernel again while it runs. The race is for the code that it ends with.
constexpr std::chrono::milliseconds tuning_time(400);

// Nanoseconds for each action: the median over batches of a millisecond or more, in a shuffled order.
std::vector<double> median_times(const std::vector<std::function<void()>>& actions, int rounds = 41) {
    const auto batch = [](const std::function<void()>& action, int count) {
        const auto start = Clock::now();
        for (int i = 0; i < count; ++i) action();
        return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
    };
    std::vector<int> counts;
    for (const auto& action : actions) {
        int& count = counts.emplace_back(1);
        // The lesser of two, since a batch may be interrupted.
        while (std::min(batch(action, count), batch(action, count)) < 1e6) count *= 2;
    }
    std::vector<std::vector<double>> times(actions.size());
    std::vector<size_t> order(actions.size());
    std::iota(order.begin(), order.end(), 0);
    std::mt19937 random(1);
    for (int round = 0; round < rounds; ++round) {
        std::ranges::shuffle(order, random);
        for (const size_t i : order) times[i].push_back(batch(actions[i], counts[i]) / counts[i]);
    }
    std::vector<double> medians;
    for (std::vector<double>& list : times) {
        std::ranges::sort(list);
        medians.push_back(list[list.size() / 2]);
    }
    return medians;
}

template <class Source, class Target>
Runner runner(const Kernel<Buffer<const Source>, Buffer<Target>>& kernel, Task task) {
    const size_t source_size = task == Task::blit ? 4 : 1, target_size = task == Task::blit ? 2 : 1;
    return [=](const Pixels& p) {
        kernel(task == Task::formula ? Grid(p.width, p.height) : Grid(p.count()),
               {static_cast<const Source*>(p.source), p.count() * source_size},
               {static_cast<Target*>(p.target), p.count() * target_size});
    };
}

// Both peers fuse multiplications and additions, so Heddle may too.
Runner heddle_kernel(Task task) {
    if (task == Task::blit)
        return runner(blit::compile_blitter({blit::rgba8888, blit::rgb565, blit::Blend::over}), task);
    if (task == Task::formula)
        return runner(formula::compile_filter(formula::Parser(formula_text).parse(), Math::fast), task);
    const auto body = task == Task::floats     ? composite::in_floats
                      : task == Task::integers ? composite::in_integers
                                               : composite::in_pairs;
    return runner(compile({.math = Math::fast}, body), task);
}

// Rounding may differ by one step in a channel, but only seldom.
void check_agreement(const std::vector<Runner>& runners, const std::vector<uint32_t>& source) {
    std::vector<std::vector<uint32_t>> results;
    for (const Runner& run : runners) {
        std::vector<uint32_t>& target = results.emplace_back(source.rbegin(), source.rbegin() + 4096);
        run({source.data(), target.data(), 256, 16});
        int different = 0;
        for (size_t i = 0; i < target.size(); ++i) different += target[i] != results[0][i] ? 1 : 0;
        if (different > 8)
            throw std::runtime_error(
                fmt::format("peer {} differs from Heddle in {} words", results.size() - 1, different));
    }
}

void race_examples() {
    constexpr const char* names[] = {"over, floats", "over, integers", "over, pairs", "blit to 565", "formula"};
    constexpr std::pair<int, int> sizes[] = {{16, 1}, {256, 16}, {4096, 4096}};
    std::mt19937 random(1);
    std::vector<uint32_t> source(4096 * 4096), target(source.size());
    for (uint32_t& pixel : source) pixel = (random() & 0x7f7f7f7f) | 0x7f000000 | (random() & 0x80000000);
    fmt::print("\nA peer's column is its time divided by Heddle's.\n\n");
    fmt::print("| Kernel | Elements | Heddle, ns | g++ | Halide | Block interpreter |\n|---|--:|--:|--:|--:|--:|\n");
    for (size_t number = 0; number < std::size(names); ++number) {
        const auto task = static_cast<Task>(number);
        std::vector<Runner> runners{heddle_kernel(task), compiled_loop(task), halide_pipeline(task)};
        if (task == Task::formula) runners.push_back(block_interpreter());
        check_agreement(runners, source);
        for (const auto& [width, height] : sizes) {
            const Pixels pixels{source.data(), target.data(), width, height};
            std::vector<std::function<void()>> actions;
            for (const Runner& run : runners) actions.emplace_back([&] { run(pixels); });
            for (const auto start = Clock::now(); Clock::now() - start < tuning_time;) actions[0]();
            const std::vector<double> times = median_times(actions);
            fmt::print("| {} | {} | {:.0f} |", names[number], pixels.count(), times[0]);
            for (size_t i = 1; i < times.size(); ++i) fmt::print(" {:.2f} |", times[i] / times[0]);
            fmt::print("{}\n", times.size() == 3 ? " |" : "");
        }
    }
}

void time_compiles_and_calls() {
    const auto compile_fifty = [] {
        return compile("fifty", [](Buffer<const float> in, Buffer<float> out) {
            out[index()] = fifty_operations<F32>(in[index()]);
        });
    };
    const double heddle = median_times({compile_fifty}, 101)[0],
                 halide = median_times({compile_fifty_with_halide}, 9)[0];
    fmt::print("| What | Time |\n|---|--:|\n| Compile 50 operations | {:.0f} us |\n", heddle / 1e3);
    fmt::print("| The same with Halide | {:.0f} us ({:.0f} times as long) |\n", halide / 1e3, halide / heddle);

    std::vector<float> xs(16, 0.5F), ys(16);
    const auto fifty = compile_fifty();
    const auto scale = compile(
        "scale", [](Buffer<float> v, Uniform<float> k) { v[index()] = select(v[index()] > 0, v[index()] * k, 0); });
    const auto function = compile_function("line", [](F32 x) { return (x * 0.5F) + 1; });
    Stream<int32_t> stream = compile_coroutine<int32_t>("count", [] { For(I32 i = 0, true, ++i) Yield(i); })();
    const std::vector<double> times = median_times(
        {[&] { scale(16, xs, 1); }, [&] { fifty(16, xs, ys); }, [&] { function(1); }, [&] { stream.await(); }});
    constexpr const char* calls[] = {"Launch 3 operations on 16 elements", "Launch 50 operations on 16 elements",
                                     "Call a function", "Resume a coroutine"};
    for (size_t i = 0; i < times.size(); ++i) fmt::print("| {} | {:.1f} ns |\n", calls[i], times[i]);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
    const std::string_view part = argc == 2 ? argv[1] : "";
    if (argc > 1 && part != "calls" && part != "examples")
        throw std::runtime_error("give `calls`, `examples` or nothing");
    setenv("HEDDLE_THREADS", "1", 1);
    if (part != "examples") bench::time_compiles_and_calls();
    if (part != "calls") bench::race_examples();
} catch (const std::exception& error) {
    fmt::print(stderr, "heddle-bench-library: {}\n", error.what());
    return 1;
}
