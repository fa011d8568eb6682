// A compiled kernel.
#pragma once
#include <memory>

#include "compiler/options.h"
#include "ir/launch.h"

namespace heddle {

// Owns its machine code. Any number of threads may launch it at once.
class Kernel {
public:
    Kernel(Module module, const CompileOptions& options);  // throws Error
    ~Kernel();
    Kernel(const Kernel&) = delete;
    Kernel& operator=(const Kernel&) = delete;

    const Interface& interface() const;
    Extent group_size() const;
    uint32_t constant_bytes() const;  // how much of Launch::constants it can read
    Stats stats() const;              // of the code that ran most of the launch planned last

    std::vector<uint8_t> code() const;  // the same code: stats().code_bytes of instructions, then constants

    // Returns when every work-item has finished. Throws Error if the launch does not fit the interface.
    void launch(const Launch& launch) const;
    // The same from the first group, for a caller that has checked the launch and laid it out as spmd/frame.h says.
    void launch_laid_out(const std::byte* arguments) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace heddle
