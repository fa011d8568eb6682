// Seeded choices that are the same with every standard library.
#pragma once
#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "ir/type.h"

namespace heddle::fuzz {

class Dice {
public:
    explicit Dice(uint64_t seed) : state_(seed) { state_ = bits(); }

    // SplitMix64, by Steele, Lea and Flood.
    uint64_t bits() {
        uint64_t z = state_ += 0x9e3779b97f4a7c15ULL;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
        z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
        return z ^ z >> 31;
    }

    uint32_t below(size_t n) { return static_cast<uint32_t>(bits() % n); }
    uint32_t between(uint32_t least, uint32_t most) { return least + below(most - least + 1); }
    bool percent(uint32_t chance) { return below(100) < chance; }

    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }
    template <class Choices>
    auto& pick(Choices& choices) {
        return choices[below(std::size(choices))];
    }

    // The bits of a value of this type: an ordinary one, or one at the edge of some operation.
    uint64_t constant(Type type);

private:
    uint64_t state_;
};

}  // namespace heddle::fuzz
