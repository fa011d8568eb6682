#include "cli/png.h"

#include <png.h>

#include <new>

#include "cli/fail.h"

namespace heddle::cli {
namespace {

struct Encoder {
    Encoder() = default;
    ~Encoder() { png_destroy_write_struct(&png, &info); }
    Encoder(const Encoder&) = delete;
    Encoder& operator=(const Encoder&) = delete;

    static void give_up(png_structp, const char* cause) { fail("cannot encode the PNG: {}", cause); }

    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, give_up, nullptr);
    png_infop info = png_create_info_struct(png);
};

void append(png_structp png, png_bytep bytes, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(bytes), size);
}

}  // namespace

std::string encode_png(std::span<const uint32_t> pixels, uint32_t width) {
    const Encoder encoder;
    png_structp png = encoder.png;
    if (encoder.info == nullptr) throw std::bad_alloc();
    std::string file;
    png_set_write_fn(png, &file, append, [](png_structp) {});
    png_set_IHDR(png, encoder.info, width, pixels.size() / width, 8, PNG_COLOR_TYPE_RGB_ALPHA, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_sRGB(png, encoder.info, PNG_sRGB_INTENT_PERCEPTUAL);
    // The defaults save a fifth of the file, and take several times as long as drawing it.
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_compression_level(png, 1);
    png_write_info(png, encoder.info);
    for (size_t row = 0; row < pixels.size(); row += width)
        png_write_row(png, reinterpret_cast<png_const_bytep>(&pixels[row]));
    png_write_end(png, encoder.info);
    return file;
}

}  // namespace heddle::cli
