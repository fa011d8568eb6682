// What passes between a host process and its helper, through the helper's standard input.
#pragma once
#include "frontend/opencl_c/record.h"

namespace heddle::opencl_c {

// The helper's only argument, so that it refuses a host that means something else by these records.
inline constexpr std::string_view protocol_version = "--protocol=1";

// A request is one of these records:
//     "compile", working directory, packed arguments, packed files (name, text, ...; the source is the first)
//     "link", module...
// Its answer has these fields.
namespace answer {
enum : size_t {
    spirv,         // empty after a failure
    log,           //
    dependencies,  // packed: path, fingerprint, ... for each path that the compiler tried
    fields
};
}

inline Record failure(const std::string& cause) { return {"", "error: " + cause + "\n", ""}; }

}  // namespace heddle::opencl_c
