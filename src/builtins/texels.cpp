// The conversions are those of the Khronos Data Format Specification, which OpenCL's and Vulkan's both follow.
#include "builtins/texels.h"

#include <cmath>
#include <cstring>

#include "builtins/math.h"
#include "builtins/numeric.h"

namespace heddle::lang {
namespace {

constexpr unsigned alpha = 3;
constexpr unsigned shared_exponent_at = 27;

uint32_t ones(unsigned width) { return static_cast<uint32_t>((1ULL << width) - 1); }
Float as_float(UInt bits) { return Float(convert(Op::bitcast, float_type(bits.width()), bits)); }
Float power_of_two(Int exponent) { return as_float(UInt(exponent + 127) << 23); }

// The unsigned floats of 11 and 10 bits are an f16 without its sign and its last bits.
Float decode_float(UInt field, unsigned width) {
    if (width == 32) return as_float(field);
    return as_float((width == 16 ? field : field << (15 - width)).resize(16)).resize(32);
}

UInt encode_float(Float x, unsigned width) {
    if (width >= 16) return x.resize(width).bits().resize(32);
    const unsigned dropped = 15 - width;
    const UInt half = min(max(x, 0), 65504).resize(16).bits().resize(32), infinity = half.constant(0x7c00 >> dropped);
    const UInt finite = min((half + (1U << (dropped - 1))) >> dropped, infinity - 1);
    return select(isnan(x), ones(width), select(x == INFINITY, infinity, finite));
}

Float encode_srgb(Float linear) {
    Builder& b = *linear.builder;
    const Inst power{.op = Op::pow, .type = Type::f32, .args = {linear.value, linear.constant(1 / 2.4).value}};
    const Float curve = fma(Float(b, expand_math(b, power, {})), 1.055, -0.055);
    return select(linear <= 0.0031308, linear * 12.92, curve);
}

UInt encode_shared_exponent(std::array<Float, 3> colour) {
    for (Float& x : colour) x = clamp(x, 0, 511.0 * 128);
    // Half a unit in the ninth place carries into the exponent when the largest fraction would round up to 512.
    const UInt largest = max(max(colour[0], colour[1]), colour[2]).bits() + (1U << 14);
    const Int exponent = max(Int(largest >> 23) - (127 - 16), 0);
    const Float scale = power_of_two(24 - exponent);
    UInt word = UInt(exponent) << shared_exponent_at;
    for (uint64_t i = 0; i < 3; ++i) word = word | (UInt(to_int(fma(colour[i], scale, 0.5))) << (9 * i));
    return word;
}

}  // namespace

Handle TexelCoder::constant(bool one) const {
    const int value = one ? 1 : 0;
    return {b_, format_.is_integer() ? b_->i32(value) : b_->floating(Type::f32, value)};
}

TexelField TexelCoder::field_of(unsigned component) const {
    const Swizzle channel = format_.swizzle[component];
    return channel <= Swizzle::a ? format_.fields[static_cast<size_t>(channel)] : TexelField{};
}

Float TexelCoder::decode_srgb(UInt field) {
    if (!srgb_table_) {
        Memory table{.space = Space::table, .size = 256 * 4, .data = std::vector<uint8_t>(size_t{256} * 4)};
        for (size_t i = 0; i < 256; ++i) {
            const double x = static_cast<double>(i) / 255;
            const auto linear = static_cast<float>(x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4));
            std::memcpy(&table.data[4 * i], &linear, 4);
        }
        srgb_table_ = b_->add_memory(std::move(table));
    }
    return {*b_, b_->load(Type::f32, {*srgb_table_, field.value, 4})};
}

