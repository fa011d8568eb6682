// Between 32-bit words, such as SPIR-V's, and the bytes of files and messages.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/error.h"

namespace heddle {

inline std::string_view as_text(std::span<const uint32_t> words) {
    return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

inline std::vector<uint32_t> as_words(std::string_view bytes) {
    if (bytes.size() % sizeof(uint32_t) != 0)
        throw Error("invalid SPIR-V: " + std::to_string(bytes.size()) + " bytes are not a whole module");
    std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
    bytes.copy(reinterpret_cast<char*>(words.data()), bytes.size());
    return words;
}

}  // namespace heddle
