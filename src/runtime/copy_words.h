// A load that spans several recent stores waits until they, and so everything before them, have finished. That would
// keep a short launch from overlapping the one before.
#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace heddle {

// Copies what was just written, four bytes at a time.
inline void copy_words(void* to, const void* from, size_t bytes) {
#pragma GCC unroll 6
    for (size_t at = 0; at < bytes; at += 4) {
        uint32_t word = 0;
        std::memcpy(&word, static_cast<const std::byte*>(from) + at, 4);
        asm("" : "+r"(word));  // keeps the compiler from joining the words
        std::memcpy(static_cast<std::byte*>(to) + at, &word, 4);
    }
}

}  // namespace heddle
