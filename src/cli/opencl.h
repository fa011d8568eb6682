// OpenCL C in the command: what a host program would do through the API.
#pragma once
#include "cli/source.h"

namespace heddle::cli {

// Sets everything in the source but `values`, from which it takes the sizes of local arguments.
void load_opencl(const KernelFlags& flags, const std::string& text, Source& source);

}  // namespace heddle::cli
