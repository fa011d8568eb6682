// A list of byte strings: the form of cache entries, of the OpenCL C helper's messages and of program binaries.
#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::cache {

using Record = std::vector<std::string>;

// Each string follows its length, a 64-bit number.
std::string pack(const Record& record);
Record unpack(std::string_view bytes);  // throws Error

// For what is stored: `format` names its kind and version, and a digest finds damage.
std::string seal(std::string_view format, const Record& record);
std::optional<Record> unseal(std::string_view format, std::string_view bytes);

std::string digest(std::string_view bytes);  // 32 hexadecimal digits

}  // namespace heddle::cache
