// The AArch64 back end. It uses only what Armv8.0-A with Advanced SIMD has.
#pragma once
#include "codegen/c_entry.h"
#include "codegen/target.h"
#include "heddle/target.h"

namespace heddle::arm64 {

const codegen::Target& neon();
// Null if the kind is not one of this architecture's.
const codegen::Target* find_target(TargetKind kind);

// Gives the entry's offset in `code`.
size_t append_c_entry(std::vector<uint8_t>& code, const CSignature& signature, const codegen::Callee& callee);

// The parts, for this folder.
bool has_pattern(Op op, Type result, Type from);
codegen::Function select(const Program& p);
codegen::Encoded encode(codegen::Function& f);

}  // namespace heddle::arm64
