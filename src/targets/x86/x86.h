// The AVX2 and AVX-512 back end.
#pragma once
#include "codegen/target.h"

namespace heddle::x86 {

const codegen::Target& avx2();
const codegen::Target& avx512();

// The parts, for this folder.
bool has_pattern(Op op, Type result, Type from, bool avx512);
codegen::Function select(const Program& p, bool avx512);
codegen::Encoded encode(codegen::Function& f, bool avx512);

}  // namespace heddle::x86
