// How the command refuses bad input, and doubts what is probably a mistake.
#pragma once
#include <fmt/format.h>

#include "ir/error.h"

namespace heddle::cli {

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
    fmt::print(stderr, "heddle: warning: {}\n", fmt::format(format, std::forward<Args>(args)...));
}

// Runs `work`, and puts `place` in front of the message of any Error that it throws.
template <class Work>
auto at(std::string_view place, Work work) {
    try {
        return work();
    } catch (const Error& error) {
        fail("{}: {}", place, error.what());
    }
}

}  // namespace heddle::cli