Handle TexelCoder::decode_unscaled(const TexelWords& words, unsigned component) {
    const Swizzle channel = format_.swizzle[component];
    const auto [first, width] = field_of(component);
    if (width == 0) return constant(channel == Swizzle::a || channel == Swizzle::one);
    const UInt word(*b_, words[first / 32]);
    const unsigned above = 32 - (first % 32) - width;
    if (format_.encoding == Encoding::sint || format_.encoding == Encoding::snorm) {
        const Int field = (Int(word) << above) >> (32U - width);
        if (format_.encoding == Encoding::sint) return field;
        return to_float(max(field, 0ULL - ones(width - 1)), Type::f32);
    }
    const UInt field = (word >> (first % 32)) & (above == 0 ? ~0U : ones(width));
    if (format_.encoding == Encoding::uint) return field;
    if (format_.encoding == Encoding::float_) return decode_float(field, width);
    if (format_.encoding == Encoding::srgb && channel != Swizzle::a) return decode_srgb(field);
    const Float fraction = to_float(Int(field), Type::f32);
    if (format_.encoding != Encoding::shared_exponent) return fraction;
    return fraction * power_of_two(Int(word >> shared_exponent_at) - 24);
}

bool TexelCoder::can_pair(unsigned component) const {
    const auto [first, width] = field_of(component);
    return format_.encoding == Encoding::unorm && format_.bytes <= 4 && width == 8 && first % 8 == 0;
}

UInt TexelCoder::decode_pair(const TexelWords& words, unsigned component) const {
    const UInt word(*b_, words[0]);
    return format_.bytes == 1 ? word : (word >> (field_of(component).first & 8)) & 0x00ff00ff;
}

Float TexelCoder::take_from_pair(UInt pair, unsigned component) const {
    if (format_.bytes == 4) pair = field_of(component).first < 16 ? pair & 0xffff : pair >> 16;
    return to_float(Int(pair), Type::f32);
}

Handle TexelCoder::scale(Handle unscaled, unsigned component) const {
    const unsigned width = field_of(component).width;
    const bool is_unorm = format_.encoding == Encoding::unorm ||
                          (format_.encoding == Encoding::srgb && format_.swizzle[component] == Swizzle::a);
    if (width == 0 || (!is_unorm && format_.encoding != Encoding::snorm)) return unscaled;
    return divide_field(Float(unscaled), ones(is_unorm ? width : width - 1));
}

Handle TexelCoder::decode(const TexelWords& words, unsigned component) {
    return scale(decode_unscaled(words, component), component);
}

UInt TexelCoder::encode_field(UInt colour, unsigned channel) const {
    const unsigned width = format_.fields[channel].width;
    const Float real = as_float(colour);
    switch (format_.encoding) {
    case Encoding::uint: return min(colour, ones(width));
    case Encoding::sint: return UInt(clamp(Int(colour), ~uint64_t{ones(width - 1)}, ones(width - 1))) & ones(width);
    case Encoding::float_: return encode_float(real, width);
    case Encoding::snorm: return pack_field(Packing::snorm, select(isnan(real), 0, real), width);
    default: {
        const bool is_curved = format_.encoding == Encoding::srgb && channel != alpha;
        return pack_field(Packing::unorm, is_curved ? encode_srgb(clamp(real, 0, 1)) : real, width);
    }
    }
}

TexelWords TexelCoder::encode(const std::array<Value, 4>& colour) const {
    const auto bits = [&](unsigned channel) { return UInt(convert(Op::bitcast, Type::i32, {b_, colour[channel]})); };
    TexelWords words;
    words.fill(b_->i32(0));
    if (format_.encoding == Encoding::shared_exponent) {
        words[0] = encode_shared_exponent({as_float(bits(0)), as_float(bits(1)), as_float(bits(2))}).value;
        return words;
    }
    for (unsigned channel = 0; channel < 4; ++channel) {
        const auto [first, width] = format_.fields[channel];
        Value& word = words[first / 32];
        if (width != 0) word = (UInt(*b_, word) | (encode_field(bits(channel), channel) << (first % 32))).value;
    }
    return words;
}

}  // namespace heddle::lang
