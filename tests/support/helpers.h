// Small things that many tests need, with no library to link.
#pragma once
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "heddle/error.h"

namespace heddle::test {

template <class T = int32_t>
std::vector<T> counting(size_t count, T first = 0) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

// The message of the Error that `action` throws; empty if it throws none.
inline std::string refusal(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

}  // namespace heddle::test
