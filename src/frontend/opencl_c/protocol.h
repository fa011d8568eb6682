// What passes between a host process and its helper, through the helper's standard input.
#pragma once
#include "frontend/cache/cache.h"

namespace heddle::opencl_c {

using cache::pack;
using cache::Record;
using cache::unpack;
namespace answer = cache::answer;

// The helper's only argument, so that it refuses a host that means something else by these records.
inline constexpr std::string_view protocol_version = "--protocol=1";

// A request is one of these records:
//     "compile", working directory, packed arguments, packed files (name, text, ...; the source is the first)
//     "link", module...
// A link is answered as a compile is.
inline Record failure(const std::string& cause) { return {"", "error: " + cause + "\n", ""}; }

// Both give false, or nothing, if the other end of the socket is closed.
bool send_record(int socket, const Record& record);
std::optional<Record> receive_record(int socket);

}  // namespace heddle::opencl_c
