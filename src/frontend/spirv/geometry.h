// Instructions on whole vectors and matrices of floats. Each function gives false for an instruction that isn't its
// own.
#pragma once
#include "frontend/spirv/translator.h"

namespace heddle::spirv {

bool translate_linear_algebra(Translator& t, const Instruction& inst);  // of the core
bool translate_geometry(Translator& t, const Instruction& inst);        // of GLSL.std.450
bool translate_opencl_geometry(Translator& t, const Instruction& inst);

}  // namespace heddle::spirv
