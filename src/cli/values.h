// The small languages inside flags: NAME=VALUE, numbers and sizes.
#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"

namespace heddle::cli {

struct Assignment {
    std::string name, value;
};

Assignment parse_assignment(std::string_view text);

// The bits of a number, or of true or false. Throws an Error if it does not fit the type.
uint64_t parse_scalar(std::string_view text, Type type, bool is_signed);

// Removes the assignments to any of these names, and gives the bits of the last.
std::optional<uint64_t> take_scalar(std::vector<Assignment>& assignments, std::initializer_list<std::string_view> names,
                                    Type type, bool is_signed);

// Whole numbers between commas or x's, such as 640x480.
std::optional<std::vector<uint64_t>> parse_sizes(std::string_view text);

// From one size up to `axes` of them, each from 1 to `limit`. Those left out are 1.
Extent parse_extent(std::string_view text, unsigned axes, uint32_t limit);

struct ParameterValue {
    const Parameter* parameter = nullptr;
    uint64_t bits = 0;

    // Grows the block to hold the value.
    template <class Block>
    void write_to(Block& block) const {
        const unsigned bytes = byte_width(parameter->type);
        if (block.size() < parameter->offset + bytes) block.resize(parameter->offset + bytes);
        for (unsigned i = 0; i < bytes; ++i) block[parameter->offset + i] = static_cast<std::byte>(bits >> 8 * i);
    }
};

// The scalars that the assignments set. A vector, matrix, array or struct takes all of its scalars, between commas.
std::vector<ParameterValue> resolve_parameters(const Interface& interface, std::span<const Assignment> assignments);

}  // namespace heddle::cli
