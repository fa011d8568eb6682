// From the IR's constructs to SPIR-V's blocks.
#pragma once
#include "targets/spirv/forms.h"

namespace heddle::spirv {

// Adds an entry point's function to the module. The program has no variables, and reaches memory only through foreign
// operations. Its lines are written if `file` is an OpString.
void write_function(const Program& program, Forms& forms, Id function, Id file = 0);

}  // namespace heddle::spirv
