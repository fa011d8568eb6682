// formula FORMULA [IN.pgm OUT.pgm]: filters a grey picture, or a test pattern, and checks the result in plain C++.
#include "formula.h"

#include <cstdio>
#include <fstream>
#include <limits>

namespace {

struct Picture {
    int width = 0, height = 0;
    std::vector<uint8_t> pixels{};
};

Picture test_pattern() {
    Picture picture{333, 200};
    for (int i = 0; i < picture.width * picture.height; ++i) picture.pixels.push_back(i * 7 % 256);
    return picture;
}

Picture read_pgm(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error(path + " cannot be opened");
    const auto number = [&] {
        while ((file >> std::ws).peek() == '#') file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
        int n = 0;
        file >> n;
        return n;
    };
    const bool is_pgm = file.get() == 'P' && file.get() == '5';
    Picture picture{number(), number()};
    if (!is_pgm || number() != 255 || std::min(picture.width, picture.height) < 1 ||
        std::max(picture.width, picture.height) > 16384)
        throw std::runtime_error(path + " is not a binary PGM with 256 greys and sides of up to 16384");
    picture.pixels.resize(picture.width * picture.height);
    if (!file.ignore().read(reinterpret_cast<char*>(picture.pixels.data()), std::ssize(picture.pixels)))
        throw std::runtime_error(path + " ends early");
    return picture;
}

void write_pgm(const std::string& path, const Picture& picture) {
    std::ofstream file(path, std::ios::binary);
    file << "P5\n" << picture.width << ' ' << picture.height << "\n255\n";
    if (!file.write(reinterpret_cast<const char*>(picture.pixels.data()), std::ssize(picture.pixels)).flush())
        throw std::runtime_error(path + " cannot be written");
}

// The math functions of the C library may round the other way.
int count_wrong_pixels(const formula::Postfix& steps, const Picture& in, const Picture& out) {
    int wrong = 0;
    for (int y = 0, i = 0; y < in.height; ++y) {
        for (int x = 0; x < in.width; ++x, ++i) {
            const auto grey = formula::evaluate<float>(steps, in.pixels[i] * (1 / 255.0F), x * (1.0F / in.width),
                                                       y * (1.0F / in.height));
            wrong += std::abs(out.pixels[i] - formula::min(formula::max(grey * 255, 0), 255)) > 1 ? 1 : 0;
        }
    }
    return wrong;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2 && argc != 4) throw std::runtime_error("usage: formula 'sqrt(v) * (1 - x * y)' [IN.pgm OUT.pgm]");
    const formula::Postfix steps = formula::Parser(argv[1]).parse();
    const Picture in = argc == 4 ? read_pgm(argv[2]) : test_pattern();
    Picture out = in;
    formula::compile_filter(steps)({in.width, in.height}, in.pixels, out.pixels);
    if (argc == 4) write_pgm(argv[3], out);
    const int wrong = count_wrong_pixels(steps, in, out);
    std::printf("%d by %d pixels, of which %d differ from C++'s\n", in.width, in.height, wrong);
    return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "formula: %s\n", error.what());
    return 2;
}
