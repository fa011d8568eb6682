// Reading and writing the texels of an image whose format is known. Its layout is read from a record of i32s.
#pragma once
#include "builtins/descriptor_table.h"
#include "builtins/texels.h"

namespace heddle::lang {

// The words of a record. Offsets and pitches count texels.
namespace image_record {
enum : uint32_t { levels, first_tag, second_tag, first_level };
enum : uint32_t { width, height, depth, offset, row_pitch, slice_pitch, level_words };  // of each level
inline constexpr uint32_t words = first_level + (limits::image_levels * level_words);
}  // namespace image_record

using TexelPlace = std::array<Int, 3>;

// Its functions have no control flow, so the builder merges what the components of one colour share.
class Image {
public:
    Image(Builder& builder, MemoryId texels, const ImageState& known, Address record)
        : b(builder), state(known), coder(builder, known.format), texels_(texels), record_(record) {}
    // The image in a row of a table, whose texels are reached through a raw memory.
    Image(Builder& builder, MemoryId raw, const ImageState& known, MemoryId table, const TableRow& row);

    ImageShape shape() const { return b.program().memories[row_ ? record_.memory : texels_].shape; }
    Int size(unsigned axis, Int level) const { return of_level(image_record::width + axis, level); }
    Int query(ImageQuery what, Int level) const;

    // Whether a coordinate is within the image. Every image that is bound has a texel at zero.
    Bool holds(unsigned axis, Int coordinate, Int level) const;
    // A texel, or `outside` where `inside` is false.
    TexelWords fetch(const TexelPlace& at, Int level, Bool inside, const TexelWords& outside = {}) const;

    Handle load(const TexelPlace& at, Int level, unsigned component);
    void store(const TexelPlace& at, Int level, const std::array<Value, 4>& colour) const;
    UInt checked_index(const TexelPlace& at) const;  // all ones if it is outside

    Builder& b;
    const ImageState state;
    TexelCoder coder;

private:
    Int word(uint32_t position, Value level = 0) const;
    Int of_level(uint32_t position, Int level) const;
    Bool holds(const TexelPlace& at, Int level) const;
    Int index(const TexelPlace& at, Int level) const;
    Inst access(Op op, Int index, Bool mask, unsigned word) const;

    MemoryId texels_;
    Address record_;
    std::optional<TableRow> row_;
};

}  // namespace heddle::lang
