// Heddle inside a process that forks, is confined, or has a quota.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "ir/text.h"
#include "runtime/allocation.h"
#include "runtime/kernel.h"
#include "runtime/settings.h"
#include "runtime/spare_mappings.h"
#include "support/cores.h"

namespace heddle {
namespace {

// Long enough to be shared between threads.
bool counts_correctly(const CompileOptions& options) {
    const Kernel kernel(
        parse("heddle-ir 1\ngroup 64\n@out = buffer slot=0\n%id = global_id.0\nstore @out[%id * 4], %id\n"), options);
    std::vector<uint32_t> out(1 << 19), expected(out.size());
    std::iota(expected.begin(), expected.end(), 0);
    const BufferRange range{out.data(), 4 * out.size()};
    kernel.launch({.groups = {1 << 13, 1, 1}, .buffers = {&range, 1}});
    return out == expected;
}

TEST(Guest, AForkedChildLaunchesWithoutItsParentsThreads) {
    for (int round = 0; round < 10; ++round) {
        ASSERT_TRUE(counts_correctly(settings().compile));
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(counts_correctly(settings().compile) ? 0 : 1);
        }
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
    }
}

TEST(Guest, TheInterpreterTakesOverWhereExecutableMemoryIsDenied) {
    constexpr int set_mdwe = 65, get_mdwe = 66;  // Linux 6.3's "memory deny write execute"
    if (prctl(get_mdwe, 0L, 0L, 0L, 0L) < 0) GTEST_SKIP() << "this kernel cannot deny executable memory";
    if (settings().compile.target == TargetKind::interpreter) GTEST_SKIP() << "it is the default here anyway";
    const auto in_child = [] {
        unsetenv("HEDDLE_TARGET");
        prctl(set_mdwe, 1L, 0L, 0L, 0L);
        _exit(counts_correctly(read_settings().compile) ? 0 : 1);
    };
    EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "executable memory is denied.*interpreter");
}

TEST(Guest, TheQuotaIsTheLeastOfAnyGroupAbove) {
    const std::filesystem::path root = testing::TempDir() + "heddle-groups-" + std::to_string(getpid());
    const auto write = [&](const char* name, const char* text) {
        std::filesystem::create_directories((root / name).parent_path());
        std::ofstream(root / name) << text;
    };
    const auto quota_with = [&](const char* membership) {
        write("membership", membership);
        return cpu_quota(root / "membership", root);
    };
    write("pod/cpu.max", "250000 100000\n");
    write("pod/job/cpu.max", "max 100000\n");
    write("free/cpu.max", "max 100000\n");
    write("cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    EXPECT_EQ(quota_with("0::/pod/job\n"), 2.5);
    EXPECT_EQ(quota_with("0::/free\n"), std::nullopt);
    EXPECT_EQ(quota_with("5:cpuset:/pod\n4:cpu,cpuacct:/docker/not-mounted-here\n"), 0.5);
    std::filesystem::remove_all(root);
}

TEST(Allocations, AreZerosEvenWhereFreedOnesAreUsedAgain) {
    for (const size_t size : {1000, 100'000, 3'000'000}) {
        for (int round = 0; round < 3; ++round) {
            const Allocation first(size - round, 64), second(size, 64);
            for (const std::span<std::byte> bytes : {first.bytes(), second.bytes()}) {
                EXPECT_EQ(std::ranges::count(bytes, std::byte{}), std::ssize(bytes));
                std::ranges::fill(bytes, std::byte{0xff});
            }
        }
    }
}

TEST(Allocations, KeepABoundedAmountOfWhatIsFreed) {
    constexpr size_t step = 2 << 20;
    for (size_t steps = 1; steps <= 30; ++steps) const Allocation freed(steps * step, 64);
    size_t kept = 0;
    for (size_t size = step; size <= 32 * step; size += step) {
        if (std::byte* spare = take_spare_mapping(size)) kept += munmap(spare, size) == 0 ? size : 0;
    }
    EXPECT_GT(kept, 64U << 20);
    EXPECT_LE(kept, 128U << 20);
}

}  // namespace
}  // namespace heddle
