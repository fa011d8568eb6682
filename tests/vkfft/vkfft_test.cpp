// VkFFT generates its shaders at run time. Their results must match a direct transform in double precision.
#include <vkFFT.h>

#include <chrono>
#include <complex>
#include <cstring>
#include <numbers>
#include <random>

#include "vulkan_harness/device_test.h"

namespace heddle::test {
namespace {

using Complex = std::complex<double>;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

template <class Real>
std::vector<Complex> as_complex(std::span<const uint32_t> words) {
    std::vector<std::complex<Real>> values(words.size_bytes() / sizeof(std::complex<Real>));
    std::memcpy(static_cast<void*>(values.data()), words.data(), words.size_bytes());
    return {values.begin(), values.end()};
}

template <class Real>
std::vector<uint32_t> random_signal(size_t length) {
    std::vector<Real> parts(2 * length);
    std::mt19937 random(1);
    for (Real& part : parts) part = std::uniform_real_distribution<Real>(-1, 1)(random);
    std::vector<uint32_t> words(parts.size() * sizeof(Real) / 4);
    std::memcpy(words.data(), parts.data(), 4 * words.size());
    return words;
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
    explicit VkFft(bool validated = true) : DeviceTest(validated) {}

    void transform(VkFFTApplication& application, int direction) {
        run([&](VkCommandBuffer commands) {
            VkFFTLaunchParams launch{.commandBuffer = &commands};
            EXPECT_EQ(VkFFTAppend(&application, direction, &launch), VKFFT_SUCCESS);
        });
    }

    // Transforms a batch of signals and back, `rounds` times, and prints the seconds of it all and of the best round.
    template <class Real>
    void check_transforms(double tolerance, uint64_t batch, int rounds) {
        const uint64_t length = GetParam();
        HostBuffer buffer = make_buffer(random_signal<Real>(length * batch));
        uint64_t bytes = buffer.words.size_bytes();
        const auto last_signal = [&] { return as_complex<Real>(buffer.words.last(buffer.words.size() / batch)); };
        const std::vector<Complex> signal = last_signal();
        VkFence fence = make_fence();
        const VkFFTConfiguration configuration{.FFTdim = 1,
                                               .size = {length},
                                               .physicalDevice = &physical_device,
                                               .device = &device,
                                               .queue = &queue,
                                               .commandPool = &command_pool,
                                               .fence = &fence,
                                               .bufferSize = &bytes,
                                               .buffer = &buffer.handle,
                                               .numberBatches = batch,
                                               .doublePrecision = sizeof(Real) == 8,
                                               .normalize = 1};
        VkFFTApplication application{};
        const auto start = Clock::now();
        ASSERT_EQ(initializeVkFFT(&application, configuration), VKFFT_SUCCESS);
        std::vector<Complex> spectrum;
        Clock::duration best = Clock::duration::max();
        for (int round = 0; round < rounds; ++round) {
            const auto begin = Clock::now();
            transform(application, -1);
            if (round == 0) spectrum = last_signal();
            transform(application, 1);  // this depends on the bins that are not sampled too
            best = std::min(best, Clock::now() - begin);
        }
        if (rounds > 1)
            std::cout << "seconds " << length << ' ' << 8 * sizeof(Real) << ' ' << Seconds(Clock::now() - start).count()
                      << ' ' << Seconds(best).count() << '\n';
        EXPECT_LT(spectrum_error(signal, spectrum), tolerance);
        EXPECT_TRUE(std::ranges::equal(signal, last_signal(),
                                       [&](Complex a, Complex b) { return std::abs(a - b) < rounds * tolerance; }));
        deleteVkFFT(&application);
    }
};

TEST_P(VkFft, SinglePrecision) { check_transforms<float>(1e-4, 1, 1); }
TEST_P(VkFft, DoublePrecision) { check_transforms<double>(1e-12, 1, 1); }

INSTANTIATE_TEST_SUITE_P(Lengths, VkFft, testing::Values(16, 243, 1000, 1001, 1024, 4096, 30030, 65536),
                         testing::PrintToStringParamName());

// For tests/clients, which compares the times of two drivers. A batch holds about a million points.
struct VkFftBatch : VkFft {
    VkFftBatch() : VkFft(false) {}
};

TEST_P(VkFftBatch, DISABLED_SinglePrecision) { check_transforms<float>(1e-4, (1 << 20) / GetParam(), 20); }
TEST_P(VkFftBatch, DISABLED_DoublePrecision) { check_transforms<double>(1e-12, (1 << 20) / GetParam(), 20); }

INSTANTIATE_TEST_SUITE_P(Lengths, VkFftBatch, testing::Values(64, 1000, 4096, 65536),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace heddle::test
