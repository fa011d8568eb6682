// printf's formats, as OpenCL C and Vulkan's debugPrintfEXT have them:
// %[flags][width][.precision][vN][length]conversion.
#pragma once
#include <span>
#include <string>
#include <string_view>

#include "ir/type.h"

namespace heddle {

struct PrintedValue {
    Type type = Type::i32;
    uint64_t bits = 0;
};

// A vector takes N values, and commas part them. A value is as wide as its own type says, unless hh or h narrows it.
// %s takes a position in `strings`. A specification that is malformed, or that lacks its values, is printed as it
// stands.
void append_formatted(std::string& out, std::string_view format, std::span<const PrintedValue> values,
                      std::span<const std::string> strings);

}  // namespace heddle
