// Bytes and 16-bit values that are not consecutive, such as the channels of pixels, move as parts of whole words.
#include <algorithm>

#include "spmd/accesses.h"

namespace heddle {
namespace {

constexpr int64_t farthest = 1 << 20;

// From the place of the first access's index.
int64_t offset_of(const Access& access) {
    return (int64_t{access.addend} * access.inst.scale()) + access.inst.offset();
}

// A word of the same memory, which is known to be in bounds in every lane.
Access word_like(const Access& access, const Part& index, uint32_t scale, int64_t offset) {
    Inst inst = access.inst;
    inst.flags |= flag::in_bounds;
    inst.bytes = 4;
    inst.lookup = {};
    inst.imm = Inst::pair(static_cast<uint32_t>(offset), scale);
    return {.inst = inst, .type = Type::i32, .index = index, .mask = {.offset = 1}, .value = {}, .expected = {}};
}

}  // namespace

// The accesses' bytes, counted from the place of the least index among them.
struct AccessBuilder::Fields {
    explicit Fields(std::span<const Access> accesses)
        : least(*std::ranges::min_element(accesses, {}, &Access::addend)) {
        least.inst.imm = Inst::pair(0, least.inst.scale());
        for (const Access& access : accesses) {
            offsets.push_back(offset_of(access) - offset_of(least));
            first = std::min(first, offsets.back());
            end = std::max(end, offsets.back() + access.inst.bytes);
            bytes += access.inst.bytes;
        }
    }

