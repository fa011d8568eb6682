#include "runtime/routine.h"

#include <memory>

namespace heddle {

Routine::Routine(MachineCode code, std::string_view name)
    : gang(code.gang),
      stats(code.stats),
      traits(code.traits),
      executable_(code.encoded.bytes, name),
      simulate_(code.simulate),
      size_(code.encoded.bytes.size()),
      tables_(std::move(code.tables)),
      spill_lines_(code.encoded.spill_bytes / sizeof(Line)),
      lines_(spill_lines_ + (code.scratch_bytes / sizeof(Line))) {}

void Routine::run_in_threads_memory(const std::byte* arguments, Box box) const {
    constexpr size_t kept_bytes = 8 << 20;  // between launches, at most
    thread_local struct {
        std::unique_ptr<Line[]> lines;
        size_t count = 0;
    } memory;
    if (memory.count < lines_) memory = {std::make_unique_for_overwrite<Line[]>(lines_), lines_};
    run_in(memory.lines.get(), arguments, box);
    if (memory.count * sizeof(Line) > kept_bytes) memory = {};
}

}  // namespace heddle
