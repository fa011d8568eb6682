// The only code that includes LLVM's headers.
#pragma once
#include <functional>
#include <string>
#include <vector>

namespace heddle::opencl_c {

// Gives SPIR-V, or nothing if the log says why not. `files` holds a name and a text for the source and for each header
// that is not on disk. `before_use` is called with each path on disk before clang looks there.
std::string run_clang(const std::vector<std::string>& arguments, const std::vector<std::string>& files,
                      const std::function<void(const std::string&)>& before_use, std::string& log);

}  // namespace heddle::opencl_c
