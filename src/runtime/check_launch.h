// What a launch must satisfy, on the CPU and on a device alike.
#pragma once
#include <fmt/format.h>

#include "heddle/error.h"
#include "ir/launch.h"

namespace heddle {

// Out of line, so that the checks of a launch stay small enough to inline.
template <class... Values>
[[noreturn, gnu::noinline, gnu::cold]] void refuse_launch(fmt::format_string<const Values&...> message,
                                                          Values... values) {
    throw Error(fmt::vformat(message, fmt::make_format_args(values...)));
}

inline void check_launch(const Launch& launch, uint32_t slots, const Extent& group_size) {
    if (launch.buffers.size() < slots)
        refuse_launch("the kernel needs {} buffers, and the launch has {}", slots, launch.buffers.size());
#pragma GCC unroll 3
    for (unsigned axis = 0; axis < 3; ++axis) {
        const uint64_t items = (uint64_t{launch.first_group[axis]} + launch.groups[axis]) * group_size[axis];
        if (items > limits::grid_items)
            refuse_launch("the launch reaches {} work-items along {}; the limit is {}", items, "xyz"[axis],
                          limits::grid_items);
    }
}

}  // namespace heddle
