// OpenCL's built-in functions.
#pragma once
#include "frontend/spirv/translator.h"

namespace heddle::spirv {

void translate_opencl_std(Translator& t, const Instruction& inst);
bool translate_opencl_vectors(Translator& t, const Instruction& inst);  // false if it is no load, store or shuffle

// The built-ins that the SPIR-V LLVM translator does not know stay calls to functions without a body.
bool is_built_in_function(std::string_view mangled_name);
void translate_imported_call(Translator& t, const Instruction& call);

}  // namespace heddle::spirv
