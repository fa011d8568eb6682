#include "runtime/executable.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "ir/error.h"
#include "runtime/profiler.h"
#include "runtime/settings.h"

namespace heddle {

Executable::Executable(std::span<const uint8_t> code, std::string_view name) {
    ensure(!code.empty(), "an executable needs code");
    const bool profiled = settings().perf;
    // Populating the pages now saves a fault for each.
    void* pages = mmap(nullptr, code.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    pages_ = {pages, Release{code.size(), profiled}};
    std::memcpy(pages, code.data(), code.size());
    if (mprotect(pages, code.size(), PROT_READ | PROT_EXEC) != 0) {
        if (errno == ENOMEM) throw std::bad_alloc();
        throw Error("executable memory is denied: " + std::generic_category().message(errno));
    }
    auto* begin = static_cast<char*>(pages);
    __builtin___clear_cache(begin, begin + code.size());
    if (profiled) register_with_perf({static_cast<const uint8_t*>(pages), code.size()}, name);
}

bool Executable::is_allowed() {
    void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw std::bad_alloc();
    const std::unique_ptr<void, Release> owner(page, Release{1, false});
    return mprotect(page, 1, PROT_READ | PROT_EXEC) == 0;
}

void Executable::Release::operator()(void* pages) const {
    if (keep_address)
        madvise(pages, size, MADV_DONTNEED);
    else
        munmap(pages, size);
}

}  // namespace heddle
