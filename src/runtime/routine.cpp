#include "runtime/routine.h"

#include <memory>

#include "runtime/copy_words.h"
#include "spmd/frame.h"

namespace heddle {
namespace {

// A thread keeps this much scratch memory between launches, at most.
constexpr size_t kept_bytes = 8 << 20;

struct alignas(frame::alignment) Line {
    std::byte bytes[frame::alignment];
};

struct ScratchMemory {
    std::unique_ptr<Line[]> lines;
    size_t count = 0;
};

}  // namespace

Routine::Routine(MachineCode code, std::string_view name)
    : gang(code.gang),
      stats(code.stats),
      traits(code.traits),
      executable_(code.encoded.bytes, name),
      simulate_(code.simulate),
      size_(code.encoded.bytes.size()),
      tables_(std::move(code.tables)),
      spill_bytes_(code.encoded.spill_bytes),
      scratch_bytes_(code.scratch_bytes) {}

void Routine::run(const std::byte* arguments, const Box& box) const {
    const size_t below = spill_bytes_ / sizeof(Line), count = below + (scratch_bytes_ / sizeof(Line));
    const auto run_in = [&](Line* lines) {
        auto* scratch = new (&lines[below]) frame::Scratch;
        copy_words(&scratch->box, &box, sizeof box);
        scratch->zero = 0;
        if (simulate_ != nullptr) return simulate_(executable_.address(), arguments, scratch);
        Executable::prepare_to_run();
        using Entry = void (*)(const std::byte*, frame::Scratch*);
        reinterpret_cast<Entry>(const_cast<void*>(executable_.address()))(arguments, scratch);
    };
    // The stack is quicker to find than a thread's own memory.
    if (Line on_stack[32]; count <= std::size(on_stack)) return run_in(on_stack);
    thread_local ScratchMemory memory;
    if (memory.count < count) memory = {std::make_unique_for_overwrite<Line[]>(count), count};
    run_in(memory.lines.get());
    if (memory.count * sizeof(Line) > kept_bytes) memory = {};
}

}  // namespace heddle
