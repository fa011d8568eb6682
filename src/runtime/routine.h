// One variant of a kernel's machine code, ready to run.
#pragma once
#include <atomic>

#include "compiler/pipeline.h"
#include "runtime/executable.h"

namespace heddle {

class Routine {
public:
    Routine(MachineCode code, std::string_view name);

    // The box counts work-items if the gang spans groups, and groups if not.
    void run(const std::byte* arguments, const Box& box) const;

    std::span<const uint8_t> bytes() const { return {static_cast<const uint8_t*>(executable_.address()), size_}; }

    const Gang gang;
    const Stats stats;
    const CodeTraits traits;

private:
    const Executable executable_;
    const codegen::Simulate simulate_;
    const size_t size_;
    const std::vector<uint8_t> tables_;
    const uint32_t spill_bytes_, scratch_bytes_;
};

}  // namespace heddle
