// What a caller must know of OpenCL kernels before any of them is translated.
#pragma once
#include "frontend/spirv/translator.h"

namespace heddle::spirv {

std::vector<KernelInfo> describe_kernels(Binary& binary, const Types& types, std::span<const EntryPoint> entry_points);

}  // namespace heddle::spirv
