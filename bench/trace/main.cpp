// Records the instructions that a part of a launch runs, for estimates.py:
//
//     heddle-trace TARGET CODE ENTRY FIRST(x y z) END(x y z) SCALARS BUFFER...
//
// CODE is SPIR-V if ENTRY is "-", and then runs on that box of groups. Otherwise it is machine code with a function
// void(void** buffers) at that offset. The output is the number of instructions, and then some stretches of them, one
// a line, in hexadecimal.
#include <Zydis/Zydis.h>
#include <fmt/format.h>
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <numbers>

#include "frontend/spirv/reader.h"
#include "heddle/error.h"
#include "runtime/executable.h"
#include "runtime/kernel.h"
#include "runtime/settings.h"
#include "support/cpu.h"
#include "support/files.h"
#include "support/words.h"
#include "targets/arm64/simulator.h"
#include "targets/host.h"

namespace heddle {
namespace {

constexpr size_t most_steps = 1 << 26, stretches = 8, stretch_steps = 700;
constexpr int trap_flag = 0x100;

TargetKind target;
std::vector<const uint8_t*> steps;

void note_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
    const greg_t next = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
    if (steps.size() == most_steps) _exit(1);
    steps.push_back(std::bit_cast<const uint8_t*>(next));  // into reserved room
}

// With its trap flag set, an x86 CPU raises SIGTRAP after each instruction.
void trace(const void* code, const std::byte* first, void* second) {
    if (target == TargetKind::neon) return arm64::simulate(code, first, second, &steps);
    asm volatile("pushf; orl %0, (%%rsp); popf" ::"i"(trap_flag) : "memory");
    reinterpret_cast<void (*)(const std::byte*, void*)>(const_cast<void*>(code))(first, second);
    asm volatile("pushf; andl %0, (%%rsp); popf" ::"i"(~trap_flag) : "memory");
}

size_t length_of(const uint8_t* code) {
    if (target == TargetKind::neon) return 4;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    ZydisDecoderDecodeInstruction(&decoder, nullptr, code, ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction);
    return instruction.length;
}

void print_steps() {
    fmt::print("{}\n", steps.size());
    for (size_t i = 1; i <= stretches; ++i) {
        // Even spacing would meet each row of the box at the same place.
        const auto first = static_cast<size_t>(std::fmod(i * std::numbers::phi, 1) * steps.size());
        for (const uint8_t* code : std::span(steps).subspan(first, std::min(stretch_steps, steps.size() - first)))
            fmt::print("{:02x}", fmt::join(std::span(code, length_of(code)), ""));
        fmt::print("\n");
    }
}

void run(const std::vector<std::string>& words) {
    if (words.size() < 10) throw Error("this program is for bench/estimates.py to run");
    target = target_named(words[0]).value_or(TargetKind::interpreter);
    if (target == TargetKind::interpreter || (target != TargetKind::neon && !cpu_can_run(target)))
        throw Error(fmt::format("this CPU cannot run {} code", words[0]));
    Box box;
    for (size_t axis = 0; axis < 3; ++axis) {
        box.begin[axis] = std::stoul(words[3 + axis]);
        box.end[axis] = std::stoul(words[6 + axis]);
    }
    const std::string code = read_file(words[1], limits::buffer_bytes),
                      scalars = read_file(words[9], limits::constant_bytes);
    std::vector<std::string> contents;
    for (const std::string& path : std::span(words).subspan(10))
        contents.push_back(read_file(path, limits::buffer_bytes));
    std::vector<BufferRange> buffers;
    std::vector<void*> pointers;
    for (std::string& bytes : contents) pointers.push_back(buffers.emplace_back(bytes.data(), bytes.size()).data);
    if (words[2] != "-") {
        const Executable peer({reinterpret_cast<const uint8_t*>(code.data()), code.size()}, "peer");
        trace(static_cast<const uint8_t*>(peer.address()) + std::stoul(words[2]),
              reinterpret_cast<const std::byte*>(pointers.data()), nullptr);
        return print_steps();
    }
    codegen::Target traced = target == TargetKind::neon ? arm64::simulated_neon() : *host::find_target(target);
    traced.simulate = trace;
    const Kernel kernel(spirv::read(as_words(code), {}),
                        {.target = target, .specialise = Specialise::always, .back_end = &traced});
    kernel.launch({box.lengths(), box.begin, buffers, std::as_bytes(std::span(scalars))});
    print_steps();
}

}  // namespace
}  // namespace heddle

int main(int argc, char** argv) {
    try {
        setenv("HEDDLE_THREADS", "1", 1);  // NOLINT(concurrency-mt-unsafe)
        heddle::steps.reserve(heddle::most_steps);
        struct sigaction action{};
        action.sa_sigaction = heddle::note_step;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGTRAP, &action, nullptr);
        heddle::run({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
