// Memory that lasts as long as one translation, and the budget that bounds the translation's time and size.
#pragma once
#include <memory>
#include <memory_resource>
#include <span>

#include "frontend/spirv/refusals.h"

namespace heddle::spirv {

class Arena {
public:
    // Inlining and nested types can make far more of a module than its size suggests. A unit is about one word.
    void spend(size_t units) {
        spent_ += units;
        if (spent_ > budget) [[unlikely]]
            past_limit("the shader's size in words after inlining", budget);
    }

    // T's destructor never runs.
    template <class T>
    std::span<T> array(size_t count) {
        spend(count * sizeof(T) / sizeof(uint32_t));
        T* items = static_cast<T*>(memory_.allocate((count * sizeof(T)) + 1, alignof(T)));
        std::uninitialized_value_construct_n(items, count);
        return {items, count};
    }

    template <class T>
    T* keep(const T& item) {
        return &(array<T>(1)[0] = item);
    }

private:
    static constexpr size_t budget = size_t{1} << 25;
    size_t spent_ = 0;
    std::pmr::monotonic_buffer_resource memory_{16384};
};

}  // namespace heddle::spirv
