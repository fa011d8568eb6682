// After "Image Addressing and Filtering" in the OpenCL specification, and "Image Operations" in Vulkan's.
#include "builtins/sampling.h"

#include <algorithm>
#include <cmath>

#include "builtins/numeric.h"
#include "ir/evaluate.h"

namespace heddle::lang {
namespace {

constexpr uint32_t farthest = 1U << 30;

// A coordinate that is known to be whole + constant.
struct Exact {
    Int whole;
    double constant = 0;
};

// Kernels often make coordinates from their ids. Seeing through that keeps neighbouring texels in one vector load.
std::optional<Exact> find_exact(Builder& b, Value v, unsigned depth = 0) {
    const Inst inst = b[v];
    if (inst.op == Op::constant) {
        const double constant = float_value(inst.type, inst.imm);
        const bool adds_exactly = std::fabs(constant) < 1 << 16 && std::floor(4 * constant) == 4 * constant;
        return adds_exactly ? std::optional(Exact{{b, b.i32(0)}, constant}) : std::nullopt;
    }
    if ((inst.op == Op::stof || inst.op == Op::utof) && b.type(inst.args[0]) == Type::i32) {
        const Int whole(b, inst.args[0]);
        constexpr uint64_t bound = farthest >> 4;  // so that a few of them add up without wrapping
        return Exact{inst.op == Op::stof ? clamp(whole, 0 - bound, bound) : Int(min(UInt(whole), bound))};
    }
    if ((inst.op != Op::fadd && inst.op != Op::fsub) || depth == 3) return {};
    const std::optional<Exact> x = find_exact(b, inst.args[0], depth + 1), y = find_exact(b, inst.args[1], depth + 1);
    if (!x || !y) return {};
    if (inst.op == Op::fadd) return Exact{x->whole + y->whole, x->constant + y->constant};
    return Exact{x->whole - y->whole, x->constant - y->constant};
}

// A texel, and the weight of the one after it.
struct Position {
    Int texel;
    Float weight;
};

// Where a direction meets a cube: the face, and two coordinates from -major to major.
struct OnFace {
    Int face;
    Float s, t, major;
};

OnFace project(Float x, Float y, Float z) {
    const Bool on_z = abs(z) >= max(abs(x), abs(y)), on_y = abs(y) >= abs(x);
    const Float major = select(on_z, z, select(on_y, y, x));
    const Int axis = select(on_z, 4, select(on_y, 2, Int(*x.builder, x.builder->i32(0))));
    return {.face = axis + Int(major.bits() >> 31),
            .s = select(on_z, flip_sign(x, z), select(on_y, x, flip_sign(-z, x))),
            .t = select(on_y & !on_z, flip_sign(z, y), -y),
            .major = abs(major)};
}

// A texel beyond the edge of a face stands for the nearest one of the face next to it.
TexelPlace cross_edge(const TexelPlace& at, Int size) {
    const Int face = at[2];
    const Float width = to_float(size, Type::f32), major = select((face & 1) == 0, width, -width);
    const Float s = to_float((2 * at[0]) + 1 - size, Type::f32), t = to_float((2 * at[1]) + 1 - size, Type::f32);
    const Bool on_x = face < 2, on_z = face >= 4;
    const OnFace next =
        project(select(on_x, major, select(on_z, flip_sign(s, major), s)), select(on_x | on_z, -t, major),
                select(on_z, major, select(on_x, flip_sign(-s, major), flip_sign(t, major))));
    const auto texel = [&](Float along) { return clamp(to_int(along + width) >> 1, 0, size - 1); };
    return {texel(next.s), texel(next.t), next.face};
}

class Sampling {
public:
    Sampling(Image& image, const Sampler& sampler, const SamplePoint& point, unsigned component)
        : image_(image),
          b_(image.b),
          sampler_(sampler),
          point_(point),
          component_(component),
          zero_(b_, b_.i32(0)),
          face_(zero_) {
        if (!is_cube()) return;
        const auto& [x, y, z] = point.coordinates;
        const OnFace hit = project(real(x), real(y), real(z));
        const Float scale = 0.5 / hit.major;
        point_.coordinates = {fma(hit.s, scale, 0.5), fma(hit.t, scale, 0.5), z};
        face_ = hit.face;
        sampler_.normalized = true;
        sampler_.addressing.fill(Addressing::clamp_to_edge);
    }

