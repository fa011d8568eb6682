// VkFFT generates its shaders at run time. Their results must match a direct transform in double precision.
#include <vkFFT.h>

#include <bit>
#include <complex>
#include <numbers>
#include <random>

#include "vulkan_harness/device_test.h"

namespace heddle::test {
namespace {

using Complex = std::complex<double>;

std::vector<Complex> as_complex(std::span<const uint32_t> words) {
    std::vector<Complex> values;
    for (size_t i = 0; i < words.size(); i += 2)
        values.emplace_back(std::bit_cast<float>(words[i]), std::bit_cast<float>(words[i + 1]));
    return values;
}

// The worst error over all bins, or over a random sample of a long spectrum's, relative to a bin's typical size.
double spectrum_error(const std::vector<Complex>& signal, const std::vector<Complex>& spectrum) {
    const size_t length = signal.size();
    std::vector<Complex> roots(length);
    double energy = 0;
    for (size_t i = 0; i < length; ++i) {
        roots[i] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length));
        energy += std::norm(signal[i]);
    }
    const bool sampled = length > 1024;
    std::mt19937 random(length);
    double worst = 0;
    for (size_t n = 0; n < (sampled ? 64 : length); ++n) {
        const size_t bin = sampled ? random() % length : n;
        Complex sum = 0;
        for (size_t i = 0; i < length; ++i) sum += signal[i] * roots[i * bin % length];
        const double error = std::abs(sum - spectrum[bin]);
        if (std::isnan(error)) return error;
        worst = std::max(worst, error);
    }
    return worst / std::sqrt(energy);
}

struct VkFft : DeviceTest, testing::WithParamInterface<uint64_t> {
    void transform(VkFFTApplication& application, int direction) {
        run([&](VkCommandBuffer commands) {
            VkFFTLaunchParams launch{.commandBuffer = &commands};
            EXPECT_EQ(VkFFTAppend(&application, direction, &launch), VKFFT_SUCCESS);
        });
    }
};

TEST_P(VkFft, MatchesADirectTransformAndInverts) {
    constexpr double tolerance = 1e-4;
    std::vector<uint32_t> words(2 * GetParam());
    std::mt19937 random(1);
    for (uint32_t& word : words) word = std::bit_cast<uint32_t>(std::uniform_real_distribution<float>(-1, 1)(random));
    const std::vector<Complex> signal = as_complex(words);

    HostBuffer buffer = make_buffer(words);
    uint64_t bytes = buffer.words.size_bytes();
    VkFence fence = make_fence();
    const VkFFTConfiguration configuration{.FFTdim = 1,
                                           .size = {GetParam()},
                                           .physicalDevice = &physical_device,
                                           .device = &device,
                                           .queue = &queue,
                                           .commandPool = &command_pool,
                                           .fence = &fence,
                                           .bufferSize = &bytes,
                                           .buffer = &buffer.handle,
                                           .normalize = 1};
    VkFFTApplication application{};
    ASSERT_EQ(initializeVkFFT(&application, configuration), VKFFT_SUCCESS);
    transform(application, -1);
    EXPECT_LT(spectrum_error(signal, as_complex(buffer.words)), tolerance);

    transform(application, 1);  // this depends on the bins that were not sampled too
    const std::vector<Complex> restored = as_complex(buffer.words);
    EXPECT_TRUE(std::ranges::equal(signal, restored, [](Complex a, Complex b) { return std::abs(a - b) < tolerance; }));
    deleteVkFFT(&application);
}

INSTANTIATE_TEST_SUITE_P(Lengths, VkFft, testing::Values(16, 243, 1000, 1001, 1024, 4096, 30030, 65536),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace heddle::test
