// What `run` and `render` share: compile a kernel, launch it, and report on both.
#pragma once
#include "cli/source.h"
#include "ir/launch.h"

namespace heddle::cli {

// A repeated launch starts from the same contents each time.
void compile_and_launch(Source source, const Launch& launch, const KernelFlags& flags, const TimingFlags& timing);

// The groups that cover the work-items.
Extent groups_for(const Extent& items, const Extent& group_size);

}  // namespace heddle::cli