    Handle sample() {
        const Float lod = clamp(point_.lod + sampler_.lod_bias, sampler_.min_lod, sampler_.max_lod);
        const Bool magnifies = lod <= 0;
        const bool mixes = !image_.state.format.is_integer() && is_float(point_.coordinates[0].type());
        const auto with = [&](Filter filter) { return over_levels(lod, mixes && filter == Filter::linear); };
        const Handle magnified = with(sampler_.magnify);
        if (sampler_.minify == sampler_.magnify || b_.program().is_true(magnifies.value)) return magnified;
        return choose(magnifies, {magnified}, {with(sampler_.minify)});
    }

    Handle gather(unsigned corner) {
        TexelPlace at{zero_, zero_, zero_};
        for (unsigned axis = 0; axis < axes(); ++axis) at[axis] = locate(axis, zero_, true).texel;
        at[0] = at[0] + (corner == 1 || corner == 2 ? 1 : 0);
        at[1] = at[1] + (corner < 2 ? 1 : 0);
        return texel(at, zero_, true);
    }

private:
    bool is_cube() const { return image_.shape() == ImageShape::cube; }
    unsigned axes() const { return is_cube() ? 2 : static_cast<unsigned>(image_.shape()); }
    bool has_offset(unsigned axis) const { return !b_.program().is_constant(point_.offset[axis].value, 0); }
    static Float real(Handle x) { return is_float(x.type()) ? Float(x) : to_float(Int(x), Type::f32); }
    static Int whole(Float x) { return to_int(clamp(x, -1.0 * farthest, farthest)); }

    // Only normalized coordinates repeat.
    Addressing addressing(unsigned axis) const {
        const Addressing mode = sampler_.addressing[axis];
        const bool repeats = mode == Addressing::repeat || mode == Addressing::mirrored_repeat;
        return repeats && !sampler_.normalized ? Addressing::clamp_to_edge : mode;
    }

    // Brings a repeating coordinate within one period, so that its texel is at most one step outside that.
    Float in_texels(unsigned axis, Int level, bool linear) const {
        Float s = real(point_.coordinates[axis]);
        if (!sampler_.normalized) return s;
        if (addressing(axis) == Addressing::repeat) s = s - floor(s);
        if (addressing(axis) == Addressing::mirrored_repeat) {
            s = s - (2 * round_even(s * 0.5));
            if (!linear && !has_offset(axis)) s = abs(s);
        }
        return s * to_float(image_.size(axis, level), Type::f32);
    }

    Position locate(unsigned axis, Int level, bool linear) const {
        const Handle given = point_.coordinates[axis];
        const Int offset = point_.offset[axis];
        const double shift = linear ? 0.5 : 0;
        if (!sampler_.normalized) {
            if (const auto exact = is_float(given.type()) ? find_exact(b_, given.value) : Exact{Int(given)}) {
                const double first = std::floor(exact->constant - shift);
                return {exact->whole + offset + static_cast<int64_t>(first),
                        point_.lod.constant(exact->constant - shift - first)};
            }
        }
        const Float scaled = in_texels(axis, level, linear), u = linear ? scaled - shift : scaled, first = floor(u);
        return {whole(first) + offset, u - first};
    }

    Int wrap(unsigned axis, Int i, Int size) const {
        const Addressing mode = addressing(axis);
        if (mode == Addressing::clamp_to_border) return i;
        if (mode == Addressing::clamp_to_edge) return clamp(i, 0, size - 1);
        if (mode == Addressing::repeat) {
            if (has_offset(axis)) i = i % size;
            return select(i < 0, i + size, select(i >= size, i - size, i));
        }
        i = max(i, ~i);
        if (mode == Addressing::mirror_once || !has_offset(axis)) return min(i, size - 1);
        i = Int(UInt(i) % UInt(2 * size));
        return min(i, (2 * size) - 1 - i);
    }

    Int layer(Int level) const {
        const Handle given = point_.layer;
        if (b_.program().is_constant(given.value, 0)) return zero_;
        const Int wanted = is_float(given.type()) ? whole(round_even(Float(given))) : Int(given);
        const UInt faces = UInt(zero_) + (is_cube() ? 6 : 1);
        return clamp(wanted, 0, Int(UInt(image_.size(2, level)) / faces) - 1) * Int(faces);
    }

