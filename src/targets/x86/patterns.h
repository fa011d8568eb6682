// Which instruction does each vector operation.
#pragma once
#include "targets/x86/instructions.h"

namespace heddle::x86 {

struct Pattern {
    Op op;
    Type result, from;  // element types
    M avx2, avx512;     // none where the target lacks it
    uint8_t immediate = 0;
    M by_constant = M::none;  // a shift's form with an immediate count
};

// Null if there is no row.
const Pattern* find_pattern(Op op, Type result, Type from);

}  // namespace heddle::x86
