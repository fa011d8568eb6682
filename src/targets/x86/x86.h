// The AVX2 and AVX-512 back end.
#pragma once
#include "codegen/c_entry.h"
#include "codegen/target.h"
#include "heddle/target.h"

namespace heddle::x86 {

const codegen::Target& avx2();
const codegen::Target& avx512();
// Null if the kind is not one of this architecture's.
const codegen::Target* find_target(TargetKind kind);

// Gives the entry's offset in `code`.
size_t append_c_entry(std::vector<uint8_t>& code, const CSignature& signature, const codegen::Callee& callee);

// The parts, for this folder.
bool has_pattern(Op op, Type result, Type from, bool avx512);
codegen::Function select(const Program& p, bool avx512);
codegen::Encoded encode(codegen::Function& f, bool avx512);

}  // namespace heddle::x86
