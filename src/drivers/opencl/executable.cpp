#include "drivers/opencl/executable.h"

#include <algorithm>
#include <cstring>

#include "frontend/cache/record.h"
#include "ir/error.h"
#include "support/words.h"

namespace heddle::opencl {
namespace {

constexpr std::string_view binary_format = "heddle-program 1\n";
constexpr uint32_t argument_info = 1, uneven_groups = 2;
constexpr size_t most_variants = 64;

bool is_binary_type(cl_program_binary_type type) {
    return type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT || type == CL_PROGRAM_BINARY_TYPE_LIBRARY ||
           type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

}  // namespace

// A record of two lists of words: the module; and the type, two words of flags, and three words for each
// specialisation.
std::string save(const Binary& binary) {
    const uint32_t flags = (binary.argument_info ? argument_info : 0) | (binary.uneven_groups ? uneven_groups : 0);
    std::vector<uint32_t> header{binary.type, binary.relaxed_math, flags};
    for (const auto [id, bits] : binary.specialisations)
        header.insert(header.end(), {id, static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)});
    return cache::seal(binary_format, {std::string(as_text(binary.spirv)), std::string(as_text(header))});
}

Binary load(std::string_view bytes) {
    const std::optional<cache::Record> record = cache::unseal(binary_format, bytes);
    const auto header = as_words(record && record->size() == 2 ? (*record)[1] : "");
    if (header.empty() || header.size() % 3 != 0 || !is_binary_type(header[0]))
        throw Error("the binary is damaged, or is of another version");
    Binary binary{.type = header[0],
                  .spirv = as_words((*record)[0]),
                  .relaxed_math = header[1] != 0,
                  .argument_info = (header[2] & argument_info) != 0,
                  .uneven_groups = (header[2] & uneven_groups) != 0};
    for (size_t i = 3; i < header.size(); i += 3)
        binary.specialisations.push_back({header[i], Inst::pair(header[i + 1], header[i + 2])});
    return binary;
}

std::shared_ptr<const Shader> Function::code_for(Variant variant) {
    const std::scoped_lock lock(mutex_);
    variant.small.bits = always_small_.bits &= variant.small.bits;
    auto found = std::ranges::find_if(compiled_, [&](const auto& entry) { return entry.first == variant; });
    if (found == compiled_.end()) {
        const spirv::KernelOptions options{.name = info.name,
                                           .group_size = variant.group_size,
                                           .arguments = variant.arguments,
                                           .specialisations = binary_.specialisations,
                                           .global_offset = variant.global_offset,
                                           .relaxed_math = binary_.relaxed_math,
                                           .small = variant.small,
                                           .variables = variables_.lines.get(),
                                           .enqueued_size = variant.enqueued_size};
        auto code =
            std::make_shared<const Shader>(binary_.spirv, [&] { return spirv::read_kernel(binary_.spirv, options); });
        if (compiled_.size() == most_variants) compiled_.pop_back();
        found = compiled_.emplace(compiled_.end(), variant, std::move(code));
    }
    std::rotate(compiled_.begin(), found, found + 1);
    return compiled_.front().second;
}

}  // namespace heddle::opencl