    Access least;
    std::vector<int64_t> offsets;
    int64_t first = INT64_MAX, end = 0, bytes = 0;
};

Part AccessBuilder::extract(const Part& word, const Part& shift, unsigned bytes) {
    const Part shifted = parts_.apply(Op::lshr, Type::i32, word, shift);
    return parts_.apply(Op::and_, Type::i32, shifted, {.offset = (1U << (8 * bytes)) - 1});
}

// One element of an array whose size is a whole number of words, as in a look-up table.
std::vector<Part> AccessBuilder::look_up(const Access& access) {
    const uint32_t per_word = 4 / access.inst.bytes;
    const Value is_whole = b.op_imm(Op::eq, b.op_imm(Op::and_, size_of(access.inst.memory), 3), 0);
    return choose_likely(is_whole, {&access, 1}, [&] {
        const auto apply = [&](Op op, const Part& x, uint32_t y) {
            return parts_.apply(op, Type::i32, x, {.offset = y});
        };
        Access word = word_like(access, apply(Op::lshr, access.index, per_word / 2), 4, access.inst.offset());
        word.inst.flags = access.inst.flags;
        word.inst.lookup = access.inst.lookup;
        word.mask = access.mask;
        const Part shift = apply(Op::mul, apply(Op::and_, access.index, per_word - 1), 8U * access.inst.bytes);
        return std::vector{extract(move({&word, 1})[0], shift, access.inst.bytes)};
    });
}

// With constant distances, words are aligned across the lanes, so that a few vectors hold them all.
std::vector<Part> AccessBuilder::load_fields(std::span<const Access> accesses, const Fields& fields,
                                             const Part& index) {
    const uint32_t scale = fields.least.inst.scale();
    std::vector<Access> words;
    std::vector<Part> shifts, results;
    for (size_t i = 0; i < accesses.size(); ++i) {
        const auto field = static_cast<uint32_t>(fields.offsets[i] - fields.first);
        const auto back = [&](uint32_t byte) { return byte % 4 + accesses[i].inst.bytes <= 4 ? byte % 4 : 0; };
        if (parts_.is_varying(index)) {
            words.push_back(word_like(accesses[i], index, scale, fields.first + field - back(field)));
            shifts.push_back({.offset = 8 * back(field)});
            continue;
        }
        const Part bytes = parts_.apply(Op::mul, Type::i32, index, {.offset = scale});
        Lanes places = parts_.constants_of(bytes), counts{};
        uint32_t least = places[0];
        for (unsigned l = 0; l < parts_.width; ++l)
            least = static_cast<int32_t>(places[l] - least) < 0 ? places[l] : least;
        for (unsigned l = 0; l < parts_.width; ++l) {
            counts[l] = 8 * back(places[l] - least + field);
            places[l] += field - (counts[l] / 8);
        }
        const Access word = word_like(accesses[i], parts_.of_lanes(places, bytes.value), 1, fields.first);
        results.push_back(extract(move({&word, 1})[0], parts_.of_lanes(counts), accesses[i].inst.bytes));
    }
    if (!words.empty()) results = move(words);
    for (size_t i = 0; i < words.size(); ++i) results[i] = extract(results[i], shifts[i], accesses[i].inst.bytes);
    return results;
}

// Each lane has `stride` bytes, two or three, which follow those of the lane before.
void AccessBuilder::store_packed(const Place& place, const Part& words, uint32_t stride) {
    const unsigned count = stride * parts_.width / 4;
    Lanes first{}, second{}, down{}, up{};
    for (unsigned w = 0; w < count; ++w) {
        first[w] = 4 * w / stride;
        second[w] = first[w] + 1;
        down[w] = 8 * (4 * w % stride);
        up[w] = (8 * stride) - down[w];
    }
    const auto moved = [&](const Lanes& from, Op shift, const Lanes& counts) {
        return parts_.apply(shift, Type::i32, parts_.permute(words, Type::i32, from), parts_.of_lanes(counts));
    };
    const Part low = moved(first, Op::lshr, down);
    const Value packed = parts_.vector(parts_.apply(Op::or_, Type::i32, low, moved(second, Op::shl, up)), Type::i32);
    for (unsigned w = 0; w < count; w += 4) {
        const Value quad =
            w == 0 ? packed : b.append({.op = Op::quad_of, .type = Type::vi32, .args = {packed}, .imm = w / 4});
        write_words(place + (4 * w), quad, std::min(count - w, 4U));
    }
}

void AccessBuilder::store_fields(std::span<const Access> accesses, const Fields& fields, const Part& index) {
    std::vector<Access> words;
    for (int64_t at = fields.first; at < fields.end; at += 4)
        words.push_back(word_like(accesses[0], index, fields.least.inst.scale(), at));
    for (size_t i = 0; i < accesses.size(); ++i) {
        const auto field = static_cast<uint32_t>(fields.offsets[i] - fields.first);
        Part& word = words[field / 4].value;
        word = parts_.apply(Op::or_, Type::i32, word,
                            parts_.apply(Op::shl, Type::i32, accesses[i].value, {.offset = 8 * (field % 4)}));
    }
    if (fields.bytes % 4 == 0) {
        move(words);
    } else {
        store_packed(place_of(words[0].inst, index.value, index.offset), words[0].value, fields.bytes);
    }
}

// The stores must fill whole words, or all the bytes from one lane to the next.
bool AccessBuilder::fills_words(std::span<const Access> accesses, const Fields& fields) const {
    if (fields.bytes != fields.end - fields.first || fields.bytes > 64) return false;
    uint64_t written = 0;
    for (size_t i = 0; i < accesses.size(); ++i) {
        const int64_t field = fields.offsets[i] - fields.first;
        const uint64_t own = ((uint64_t{1} << accesses[i].inst.bytes) - 1) << field;
        if ((written & own) != 0 || field % accesses[i].inst.bytes != 0) return false;
        written |= own;
    }
    if (fields.bytes % 4 == 0) return true;
    if (fields.bytes == 1 || fields.bytes > 3 || parts_.is_varying(fields.least.index)) return false;
    const Lanes addends = parts_.constants_of(fields.least.index);
    for (unsigned l = 0; l < parts_.width; ++l) {
        if (uint64_t{addends[l] - addends[0]} * fields.least.inst.scale() != l * static_cast<uint64_t>(fields.bytes))
            return false;
    }
    return true;
}

std::vector<Part> AccessBuilder::move_narrow(std::span<const Access> accesses) {
    const Access& leader = accesses[0];
    const Inst& inst = leader.inst;
    const bool loads = inst.op == Op::load;
    const auto is_plain = [](const Access& access) {
        return std::abs(offset_of(access)) < farthest && (access.inst.flags & flag::volatile_) == 0;
    };
    if (!std::ranges::all_of(accesses, is_plain)) return move_singly(accesses);
    const bool is_element = accesses.size() == 1 && inst.scale() == inst.bytes && inst.offset() % 4 == 0;
    if (loads && is_element && parts_.is_varying(leader.index)) return look_up(leader);
    const Fields fields(accesses);
    if (!loads && !fills_words(accesses, fields)) return move_singly(accesses);
    Part index;
    const Value in_bounds = fill_lanes(fields.least, fields.end + (loads ? 3 : 0), index);
    const Value all_on = loads ? b.boolean(true) : parts_.all(leader.mask);
    return choose_likely(!loads && are_in_bounds(accesses) ? all_on : b.op(Op::and_, all_on, in_bounds), accesses, [&] {
        if (loads) return load_fields(accesses, fields, index);
        store_fields(accesses, fields, index);
        return std::vector<Part>();
    });
}

}  // namespace heddle
