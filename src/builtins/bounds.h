// The bounds check as a formula, for code that does not get it from the CPU's own lowering.
#pragma once
#include <algorithm>

#include "lang/value.h"

namespace heddle::lang {

// Whether an access fits in a memory of `size` bytes. It has been through a builder, so its scale is not 0.
inline Bool is_in_bounds(const Inst& access, UInt size) {
    const uint64_t end = std::min<uint64_t>(uint64_t{access.offset()} + access.bytes, UINT32_MAX);
    const UInt indices = select(size < end, 0, ((size - end) / access.scale()) + 1);
    return UInt(*size.builder, access.args[0]) < indices;
}

}  // namespace heddle::lang
