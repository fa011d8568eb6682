// Texel formats, as formulas between the bits of a texel and its colour. They have no control flow.
#pragma once
#include <optional>

#include "lang/value.h"

namespace heddle::lang {

// The i32 words of a texel. One of less than four bytes is zero-extended.
using TexelWords = std::array<Value, 4>;
constexpr unsigned word_count(const TexelFormat& format) { return (format.bytes + 3U) / 4; }

class TexelCoder {
public:
    TexelCoder(Builder& b, const TexelFormat& format) : b_(&b), format_(format) {}

    // One of r, g, b and a, after the swizzle: an i32 for an integer format, and else an f32.
    Handle decode(const TexelWords& words, unsigned component);

    // The same in two steps, between which a filter may mix values: the second only scales.
    Handle decode_unscaled(const TexelWords& words, unsigned component);
    Handle scale(Handle unscaled, unsigned component) const;

    // In place of the first step, for a unorm byte: with the one two bytes on, in the two halves of an i32. A filter
    // with small whole weights can then add two components at once.
    bool can_pair(unsigned component) const;
    UInt decode_pair(const TexelWords& words, unsigned component) const;
    Float take_from_pair(UInt pair, unsigned component) const;

    // Values out of range saturate. The colour is f32 or i32; only its bits count.
    TexelWords encode(const std::array<Value, 4>& colour) const;

    Handle constant(bool one) const;

private:
    TexelField field_of(unsigned component) const;
    Float decode_srgb(UInt field);
    UInt encode_field(UInt colour, unsigned channel) const;

    Builder* b_;
    TexelFormat format_;
    std::optional<MemoryId> srgb_table_;
};

}  // namespace heddle::lang
