// The reader's two kinds of error. read() adds the place.
#pragma once
#include <cstdint>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <string_view>

namespace heddle::spirv {

[[noreturn]] void malformed(std::string_view reason);
[[noreturn]] void unsupported(std::string_view what);
[[noreturn]] void past_limit(std::string_view what, uint64_t limit);

inline void check(bool holds, const char* reason) {
    if (!holds) [[unlikely]]
        malformed(reason);
}

std::string name_of(spv::Op op);
std::string name_of(spv::Capability capability);
std::string name_of(spv::BuiltIn built_in);
std::string name_of(spv::StorageClass storage);

}  // namespace heddle::spirv
