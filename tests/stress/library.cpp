#include <heddle/heddle.h>

#include "stress/client.h"

namespace heddle::test {

Compile open_library() {
    return []() -> Launch {
        const auto scale = [](Buffer<uint32_t> xs, Buffer<uint32_t> count, U32 factor) {
            xs[index()] *= factor;
            atomic_add(count[0], 1);
        };
        return [kernel = compile("scale", scale)](std::span<uint32_t> words, uint32_t factor) {
            kernel(words.size() - 1, words.first(words.size() - 1), words.last(1), factor);
        };
    };
}

}  // namespace heddle::test
