// Each interface under many threads, and over many cycles. HEDDLE_TEST_CYCLES sets their number.
#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <future>
#include <latch>

#include "runtime/settings.h"
#include "stress/client.h"
#include "support/scratch_folder.h"

namespace heddle::test {
namespace {

constexpr uint32_t few = group_size;

// Enough work-items to be shared between threads.
uint32_t many() { return settings().compile.target == TargetKind::interpreter ? 1 << 11 : 1 << 18; }

bool scales(const Launch& launch, uint32_t count, uint32_t factor) {
    std::vector<uint32_t> words(count + 1, 7);
    launch(words, factor);
    return std::count(words.begin(), words.end() - 1, 7 * factor) == count && words.back() == 7 + count;
}

// Neighbouring mappings merge, so their number alone would hide a leak.
struct Footprint {
    static long entries(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

    Footprint() {
        std::ifstream maps("/proc/self/maps");
        unsigned long begin = 0, end = 0;
        char dash = 0;
        for (std::string rest; std::getline(maps >> std::hex >> begin >> dash >> end, rest); ++mappings)
            mapped_bytes += static_cast<long>(end - begin);
    }

    long heap_bytes = static_cast<long>(mallinfo2().uordblks), mapped_bytes = 0, mappings = 0;
    long threads = entries("/proc/self/task"), files = entries("/proc/self/fd");
};

// Caches and pools fill in the first cycles. After that, a leak of a page or of the smallest allocation would show.
void expect_flat(int cycles, long known_leak, const std::function<bool(uint32_t)>& cycle) {
    for (int i = 0; i < 100; ++i) ASSERT_TRUE(cycle(i));
    const Footprint before;
    for (int i = 0; i < cycles; ++i) ASSERT_TRUE(cycle(i));
    const Footprint after;
    std::cout << cycles << " cycles added " << after.heap_bytes - before.heap_bytes << " bytes of heap and "
              << after.mapped_bytes - before.mapped_bytes << " mapped bytes\n";
    EXPECT_LT(after.heap_bytes, before.heap_bytes + 16000 + (cycles * known_leak));
    EXPECT_LT(after.mapped_bytes, before.mapped_bytes + (1 << 20));
    EXPECT_LT(after.mappings, before.mappings + 10);
    EXPECT_LE(after.threads, before.threads);
    EXPECT_LE(after.files, before.files);
}

struct Interface {
    const char* name;
    Compile (*open)();
    long loader_leak = 0;  // bytes that ocl-icd loses each time that it is closed, whatever the driver
};

class Stress : public testing::TestWithParam<Interface> {
protected:
    static void SetUpTestSuite() {
        static const ScratchFolder cache;
        setenv("HEDDLE_CACHE", cache.path.c_str(), 1);
        setenv("HEDDLE_THREADS", "2", 0);  // more would start only now and then, and look like a leak
        setenv("OCL_ICD_VENDORS", OPENCL_DRIVER, 1);
        setenv("VK_DRIVER_FILES", VULKAN_MANIFEST, 1);
    }
};

TEST_P(Stress, ThreadsCompileAndLaunchAtOnce) {
    constexpr uint32_t threads = 8, rounds = 6;
    const Compile compile = GetParam().open();
    std::latch started(threads);
    const auto shared = std::async(std::launch::deferred, compile).share();
    const auto work = [&, shared](uint32_t thread) {
        started.arrive_and_wait();
        for (uint32_t round = 0; round < rounds; ++round) {
            const Launch own = round % 2 == 0 ? compile() : GetParam().open()();
            for (const uint32_t count : {few, many(), few * (thread + 1)}) {
                EXPECT_TRUE(scales(own, count, round));
                EXPECT_TRUE(scales(shared.get(), count, (thread + round) % 3));
            }
        }
    };
    std::vector<std::future<void>> running;
    running.reserve(threads);
    for (uint32_t thread = 0; thread < threads; ++thread)
        running.push_back(std::async(std::launch::async, work, thread));
    for (std::future<void>& thread : running) thread.get();
}

TEST_P(Stress, KernelsLeaveNothingBehind) {
    const char* cycles = std::getenv("HEDDLE_TEST_CYCLES");
    const Compile compile = GetParam().open();
    ASSERT_TRUE(scales(compile(), many(), 3));
    expect_flat(cycles != nullptr ? std::stoi(cycles) : 1000, 0, [&](uint32_t i) { return scales(compile(), few, i); });
}

// Each cycle closes the driver while its workers are still awake.
TEST_P(Stress, ReloadingLeavesNothingBehind) {
    expect_flat(300, GetParam().loader_leak,
                [](uint32_t i) { return scales(GetParam().open()(), i % 8 == 0 ? many() : few, i); });
}

constexpr Interface interfaces[] = {
    {"library", open_library},
    {"opencl", [] { return open_opencl(Route::direct); }},
    {"opencl_loader", [] { return open_opencl(Route::loader); }, 128},
    {"vulkan", [] { return open_vulkan(Route::direct); }},
    {"vulkan_loader", [] { return open_vulkan(Route::loader); }},
};
INSTANTIATE_TEST_SUITE_P(, Stress, testing::ValuesIn(interfaces), [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace heddle::test
