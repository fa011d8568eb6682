// A long array of descriptors takes one slot, whose bytes are a table: the number of entries as an i64, the entries,
// one more entry that is empty, and the records of the images.
#pragma once
#include <cstddef>

#include "lang/value.h"

namespace heddle::lang {

inline constexpr uint32_t whole_array = UINT32_MAX;  // the Binding::array_element of a table

struct TableEntry {
    uint64_t address = 0;
    uint32_t bytes = 0;
    uint32_t image = 0, sampler = 0;  // one more than its position in the table's ImageChoices; 0 for none
    uint32_t record = 0;              // in words, from the start of the table
};

// Reads one entry of a table. One that is out of range is empty.
class TableRow {
public:
    TableRow(Builder& b, MemoryId table, Value element)
        : table_(table), row_(min(UInt(b, element), UInt(b, b.load(Type::i32, {table})))) {}

    UInt address() const { return field(Type::i64, offsetof(TableEntry, address)); }
    UInt bytes() const { return field(Type::i32, offsetof(TableEntry, bytes)); }
    UInt image() const { return field(Type::i32, offsetof(TableEntry, image)); }
    UInt sampler() const { return field(Type::i32, offsetof(TableEntry, sampler)); }
    UInt record() const { return field(Type::i32, offsetof(TableEntry, record)); }

private:
    UInt field(Type type, uint32_t offset) const {
        Builder& b = *row_.builder;
        return {b, b.load(type, {table_, row_.value, sizeof(TableEntry), uint32_t{sizeof(uint64_t)} + offset})};
    }

    MemoryId table_;
    UInt row_;
};

}  // namespace heddle::lang
