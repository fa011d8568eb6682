// The formats are those of jit-interface.txt and jitdump-specification.txt in Linux's tools/perf/Documentation.
#include "runtime/profiler.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>

namespace heddle {
namespace {

uint64_t monotonic_nanoseconds() {  // the clock of `perf record -k mono`
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

#if defined(__aarch64__)
constexpr uint32_t elf_machine = EM_AARCH64;
#else
constexpr uint32_t elf_machine = EM_X86_64;
#endif

struct DumpHeader {
    uint32_t magic = 0x4A695444, version = 1, size = sizeof(DumpHeader), machine = elf_machine, padding = 0;
    uint32_t process = getpid();
    uint64_t time = monotonic_nanoseconds(), flags = 0;
};
static_assert(sizeof(DumpHeader) == 40);

// Followed by the name, a zero byte and the code.
struct CodeLoad {
    uint32_t kind = 0, size = 0;
    uint64_t time = monotonic_nanoseconds();
    uint32_t process = getpid(), thread = gettid();
    uint64_t mapped_at = 0, code_at = 0, code_size = 0, index = 0;
};
static_assert(sizeof(CodeLoad) == 56);

std::string_view bytes_at(const void* data, size_t size) { return {static_cast<const char*>(data), size}; }

// A file that only grows, in a folder where others may write too.
class Log {
public:
    explicit Log(std::string path) : path_(std::move(path)) {
        // Another JIT in this process may have made the file. Nobody else may have, even by a link.
        file_ = open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
        struct stat status{};
        if (file_ < 0 || fstat(file_, &status) != 0)
            give_up(errno);
        else if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || status.st_nlink != 1)
            give_up(EEXIST);
    }
    ~Log() {
        if (file_ >= 0) close(file_);
    }
    Log(const Log&) = delete;
    Log& operator=(const Log&) = delete;

    void append(std::string_view bytes) {
        while (file_ >= 0 && !bytes.empty()) {
            const ssize_t written = write(file_, bytes.data(), bytes.size());
            if (written >= 0)
                bytes.remove_prefix(written);
            else if (errno != EINTR)
                give_up(errno);
        }
    }

    // perf finds a jitdump file by the event that an executable mapping of it leaves in the recording.
    void announce() {
        if (file_ >= 0 && mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file_, 0) == MAP_FAILED) give_up(errno);
    }

private:
    void give_up(int error) {
        std::fprintf(stderr, "heddle: HEDDLE_DEBUG=perf: cannot use %s: %s\n", path_.c_str(),
                     std::generic_category().message(error).c_str());
        if (file_ >= 0) close(file_);
        file_ = -1;
    }

    std::string path_;
    int file_ = -1;
};

// `perf inject` writes a file for each kernel beside the dump, so the dump gets a private folder.
std::string make_dump_path() {
    const char* parent = secure_getenv("TMPDIR");
    const std::string pattern = fmt::format("{}/heddle-jit-XXXXXX", parent && *parent ? parent : "/tmp");
    std::string folder = pattern;
    if (!mkdtemp(folder.data())) return fmt::format("{}/", pattern);  // no file has this name: Log reports it
    return fmt::format("{}/jit-{}.dump", folder, getpid());
}

struct Profile {
    pid_t process = getpid();
    Log map{fmt::format("/tmp/perf-{}.map", process)};
    Log dump{make_dump_path()};
    uint64_t loads = 0;

    Profile() {
        const DumpHeader header;
        dump.append(bytes_at(&header, sizeof header));
        dump.announce();
    }

    void add(std::span<const uint8_t> code, const std::string& symbol) {
        const auto address = reinterpret_cast<uintptr_t>(code.data());
        map.append(fmt::format("{:x} {:x} {}\n", address, code.size(), symbol));
        const CodeLoad load{.size = static_cast<uint32_t>(sizeof(CodeLoad) + symbol.size() + 1 + code.size()),
                            .mapped_at = address,
                            .code_at = address,
                            .code_size = code.size(),
                            .index = loads++};
        dump.append(bytes_at(&load, sizeof load));
        dump.append(bytes_at(symbol.c_str(), symbol.size() + 1));
        dump.append(bytes_at(code.data(), code.size()));
    }
};

}  // namespace

void register_with_perf(std::span<const uint8_t> code, std::string_view name) {
    std::string symbol = fmt::format("heddle:{}", name);
    std::ranges::replace_if(symbol, [](unsigned char c) { return c < ' '; }, '_');  // the map is a line for each

    static std::mutex mutex;
    static std::unique_ptr<Profile> profile;
    const std::scoped_lock lock(mutex);
    if (!profile || profile->process != getpid()) profile = std::make_unique<Profile>();  // a forked child has its own
    profile->add(code, symbol);
}

}  // namespace heddle
