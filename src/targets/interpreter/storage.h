// Where the interpreter keeps each value.
#pragma once
#include <vector>

#include "ir/program.h"

namespace heddle {

// Work-item i finds the value in word first + (i & item_mask). A constant has one word, and so a mask of zero.
// Undefs and unused phis are in word 0, which holds zero.
struct Place {
    uint32_t first = 0, item_mask = 0;
};

struct Storage {
    std::vector<Place> places;        // by value
    std::vector<uint64_t> constants;  // the first words
    size_t words = 0;
};

// Values that are never live at once in one work-item share their words.
Storage assign_storage(const Program& program);

}  // namespace heddle
