#include "builtins/image.h"

#include <algorithm>
#include <utility>

namespace heddle::lang {

Image::Image(Builder& builder, MemoryId raw, const ImageState& known, MemoryId table, const TableRow& row)
    : Image(builder, raw, known, {table, row.record().value, 4}) {
    row_ = row;
}

Int Image::word(uint32_t position, Value level) const {
    Address at{record_.memory, level, 4 * image_record::level_words, record_.offset + (4 * position)};
    if (row_) {
        const Int first(b, record_.index);
        at.index = (level != 0 ? first + (Int(b, level) * image_record::level_words) : first).value;
        at.scale = record_.scale;
    }
    return {b, b.load(Type::i32, at)};
}

Int Image::of_level(uint32_t position, Int level) const {
    return word(image_record::first_level + position,
                state.has_levels ? min(UInt(level), limits::image_levels - 1).value : 0);
}

Int Image::query(ImageQuery what, Int level) const {
    if (what <= ImageQuery::depth) return size(static_cast<unsigned>(what), level);
    return word(image_record::levels + static_cast<uint32_t>(what) - static_cast<uint32_t>(ImageQuery::levels));
}

Bool Image::holds(unsigned axis, Int coordinate, Int level) const {
    if (b.program().is_constant(coordinate.value, 0)) return {b, b.boolean(true)};
    return UInt(coordinate) < UInt(size(axis, level));
}

Bool Image::holds(const TexelPlace& at, Int level) const {
    const bool is_first = !state.has_levels || b.program().is_constant(level.value, 0);
    Bool inside = is_first ? level == 0 : UInt(level) < UInt(word(image_record::levels));
    for (unsigned axis = 3; axis-- > 0;) inside = inside & holds(axis, at[axis], level);
    return inside;
}

// x comes last, so that the rest is shared along a row.
Int Image::index(const TexelPlace& at, Int level) const {
    const Int slice = at[2] * of_level(image_record::slice_pitch, level);
    const Int row = at[1] * of_level(image_record::row_pitch, level);
    return of_level(image_record::offset, level) + slice + row + at[0];
}

UInt Image::checked_index(const TexelPlace& at) const {
    const Int level(b, b.i32(0));
    const Bool inside = holds(at, level);
    return select(inside, UInt(index(at, level)), ~0U);
}

Inst Image::access(Op op, Int index, Bool mask, unsigned word) const {
    uint32_t scale = state.format.bytes;
    if (row_) {
        mask = mask & (UInt(index) < row_->bytes() / scale);
        index = Int(row_->address() + (UInt(index).resize(64) * std::exchange(scale, 1)));
    }
    return {.op = op,
            .type = op == Op::load ? Type::i32 : Type::none,
            .bytes = std::min<uint8_t>(state.format.bytes, 4),
            .memory = texels_,
            .args = {index.value, mask.value},
            .imm = Inst::pair(4 * word, scale)};
}

TexelWords Image::fetch(const TexelPlace& at, Int level, Bool inside, const TexelWords& outside) const {
    const Int place = index(at, level);
    TexelWords words{};
    for (unsigned i = 0; i < word_count(state.format); ++i) words[i] = b.append(access(Op::load, place, inside, i));
    for (unsigned i = 0; i < word_count(state.format); ++i)
        words[i] = b.select(inside.value, words[i], outside[i] != 0 ? outside[i] : b.i32(0));
    return words;
}

Handle Image::load(const TexelPlace& at, Int level, unsigned component) {
    return coder.decode(fetch(at, level, holds(at, level)), component);
}

void Image::store(const TexelPlace& at, Int level, const std::array<Value, 4>& colour) const {
    const TexelWords words = coder.encode(colour);
    const Bool inside = holds(at, level);
    const Int place = index(at, level);
    for (unsigned i = 0; i < word_count(state.format); ++i) {
        Inst inst = access(Op::store, place, inside, i);
        inst.args[2] = words[i];
        b.append(inst);
    }
}

}  // namespace heddle::lang
