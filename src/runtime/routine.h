// One variant of a kernel's machine code, ready to run.
#pragma once
#include "compiler/pipeline.h"
#include "runtime/copy_words.h"
#include "runtime/executable.h"
#include "spmd/frame.h"

namespace heddle {

class Routine {
public:
    Routine(MachineCode code, std::string_view name);

    // The box counts work-items if the gang spans groups, and groups if not.
    void run(const std::byte* arguments, const Box& box) const {
        // The stack is quicker to find than a thread's own memory.
        Line on_stack[32];
        lines_ <= std::size(on_stack) ? run_in(on_stack, arguments, box) : run_in_threads_memory(arguments, box);
    }

    std::span<const uint8_t> bytes() const { return {static_cast<const uint8_t*>(executable_.address()), size_}; }

    const Gang gang;
    const Stats stats;
    const CodeTraits traits;

private:
    struct alignas(frame::alignment) Line {
        std::byte bytes[frame::alignment];
    };

    void run_in(Line* lines, const std::byte* arguments, const Box& box) const {
        auto* scratch = new (&lines[spill_lines_]) frame::Scratch;
        copy_words(&scratch->box, &box, sizeof box);
        scratch->zero = 0;
        if (simulate_ != nullptr) return simulate_(executable_.address(), arguments, scratch);
        Executable::prepare_to_run();
        using Entry = void (*)(const std::byte*, frame::Scratch*);
        reinterpret_cast<Entry>(const_cast<void*>(executable_.address()))(arguments, scratch);
    }
    void run_in_threads_memory(const std::byte* arguments, Box box) const;

    const Executable executable_;
    const codegen::Simulate simulate_;
    const size_t size_;
    const std::vector<uint8_t> tables_;
    const size_t spill_lines_, lines_;  // of scratch memory
};

}  // namespace heddle
