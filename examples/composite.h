// Source-over compositing of premultiplied RGBA pixels, in three forms: result = source + target * (1 - source alpha).
#pragma once
#include <heddle/heddle.h>

namespace composite {

using namespace heddle;

inline void in_floats(Buffer<const uint32_t> source, Buffer<uint32_t> target) {
    const I32 i = index();
    const F32x4 s(bit_cast<U8x4>(source[i])), t(bit_cast<U8x4>(target[i]));
    target[i] = bit_cast<U32>(U8x4(s + (t * (1 - (s.w * (1 / 255.0F)))) + 0.5F));
}

// x / 255, rounded to nearest, for a product of two bytes.
inline U32x4 divide_by_255(const U32x4& x) {
    const U32x4 rounded = x + 128;
    return (rounded + (rounded >> 8)) >> 8;
}
inline U16Pair divide_by_255(const U16Pair& x) { return mul_hi(x + 128, 257); }

inline void in_integers(Buffer<const uint32_t> source, Buffer<uint32_t> target) {
    const I32 i = index();
    const U32 s = source[i];
    const U32x4 t = divide_by_255(U32x4(bit_cast<U8x4>(target[i])) * (255 - (s >> 24)));
    target[i] = s + (t.x | (t.y << 8) | (t.z << 16) | (t.w << 24));
}

// Red and blue share 32 bits, and so do green and alpha, which halves the work.
inline void in_pairs(Buffer<const uint32_t> source, Buffer<uint32_t> target) {
    const I32 i = index();
    const U32 s = source[i], alpha = s >> 24;
    const U16Pair t = bit_cast<U16Pair>(target[i]), factor = 255 - bit_cast<U16Pair>(alpha | (alpha << 16));
    const U16Pair red_blue = divide_by_255((t & 255) * factor), green_alpha = divide_by_255((t >> 8) * factor);
    target[i] = s + bit_cast<U32>(red_blue | (green_alpha << 8));
}

}  // namespace composite
