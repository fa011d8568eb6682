#include "spmd/subgroups.h"

#include <algorithm>

#include "spmd/route.h"

namespace heddle {
namespace {

Part with(PartBuilder& parts, Op op, const Part& x, uint32_t y) { return parts.apply(op, Type::i32, x, {.offset = y}); }

// For each lane of a register, the lane where its subgroup starts.
Part subgroup_starts(PartBuilder& parts, uint32_t size) {
    Lanes starts{};
    for (unsigned l = 0; l < parts.width; ++l) starts[l] = l & (0 - size);
    return parts.of_lanes(starts);
}

Part bits_of(PartBuilder& parts, const Part& mask) {
    if (parts.is_varying(mask)) return parts.of(parts.b.convert(Op::mask_bits, Type::i32, mask.value));
    if (mask.value != 0) return parts.select(Type::i32, mask, {.offset = (1U << parts.width) - 1}, {});
    const Lanes on = parts.constants_of(mask);
    Part bits;
    for (unsigned l = 0; l < parts.width; ++l) bits.offset |= on[l] << l;
    return bits;
}

// In what follows, lane l takes element indices[l] of the sources, laid end to end.
Part shuffle_fixed(PartBuilder& parts, Type type, std::span<const Part> sources, const Lanes& indices) {
    const unsigned width = parts.width, halves = bit_width(type) / 32;
    const Part& first = sources[indices[0] / width];
    const auto in_first = [&](uint32_t index) { return index / width == indices[0] / width; };
    if (parts.is_uniform(first) && std::all_of(indices.begin(), indices.begin() + width, in_first)) return first;
    std::vector<Value> vectors;
    for (const Part& source : sources) {
        for (unsigned half = 0; half < halves; ++half) vectors.push_back(parts.vector(source, type, half));
    }
    std::vector<Lanes> wanted(halves);
    for (unsigned word = 0; word < halves * width; ++word)
        wanted[word / width][word % width] = (halves * indices[word / halves]) + (word % halves);
    const std::vector<Value> routed = route(parts.b, width, vectors, wanted);
    return {.value = routed[0], .upper = halves == 2 ? routed[1] : 0};
}

Part shuffle_words(PartBuilder& parts, Type type, std::span<const Part> sources, const Part& indices) {
    if (sources.size() == 1) {
        if (parts.is_uniform(sources[0])) return sources[0];
        const Value source = parts.vector(sources[0], type);
        return {.value = parts.b.op(Op::permute, source, parts.vector(indices, Type::i32))};
    }
    const auto half = static_cast<uint32_t>(sources.size() / 2);
    const Part lower = shuffle_words(parts, type, sources.first(half), indices);
    const Part upper = shuffle_words(parts, type, sources.subspan(half), indices);
    return parts.select(type, with(parts, Op::eq, with(parts, Op::and_, indices, half * parts.width), 0), lower, upper);
}

Part shuffle_double_words(PartBuilder& parts, Type type, std::span<const Part> sources, const Part& indices) {
    const auto cast = [&](Op op, Type to, Type from, const Part& x) {
        return to == from ? x : parts.apply({.op = op, .type = to}, from, {x});
    };
    const auto shuffled_word = [&](unsigned shift) {
        const Part count = parts.of(parts.b.constant(Type::i64, shift));
        std::vector<Part> words;
        for (const Part& source : sources) {
            const Part bits = cast(Op::bitcast, Type::i64, type, source);
            words.push_back(cast(Op::trunc, Type::i32, Type::i64, parts.apply(Op::lshr, Type::i64, bits, count)));
        }
        const Part word = cast(Op::zext, Type::i64, Type::i32, shuffle_words(parts, Type::i32, words, indices));
        return parts.apply(Op::shl, Type::i64, word, count);
    };
    const Part low = shuffled_word(0);
    return cast(Op::bitcast, type, Type::i64, parts.apply(Op::or_, Type::i64, low, shuffled_word(32)));
}

}  // namespace

Part ballot_of(PartBuilder& parts, uint32_t subgroup_size, std::span<const Part> conditions) {
    Part bits;
    for (unsigned r = 0; r < conditions.size(); ++r)
        bits =
            parts.apply(Op::or_, Type::i32, bits, with(parts, Op::shl, bits_of(parts, conditions[r]), r * parts.width));
    if (subgroup_size >= parts.width) return bits;
    bits = parts.apply(Op::lshr, Type::i32, bits, subgroup_starts(parts, subgroup_size));
    return with(parts, Op::and_, bits, (1U << subgroup_size) - 1);
}

Part shuffle_of(PartBuilder& parts, uint32_t subgroup_size, Type type, std::span<const Part> sources,
                const Part& lane) {
    const Part within = with(parts, Op::and_, lane, subgroup_size - 1);
    const Part indices = parts.apply(Op::add, Type::i32, within, subgroup_starts(parts, subgroup_size));
    if (indices.value == 0) return shuffle_fixed(parts, type, sources, parts.constants_of(indices));
    if (bit_width(type) == 64) return shuffle_double_words(parts, type, sources, indices);
    const Part result = shuffle_words(parts, type, sources, indices);
    // An integer that is broadcast is often an index, and better off in a scalar register.
    const bool is_scalar = type == Type::i32 && parts.is_uniform(indices) && parts.is_varying(result);
    return is_scalar ? parts.of(parts.b.convert(Op::first_lane, type, result.value)) : result;
}

}  // namespace heddle
