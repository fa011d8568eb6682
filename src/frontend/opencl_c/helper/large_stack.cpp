#include "frontend/opencl_c/helper/large_stack.h"

#include <malloc.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "support/stack.h"

namespace heddle::opencl_c {
namespace {

constexpr uintptr_t stack_bytes = 64 << 20, margin = 1 << 20;

uintptr_t stack_end = 0;

// After any other fault it returns, and the fault comes again to the default handler.
void on_fault(int, siginfo_t* fault, void*) {
    if (reinterpret_cast<uintptr_t>(fault->si_addr) - (stack_end - margin) > 2 * margin) return;
    constexpr std::string_view cause = "an expression or statement is nested too deeply for the compiler's stack\n";
    std::ignore = write(STDERR_FILENO, cause.data(), cause.size());
    _exit(1);
}

void watch_this_stack() {
    static std::array<char, 64 << 10> spare;
    stack_end = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack_bytes;
    const stack_t for_handler{.ss_sp = spare.data(), .ss_flags = 0, .ss_size = spare.size()};
    sigaltstack(&for_handler, nullptr);
    struct sigaction action{};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
    sigaction(SIGSEGV, &action, nullptr);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);  // the mask of the host's thread is inherited
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
    mallopt(M_ARENA_MAX, 1);  // another thread's arena would grow by a system call for each page
    run_with_stack(stack_bytes, [&] {
        watch_this_stack();
        work();
    });
}

}  // namespace heddle::opencl_c
