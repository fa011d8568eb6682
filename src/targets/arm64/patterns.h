// Which instruction does each vector operation.
#pragma once
#include "targets/arm64/instructions.h"

namespace heddle::arm64 {

struct Pattern {
    Op op;
    M m;                      // the main one, where it takes several
    bool wide = true;         // it has 64-bit lanes too
    M by_constant = M::none;  // a shift's form with an immediate count
};

// Null if there is no row.
const Pattern* find_pattern(Op op);

}  // namespace heddle::arm64
