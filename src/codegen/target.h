// All that the compiler needs of a CPU target.
#pragma once
#include <vector>

#include "codegen/machine.h"
#include "spmd/gang.h"

namespace heddle::codegen {

struct Encoded {
    std::vector<uint8_t> bytes{};  // instructions, then constants; it may be loaded at any multiple of 64
    uint32_t instruction_bytes = 0;
    uint32_t instructions = 0;
    uint32_t spill_bytes = 0;  // that it uses below the scratch pointer
};

// Runs code of spmd/frame.h that the CPU cannot.
using Simulate = void (*)(const void* code, const std::byte* arguments, void* scratch);

struct Target {
    Machine machine;
    Registers registers;
    MathTarget (*math)();
    Function (*select)(const Program& widened);
    Encoded (*encode)(Function& allocated);
    Simulate simulate = nullptr;
};

}  // namespace heddle::codegen
