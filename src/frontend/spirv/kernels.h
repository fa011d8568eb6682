// OpenCL's SPIR-V in: the kernels of a module, and the program of one work-item of each.
#pragma once
#include <memory>

#include "frontend/spirv/reader.h"

namespace heddle::spirv {

// What Launch::constants starts with. The arguments follow.
struct GridConstants {
    std::array<uint64_t, 3> global_offset{};
    uint32_t dimensions = 1;
    Extent items{};  // of the whole grid; read only if KernelOptions::enqueued_size is set
};

struct Argument {
    enum class Kind : uint8_t {
        value,     // its bytes go in the constants
        global,    // a buffer goes in the slot, and its 64-bit address (or 0) in the constants
        constant,  // likewise
        local,     // its size goes in ArgumentSetting
        image,     // goes in the slot
        sampler,   // goes in ArgumentSetting
    };
    enum class Access : uint8_t { none, read_only, write_only, read_write };  // of an image

    Kind kind = Kind::value;
    uint32_t offset = 0, size = 0;  // in Launch::constants
    uint32_t slot = 0;              // in Launch::buffers
    bool is_word = false;           // a value that is one integer of 32 or 64 bits

    std::string name{}, type_name{};  // empty if the module does not say
    Access access = Access::none;
    bool is_const = false, is_restrict = false, is_volatile = false;  // of a pointer
};

struct KernelInfo {
    std::string name;
    std::vector<Argument> arguments{};
    uint32_t constant_bytes = 0, slots = 0;  // that a launch gives
    Extent required_size{}, size_hint{};     // of a group; zeros if the kernel states none
    std::string vector_hint{};               // such as "float4", or empty
    uint64_t local_bytes = 0;                // of its own local variables, without its arguments
    uint64_t private_bytes = 0;              // of its variables whose address is taken
    bool sees_group = false;                 // what it does can depend on the size of its groups
};

// Throws an Error for a module that is malformed, or that calls a function which it does not define.
std::vector<KernelInfo> list_kernels(std::span<const uint32_t> words);

// The variables that a module declares outside its kernels, other than constants. Its kernels share them, as one buffer
// in the slot after those of the arguments. They may hold each other's addresses, so they cannot be copied.
struct Variables {
    static constexpr uint32_t most_bytes = 1U << 28;
    struct alignas(128) Line {  // each variable starts one
        std::byte bytes[128];
    };

    std::unique_ptr<Line[]> lines{};
    uint32_t bytes = 0;
};

// With their first values. Throws an Error for a module that is malformed or past a limit.
Variables make_variables(std::span<const uint32_t> words, const std::vector<Specialisation>& specialisations);

// What is compiled in about one argument.
struct ArgumentSetting {
    uint32_t local_bytes = 0;
    uint32_t state = 0;      // of a sampler: the CLK_ bits of OpenCL C
    bool unchecked = false;  // a pointer whose extent is unknown: only its address is used, and not its slot

    auto operator<=>(const ArgumentSetting&) const = default;
};

// Which of a launch's sizes are small enough that size_t arithmetic on them can be done in 32 bits.
struct SmallSizes {
    uint64_t bits = 0;

    bool operator==(const SmallSizes&) const = default;
};

// `constants` are complete, and `items` are the work-items on each axis.
SmallSizes find_small_sizes(const KernelInfo& kernel, std::span<const std::byte> constants, Extent items);

struct KernelOptions {
    std::string name;
    Extent group_size{1, 1, 1};
    std::vector<ArgumentSetting> arguments{};  // by position; those missing at the end are all zeros
    std::vector<Specialisation> specialisations{};
    bool global_offset = false;       // GridConstants::global_offset may be other than zero, which costs some speed
    bool relaxed_math = false;        // -cl-fast-relaxed-math or -cl-unsafe-math-optimizations
    SmallSizes small{};               // the code serves any launch that has at least these bits
    const void* variables = nullptr;  // where they lie
    // Set if the size that was asked for does not divide the grid. Along an axis where `group_size` is less, the launch
    // is then of the last group alone.
    Extent enqueued_size{};
};

// Throws an Error for a module that is malformed or needs what Heddle lacks.
Module read_kernel(std::span<const uint32_t> words, const KernelOptions& options);

}  // namespace heddle::spirv
