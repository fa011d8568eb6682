// Printing on a CPU: each print reserves a record in a buffer and stores its values there.
//
//     buffer:  the words reserved so far, as an i64 | record | record | ...
//     record:  the number of its site, in a word of 4 bytes | each value, in one word or two
//
// The count goes on growing when the buffer is full. A record that does not fit is cut short, and is the last.
#pragma once
#include "ir/program.h"

namespace heddle {

inline constexpr uint32_t print_header_words = 2;
constexpr uint32_t print_words(Type type) { return bit_width(type) == 64 ? 2 : 1; }

struct PrintSite {
    uint32_t format = 0;
    std::vector<Type> types{};
    uint32_t words = 1;  // of a record
};

struct PrintTable {
    uint32_t slot = 0;  // of the buffer, after all of the program's own
    std::vector<std::string> strings{};
    std::vector<PrintSite> sites{};  // none if the program does not print
};

PrintTable lower_print(Program& p);

}  // namespace heddle
