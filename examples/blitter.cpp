// Blits rows of random pixels between every two formats in every mode, and compares with plain C++.
#include "blitter.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

namespace {

using Row = std::vector<std::byte>;

double channel(const blit::Format& format, const Row& row, size_t i, int c) {
    uint32_t pixel = 0;
    std::memcpy(&pixel, &row[i * format.bytes], format.bytes);
    const uint32_t most = (1U << format.channels[c].bits) - 1;
    return most != 0 ? (pixel >> format.channels[c].shift & most) / static_cast<double>(most) : c == 3 ? 1 : 0;
}

int count_wrong_channels(blit::Blitter& blitter, const blit::Recipe& recipe, size_t width, std::mt19937& random) {
    Row source(width * recipe.source.bytes), before(width * recipe.target.bytes);
    for (Row* row : {&source, &before}) std::ranges::generate(*row, [&] { return static_cast<std::byte>(random()); });
    Row after = before;
    blitter.blit(recipe, source, after);
    int wrong = 0;
    for (size_t i = 0; i < width; ++i) {
        const double kept = recipe.blend == blit::Blend::over  ? 1 - channel(recipe.source, source, i, 3)
                            : recipe.blend == blit::Blend::add ? 1
                                                               : 0;
        for (int c = 0; c < 4; ++c) {
            const double exact =
                std::min(channel(recipe.source, source, i, c) + (kept * channel(recipe.target, before, i, c)), 1.0);
            const int steps = (1 << recipe.target.channels[c].bits) - 1;
            wrong += std::abs(channel(recipe.target, after, i, c) - exact) * steps > 0.501 ? 1 : 0;
        }
    }
    return wrong;
}

}  // namespace

int main() {
    const blit::Format formats[] = {blit::rgba8888, blit::bgra1010102, blit::rgb565, blit::alpha8};
    std::mt19937 random(1);
    blit::Blitter blitter;
    int wrong = 0, rows = 0;
    for (const size_t width : {0, 1, 37, 640}) {
        for (const blit::Format& source : formats) {
            for (const blit::Format& target : formats) {
                for (const blit::Blend blend : {blit::Blend::copy, blit::Blend::over, blit::Blend::add}) {
                    wrong += count_wrong_channels(blitter, {source, target, blend}, width, random);
                    ++rows;
                }
            }
        }
    }
    std::printf("%d rows through %zu kernels, with %d wrong channels\n", rows, blitter.kernels(), wrong);
    return wrong == 0 && blitter.kernels() == 48 ? 0 : 1;
}
