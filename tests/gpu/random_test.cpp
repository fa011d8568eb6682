// Random programs of the IR, written as SPIR-V and run by the first Vulkan device. CTest makes that Heddle's own
// driver, whose floats are exact.
#include <gtest/gtest.h>

#include <cstdlib>

#include "heddle/error.h"
#include "random/fuzz/check.h"
#include "runtime/gpu/device_kernel.h"

namespace heddle::fuzz {
namespace {

TEST(Devices, RandomProgramsMatchTheInterpreter) {
    const char* given = std::getenv("HEDDLE_TEST_SEEDS");
    const uint64_t seeds = given != nullptr ? std::stoul(given) : 300;
    Checker checker;
    uint64_t checked = 0;
    for (uint64_t seed = 0; seed < seeds; ++seed) {
        Sample sample = generate(seed);
        if (sample.pointer_slot) continue;
        for (fuzz::Run& run : sample.runs) run.first_group = {};
        checker.expect(sample);
        try {
            const gpu::DeviceKernel kernel(sample.module, {.level = static_cast<Level>(seed % 4), .validate = true}, 0);
            EXPECT_EQ(checker.check_launches([&](const Launch& launch) { kernel.launch(launch); }).value_or(""), "")
                << "seed " << seed;
            ++checked;
        } catch (const Error& error) {
            const std::string refusal = error.what();
            EXPECT_TRUE(refusal.find("lanes in a subgroup") != refusal.npos ||
                        refusal.starts_with("a device has no atomics"))
                << "seed " << seed << ": " << refusal;
        }
    }
    EXPECT_GT(checked, seeds / 2);
}

}  // namespace
}  // namespace heddle::fuzz