    TexelWords fetch(TexelPlace at, Int level, bool linear) {
        Bool inside(b_, b_.boolean(true));
        if (axes() < 3) at[2] = face_;
        if (is_cube() && linear) at = cross_edge(at, image_.size(0, level));
        if (axes() < 3) at[2] = at[2] + layer(level);
        for (unsigned axis = axes(); axis-- > 0;) {
            at[axis] = wrap(axis, at[axis], image_.size(axis, level));
            if (addressing(axis) == Addressing::clamp_to_border) inside = inside & image_.holds(axis, at[axis], level);
        }
        TexelWords border{};
        if (sampler_.border != Border::transparent_black && !b_.program().is_true(inside.value)) {
            const Value grey = image_.coder.constant(sampler_.border == Border::opaque_white).value;
            border = image_.coder.encode({grey, grey, grey, image_.coder.constant(true).value});
        }
        return image_.fetch(at, level, inside, border);
    }

    Handle texel(const TexelPlace& at, Int level, bool linear) {
        return image_.coder.decode_unscaled(fetch(at, level, linear), component_);
    }

    // The same as filter, times 4 for each axis, where every weight is a known number of quarters.
    UInt sum_pairs(TexelPlace at, std::span<const Float> weights, Int level) {
        if (weights.empty()) return image_.coder.decode_pair(fetch(at, level, true), component_);
        const size_t axis = weights.size() - 1;
        const auto quarters = static_cast<uint64_t>(4 * float_value(Type::f32, b_[weights[axis].value].imm));
        const UInt near = sum_pairs(at, weights.first(axis), level);
        at[axis] = at[axis] + 1;
        const UInt far = sum_pairs(at, weights.first(axis), level);
        return quarters == 2 ? (near + far) * 2 : (near * (4 - quarters)) + (far * quarters);
    }

    // Mixes the texels from `at` on, along each axis that has a weight.
    Handle filter(TexelPlace at, std::span<const Float> weights, Int level, bool linear) {
        if (weights.empty()) return texel(at, level, linear);
        const size_t axis = weights.size() - 1;
        const Handle near = filter(at, weights.first(axis), level, linear);
        if (b_.program().is_constant(weights[axis].value, 0)) return near;
        at[axis] = at[axis] + 1;
        return blend(Float(near), Float(filter(at, weights.first(axis), level, linear)), weights[axis]);
    }

    // The difference is exact for fixed-point texels; that of two floats may overflow, or lose the smaller.
    Float blend(Float near, Float far, Float weight) const {
        if (near.value == far.value) return near;
        if (image_.state.format.encoding != Encoding::float_) return fma(far - near, weight, near);
        const Float share = near * (1 - weight);
        return fma(far, weight, share);
    }

    Handle in_level(Int level, bool linear) {
        TexelPlace at{zero_, zero_, zero_};
        std::vector<Float> weights;
        for (unsigned axis = 0; axis < axes(); ++axis) {
            const Position position = locate(axis, level, linear);
            at[axis] = position.texel;
            if (linear) weights.push_back(position.weight);
        }
        const auto is_quarters = [&](Float weight) {
            return b_.program().is_constant(weight.value) &&
                   std::fmod(float_value(Type::f32, b_[weight.value].imm), 0.25) == 0;
        };
        if (!linear || !image_.coder.can_pair(component_) || !std::ranges::all_of(weights, is_quarters))
            return filter(at, weights, level, linear);
        return image_.coder.take_from_pair(sum_pairs(at, weights, level), component_) * std::pow(0.25, axes());
    }

    Handle over_levels(Float lod, bool linear) {
        lod = max(lod, 0);
        if (!image_.state.has_levels || b_.program().is_constant(lod.value, 0)) return in_level(zero_, linear);
        const Int last = image_.query(ImageQuery::levels, zero_) - 1;
        lod = min(lod, to_float(last, Type::f32));
        if (sampler_.between_levels == Filter::nearest || image_.state.format.is_integer())
            return in_level(to_int(ceil(lod - 0.5)), linear);
        const Int finer = to_int(lod);
        const Float fine(in_level(finer, linear));
        return blend(fine, Float(in_level(min(finer + 1, last), linear)), lod - floor(lod));
    }

    Image& image_;
    Builder& b_;
    Sampler sampler_;
    SamplePoint point_;
    unsigned component_;
    Int zero_, face_;
};

}  // namespace

Handle sample(Image& image, const Sampler& sampler, const SamplePoint& point, unsigned component) {
    return image.coder.scale(Sampling(image, sampler, point, component).sample(), component);
}

Handle gather(Image& image, const Sampler& sampler, const SamplePoint& point, unsigned component, unsigned corner) {
    return image.coder.scale(Sampling(image, sampler, point, component).gather(corner), component);
}

}  // namespace heddle::lang
