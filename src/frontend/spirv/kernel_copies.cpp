// OpenCL's copies of memory: by one work-item, and by a group.
#include "frontend/spirv/translator.h"

namespace heddle::spirv {
namespace {

constexpr uint32_t longest_unrolled_copy = 64;

// Calls body(i) for each i32 from `first` up to `end`, which is below 2^31.
template <class Body>
void count_up(Builder& b, Value first, Value end, uint32_t step, const Body& body) {
    const Label loop = b.begin_loop({&first, 1});
    const Value i = b.parameter(loop, 0);
    b.break_if(b.op(Op::sle, end, i), loop);
    body(i);
    const Value next = b.op_imm(Op::add, i, step);
    b.end({&next, 1});
}

Value as_count(Builder& b, Value n) {
    const Value wide = b.op_imm(Op::umin, b.convert(Op::zext, Type::i64, n), limits::grid_items);
    return b.convert(Op::trunc, Type::i32, wide);
}

struct Piece {
    uint32_t offset;
    Type type;
};

// Covers the bytes from `first` up to `end` with aligned integers of at most `unit` bytes.
void add_pieces(std::vector<Piece>& pieces, uint32_t first, uint32_t end, uint32_t unit) {
    while (first < end) {
        uint32_t width = unit;
        while (first % width != 0 || first + width > end) width /= 2;
        pieces.push_back({first, int_type(8 * width)});
        first += width;
    }
}

void move_pieces(Builder& b, const Pointer& to, const Pointer& from, std::span<const Piece> pieces) {
    const auto at = [](Pointer whole, const Piece& piece) {
        whole.offset += piece.offset;
        return whole.address(whole.memory);
    };
    std::vector<Value> values;
    for (const Piece& piece : pieces) values.push_back(b.load(piece.type, at(from, piece), from.flags));
    for (size_t i = 0; i < pieces.size(); ++i) b.store(at(to, pieces[i]), values[i], to.flags);
}

void copy_units(Translator& t, const Pointer& to, const Pointer& from, Value count, uint32_t unit) {
    count_up(t.builder(), t.builder().i32(0), count, 1, [&](Value i) {
        Pointer target = to, source = from;
        t.advance(target, i, unit);
        t.advance(source, i, unit);
        move_pieces(t.builder(), target, source, std::array{Piece{0, int_type(8 * unit)}});
    });
}

}  // namespace

// The type that a pointer had before it was cast to one to bytes.
const DataType& Translator::uncast(Id pointer) {
    const Instruction cast = binary_.definition(pointer);
    const DataType* source = cast.op == spv::Op::OpBitcast ? operand(cast[0]).type : nullptr;
    return types_[(source != nullptr && source->is_address() ? source : operand(pointer).type)->pointee];
}

// Going by the scalars of the destination's type lets a private struct be split, and pointers in it be traced. The gaps
// between them are copied too: in a union they hold data.
void Translator::copy_bytes(Pointer to, Pointer from, uint32_t bytes) {
    const DataType& type = *to.type;
    const uint32_t unit = type.only != Type::none ? byte_width(type.only) : 4;
    std::vector<Piece> pieces;
    uint32_t covered = 0;
    if (!type.is_large() && type.natural_size == bytes) {
        each_scalar(Pointer{.type = &type, .storage = Pointer::natural}, [&](const Pointer& scalar) {
            add_pieces(pieces, covered, scalar.offset, 4);
            pieces.push_back({scalar.offset, stored_type(scalar.type->only)});
            covered = scalar.offset + scalar.type->natural_size;
        });
    } else if (bytes / unit > longest_unrolled_copy) {
        copy_units(*this, to, from, b.i32(bytes / unit), unit);
        covered = bytes / unit * unit;
    }
    add_pieces(pieces, covered, bytes, unit);
    arena_.spend(pieces.size());
    move_pieces(b, to, from, pieces);
}

void Translator::copy_memory(const Instruction& inst) {
    Pointer to = address(inst[0]), from = address(inst[1]);
    const bool is_sized = inst.op == spv::Op::OpCopyMemorySized;
    const Value size = is_sized ? number(inst[2], is_int) : b.i32(to.type->natural_size);
    to.flags = from.flags = accessed(inst, 0, is_sized ? 3 : 2).flags;
    if (!b.program().is_constant(size)) return copy_units(*this, to, from, as_count(b, size), 1);
    const uint32_t bytes = saturate(b[size].imm);
    to.type = &uncast(inst[0]);
    if (to.type->natural_size != bytes && uncast(inst[1]).natural_size == bytes) to.type = &uncast(inst[1]);
    copy_bytes(to, from, bytes);
}

// The work-items share the copy, and make it at once. Waiting for it is then a barrier.
void Translator::copy_in_group(const Instruction& inst) {
    const Pointer to = address(inst[1]), from = address(inst[2]);
    const bool gathers = operand(inst[1]).type->storage == spv::StorageClass::Workgroup;
    const Value stride = b.convert(Op::zext, Type::i64, number(inst[4], is_int));
    const Value count = as_count(b, number(inst[3], is_int));
    const uint32_t bytes = to.type->natural_size;
    count_up(b, b.id(Op::local_index), count, b.program().group_items(), [&](Value i) {
        const Value far_index = b.op(Op::mul, b.convert(Op::sext, Type::i64, i), stride);
        Pointer target = to, source = from;
        advance(target, gathers ? i : far_index, bytes);
        advance(source, gathers ? far_index : i, bytes);
        copy_bytes(target, source, bytes);
    });
    define(inst, number(inst[5], is_int));
}

}  // namespace heddle::spirv
