#include "frontend/spirv/refusals.h"

#include "ir/error.h"

namespace heddle::spirv {
namespace {

enum class Enum : uint8_t { Op, Capability, BuiltIn, StorageClass };  // NOLINT(*-identifier-naming): SPIR-V's names

struct Enumerant {
    Enum of;
    uint32_t value;
    const char* name;
};

constexpr Enumerant enumerants[] = {
#include "spirv_names.inc"
};

std::string look_up(Enum of, uint32_t value) {
    for (const Enumerant& enumerant : enumerants) {
        if (enumerant.of == of && enumerant.value == value) return enumerant.name;
    }
    return "#" + std::to_string(value);
}

}  // namespace

void malformed(std::string_view reason) { throw Error("malformed SPIR-V: " + std::string(reason)); }
void unsupported(std::string_view what) { throw Error(std::string(what) + " is not supported"); }
void past_limit(std::string_view what, uint64_t limit) {
    throw Error(std::string(what) + " is past the limit of " + std::to_string(limit));
}

std::string name_of(spv::Op op) { return "Op" + look_up(Enum::Op, static_cast<uint32_t>(op)); }
std::string name_of(spv::Capability capability) { return look_up(Enum::Capability, static_cast<uint32_t>(capability)); }
std::string name_of(spv::BuiltIn built_in) { return look_up(Enum::BuiltIn, static_cast<uint32_t>(built_in)); }
std::string name_of(spv::StorageClass storage) { return look_up(Enum::StorageClass, static_cast<uint32_t>(storage)); }

}  // namespace heddle::spirv
