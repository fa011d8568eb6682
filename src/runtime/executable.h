// Machine code in memory that the CPU may run.
#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace heddle {

// A page-aligned copy of some code. Its pages are never writable and executable at once.
class Executable {
public:
    // `name` is what a profiler shows. Throws Error where executable memory is denied, std::bad_alloc if none is left.
    Executable(std::span<const uint8_t> code, std::string_view name);

    static bool is_allowed();

    // The constructor brings the caches up to date, but each Arm core must also drop what it has fetched ahead.
    static void prepare_to_run() {
#if defined(__aarch64__)
        asm volatile("isb" ::: "memory");
#endif
    }

    const void* address() const { return pages_.get(); }

private:
    struct Release {
        size_t size;
        bool keep_address;  // a perf map has no times, so it can give an address only one name
        void operator()(void* pages) const;
    };
    std::unique_ptr<void, Release> pages_;
};

}  // namespace heddle
