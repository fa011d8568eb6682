// The ways of compiling a kernel that execution tests cover.
#pragma once
#include <string>
#include <vector>

#include "compiler/options.h"

namespace heddle::test {

// The interpreter, then each target that this CPU can run at every level and gang width, with and without
// specialisation. The first is the oracle: the interpreter at Level::none. All of them validate.
// Where HEDDLE_TARGET is set, only that target follows the oracle. Where HEDDLE_TEST_SIMULATOR is set, only NEON
// does, in a simulator.
const std::vector<CompileOptions>& configurations();

// Such as "avx2/default/gang2/specialised". "gang0" leaves the choice to the compiler.
std::string describe(const CompileOptions& options);

}  // namespace heddle::test
