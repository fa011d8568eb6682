// Reads a module for writing it again. Unlike spirv::read, it splits no vector, flattens no buffer and fixes no
// specialisation constant: calls are inlined, local variables become the IR's, and the rest is foreign.
#pragma once
#include <vector>

#include "targets/spirv/forms.h"

namespace heddle::spirv {

struct Lifted {
    Id function = 0;
    Program program;
    Id file = 0;  // the OpString that its lines are in, if they are all in one
    bool may_unroll = true;
};

// One for each entry point of a valid module. Throws an Error if one of them is beyond Heddle.
std::vector<Lifted> lift(Binary& binary, Words words, Forms& forms);

}  // namespace heddle::spirv
