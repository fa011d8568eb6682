// SPIR-V in: one compute entry point of a module becomes the program of one work-item.
#pragma once
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "builtins/subgroup.h"

namespace heddle::spirv {

struct Specialisation {
    uint32_t id = 0;
    uint64_t bits = 0;
};

struct ReadOptions {
    std::string entry_point{};  // empty for the first compute entry point
    std::vector<Specialisation> specialisations{};
    uint32_t subgroup_size = lang::default_subgroup_size;  // a power of two, up to limits::subgroup_size
    // The number of descriptors at a set and binding. With it, an array of them needs no length, and a long one is
    // bound as one table (builtins/descriptor_table.h).
    std::function<uint32_t(uint32_t set, uint32_t binding)> descriptor_count{};
};

// Throws an Error for a module that is malformed or needs what Heddle lacks.
Module read(std::span<const uint32_t> words, const ReadOptions& options = {});

struct SpecConstant {
    std::string name;
    uint32_t id = 0;
    Type type = Type::none;
    bool is_signed = false;
};

std::vector<SpecConstant> spec_constants(std::span<const uint32_t> words);

}  // namespace heddle::spirv
