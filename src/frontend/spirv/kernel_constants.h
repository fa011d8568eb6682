#pragma once
#include <cstring>

#include "frontend/spirv/kernels.h"
#include "ir/launch.h"

namespace heddle::spirv {

// Writes all of a launch's constants but the arguments that are passed by value.
inline void complete_constants(const KernelInfo& kernel, const GridConstants& grid,
                               std::span<const BufferRange> buffers, std::span<std::byte> constants) {
    std::memcpy(constants.data(), &grid, sizeof grid);
    for (const Argument& argument : kernel.arguments) {
        if (argument.kind != Argument::Kind::global && argument.kind != Argument::Kind::constant) continue;
        const auto address = reinterpret_cast<uint64_t>(buffers[argument.slot].data);
        std::memcpy(&constants[argument.offset], &address, sizeof address);
    }
}

}  // namespace heddle::spirv
