// The order in which blocks are emitted.
#pragma once
#include <vector>

#include "codegen/machine.h"

namespace heddle::codegen {

// Blocks that only jump are left out, and edges go straight past them. Cold blocks come last.
std::vector<uint32_t> lay_out_blocks(Function& f);

}  // namespace heddle::codegen
